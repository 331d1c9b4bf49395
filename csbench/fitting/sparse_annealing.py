"""Moving a sparse pattern's entries along their rows: jumps that no gradient foresees."""

from collections.abc import Callable

import numpy as np

from csbench.core.progress import Ticker
from csbench.fitting.goal import Goal

MOVES_PER_STEP = 0.4
MOST_SWEEPS, COLD_SWEEPS = 40, 2
# The first temperature, as a share of how much worse a typical place is than the best.
HEAT = 0.05
SURVEY_EVERY = 3


def rearranged(
    goal: Goal,
    allows: Callable[[np.ndarray], bool],
    pattern: np.ndarray,
    steps: int,
    rng: np.random.Generator,
) -> np.ndarray:
    """Simulated annealing, in which each non-zero in turn may move to an empty place of its row.

    It costs about as much as `steps` of descent, and so leaves alone a pattern with many non-zeros.
    """
    if pattern.all() or not goal.sees(pattern):
        return pattern
    sweeps = min(round(MOVES_PER_STEP * steps / np.count_nonzero(pattern)), MOST_SWEEPS)
    best, least, moves, ticker = pattern, np.inf, 0, Ticker("Moving entries")
    for sweep in range(sweeps):
        heat = HEAT * max(0, 1 - (sweep + 1 + COLD_SWEEPS) / sweeps)
        for row, place in rng.permutation(np.argwhere(pattern)):
            ticker.update(f"sweep {sweep + 1} of {sweeps}")
            values = goal.placements(pattern, row, place)
            values -= heat * (np.median(values) - values.min()) * rng.gumbel(size=len(values))
            if (moved := _moved(pattern, row, place, values, allows)) is None:
                continue
            pattern, moves = moved, moves + 1
            if moves % SURVEY_EVERY == 0 and (value := goal.survey(moved, sweep / sweeps)) < least:
                best, least = moved, value
    return min(pattern, best, key=goal.survey) if moves else pattern


def _moved(
    pattern: np.ndarray,
    row: int,
    place: int,
    values: np.ndarray,
    allows: Callable[[np.ndarray], bool],
) -> np.ndarray | None:
    """The pattern with that entry in the allowed place of least value; None if it is there."""
    better = np.flatnonzero((values < values[place]) & (pattern[row] == 0))
    for column in better[np.argsort(values[better])]:
        moved = pattern.copy()
        moved[row, [place, column]] = pattern[row, [column, place]]
        if allows(moved):
            return moved
    return None
