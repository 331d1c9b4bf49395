"""The choices that shape a report. This module imports nothing slow."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass, fields
from typing import Any

from csbench.core import validate
from csbench.core.errors import InputError

TARGET_RIC = 0.2


@dataclass(frozen=True)
class View:
    """None leaves a choice to the report."""

    x: str | None = None
    panels: str | None = None
    baseline: str | None = None
    target_ric: float | None = None
    score: str | None = None

    def __post_init__(self) -> None:
        if self.target_ric is not None:
            validate.number("target_ric", self.target_ric, above=0)

    @classmethod
    def from_config(cls, config: dict[str, Any]) -> "View":
        return cls(**{field.name: config.get(field.name) for field in fields(cls)})

    def check(
        self, columns: Iterable[str], methods: Iterable[str], scores: Collection[str]
    ) -> None:
        """`columns` are those that place a row in the grid; `methods` are all the labels."""
        axes = [name for name in columns if name not in ("trial", "job")]
        for key, value, options in (
            ("x", self.x, axes),
            ("panels", self.panels, axes),
            ("baseline", self.baseline, methods),
            ("score", self.score, scores),
        ):
            if value is not None:
                validate.choice(key, value, list(dict.fromkeys(options)))
        # Released folders of every kind store the default.
        if self.target_ric not in (None, TARGET_RIC) and "ric" not in scores:
            raise InputError("Only experiment=ric has a use for target_ric. Set target_ric=null.")
