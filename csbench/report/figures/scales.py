"""Where a key's values go on an axis, and ticks that need no mathtext."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from matplotlib import ticker
from matplotlib.axes import Axes

from csbench.report import words
from csbench.report.figures import lettering

# Values this far below the largest are rounding errors, which would flatten all the others.
LOG_DEPTH = 1e-12
MAX_LEVEL_TICKS = 10
SLANTED_WIDTH = 0.85
_SUPERSCRIPT = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")


@dataclass(frozen=True)
class XAxis:
    """Each level's place between 0 and 1. Levels in `joined` lie on a scale; others stand alone."""

    places: dict[Any, float]
    joined: list[Any]
    step: float
    is_log: bool

    @classmethod
    def of(cls, levels: Sequence[Any]) -> "XAxis":
        numbers = [v for v in levels if not isinstance(v, str) and math.isfinite(v)]
        numbers = numbers if len(numbers) > 1 else []
        alone = [level for level in levels if level not in numbers]
        if not numbers:
            step = 1 / len(alone)
            return cls({v: (i + 0.5) * step for i, v in enumerate(alone)}, [], step, False)
        is_log = len(numbers) > 2 and 0 < 20 * numbers[0] < numbers[-1] and _is_geometric(numbers)
        scale = np.log(numbers) if is_log else np.array(numbers, dtype=float)
        step = 1 / (5 + len(alone))
        end = 1 - step * (len(alone) + 0.2) if alone else 0.96
        spots = 0.04 + (end - 0.04) * (scale - scale[0]) / np.ptp(scale)
        places = dict(zip(numbers, spots.tolist(), strict=True))
        places |= {v: 1 - step * (len(alone) - i - 0.5) for i, v in enumerate(alone)}
        return cls(places, numbers, step, is_log)

    def slant_room(self, inches: float) -> float:
        """The further height that slanted names need; 0 if they fit upright on so wide an axis."""
        names = [words.level(level) for level in self.places if isinstance(level, str)]
        widest = max((lettering.width(name, 7) for name in names), default=0)
        return 0 if widest + 0.04 <= self.step * inches else 0.65 * min(widest, SLANTED_WIDTH)

    def mark(self, axes: Axes, inches: float, slanted: bool) -> None:
        """Ticks at the levels, as many as have room."""
        ticks, free_from = {}, -math.inf
        for level, place in self._ticks().items():
            label = words.level(level) if isinstance(level, str) else tick(level)
            label = lettering.fitted(label, SLANTED_WIDTH, 1, 7) if slanted else label
            half = 0.055 if slanted else lettering.width(label, 7) / 2
            if place * inches - half >= free_from:
                ticks[place], free_from = label, place * inches + half + 0.035
        axes.set_xticks(list(ticks), list(ticks.values()))
        for text in axes.get_xticklabels() if slanted else ():
            text.set(rotation=40, ha="right", rotation_mode="anchor")
        axes.set_xlim(0, 1)

    def _ticks(self) -> dict[Any, float]:
        """The levels themselves, or round numbers in place of many."""
        if len(self.joined) <= MAX_LEVEL_TICKS:
            return self.places
        low, high = self.joined[0], self.joined[-1]
        rounded = _log_ticks(low, high) if self.is_log else _linear_ticks(low, high)
        scale = np.log if self.is_log else np.asarray
        spots = np.interp(scale(rounded), scale([low, high]), [self.places[low], self.places[high]])
        alone = dict(list(self.places.items())[len(self.joined) :])
        return dict(zip(rounded, spots.tolist(), strict=True)) | alone


def _is_geometric(numbers: list[float]) -> bool:
    """Whether the middle value is nearer the middle of a log scale than of a linear one."""
    low, middle, high = numbers[0], float(np.median(numbers)), numbers[-1]
    on_log = math.log(middle / low) / math.log(high / low)
    return abs(on_log - 0.5) < abs((middle - low) / (high - low) - 0.5)


def tick(value: float, _: Any = None) -> str:
    if math.isinf(value):
        return "∞"
    if value == 0 or 1e-3 <= abs(value) < 1e5:
        return f"{value:.6g}".replace("-", "−")
    digits, _, exponent = f"{value:.2e}".partition("e")
    power = "10" + str(int(exponent)).translate(_SUPERSCRIPT)
    return power if float(digits) == 1 else f"{float(digits):g}·{power}".replace("-", "−")


def y_limits(means: np.ndarray, ends: np.ndarray, log: bool) -> tuple[float, float]:
    """Room for all means, and for intervals as far as they leave the means readable."""
    means, ends = means[np.isfinite(means)], ends[np.isfinite(ends)]
    top = means.max(initial=0) or 1.0
    highest = ends.max(initial=top)
    if not log:
        return 0, 1.05 * min(highest, 1.3 * top)
    bottom = means[means > LOG_DEPTH * top].min(initial=top)
    lowest = max(ends.min(initial=bottom), bottom / 2)
    highest = min(highest, 2 * top)
    margin = max((highest / lowest) ** 0.05, 1.1)
    has_exact = (means <= LOG_DEPTH * top).any()
    return lowest / margin / (10 if has_exact else 1), highest * margin


def y_ticks(limits: tuple[float, float], log: bool) -> list[float]:
    return _log_ticks(*limits) if log else _linear_ticks(*limits)


def mark_y(axes: Axes, limits: tuple[float, float], log: bool) -> None:
    if log:
        axes.set_yscale("log")
        axes.yaxis.set_minor_locator(ticker.NullLocator())
    axes.set_yticks(y_ticks(limits, log))
    axes.set_ylim(*limits)
    axes.yaxis.set_major_formatter(tick)
    axes.grid(axis="y")


def _linear_ticks(low: float, high: float) -> list[float]:
    ticks = ticker.MaxNLocator(6, steps=[1, 2, 5, 10]).tick_values(low, high)
    return [float(f"{value:.10g}") for value in ticks if low <= value <= high]


def _log_ticks(low: float, high: float) -> list[float]:
    decades = math.log10(high / low)
    if decades < 0.9:
        return _linear_ticks(low, high)
    digits = (1, 2, 5) if decades < 2.4 else (1, 3) if decades < 3.2 else (1,)
    powers = range(math.floor(math.log10(low)), math.ceil(math.log10(high)) + 1)
    stride = math.ceil(decades / 7)
    ticks = [float(f"{d}e{power}") for power in powers if power % stride == 0 for d in digits]
    return [value for value in ticks if low <= value <= high]
