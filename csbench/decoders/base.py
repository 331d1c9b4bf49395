"""What every decoder does with its arguments, its training signals and its answers."""

import math
from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from typing import Annotated

import numpy as np
import scipy
from numpy.typing import ArrayLike

from csbench import operators
from csbench.core import validate
from csbench.core.complex import is_complex
from csbench.core.errors import InputError
from csbench.core.linalg import single_thread
from csbench.core.settings import Settings, number, one_of
from csbench.core.traits import Traits
from csbench.core.types import Dataset, Recovery
from csbench.priors.stored import Prior, remembered_prior

# An operator of up to this many entries (1 GB) is made dense for a decoder that needs that.
MAX_ENTRIES = 2**27

Radius = Annotated[float | None, number(minimum=0)]
Quantile = Annotated[float, number(above=0, below=1)]
Backend = Annotated[str, one_of("cvxpy", "fast")]


@dataclass(frozen=True, eq=False)
class Problem:
    """A call's checked arguments. y has a row for each signal, and is complex if Φ is."""

    operator: "operators.Operator"
    y: np.ndarray
    sigma: float
    prior: Prior | None

    @property
    def dimension(self) -> int:
        return self.operator.shape[1]

    def matrix(self) -> np.ndarray:
        if not self.operator.is_dense and math.prod(self.operator.shape) > MAX_ENTRIES:
            raise InputError(
                "This decoder needs a dense matrix, and the operator is too large for that. "
                'PatchPrior, WaveletL1, LeastSquares and TotalVariation(backend="fast") need none.'
            )
        return np.ascontiguousarray(self.operator.dense())

    def radius(self, given: float | None, quantile: float) -> float:
        """The `given` one, or else the norm that the noise stays within with chance `quantile`."""
        if given is not None:
            return float(given)
        parts = 1 + is_complex(self.y)
        square = scipy.special.chdtri(parts * self.y.shape[1], 1 - quantile)
        return float(self.sigma / np.sqrt(parts) * np.sqrt(square))


class Decoder(Settings, ABC):
    @property
    @abstractmethod
    def traits(self) -> Traits: ...

    @abstractmethod
    def _recover(self, problem: Problem) -> Recovery:
        """Its signals need not be finite, and no statuses mean that all are "ok"."""

    def learn(self, train: Dataset) -> dict[str, np.ndarray]:
        """All that the decoder takes from training signals, as arrays to pass as `prior`."""
        return dict(learner.learn(train)) if (learner := self.traits.learner) else {}

    def decode(
        self,
        matrix: object,
        y: ArrayLike,
        sigma: float = 0.0,
        train: ArrayLike | None = None,
        *,
        prior: Prior | None = None,
    ) -> Recovery:
        """The signals behind the rows of y = Φx + white noise of standard deviation `sigma`."""
        problem = self._problem(matrix, y, sigma, train, prior)
        with single_thread(), np.errstate(all="ignore"):  # What overflows ends as "failed".
            found = self._recover(problem)
        finite = np.isfinite(found.signals).all(axis=1)
        statuses = tuple(np.where(finite, found.status or "ok", "failed").tolist())
        return replace(found, signals=np.where(finite[:, None], found.signals, 0), status=statuses)

    def _problem(
        self,
        matrix: object,
        y: ArrayLike,
        sigma: float,
        train: ArrayLike | None,
        prior: Prior | None,
    ) -> Problem:
        operator, sigma = operators.as_operator(matrix), validate.number("sigma", sigma, minimum=0)
        y = _checked_y(y, operator)
        if train is not None:  # Also where it goes unused, so that every decoder answers alike.
            columns = None if validate.is_operator(matrix) else operator.shape[1]
            train = validate.any_matrix("train", train, columns)
        if is_complex(y, train) and not self.traits.complex:
            raise InputError(
                "With these settings the decoder takes only real numbers. For real signals under a "
                "complex matrix, pass csbench.operators.on_real_signals(matrix) and y.view(float)."
            )
        operator.check_complex_linear()
        if prior is None and train is not None and self.traits.learner:
            prior = self._learned(train, operator)
        return Problem(operator, y, sigma, prior)

    def _learned(self, train: np.ndarray, operator: "operators.Operator") -> Prior:
        if (learner := self.traits.learner) is self:
            return self.learn(Dataset(train))
        return remembered_prior(learner, train, None)


def _checked_y(given: ArrayLike, operator: "operators.Operator") -> np.ndarray:
    y, rows = validate.dense(given), operator.shape[0]
    try:
        is_vector = np.ndim(y) == 1
    except ValueError:  # Ragged rows, which any_matrix explains.
        is_vector = False
    y = validate.any_matrix("y", [y] if is_vector else y)
    if y.shape[1] != rows:
        hint = " Transpose it." if len(y) == rows else ""
        raise InputError(
            f"y must hold one vector of {rows} measurements a row, as the matrix has "
            f"{rows} rows, but its shape is {y.shape}.{hint}"
        )
    return np.ascontiguousarray(y, np.result_type(y, operator.dtype))
