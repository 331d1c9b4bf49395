"""An instrument as it really is: a filter before it, and a gain on each of its rows."""

import numpy as np
import scipy

from csbench.core.complex import is_complex
from csbench.core.layout import Shape
from csbench.operators.base import Operator

# What a filter sees past a signal's edge, in the words of numpy.pad.
EDGES = ("edge", "symmetric", "wrap", "constant")


def padding(shape: Shape, reach: tuple[int, ...], edges: str) -> "scipy.sparse.csr_array":
    """The matrix that extends each channel by `reach` along its height and its width."""
    numbers = np.arange(1, np.prod(shape) + 1).reshape(shape)
    sources = np.pad(numbers, [(r, r) for r in (0, *reach)], edges).ravel()  # type: ignore[call-overload]
    places = np.flatnonzero(sources)
    entries = np.ones(len(places)), (places, sources[places] - 1)
    return scipy.sparse.csr_array(entries, shape=(len(sources), numbers.size))


class Imperfect(Operator):
    """diag(gains) Φ K, where K correlates each channel with `kernel`, whose sides are odd."""

    def __init__(
        self, ideal: Operator, gains: np.ndarray, shape: Shape, kernel: np.ndarray, edges: str
    ) -> None:
        self.ideal, self.gains, self.signal_shape = ideal, gains, shape
        self.kernel, self.edges = kernel, edges
        self._padding = padding(shape, tuple(side // 2 for side in kernel.shape), edges)
        self._padded = np.add(shape, (1, *kernel.shape)) - 1
        super().__init__(ideal.shape[0], ideal.shape[1], is_complex(ideal, gains, kernel))
        self.needs_real_signals = ideal.needs_real_signals

    def measure(self, signals: np.ndarray) -> np.ndarray:
        padded = (signals @ self._padding.T).reshape(-1, *self._padded[1:])
        seen = scipy.signal.fftconvolve(padded, self.kernel[None, ::-1, ::-1], "valid", (1, 2))
        return self.gains * self.ideal.measure(seen.reshape(len(signals), -1))

    def back_project(self, y: np.ndarray) -> np.ndarray:
        back = self.ideal.back_project(y * self.gains.conj()).reshape(-1, *self.signal_shape[1:])
        spread = scipy.signal.fftconvolve(back, self.kernel[None].conj(), "full", (1, 2))
        return spread.reshape(len(y), -1) @ self._padding

    def scaled(self, gain: float) -> "Imperfect":
        return Imperfect(self.ideal, gain * self.gains, self.signal_shape, self.kernel, self.edges)
