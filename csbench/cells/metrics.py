"""Every score in a run. No method grades itself."""

from dataclasses import dataclass

import numpy as np

from csbench.fitting.finish import best_factor
from csbench.secants import Secants, pair_set

# A recovery is exact when its error is at most this share of the signal's norm.
EXACT_TOLERANCE = 1e-3
# Ratios are clipped here (−300 dB), so that a perfect recovery has a finite score.
SMALLEST_RATIO = 1e-30
# Quantiles of more gains than this come from an even subsample. The RIC never does.
MAX_KEPT_GAINS = 5_000_000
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
        levels = np.quantile(np.abs(self.values - 1), [0.5, 0.9, 0.99, 1]).tolist()
        if (median := training.values[len(training.values) // 2]) > 0:
            names += ["centred_median", "centred_p99"]
            levels += np.quantile(np.abs(self.values / median - 1), [0.5, 0.99]).tolist()
        return {name + suffix: float(level) for name, level in zip(names, levels, strict=True)}

    def quantiles(self) -> np.ndarray:
        places = np.arange(len(self.values))
        return np.interp(GAIN_LEVELS * places[-1], places, self.values)


def recovery_scores(
    signals: np.ndarray, recovered: np.ndarray, peak: float
) -> dict[str, np.ndarray]:
    """Scores for each signal. `peak` is the range of the training values, for the PSNR."""
    mse = ((recovered - signals) ** 2).mean(axis=1)
    power = (signals**2).mean(axis=1)
    relative = np.divide(mse, power, out=np.full(len(mse), np.nan), where=power > 0)
    return {
        "mse": mse,
        "nmse_db": decibels(relative),
        "psnr_db": -decibels(mse / peak**2),
        "exact_rate": (mse <= EXACT_TOLERANCE**2 * power).astype(float),
    }


def decibels(ratio: np.ndarray) -> np.ndarray:
    return 10 * np.log10(np.maximum(ratio, SMALLEST_RATIO))
