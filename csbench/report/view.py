"""The choices that shape a report. This module imports nothing slow."""

from collections.abc import Iterable
from dataclasses import dataclass, fields
from typing import Any

from csbench.core import validate


@dataclass(frozen=True)
class View:
    """None leaves a choice to the report."""

    x: str | None = None
    panels: str | None = None
    baseline: str | None = None
    target_ric: float = 0.2
    score: str | None = None

    def __post_init__(self) -> None:
        validate.number("target_ric", self.target_ric, above=0)

    @classmethod
    def from_config(cls, config: dict[str, Any]) -> "View":
        return cls(
            **{field.name: config[field.name] for field in fields(cls) if field.name in config}
        )

    def check(self, columns: Iterable[str], methods: Iterable[str], scores: Iterable[str]) -> None:
        """`columns` are those that place a row in the grid; `methods` are all the labels."""
        axes = [name for name in dict.fromkeys(columns) if name not in ("trial", "job")]
        for key, options in (
            ("x", axes),
            ("panels", axes),
            ("baseline", [*dict.fromkeys(methods)]),
            ("score", [*dict.fromkeys(scores)]),
        ):
            if getattr(self, key) is not None:
                validate.choice(key, getattr(self, key), options)
