"""The keys and the grid of every experiment that designs matrices for a data set."""

import functools
import itertools
from collections.abc import Iterator, Sized
from dataclasses import dataclass
from typing import Annotated, Any

from csbench.cells.design import DesignCell, SearchCell
from csbench.cells.parts import Part
from csbench.cells.trial import Trial
from csbench.core.errors import InputError
from csbench.core.types import Dataset
from csbench.experiments.common import keys
from csbench.experiments.common.experiment import Experiment, trial_numbers

MAX_MATRIX_ENTRIES = 100_000_000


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

    def check(self, data: Dataset | None) -> None:
        if data is None:
            raise InputError("This experiment needs signals. Set data, as in data=squares.")
        if (rows := max(self.rows)) * data.signals.shape[1] > MAX_MATRIX_ENTRIES:
            raise InputError(
                f"rows={rows} makes a matrix past the limit of {MAX_MATRIX_ENTRIES:,} entries."
            )
        self.trial(0).split(data)
