"""What the values say of their unit: an image's full scale, a range, and blank signals."""

from dataclasses import replace

import numpy as np

from csbench.core.errors import InputError
from csbench.core.signals import Signals
from csbench.data.levels import FAINT, Levels, Moments

# Training and test signals whose ranges differ by these factors may be in different units.
# Fainter test signals need more, since a dark image is no rarity.
LOUDER, FAINTER = 12, 32
SAMPLE = 100_000


def with_full_scale(signals: Signals) -> Signals:
    return _on_scale(signals, _full_scale(signals))


def _full_scale(signals: Signals) -> float | None:
    """The top of the scale of images, if their stored type or their values show one."""
    if not signals.layout.is_image or signals.is_complex:
        return None
    if (stored := signals.layout.full_scale) and stored <= 255:
        return stored
    # Sixteen bits often hold only ten or twelve. And high values show no scale if a baseline
    # lifted them there.
    levels = Levels(_on_scale(signals, None))
    if stored and ends(levels.usual)[1] > stored / 2 and not levels.baseline.any():
        return stored
    top = _top_of_eight_bits(levels.usual)
    return None if not top or Levels(_on_scale(signals, top)).baseline.any() else top


def _on_scale(signals: Signals, top: float | None) -> Signals:
    return replace(signals, layout=replace(signals.layout, full_scale=top))


def _top_of_eight_bits(signals: Signals) -> float | None:
    """In any unit: the values are whole multiples of one step, and use over half of the 255."""
    low, high = ends(signals)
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


def blanks(tested: Signals, train: Moments) -> tuple[np.ndarray, np.ndarray]:
    """Which signals are constant, and which are that or nearly so beside the others."""
    own, known = Moments.of(tested.stacks).spreads, train.spreads
    if not own.any() and not known.any():  # With nothing else to score, they count.
        return own > 0, own > 0
    medians = [np.median(side[side > 0]) for side in (own, known) if side.any()]
    # The median signal may itself be empty, as between rare pulses.
    return own == 0, own <= FAINT * max(*medians, known.mean() / 10)


def check_one_scale(train: Signals, test: Signals) -> None:
    levels = Levels(train)
    (low, high), (test_low, test_high) = ends(levels.sound), ends(Levels(test).sound)
    own, other, gap = high - low, test_high - test_low, max(test_low - high, low - test_high)
    tops = [side.layout.full_scale or np.inf for side in (train, test)]
    is_faint = largest_range(levels.variation) > FAINTER * other > 0
    is_unlike = max(other, gap) > LOUDER * own or is_faint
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
