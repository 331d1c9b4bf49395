"""The one iteration of the operator decoders: denoise, then agree with the measurements again."""

from collections.abc import Callable

import numpy as np

from csbench import operators
from csbench.core.progress import Ticker
from csbench.core.types import Recovery
from csbench.solvers.data_step import Consistency, consistencies

# From an image and a strength to an image.
Step = Callable[[np.ndarray, float], np.ndarray]
Say = Callable[[str], None]


class Iteration:
    """ADMM, in the form of Douglas and Rachford. Both steps take the round's strength.

    `removed` is what the denoiser took from its input. The next round gives it back, which is why
    the two steps come to agree instead of pulling against each other. If `denoise` is a convex
    penalty's proximal map, `signal` nears the image of least penalty that agrees with the data.
    """

    def __init__(self, denoise: Step, agree: Step, start: np.ndarray, relaxation: float = 1.0):
        self._denoise, self._agree, self._relaxation = denoise, agree, relaxation
        self.signal = self.denoised = self._noisy = start
        self.removed = np.zeros_like(start)

    def advance(self, strength: float) -> None:
        self.denoised = self._denoise(self._noisy, strength)
        self.removed = self._noisy - self.denoised
        self.signal = self._agree((self.denoised - self.removed).ravel(), strength)
        self.signal = self.signal.reshape(self.denoised.shape)
        self._noisy = self._noisy + self._relaxation * (self.signal - self.denoised)

    def rescale(self, factor: float) -> None:
        """Keep the progress made when a penalty's strength is to change by this factor."""
        self._noisy = self._noisy + (factor - 1) * self.removed


def recover_each(
    name: str,
    operator: "operators.Operator",
    y: np.ndarray,
    means: np.ndarray,
    solve: Callable[[Consistency, np.ndarray, Say], tuple[np.ndarray, str]],
) -> Recovery:
    """`solve` gets a row of `means`. It gives the rest of that signal, in the fit's unit."""
    signals, ticker = np.full((len(y), operator.shape[1]), np.nan, y.dtype), Ticker(name)
    means, statuses = np.broadcast_to(means, signals.shape), list[str]()

    def say(state: str) -> None:
        ticker.update(f"signal {len(statuses) + 1} of {len(y)}, {state}")

    if means.any():
        y = y - np.vstack([operator.measure(mean[None]) for mean in means])
    for index, fit in enumerate(consistencies(operator, y)):
        say("starting")
        status = "failed"
        if np.isfinite(fit.unit):
            rest, status = solve(fit, means[index], say)
            signals[index] = means[index] + fit.unit * rest.ravel()
        statuses.append(status if fit.solved else "inaccurate")
    return Recovery(signals, tuple(statuses))
