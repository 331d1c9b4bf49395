"""The scores of recovered signals. No method grades itself."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from csbench.core import contracts
from csbench.core.errors import InputError
from csbench.core.layout import Layout
from csbench.core.linalg import norms
from csbench.core.signals import Signals
from csbench.core.types import Config
from csbench.data.pieces import filled
from csbench.data.scale import blanks
from csbench.pipeline.task import Task
from csbench.plugins import adapter
from csbench.plugins.parts import Part

Scores = dict[str, np.ndarray]

# A recovery is exact when its error is at most this share of the signal's norm.
EXACT_TOLERANCE = 1e-3
# Ratios are clipped here (−300 dB), so that a perfect recovery has a finite score.
SMALLEST_RATIO = 1e-15
# An error this small (−120 dB) is the solver's rounding, and its decibels mean nothing.
ROUNDING_DB = -120
# Values and their inverses up to this size leave room for squares, sums and tiny errors.
LARGEST_VALUE = 1e130
SSIM_WINDOW = 7
HIGHER_IS_BETTER = dict.fromkeys(("mse", "nmse_db", "prd"), False)
HIGHER_IS_BETTER |= dict.fromkeys(("psnr_db", "ssim", "output_snr_db", "exact_rate"), True)
_ABSOLUTE = ("mse", "mse_mean_guess")
# The scores that may have a target, by their config keys.
TARGETS = {f"target_{score}": score for score in ("mse", "psnr_db", "prd")}


class Target(NamedTuple):
    score: str
    value: float

    def is_met_by(self, scores: ArrayLike) -> np.ndarray:
        compare = np.greater_equal if HIGHER_IS_BETTER[self.score] else np.less_equal
        return compare(scores, self.value)


def check_scale(what: str, values: np.ndarray, fix: str) -> None:
    """Scores are sums of squares, which a float64 holds only for values of a moderate size."""
    if (peak := float(np.abs(values).max())) and not 1 / LARGEST_VALUE < peak < LARGEST_VALUE:
        raise InputError(f"{what} reach {peak:.3g}, and their squares cannot be scored. {fix}")


def decibels(ratio: np.ndarray) -> np.ndarray:
    """Of a ratio of norms."""
    return 20 * np.log10(np.maximum(ratio, SMALLEST_RATIO))


def errors(originals: np.ndarray, recovered: np.ndarray, level: np.ndarray, peak: float) -> Scores:
    """For signals of one shape, (count, channels, height, width). Holes count for nothing.

    Relative errors are taken about `level`, which broadcasts against the signals.
    """
    if (largest := np.abs(recovered).max()) > LARGEST_VALUE:
        raise InputError(f"The decoder's answer reaches {largest:.3g}. It has diverged.")
    is_known = ~np.isnan(originals)
    error, size = (
        norms(np.where(is_known, originals - other, 0).reshape(len(originals), -1))
        for other in (recovered, level)
    )
    typical = error / np.sqrt(is_known.sum(axis=(1, 2, 3)))
    has_size = size > error / LARGEST_VALUE
    relative = np.divide(error, size, out=np.full(len(error), np.nan), where=has_size)
    return {
        "mse": typical**2,
        "nmse_db": decibels(relative),
        "psnr_db": -decibels(typical / peak),
        "exact_rate": (error <= EXACT_TOLERANCE * size).astype(float),
        "prd": 100 * relative,
        "output_snr_db": -decibels(relative),
    }


def squared_errors(originals: np.ndarray, guess: np.ndarray) -> np.ndarray:
    """Each signal's mean."""
    squares = np.abs(originals - guess) ** 2
    return (np.nanmean if np.isnan(squares).any() else np.mean)(squares, axis=(1, 2, 3))


def similarity(original: np.ndarray, recovered: np.ndarray, peak: float) -> float:
    """The SSIM of one image's magnitudes, or NaN if it is too small for that."""
    from skimage.metrics import structural_similarity

    if min(original.shape[1:]) < SSIM_WINDOW:
        return np.nan
    pair = [np.abs(image) if np.iscomplexobj(image) else image for image in (original, recovered)]
    first, second = filled(pair[0]) / peak, pair[1] / peak
    # Far from zero only the differences count, and a variance would drown in rounding.
    far = first.mean() - np.clip(first.mean(), -1e3, 1e3)
    options = {"data_range": 1, "channel_axis": 0, "full": True}
    local = structural_similarity(first - far, second - far, **options)[1]
    edge = SSIM_WINDOW // 2
    inner = np.where(np.isnan(original), np.nan, local)[:, edge:-edge, edge:-edge]
    return np.nan if np.isnan(inner).all() else float(np.nanmean(inner))


def own_scores(
    scores: Mapping[str, Part], originals: np.ndarray, recovered: np.ndarray, layout: Layout
) -> Scores:
    """The user's, for flat signals. In a hole the two sides agree."""
    found, is_hole = {}, np.isnan(originals)
    for name, part in scores.items():
        score = adapter.score_function(part.build(layout.image_shape))
        answer = score(np.where(is_hole, recovered, originals), recovered.copy())
        found[name] = contracts.checked_scores(name, answer, len(originals))
    return found


def without_degenerate(
    scores: Scores, tested: Signals, task: Task, own: list[str]
) -> tuple[Scores, int]:
    """So that no one signal decides a mean; and how many are blank. `own` are the user's.

    A constant signal has no score, and a nearly constant one only its MSE. A whole signal that came
    back exactly, where most did not, counts in decibels as the best of the others.
    """
    is_constant, is_faint = blanks(tested, task.levels.moments)
    for name in (name for name in own if not np.isfinite(scores[name][~is_faint]).all()):
        raise InputError(f"The score {name} must be finite for every signal that is not blank.")
    scores = {
        name: np.where(is_constant if name in _ABSOLUTE else is_faint, np.nan, values)
        for name, values in scores.items()
    }
    is_exact, is_other = scores["nmse_db"] < ROUNDING_DB, scores["nmse_db"] >= ROUNDING_DB
    if tested.is_whole and 0 < is_exact.sum() <= is_other.sum():
        for name, best in (("nmse_db", np.min), ("psnr_db", np.max), ("output_snr_db", np.max)):
            scores[name][is_exact] = best(scores[name][is_other])
    return scores, int(is_faint.sum())


def means(scores: Scores) -> Config:
    known = {name: values[~np.isnan(values)] for name, values in scores.items()}
    return {name: float(values.mean()) if len(values) else None for name, values in known.items()}


def solves(statuses: ArrayLike, expected_mse: np.ndarray | None) -> tuple[Config, Scores]:
    """How the decoder says that it went: values for the table, and arrays."""
    arrays = {"status": (status := np.asarray(statuses))}
    fallbacks, solved = (np.count_nonzero(status == word) for word in ("fallback", "ok"))
    values: Config = {"signals": len(status), "fallbacks": fallbacks}
    values["unsolved"] = len(status) - solved - fallbacks
    if expected_mse is not None and np.isfinite(mean := expected_mse.mean()):
        values["expected_mse"], arrays["expected_mse"] = float(mean), expected_mse
    return values, arrays
