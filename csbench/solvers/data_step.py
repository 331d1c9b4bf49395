"""The data step of the operator decoders: moving a signal until it agrees with y."""

from abc import ABC, abstractmethod
from collections.abc import Iterator

import numpy as np
import scipy

from csbench import operators
from csbench.core.linalg import norms

# Conjugate gradients stop at this share of ‖y‖, or of what they began with, or at this many steps.
ACCURACY = 1e-10
ROUGH = (0.03, 50)
THOROUGH = (0.0, 2000)


def length(vector: np.ndarray) -> float:
    return float(norms(vector.reshape(1, -1))[0])


def typical_gain(operator: "operators.Operator") -> float:
    """About the root mean square of its rows' lengths."""
    probe = np.random.default_rng(0).standard_normal((1, operator.shape[0]))
    return length(operator.back_project(probe)) / length(probe)


class Consistency(ABC):
    """One signal's measurements. Signals here are in multiples of `unit`.

    `shortest` is Φ⁺y, of root mean square 1 or 0, and `outside` is its residual's norm. `solved`
    is false if an iterative solver gave up on it, or on the latest thorough step.
    """

    y: np.ndarray
    shortest: np.ndarray
    unit: float
    outside: float
    solved = True

    @abstractmethod
    def damped(self, signal: np.ndarray, ratio: float) -> np.ndarray:
        """The x of least ‖Φx − y‖² + ratio² ‖x − signal‖², with all in their own units."""

    @abstractmethod
    def within(self, signal: np.ndarray, radius: float, thorough: bool = False) -> np.ndarray:
        """The nearest x with ‖Φx − y‖² ≤ radius² + outside²."""

    def _set_unit(self, shortest: np.ndarray) -> None:
        self.unit = length(shortest) / np.sqrt(shortest.size) or 1.0
        self.shortest = shortest / self.unit


def consistencies(operator: "operators.Operator", y: np.ndarray) -> Iterator[Consistency]:
    """One for each row of y."""
    spectrum = operators.spectrum_of(operator, np.iscomplexobj(y))
    return (_Iterative(operator, row) if spectrum is None else _Exact(spectrum, row) for row in y)


class _Exact(Consistency):
    """Along singular directions, each coordinate moves by itself."""

    def __init__(self, spectrum: "operators.Spectrum", y: np.ndarray) -> None:
        self.y = y
        inside, outside = spectrum.split(y)
        self._set_unit(spectrum.synthesise(inside / spectrum.gains))
        self._spectrum, self._target = spectrum, inside / spectrum.gains / self.unit
        self._largest = spectrum.gains.max(initial=np.finfo(float).tiny)
        self._squares = (spectrum.gains / self._largest) ** 2
        self.outside, self._multiplier = length(outside), 0.0

    def damped(self, signal: np.ndarray, ratio: float) -> np.ndarray:
        shares = self._squares / (self._squares + min(ratio / self._largest, 1e100) ** 2)
        gaps = self._target - self._spectrum.analyse(signal)
        return signal + self._spectrum.synthesise(shares * gaps)

    def within(self, signal: np.ndarray, radius: float, thorough: bool = False) -> np.ndarray:
        gaps = self._target - self._spectrum.analyse(signal)
        if (limit := radius / self._largest / self.unit) < ACCURACY**2:
            return signal + self._spectrum.synthesise(gaps)
        misfits = self._squares * np.abs(gaps) ** 2
        if np.sqrt(misfits.sum()) <= limit:
            return signal
        # Newton's method on 1 / ‖residual‖, which is concave in the multiplier and nearly linear.
        for _ in range(100):
            left = 1 / (1 + self._multiplier * self._squares)
            remaining = misfits * left**2
            excess = np.sqrt(total := remaining.sum()) / limit - 1
            if abs(excess) <= ACCURACY:
                break
            step = excess * total / (remaining @ (self._squares * left))
            self._multiplier = max(self._multiplier + step, 0.0)
        return signal + self._spectrum.synthesise((1 - left) * gaps)


