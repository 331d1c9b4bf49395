"""The scores of a matrix: how it distorts secants, its coherence and its rank."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from csbench.core.coherence import coherence, welch_bound
from csbench.core.linalg import norms
from csbench.fitting.best_scale import best_factor
from csbench.secants import Secants, pair_set

# Quantiles of more gains than this come from an even subsample. The RIC never does.
MAX_KEPT_GAINS = 5_000_000
# Coherence takes every pair of columns, which would slow a cell with longer signals.
MAX_COHERENCE_LENGTH = 2048
GAIN_LEVELS = np.linspace(0, 1, 201)


@dataclass(frozen=True)
class Gains:
    """The gains ‖Φv‖² of some secants, sorted: both extremes, and all or a sample of the rest."""

    values: np.ndarray

    @classmethod
    def of(cls, matrix: np.ndarray, secants: Secants) -> "Gains":
        stride = -(-len(secants) // MAX_KEPT_GAINS)
        kept, lowest, highest = [], np.inf, 0.0
        for block in pair_set(secants).gain_blocks(matrix):
            kept.append(block[::stride].copy())
            lowest, highest = min(lowest, block.min()), max(highest, block.max())
        values = np.sort(np.concatenate(kept))
        values[0], values[-1] = lowest, highest
        return cls(values)

    def best_factor(self) -> float:
        """The factor on all gains that minimises the RIC."""
        return best_factor(self.values[0], self.values[-1])

    def scores(self, training: "Gains", suffix: str = "") -> dict[str, float]:
        """The "centred" scores are at the scale that makes the median training gain 1."""
        names = ["distortion_median", "distortion_p90", "distortion_p99", "ric"]
        levels = _quantiles(np.abs(self.values - 1), [0.5, 0.9, 0.99, 1]).tolist()
        if (median := training.values[len(training.values) // 2]) > 0:
            names += ["centred_median", "centred_p99"]
            levels += _quantiles(np.abs(self.values / median - 1), [0.5, 0.99]).tolist()
        return {name + suffix: float(level) for name, level in zip(names, levels, strict=True)}

    def quantiles(self) -> np.ndarray:
        return _quantiles(self.values, GAIN_LEVELS)


def _quantiles(values: np.ndarray, levels: ArrayLike) -> np.ndarray:
    """As `np.quantile`, whose fixed cost would be a sixth of a small cell's."""
    places = np.arange(len(values), dtype=float)
    return np.interp(np.multiply(levels, places[-1]), places, np.sort(values, kind="stable"))


def coherence_scores(matrix: np.ndarray) -> dict[str, float | None]:
    rows, length = matrix.shape
    if length > MAX_COHERENCE_LENGTH:
        return {"coherence": None, "welch_bound": None}
    return {"coherence": coherence(matrix), "welch_bound": welch_bound(rows, length)}


def rank(matrix: np.ndarray) -> int:
    """Rows that are alike to three digits count once, and so does whatever rounding adds."""
    rows = matrix[matrix.any(axis=1)]
    rows = rows / norms(rows)[:, None]
    if len(rows) <= MAX_COHERENCE_LENGTH:
        rows = rows[~np.triu(np.abs(rows @ rows.conj().T) > 1 - 1e-6, 1).any(axis=0)]
    values = np.linalg.svd(rows, compute_uv=False)
    return int(np.count_nonzero(values > 1e-7 * values[0]))
