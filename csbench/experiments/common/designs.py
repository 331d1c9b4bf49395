"""The keys and the grid of every experiment that designs matrices for a data set."""

import functools
import itertools
import math
import warnings
from collections.abc import Iterator, Sized
from dataclasses import dataclass, replace
from typing import Annotated, Any

import numpy as np

from csbench.cells.design import DesignCell, NestedCell, SearchCell
from csbench.cells.parts import Part
from csbench.cells.prior import prior_for
from csbench.cells.trial import Trial
from csbench.core.errors import InputError
from csbench.core.types import Dataset
from csbench.experiments.common import keys
from csbench.experiments.common.experiment import Experiment, trial_numbers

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

    def trial(self, number: int) -> Trial:
        return Trial(self.seed, number, self.holdout, self.secants)

    def designs(self, rule: str, *other_axes: Sized) -> Iterator[tuple[dict[str, Any], DesignCell]]:
        """Trials × designers × rows × energy: each matrix's labels, and its cell."""
        axes = (self.designers, self.rows, self.energy)
        trials = map(self.trial, trial_numbers(self.trials, *axes, *other_axes))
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
            designer = self.designers[label]
            yield labels, DesignCell(trial, designer, rows, source, rule, self.test_secants)

    def nested(self, design: DesignCell, budget: str) -> DesignCell:
        """For a designer with `prefixes`: the first rows of one design that serves every count."""
        if not (prefixes := _prefixes(design.designer)):
            return design
        rows, energy = max(*prefixes, *self.rows), design.energy
        if isinstance(energy, SearchCell):
            energy = replace(energy, rows=rows)
        whole = replace(design, rows=rows, energy=float(rows) if budget == "rows" else energy)
        nested = NestedCell(**vars(whole), share_energy=budget == "rows")
        return replace(design, whole=nested, prior=None, noise=None)

    def check(self, data: Dataset | None) -> None:
        if data is None:
            raise InputError("This experiment needs signals. Set data, as in data=squares.")
        check_size(max(self.rows), data.signals.shape[1])
        if np.iscomplexobj(data.signals):
            self.require_complex_support()
        train, held_out = self.trial(0).split(data)
        _check_pairs("secants", self.secants, train.signals)
        if held_out is not None:
            _check_pairs("test_secants", self.test_secants, held_out)


@dataclass(frozen=True, kw_only=True)
class TunableExperiment(DesignExperiment):
    """Its methods' settings may be lists of candidates."""

    designers: keys.TunableDesigners
    validation: keys.Share = 0.25

    def tunable(self) -> list[Part]:
        return list(self.designers.values())

    def validates(self) -> bool:
        return any(len(part.candidates()) > 1 for part in self.tunable())

    def variants(self, design: DesignCell) -> Iterator[tuple[str, DesignCell, DesignCell]]:
        """For each of the designer's candidates: its settings, its rehearsal, and its own cell."""
        rehearsal = replace(design.trial, validation=self.validation)
        energy = design.energy
        for text, designer in candidates_of(design.designer).items():
            own = replace(design, designer=designer, prior=prior_for(designer, design.trial))
            # Even a searched energy must not have seen the validation signals.
            budget = replace(energy, trial=rehearsal) if isinstance(energy, SearchCell) else energy
            prior = prior_for(designer, rehearsal)
            yield text, replace(own, trial=rehearsal, energy=budget, prior=prior), own

    def check(self, data: Dataset | None) -> None:
        super().check(data)
        if data is not None and self.validates():
            replace(self.trial(0), validation=self.validation).split(data)


@functools.lru_cache(maxsize=64)
def _prefixes(designer: Part) -> tuple[int, ...]:
    prefixes = getattr(designer.build(), "prefixes", None)
    return tuple(prefixes) if isinstance(prefixes, list | tuple) else ()


# The same objects each time, so that each is built and hashed only once.
candidates_of = functools.lru_cache(maxsize=64)(Part.candidates)


def check_size(rows: int, length: int) -> None:
    if rows * length > MAX_MATRIX_ENTRIES:
        raise InputError(
            f"rows={rows} makes a matrix past the limit of {MAX_MATRIX_ENTRIES:,} entries."
        )
    if rows > max(MAX_ROWS, length):
        raise InputError(
            f"rows={rows} is past the limit of {MAX_ROWS:,}: a signal has only {length} values."
        )


def _check_pairs(key: str, count: int | None, signals: np.ndarray) -> None:
    pairs = min(math.comb(len(signals), 2), count or math.inf)
    found = f"{key}={count or 'all'} is {pairs:,} pairs of {len(signals):,} signals"
    advice = f"Set {key}=1000000 to draw a sample."
    if pairs > MAX_PAIRS:
        raise InputError(f"{found}, past the limit of {MAX_PAIRS:,}. {advice}")
    if pairs > MANY_PAIRS:
        warnings.warn(f"{found}, and each matrix is scored on all of them. {advice}", stacklevel=2)
