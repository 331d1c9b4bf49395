"""A part's settings are its dataclass's fields. Their annotations say which values are allowed."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache, partial
from typing import Annotated, get_args, get_origin

from csbench.core import validate


@dataclass(frozen=True)
class Check:
    """`run(name, value)` raises an InputError. If it `converts`, its answer becomes the value."""

    run: Callable[..., object]
    converts: bool = False


def whole(minimum: int = 1, maximum: int | None = None) -> Check:
    return Check(partial(validate.whole_number, minimum=minimum, maximum=maximum))


def number(**limits: float) -> Check:
    return Check(lambda name, value: validate.number(name, value, **limits))


def one_of(*options: object) -> Check:
    return Check(partial(validate.choice, options=options))


Flag = Annotated[bool, Check(validate.flag)]
Whole = Annotated[int, whole()]


class Settings:
    """Checks each field of the type `Annotated[T, Check(...)]`. None passes if T includes it."""

    def __post_init__(self) -> None:
        kind: type = type(self)
        for name, check, may_be_none in _checks(kind):
            if (value := getattr(self, name)) is not None or not may_be_none:
                checked = check.run(name, value)
                if check.converts:
                    object.__setattr__(self, name, checked)


@lru_cache
def _checks(kind: type) -> list[tuple[str, Check, bool]]:
    """A subclass that gives a field another default keeps its check."""
    return [
        (name, check, type(None) in get_args(get_args(hint)[0]))
        for base in kind.__mro__
        for name, hint in inspect.get_annotations(base).items()
        if get_origin(hint) is Annotated and isinstance(check := get_args(hint)[1], Check)
    ]
