"""What the values say of their unit: an image's full scale, a baseline, and blank signals."""

import numpy as np

from csbench.core.errors import InputError
from csbench.core.linalg import norms
from csbench.core.signals import Signals

# A mean of so many standard deviations dwarfs the variation.
DWARFING = 4
# Training and test signals whose ranges differ by these factors may be in different units.
# Fainter test signals need more, since a dark image is no rarity.
LOUDER, FAINTER = 12, 32
# Below this share of the usual spread, a signal is as good as constant.
FAINT = 0.01
SAMPLE = 100_000


def full_scale(signals: Signals) -> float | None:
    """The top of the scale of images, if their stored type or their values show one."""
    if not signals.layout.is_image or signals.is_complex:
        return None
    low, high = ends(signals)
    # Sixteen bits often hold only ten or twelve.
    if (stored := signals.layout.full_scale) and (stored <= 255 or high > stored / 2):
        return stored
    # Eight bits in any unit: whole multiples of one step, which use over half of the 255.
    sample = np.concatenate([np.ravel(stack)[:SAMPLE] for stack in signals.stacks[:20]])
    levels = np.unique(np.append(sample[~np.isnan(sample)], 0))
    if low < 0 or not 2 < len(levels) <= 256:
        return None
    if not 127 < (steps := round(high / np.diff(levels).min())) <= 255:
        return None
    shares = (stack * (steps / high) for stack in signals.stacks)
    is_even = all(np.nanmax(np.abs(share - np.rint(share))) < 1e-3 for share in shares)
    return high / steps * 255 if is_even else None


def largest_range(signals: Signals) -> float:
    """Of flat signals together, or of one whole signal. Of complex values, the largest modulus."""
    if signals.is_complex:
        return max(float(np.nanmax(np.abs(stack))) for stack in signals.stacks)
    return max(float(np.nanmax(stack) - np.nanmin(stack)) for stack in signals.stacks)


def channel_means(signals: Signals) -> np.ndarray:
    sums = sum(np.nansum(stack, axis=(0, 2, 3)) for stack in signals.stacks)
    return np.asarray(sums / sum((~np.isnan(s)).sum(axis=(0, 2, 3)) for s in signals.stacks))


def baseline(signals: Signals) -> np.ndarray:
    """For each channel its mean, if that dwarfs its variation, and else 0."""
    means = channel_means(signals).real
    if signals.layout.full_scale or not means.any():  # An image's format says where black is.
        return np.zeros(len(means))
    unit = np.abs(means).max()
    variances = channel_means(signals.map(lambda x: np.abs((x - means[:, None, None]) / unit) ** 2))
    return np.where(np.abs(means) / unit > DWARFING * np.sqrt(variances), means, 0)


def spreads(signals: Signals) -> np.ndarray:
    """Each signal's standard deviation about the means of its channels."""
    found = []
    for stack in signals.stacks:
        changes = stack - np.nanmean(stack, axis=(2, 3), keepdims=True)
        varies = (np.nanmax(stack, axis=(2, 3)) != np.nanmin(stack, axis=(2, 3))).any(axis=1)
        found.append(varies * norms(np.nan_to_num(changes).reshape(len(stack), -1)))
        found[-1] /= np.sqrt(stack[0].size)
    return np.concatenate(found)


def blanks(signals: Signals) -> tuple[np.ndarray, np.ndarray]:
    """Which signals are constant, and which are that or nearly so beside the others."""
    own = spreads(signals)
    if not own.any():  # With nothing else to score, they count.
        return own > 0, own > 0
    return own == 0, own <= FAINT * np.median(own[own > 0])


def check_one_scale(train: Signals, test: Signals) -> None:
    (low, high), (test_low, test_high) = ends(train), ends(test)
    own, other, gap = high - low, test_high - test_low, max(test_low - high, low - test_high)
    tops = [side.layout.full_scale or np.inf for side in (train, test)]
    is_unlike = max(other, gap) > LOUDER * own or own > FAINTER * other > 0
    if max(high, test_high) > 4 * min(tops) or (is_unlike and not tops[0] == tops[1] < np.inf):
        raise InputError(
            f"The training signals run from {low:.4g} to {high:.4g}, and the test signals from "
            f"{test_low:.4g} to {test_high:.4g}. Are they on one scale? Save them in the same "
            "unit; or, if they are right, set peak to the top of their scale."
        )


def ends(signals: Signals) -> tuple[float, float]:
    """The least and the greatest value; of complex ones, 0 and the largest modulus."""
    stacks = list(map(np.abs, signals.stacks)) if signals.is_complex else signals.stacks
    low = 0.0 if signals.is_complex else float(min(map(np.nanmin, stacks)))
    return low, float(max(map(np.nanmax, stacks)))
