"""What every kind of experiment provides."""

import dataclasses
import math
import warnings
from collections.abc import Sized
from typing import Any, ClassVar, Self, get_type_hints

from csbench.cells.cell import Row
from csbench.cells.trial import load_dataset
from csbench.core.complex import takes_complex
from csbench.core.errors import InputError
from csbench.experiments.common import keys
from csbench.report.presentation import Presentation
from csbench.results.folders import Folder
from csbench.results.format import EXECUTION_KEYS, REPORT_KEYS

_METHOD_KEYS = ("designers", "decoders", "scores")
LARGE_TABLE_ROWS, MAX_TABLE_ROWS = 50_000, 1_000_000


@dataclasses.dataclass(frozen=True, kw_only=True)
class Experiment:
    """Its fields are its config keys, each annotated with the function of `keys` that reads it."""

    presentation: ClassVar[Presentation]

    seed: keys.Count

    @classmethod
    def from_config(cls, config: dict[str, Any], name: str) -> Self:
        _require_complete(config)
        hints, values = get_type_hints(cls, include_extras=True), {}
        for field in dataclasses.fields(cls):
            read = hints[field.name].__metadata__[0]
            if field.name in config:
                values[field.name] = read(field.name, config[field.name])
            elif field.name in ("designers", "decoders"):  # An empty list leaves no key.
                read(field.name, {})
            elif field.default is field.default_factory is dataclasses.MISSING:
                raise InputError(
                    f"The config has no key {field.name!r}. Base an experiment on a built-in one."
                )
        known = (*values, "kind", *EXECUTION_KEYS, *REPORT_KEYS)
        if unknown := [key for key in config if key not in known]:
            raise InputError(f"experiment={name} has no key {unknown[0]!r}.")
        return cls(**values)

    def load(self) -> Any:
        """What its cells compute on; None if it has no key `data`, or that is not set."""
        source = getattr(self, "data", None)
        return source and load_dataset(source)

    def loading(self) -> Any:
        """What `load` depends on beside the key `data`."""
        return None

    def grid(self, data: Any) -> list[Row]:
        """The table's rows, each with the cells behind it."""
        raise NotImplementedError

    def check(self, data: Any) -> None:
        """Refuse, before any work, what cannot succeed on this data."""

    def require_complex_support(self) -> None:
        """Each method, noise model and score must have declared it."""
        parts = {
            label: part for key in _METHOD_KEYS for label, part in getattr(self, key, {}).items()
        }
        parts |= {part.target: part for part in getattr(self, "noise", [])}
        unable = [
            label
            for label, part in parts.items()
            if not all(takes_complex(each.build()) for each in part.candidates().values())
        ]
        if unable:
            raise InputError(
                f"The signals are complex, but these take only real ones: {', '.join(unable)}. "
                "Leave them out. A method of your own declares support by takes_complex = True."
            )

    def facts(self) -> dict[str, Any]:
        """What the manifest must hold for the report, beside the config."""
        return {}

    def publish(self, rows: list[dict[str, Any]], folder: Folder) -> None:
        """Write the files that users take away from a run, and add to `rows` where they are."""


def _require_complete(node: Any, key: str = "") -> None:
    """Refuse a config in which a mandatory value is still ???."""
    if node == "???":
        raise InputError(f"{key} is required. Set {key}=...")
    if isinstance(node, dict):
        for name, value in node.items():
            _require_complete(value, f"{key}.{name}".lstrip("."))


def trial_numbers(trials: int, *axes: Sized) -> range:
    """The trials, once it is clear that the grid with these other axes is not too large."""
    size = trials * math.prod(map(len, axes))
    if size >= MAX_TABLE_ROWS:
        raise InputError(
            f"The grid has {size:,} rows, past the limit of {MAX_TABLE_ROWS - 1:,}. "
            "Use fewer trials, or split it with --multirun."
        )
    if size > LARGE_TABLE_ROWS:
        cost = f"{size / 200_000:.1f} GB and {size / 20_000:.0f} minutes"
        warnings.warn(f"The grid has {size:,} rows: keeping them takes about {cost}.", stacklevel=2)
    return range(trials)
