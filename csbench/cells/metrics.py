"""Every score in a run. No method grades itself."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from csbench.core.coherence import coherence, welch_bound
from csbench.core.errors import InputError
from csbench.core.linalg import norms
from csbench.fitting.best_scale import best_factor
from csbench.secants import Secants, pair_set

# A recovery is exact when its error is at most this share of the signal's norm.
EXACT_TOLERANCE = 1e-3
# Ratios are clipped here (−300 dB), so that a perfect recovery has a finite score.
SMALLEST_RATIO = 1e-15
# Values and their inverses up to this size leave room for squares, sums and tiny errors.
LARGEST_VALUE = 1e130
# Quantiles of more gains than this come from an even subsample. The RIC never does.
MAX_KEPT_GAINS = 5_000_000
# Coherence takes every pair of columns, which would slow a cell with longer signals.
MAX_COHERENCE_LENGTH = 2048
SSIM_WINDOW = 7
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


def check_scale(what: str, values: np.ndarray, fix: str) -> None:
    """Scores are sums of squares, which a float64 holds only for values of a moderate size."""
    if (peak := float(np.abs(values).max())) and not 1 / LARGEST_VALUE < peak < LARGEST_VALUE:
        raise InputError(f"{what} reach {peak:.3g}, and their squares cannot be scored. {fix}")


def range_of(values: np.ndarray) -> float:
    """Of complex values, the largest modulus."""
    return float(np.abs(values).max() if np.iscomplexobj(values) else np.ptp(values))


def check_answer(recovered: np.ndarray) -> None:
    if (largest := np.abs(recovered).max()) > LARGEST_VALUE:
        raise InputError(f"The decoder's answer reaches {largest:.3g}. It has diverged.")


def recovery_scores(
    signals: np.ndarray, recovered: np.ndarray, peak: float
) -> dict[str, np.ndarray]:
    """Scores for each signal. `peak` is the range of the training values, for the PSNR."""
    check_answer(recovered)
    error, size = norms(recovered - signals), norms(signals)
    relative = np.divide(error, size, out=np.full(len(error), np.nan), where=size > 0)
    return {
        "mse": (np.abs(recovered - signals) ** 2).mean(axis=1),
        "nmse_db": decibels(relative),
        "psnr_db": -decibels(error / (peak * signals.shape[1] ** 0.5)),
        "exact_rate": (error <= EXACT_TOLERANCE * size).astype(float),
    }


def whole_scores(
    original: np.ndarray, recovered: np.ndarray, peak: float, zero_level: float
) -> dict[str, float]:
    """Of one image or recording. A score that is not defined for it is NaN."""
    from skimage.metrics import structural_similarity

    signal, answer = (whole.reshape(1, -1) - zero_level for whole in (original, recovered))
    scores = {name: values[0] for name, values in recovery_scores(signal, answer, peak).items()}
    if np.iscomplexobj(original):
        original, recovered = np.abs(original), np.abs(recovered)
    has_ssim = original.ndim == 2 and min(original.shape) >= SSIM_WINDOW
    return {
        "mse": scores["mse"],
        "psnr_db": scores["psnr_db"],
        "ssim": structural_similarity(original, recovered, data_range=peak) if has_ssim else np.nan,
        "prd": 100 * 10 ** (scores["nmse_db"] / 20),
        "output_snr_db": -scores["nmse_db"],
    }


def decibels(ratio: np.ndarray) -> np.ndarray:
    """Of a ratio of norms."""
    return 20 * np.log10(np.maximum(ratio, SMALLEST_RATIO))
