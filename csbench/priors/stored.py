"""Priors as they are handed about: named arrays, which may have come from a file or a user."""

import hashlib
from collections.abc import Callable, Hashable, Iterable, Mapping
from typing import Any, Generic, TypeVar

import numpy as np

from csbench.core.errors import InputError

Prior = Mapping[str, np.ndarray]
Value = TypeVar("Value")


def stored_array(
    prior: Any, name: str, *shape: int | None, finite: bool = True, real: bool = True
) -> np.ndarray:
    """One of a prior's arrays, which must be of this shape. None stands for any length."""
    if not isinstance(prior, Mapping):
        raise InputError(f"prior must map names to arrays, not be a {type(prior).__name__}.")
    if name not in prior:
        raise InputError(
            f"The prior has no {name!r}. Pass what learn() returns with these same settings."
        )
    try:
        array = np.asarray(prior[name])
    except ValueError:
        raise InputError(f"The prior's {name!r} must have equally long rows.") from None
    sides = zip(shape, array.shape, strict=False)
    if array.ndim != len(shape) or not array.size or any(a not in (None, b) for a, b in sides):
        wanted = ", ".join("any" if side is None else str(side) for side in shape)
        raise InputError(f"The prior's {name!r} must have shape ({wanted}), not {array.shape}.")
    if (
        array.dtype.kind not in ("iuf" if real else "iufc")
        or not (np.isfinite(array) if finite else array == array).all()
    ):
        raise InputError(f"The prior's {name!r} must hold finite {'real ' * real}numbers.")
    return array


class Memo(Generic[Value]):
    """The few latest results of a slow function, found again by the content of its arrays."""

    def __init__(self, size: int) -> None:
        self._size = size
        self._values: dict[Hashable, Value] = {}

    def get(
        self, arrays: Iterable[np.ndarray], settings: Hashable, compute: Callable[[], Value]
    ) -> Value:
        key = (settings, *map(_fingerprint, arrays))
        values = dict(self._values)  # A copy, so that threads never see one half changed.
        value = values.pop(key) if key in values else compute()
        self._values = dict([*values.items(), (key, value)][-self._size :])
        return value


def _fingerprint(array: np.ndarray) -> Hashable:
    return array.shape, array.dtype, hashlib.sha256(np.ascontiguousarray(array).data).digest()