class _Iterative(Consistency):
    """With products alone. Each step starts from the last one's multipliers λ: x = signal + Φᴴλ."""

    def __init__(self, operator: "operators.Operator", y: np.ndarray) -> None:
        self.y, self._gain = y, typical_gain(operator) or 1.0
        self._operator, size = operator.scaled(1 / self._gain), length(y) or 1.0
        self._resolution = operator.resolution
        tolerance = max(self._resolution**3, 1e-12)
        shortest, reason = scipy.sparse.linalg.lsqr(
            self._operator, y / size, self._resolution, tolerance, tolerance, 0, THOROUGH[1]
        )[:2]
        self._set_unit(shortest.astype(y.dtype) * (size / self._gain))
        # Only the part of y within Φ's range is kept, so that the equations have a solution.
        self._target = self._operator.matvec(self.shortest)
        # What is unseen leaves at most this much of y unexplained.
        self._slack = self._resolution * length(self.shortest) / 2
        unexplained = length(y - self._target * (self._gain * self.unit))
        self.outside = max(unexplained - self._slack * self._gain * self.unit, 0.0)
        self.solved = self._is_in_range = reason in (0, 1, 2, 4, 5)
        self._dual, self._move = np.zeros_like(self._target), np.zeros_like(self.shortest)

    def damped(self, signal: np.ndarray, ratio: float) -> np.ndarray:
        damping = min(max(ratio / self._gain, self._resolution), 1e50) ** 2
        return self._descend(signal, damping, 0.0, ROUGH[0] ** 2, ROUGH[1])

    def within(self, signal: np.ndarray, radius: float, thorough: bool = False) -> np.ndarray:
        limit = max(radius / self._gain / self.unit, self._slack / 2)
        if limit and np.linalg.norm(self._operator.matvec(signal) - self._target) <= limit:
            return signal
        return self._descend(signal, 0.0, limit, *(THOROUGH if thorough else ROUGH))

    def _descend(
        self, signal: np.ndarray, damping: float, limit: float, share: float, steps: int
    ) -> np.ndarray:
        """Conjugate gradients on ½‖signal + Φᴴλ‖² − λᴴy + ½ damping ‖λ‖² + limit ‖λ‖."""
        dual, move = self._dual, self._move
        smooth = self._operator.matvec(signal + move) - self._target + damping * dual
        gradient = smooth + limit * dual / (np.linalg.norm(dual) or 1.0)
        enough = max(share * np.linalg.norm(gradient), ACCURACY * np.linalg.norm(self._target))
        direction = -gradient
        for _ in range(steps):
            if np.linalg.norm(gradient) <= enough:
                break
            spread = self._operator.rmatvec(direction)
            bent = self._operator.matvec(spread) + damping * direction
            if (curvature := _dot(direction, bent)) <= 0:
                break
            step = _line_minimum(_dot(smooth, direction), curvature, limit, dual, direction)
            dual += step * direction
            move += step * spread
            smooth += step * bent
            last, gradient = gradient, smooth + limit * dual / (np.linalg.norm(dual) or 1.0)
            carried = max(_dot(gradient, gradient - last), 0) / _dot(last, last)
            direction = carried * direction - gradient
        if not share:
            self.solved = self._is_in_range and bool(np.linalg.norm(gradient) <= 1e3 * enough)
        return signal + move


def _dot(first: np.ndarray, second: np.ndarray) -> float:
    return float(np.vdot(first, second).real)


def _line_minimum(
    slope: float, curvature: float, limit: float, start: np.ndarray, direction: np.ndarray
) -> float:
    """The t of least slope · t + curvature · t² / 2 + limit · ‖start + t · direction‖."""
    if not limit:
        return -slope / curvature
    constant, linear = _dot(start, start), _dot(start, direction)
    square = _dot(direction, direction)

    def derivative(t: float) -> float:
        size = np.sqrt(max(constant + 2 * t * linear + t * t * square, 0)) or np.inf
        return slope + t * curvature + limit * (linear + t * square) / size

    reach = 2 * (abs(slope) + limit * np.sqrt(square)) / curvature
    return float(scipy.optimize.brentq(derivative, -reach, reach, xtol=1e-14 * reach, disp=False))
