"""Typed, checked access to a run's config."""

import math
from collections.abc import Callable
from typing import Any, TypeVar

from csbench.cells.parts import Part, describe
from csbench.core import validate
from csbench.core.errors import InputError

MAX_TABLE_ROWS = 1_000_000

T = TypeVar("T")


class Options:
    """A resolved config. It remembers the keys that were read, and the parts that they named."""

    def __init__(self, config: dict[str, Any], prepare: Callable[[Part], None]) -> None:
        """`prepare` makes a part's code importable."""
        self._config, self._prepare = config, prepare
        self._read: set[str] = set()

    def get(self, key: str) -> Any:
        if key not in self._config:
            raise InputError(
                f"The config has no key {key!r}. Base an experiment on a built-in one."
            )
        self._read.add(key)
        return self._config[key]

    def unread(self) -> list[str]:
        return [key for key in self._config if key not in self._read]

    def whole(self, key: str, minimum: int = 1) -> int:
        return validate.whole_number(key, self.get(key), minimum)

    def count_or_all(self, key: str) -> int | None:
        value = self.get(key)
        if value in ("all", None):
            return None
        return validate.whole_number(f"{key}, unless it is all,", value)

    def flag(self, key: str) -> bool:
        validate.flag(key, self.get(key))
        return self.get(key)

    def axis(self, key: str, check: Callable[[str, Any], T]) -> list[T]:
        """A value or a list of values, each taken once."""
        value = self.get(key)
        if value == []:
            raise InputError(f"{key} is an empty list. Give it at least one value.")
        values = value if isinstance(value, list) else [value]
        return list(dict.fromkeys(check(key, item) for item in values))

    def trials(self, *axes: Any) -> range:
        """The trials, once it is clear that the grid with these other axes is not too large."""
        trials = self.whole("trials")
        size = trials * math.prod(map(len, axes))
        if size > MAX_TABLE_ROWS:
            raise InputError(
                f"The grid has {size:,} rows, past the limit of {MAX_TABLE_ROWS:,}. "
                "Use fewer trials, or split it with --multirun."
            )
        return range(trials)

    def part(self, key: str, method: str) -> Part:
        return self._checked_part(key, self.get(key), method)

    def labelled_parts(self, key: str, method: str) -> dict[str, Part]:
        """The methods under `key`, by their `label` or else their name."""
        nodes = self._config.get(key)
        self._read.add(key)
        if not isinstance(nodes, dict) or not nodes:
            raise InputError(f"{key} must name at least one method: '{key}=[first,second]'.")
        parts = {}
        for name, node in nodes.items():
            if not isinstance(node, dict):
                raise InputError(
                    f"{key}.{name} is no method. A file in conf/{key}/ holds the method's name, "
                    "and its _target_ and settings indented under that."
                )
            settings = dict(node)
            label = str(settings.pop("label", None) or name)
            if label in parts:
                raise InputError(f"Two {key} have the label {label!r}. Give each its own.")
            parts[label] = self._checked_part(f"{key}.{name}", settings, method)
        return parts

    def _checked_part(self, key: str, node: Any, method: str) -> Part:
        part = Part.from_config(key, node)
        try:
            self._prepare(part)
            instance = part.build()
        except Exception as error:
            raise InputError(f"{key}: {describe(error)}") from None
        if not callable(getattr(instance, method, None)):
            raise InputError(f"{key}: {part.target} has no method {method}().")
        return part
