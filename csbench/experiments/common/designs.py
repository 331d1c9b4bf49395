"""The keys and the grid of every experiment that designs matrices for a data set."""

import functools
import itertools
import logging
import math
import warnings
from collections.abc import Collection, Iterator, Sized
from dataclasses import dataclass, replace
from typing import Annotated, Self

from csbench.cells.design import DesignCell, NestedCell, SearchCell
from csbench.cells.prior import prior_for
from csbench.core import validate
from csbench.core.errors import InputError
from csbench.core.signals import Signals
from csbench.core.types import Config
from csbench.data.joining import as_flat
from csbench.experiments.common import keys
from csbench.experiments.common.experiment import (
    Experiment,
    require_complex_support,
    trial_numbers,
    unable,
)
from csbench.experiments.common.tuning import Criterion, Variant, variants_of
from csbench.pipeline.designing import WAYS
from csbench.pipeline.task import Trial
from csbench.plugins.parts import Part

MAX_MATRIX_ENTRIES, MAX_ROWS = 100_000_000, 100_000
# A scan of the first takes some seconds, and of the second some minutes, for each matrix.
MANY_PAIRS, MAX_PAIRS = 200_000_000, 10_000_000_000


@dataclass(frozen=True, kw_only=True)
class DesignExperiment(Experiment):
    data: keys.Data = None
    designers: keys.Designers
    rows: keys.Wholes
    energy: keys.Energies
    energy_search: Annotated[Part, keys.part("design")]
    secants: keys.CountOrAll
    test_secants: keys.CountOrAll
    holdout: Annotated[float, keys.number(minimum=0, below=1)]
    trials: keys.Whole
    zero_level: keys.Level = None
    measure_channels: Annotated[str, keys.one_of(*WAYS)] = "auto"

    def source(self) -> tuple[Part, bool] | None:
        if self.data is None:
            raise InputError("This experiment needs signals. Set data, as in data=squares.")
        return self.data, False

    def methods(self) -> dict[str, Part]:
        """All that meet the signals, by label."""
        return self.designers

    def trial(self, number: int) -> Trial:
        return Trial(self.seed, number, self.holdout, self.secants, zero_level=self.zero_level)

    def designs(
        self, rule: str, *other_axes: Sized, like: Trial | None = None
    ) -> Iterator[tuple[Config, DesignCell]]:
        """Trials × designers × rows × energy: each matrix's labels, and its cell."""
        axes = (self.designers, self.rows, self.energy)
        numbers = trial_numbers(self.trials, *axes, *other_axes)
        trials = (replace(like or self.trial(0), number=number) for number in numbers)
        search = functools.cache(lambda trial, rows: SearchCell(trial, self.energy_search, rows))
        for trial, label, rows, energy in itertools.product(trials, *axes):
            number = None if isinstance(energy, str) else energy
            number = float(rows) if energy == "rows" else number
            source = search(trial, rows) if energy == "search" else number
            labels = {
                "designer": label,
                "rows": rows,
                "budget": f"{energy:.12g}" if isinstance(energy, float) else energy or "free",
                "energy": number,
                "trial": trial.number,
            }
            how = rule, self.test_secants, self.measure_channels
            yield labels, DesignCell(trial, self.designers[label], rows, source, *how)

    def nested(self, design: DesignCell, budget: str) -> DesignCell:
        """For a designer with `prefixes`: the first rows of one design that serves every count."""
        if not (prefixes := design.designer.traits.prefixes):
            return design
        rows, energy = max(*prefixes, *self.rows), design.energy
        if isinstance(energy, SearchCell):
            energy = replace(energy, rows=rows)
        whole = replace(design, rows=rows, energy=float(rows) if budget == "rows" else energy)
        nested = NestedCell(**vars(whole), share_energy=budget == "rows")
        return replace(design, whole=nested, prior=None, noise=None)

    def check(self, data: Signals) -> None:
        as_flat(data)  # It refuses signals of several sizes.
        if names := unable(self.designers, lambda traits: not traits.policy):
            raise InputError(
                f"{names}: an adaptive design measures each signal differently, so it has no "
                "distortion. Compare it with experiment=recovery."
            )
        check_size(max(self.rows), data.layout.length)
        self.check_signals(data, self.trial(0))

    def check_signals(self, data: Signals, trial: Trial) -> None:
        if data.is_complex:
            require_complex_support(self.methods())
        if not trial.stratified and (names := unable(self.designers, lambda own: not own.targets)):
            raise InputError(f"{names}: this designer learns from targets. Use experiment=predict.")
        task = trial.task(data)
        for note in task.levels.notes():
            logging.getLogger("csbench").info(note)
        _check_pairs("secants", self.secants, len(task.pieces))
        if task.held_out is not None and not data.is_whole:
            _check_pairs("test_secants", self.test_secants, len(task.held_out))


