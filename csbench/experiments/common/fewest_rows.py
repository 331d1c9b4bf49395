"""The fewest rows at which some candidate meets a target on validation signals, by a search."""

import functools
from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING

from csbench.cells.cell import Cell, Inputs, Outcome
from csbench.core.signals import Signals
from csbench.experiments.common.tuning import Ending
from csbench.pipeline.scores import HIGHER_IS_BETTER, Target
from csbench.plugins.parts import describe

if TYPE_CHECKING:
    from csbench.experiments.recommend import Recommend


@dataclass(frozen=True, eq=False)
class FewestRowsCell(Cell):
    """Its value `rows` is the count that it found, of at most `most`."""

    kind = "search for the rows"
    experiment: "Recommend"
    trial: int
    target: Target
    most: int

    def compute(self, data: Signals, inputs: Inputs) -> Outcome:
        done: dict[tuple[object, ...], Outcome] = {}
        sign = -1 if HIGHER_IS_BETTER[self.target.score] else 1
        rehearsals = functools.cache(
            lambda rows: self.experiment.rehearsals(data, self.trial, rows)
        )

        def outcome(cell: Cell) -> Outcome:
            """Candidates share their priors and designs."""
            if (key := _key(cell)) not in done:
                own = {name: outcome(each) for name, each in cell.inputs().items()}
                done[key] = cell.compute(data, own)
            return done[key]

        @functools.cache
        def ending(candidate: int, rows: int) -> Ending:
            try:
                return outcome(rehearsals(rows)[candidate]).values
            except Exception as error:  # As in a grid, one method's failure is its own loss.
                return describe(error)

        def shortfall(candidate: int, rows: int) -> float:
            values = ending(candidate, rows)
            score = values.get(self.target.score) if isinstance(values, dict) else None
            return float("inf") if score is None else sign * (score - self.target.value)

        return Outcome({"rows": fewest(shortfall, len(rehearsals(self.most)), self.most)})


def fewest(shortfall: Callable[[int, int], float], candidates: int, most: int) -> int:
    """The least rows at which some candidate's `shortfall` is not positive.

    The first candidate's count is found by doubling and halving. Any other is tried only at one
    row less than the best so far, and takes over if it meets the target there. If none meets
    it at any count that doubling gives, the answer is the count that comes nearest.
    """
    if (best := _searched(shortfall, candidates, most)) <= most:
        return best
    # In strong noise, more rows can do worse.
    counts = {most, *(2**power for power in range(most.bit_length()))}
    gap, rows = min((shortfall(own, rows), rows) for own in range(candidates) for rows in counts)
    return _searched(shortfall, candidates, rows) if gap <= 0 else rows


def _searched(shortfall: Callable[[int, int], float], candidates: int, most: int) -> int:
    best = most + 1
    for candidate in range(candidates):
        if candidate and (best == 1 or shortfall(candidate, best - 1) > 0):
            continue
        low, high, step = 0, best - 1, 1  # It fails at low, and meets the target at high.
        if not candidate:
            high = 1
            while high <= most and shortfall(candidate, high) > 0:
                low, high = high, most + 1 if high == most else min(2 * high, most)
        while high - low > 1:
            # A later one is seldom far ahead, so it steps down from the top.
            middle = max((low + high) // 2, high - step if candidate else 0)
            if shortfall(candidate, middle) > 0:
                low = middle
            else:
                high, step = middle, 2 * step
        best = high
    return best


def _key(cell: Cell) -> tuple[object, ...]:
    """Equal for cells that were made twice of the same parts."""
    own = (
        _key(v) if isinstance(v, Cell) else repr(v) if isinstance(v, dict) else v
        for v in vars(cell).values()
    )
    return type(cell), *own
