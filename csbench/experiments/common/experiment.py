"""What every kind of experiment provides."""

import dataclasses
import math
import warnings
from collections.abc import Callable, Collection, Sized
from typing import ClassVar, Self, get_type_hints

from csbench.cells.cell import Row
from csbench.core.errors import InputError, suggestion
from csbench.core.layout import Layout
from csbench.core.signals import Signals
from csbench.core.traits import Traits
from csbench.core.types import Config
from csbench.data.loading import load_from
from csbench.experiments.common import keys
from csbench.pipeline.codec import Codec
from csbench.plugins.parts import Part
from csbench.report.presentation import Presentation
from csbench.results.folders import Folder
from csbench.results.format import EXECUTION_KEYS, REPORT_KEYS

LARGE_TABLE_ROWS, MAX_TABLE_ROWS = 50_000, 1_000_000


@dataclasses.dataclass(frozen=True, kw_only=True)
class Experiment:
    """Its fields are its config keys, each annotated with the function of `keys` that reads it."""

    presentation: ClassVar[Presentation]

    seed: keys.Count

    @classmethod
    def from_config(cls, config: Config, name: str, given: Collection[str] = ()) -> Self:
        """`given` are the keys that the user set, as against those at their defaults."""
        _require_complete(config)
        known = [*(f.name for f in dataclasses.fields(cls)), *EXECUTION_KEYS, *REPORT_KEYS]
        for key in config.keys() - {"kind", *known}:
            raise InputError(f"experiment={name} has no key {key!r}.{suggestion(key, known)}")
        hints, values = get_type_hints(cls, include_extras=True), {}
        for field in dataclasses.fields(cls):
            read = hints[field.name].__metadata__[0]
            if field.name in config:
                values[field.name] = read(field.name, config[field.name])
            elif field.name in (
                "designers",
                "decoders",
                "predictors",
            ):  # An empty list leaves no key.
                read(field.name, {})
            elif field.default is field.default_factory is dataclasses.MISSING:
                raise InputError(
                    f"The config has no key {field.name!r}. Base an experiment on a built-in one."
                )
        return cls(**values)

    def source(self) -> tuple[Part, bool] | None:
        """Its data set, and whether it wants the signals whole; None if it reads none."""
        return None

    def load(self) -> Signals | None:
        source = self.source()
        return source and load_from(source[0].build(), source[1])

    def suited(self, data: Signals) -> Self:
        """Itself, or else what of it can be done with this data."""
        return self

    def check(self, data: Signals) -> None:
        """Refuse, before any work, what cannot succeed on this data."""

    def grid(self, data: Signals) -> list[Row]:
        """The table's rows, each with the cells behind it."""
        raise NotImplementedError

    def layout(self, data: Signals) -> Layout:
        """Of what a matrix measures."""
        return data.layout

    def facts(self) -> Config:
        """What the manifest must hold for the report, beside the config."""
        return {}

    def codec_for(
        self, row: Config, folder: Folder, data: Callable[[], Signals], number: int
    ) -> Codec:
        """Of the table's row with this number."""
        raise InputError("Only a run that recovers signals or predicts has a codec.")

    def publish(self, rows: list[Config], folder: Folder) -> None:
        """Write the files that users take away from a run, and add to `rows` where they are."""


def unable(methods: dict[str, Part], can: Callable[[Traits], bool]) -> str:
    """The labels of those that lack an ability, with any of their candidates."""
    return ", ".join(
        label
        for label, part in methods.items()
        if not all(can(each.traits) for each in part.candidates().values())
    )


def require_complex_support(methods: dict[str, Part]) -> None:
    if names := unable(methods, lambda traits: traits.complex):
        raise InputError(
            f"The signals are complex, but these take only real ones: {names}. Leave them out. "
            "A method of your own declares support by takes_complex = True."
        )


def _require_complete(node: object, key: str = "") -> None:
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