@dataclass(frozen=True, kw_only=True)
class TunableExperiment(DesignExperiment):
    """Its methods' settings may be lists of candidates."""

    designers: keys.TunableDesigners
    validation: keys.Share = 0.25
    choose_by: Annotated[str, lambda key, value: value] = ""

    @classmethod
    def from_config(cls, config: Config, name: str, given: Collection[str] = ()) -> Self:
        """Unless `choose_by` is set, the score that ranks also chooses. The config records that."""
        found = super().from_config(config, name, given)
        is_open = "choose_by" not in given and found.choose_by in ("mse", "ric_test", "auto")
        if is_open and found.validates() and config.get("score") in found.criteria():
            config["choose_by"] = config["score"]
        return replace(found, choose_by=config.get("choose_by", ""))

    def criteria(self) -> dict[str, bool]:
        """The scores that can choose, and whether higher is better."""
        raise NotImplementedError

    def criterion(self) -> Criterion:
        criteria = self.criteria()
        score = validate.choice("choose_by", self.choose_by, list(criteria))
        return Criterion(score, f"{score.removesuffix('_test')}_validation", criteria[score])

    def validates(self) -> bool:
        return any(len(part.candidates()) > 1 for part in self.methods().values())

    def variants(self, design: DesignCell) -> Iterator[tuple[Variant, DesignCell, DesignCell]]:
        """For each of the designer's candidates: its settings, its rehearsal, and its own cell."""
        rehearsal = replace(design.trial, validation=self.validation)
        energy = design.energy
        for variant in variants_of(design.designer):
            designer = variant.part
            own = replace(design, designer=designer, prior=prior_for(designer, design.trial))
            # Even a searched energy must not have seen the validation signals.
            budget = replace(energy, trial=rehearsal) if isinstance(energy, SearchCell) else energy
            prior = prior_for(designer, rehearsal)
            yield variant, replace(own, trial=rehearsal, energy=budget, prior=prior), own

    def check_signals(self, data: Signals, trial: Trial) -> None:
        super().check_signals(data, trial)
        if self.validates():
            replace(trial, validation=self.validation).sides(data)


def check_size(rows: int, length: int) -> None:
    if rows * length > MAX_MATRIX_ENTRIES:
        raise InputError(
            f"rows={rows} makes a matrix past the limit of {MAX_MATRIX_ENTRIES:,} entries."
        )
    if rows > max(MAX_ROWS, length):
        raise InputError(
            f"rows={rows} is past the limit of {MAX_ROWS:,}: a signal has only {length} values."
        )


def _check_pairs(key: str, count: int | None, signals: int) -> None:
    pairs = min(math.comb(signals, 2), count or math.inf)
    found = f"{key}={count or 'all'} is {pairs:,} pairs of {signals:,} signals"
    advice = f"Set {key}=1000000 to draw a sample."
    if pairs > MAX_PAIRS:
        raise InputError(f"{found}, past the limit of {MAX_PAIRS:,}. {advice}")
    if pairs > MANY_PAIRS:
        warnings.warn(f"{found}, and each matrix is scored on all of them. {advice}", stacklevel=2)
