"""The places of k-space, the 2-D Fourier transform, that a mask picks among: points or lines."""

import functools
from dataclasses import dataclass

import numpy as np

from csbench import operators
from csbench.core.complex import is_complex
from csbench.core.errors import InputError
from csbench.designers.structured import Train
from csbench.operators.shapes import as_grid, with_channels
from csbench.operators.transforms import negated


@dataclass(frozen=True)
class Places:
    """Arrays over them have NumPy's order, with the zero frequency first, and broadcast to a grid.

    A real signal's coefficients at a frequency and its negative are two real numbers in all. So
    for real signals a place is taken with its negative, and read by Hartley's real rows.
    """

    shape: tuple[int, ...]
    is_real: bool
    # The axis along which lines follow each other; None for points.
    axis: int | None = None

    @property
    def grid(self) -> tuple[int, int]:
        height, width = as_grid(self.shape)
        return 1 if self.axis == 1 else height, 1 if self.axis == 0 else width

    @property
    def size(self) -> int:
        """The rows that one place takes."""
        return int(np.prod(with_channels(self.shape)) // np.prod(self.grid))

    @functools.cached_property
    def frequencies(self) -> list[np.ndarray]:
        """Down and across, in cycles a pixel."""
        return list(np.meshgrid(*map(np.fft.fftfreq, self.grid), indexing="ij"))

    @property
    def squares(self) -> np.ndarray:
        return self.frequencies[0] ** 2 + self.frequencies[1] ** 2

    def count(self, rows: int) -> int:
        """How many of them so many rows cover. Only whole lines count."""
        if self.axis is not None and (min(as_grid(self.shape)) == 1 or rows < self.size):
            raise InputError(
                f"Lines need images, and at least {self.size:,} rows for one line. Raise the "
                "ratio, or set sampling=points."
            )
        return -(-rows // self.size) if self.axis is None else rows // self.size

    def order(self, waits: np.ndarray) -> np.ndarray:
        """Their numbers, by rising `waits`."""
        if not self.is_real:
            return np.argsort(waits, axis=None, kind="stable")
        numbers = np.arange(waits.size).reshape(self.grid)
        pairs = np.minimum(numbers, negated(numbers))
        return np.lexsort((pairs.ravel(), np.minimum(waits, negated(waits)).ravel()))

    def first(self, waits: np.ndarray, count: int) -> np.ndarray:
        """A mask of the `count` that wait least."""
        return np.isin(np.arange(waits.size), self.order(waits)[:count]).reshape(self.grid)

    def summed(self, values: np.ndarray) -> np.ndarray:
        """From an array over all frequencies."""
        return values if self.axis is None else values.sum(axis=1 - self.axis, keepdims=True)

    def operator(self, waits: np.ndarray, rows: int) -> "operators.Operator":
        """It reads those that wait least, in that order, and each in all the channels."""
        ranks = np.argsort(self.order(waits)).reshape(self.grid)
        kept = np.argsort(np.broadcast_to(ranks, with_channels(self.shape)), None, "stable")
        kept = kept[: min(rows, self.count(rows) * self.size)]
        return operators.Subsampled("hartley" if self.is_real else "fourier", self.shape, kept)


def raced(rates: np.ndarray, seed: int) -> np.ndarray:
    """Waits that draw without replacement, in proportion to the rates: exponential clocks."""
    with np.errstate(divide="ignore"):
        return np.random.default_rng(seed).exponential(size=rates.shape) / rates


def places_of(shape: tuple[int, ...], train: Train, sampling: str, axis: int) -> Places:
    """Signals count as real if the training signals are."""
    is_real = train is not None and len(train) > 0 and not is_complex(*map(np.asarray, train))
    return Places(shape, is_real, axis if sampling == "lines" else None)
