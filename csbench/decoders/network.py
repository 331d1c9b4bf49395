"""Recovery by a neural network that is trained for the instrument. It needs the extra `torch`."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Annotated

import numpy as np
from numpy.typing import ArrayLike

from csbench import operators
from csbench.core import extras, validate
from csbench.core.complex import is_complex
from csbench.core.errors import InputError
from csbench.core.linalg import single_thread
from csbench.core.practice import BATCH_VALUES, Practice, usual_steps
from csbench.core.settings import Check, one_of, whole
from csbench.core.traits import Traits
from csbench.core.types import Recovery
from csbench.decoders.base import Decoder, Problem
from csbench.operators.shapes import ImageShape, grid_shape
from csbench.priors.stored import Prior, stored_array
from csbench.solvers.data_step import typical_gain

if TYPE_CHECKING:
    from csbench.networks.model import Model

# Weights serve a noise that differs from theirs by this share of it, or of the linear error.
NEAR = 0.2
# An operator on so few values is made dense, so that it starts from their covariance.
MOST_DENSE = 4096


def _check_module(name: str, module: object) -> None:
    if not extras.is_torch(module, "nn.Module"):
        raise InputError(f"{name} must be an instance of torch.nn.Module, not {module!r}.")


@dataclass(frozen=True)
class Network(Decoder):
    """Improve the linear estimate with a network, trained for `steps` steps on the instrument.

    The built-in one has `stages` stages of `width` channels. A `module` of your own takes its
    place: `forward(start)` or `forward(start, agree)` gets the linear estimates as (count,
    channels, height, width), and `agree(x)` moves signals until they fit the measurements.
    `steps=None` chooses by the data's size. The weights that do best on validation signals are
    kept, and none if the linear estimate is as good.
    """

    steps: Annotated[int | None, whole(minimum=0, maximum=10_000_000)] = None
    stages: Annotated[int, whole(maximum=64)] = 6
    width: Annotated[int, whole(maximum=512)] = 32
    module: Annotated[object | None, Check(_check_module)] = None
    threads: Annotated[int, whole(maximum=512)] = 1
    device: Annotated[str, one_of("cpu", "cuda")] = "cpu"
    image_shape: ImageShape = None

    @property
    def traits(self) -> Traits:
        extras.require("torch", "torch", "A network")  # A run asks for these before any work.
        return Traits(
            complex=True,
            operators=True,
            fits=True,
            fit_adapts=True,
            trains=True,
            seconds=self._seconds,
        )

    def _seconds(self, rows: int, length: int, count: int) -> float:
        values = max(length, BATCH_VALUES)
        trained = values * (usual_steps(values) if self.steps is None else self.steps)
        return 2.5e-8 * self.stages * self.width * (trained + count * length / 3)

    def model(self) -> "Model":
        extras.require("torch", "torch", "A network")
        from csbench.networks.model import Model

        settings = {name: value for name, value in vars(self).items() if name != "image_shape"}
        return Model(**settings)

    def fit(
        self,
        matrix: object,
        sigma: float = 0.0,
        train: ArrayLike | None = None,
        prior: Prior | None = None,
        practice: Practice | None = None,
    ) -> dict[str, np.ndarray]:
        """Train, and return the arrays that `decode` takes as its `prior`.

        A `prior` that was trained with this matrix is kept, if its noise was much the same.
        """
        operator, sigma = operators.as_operator(matrix), validate.number("sigma", sigma, minimum=0)
        if prior is not None and (train is None or _serves(prior, sigma / typical_gain(operator))):
            return dict(prior)
        if train is None:
            raise InputError("A network needs training signals: pass train (data=... in a run).")
        block = grid_shape(operator.shape[1], self.image_shape)
        pieces = validate.any_matrix("train", train, None if practice else operator.shape[1])
        pieces = np.ascontiguousarray(pieces)  # Training amplifies any other order's rounding.
        if is_complex(operator) and not is_complex(pieces):
            raise InputError(
                "The matrix is complex, and the training signals are real. Train on complex ones, "
                "or use patch_prior. If the signals to come are real too, set real_signals=true, "
                "or pass csbench.operators.on_real_signals(matrix) and y.view(float)."
            )
        if pieces.shape[1] == operator.shape[1] <= MOST_DENSE:
            operator = operators.as_operator(operator.dense())
        practice = practice or Practice.of(pieces, block)
        with single_thread():
            return self.model().trained(operator, sigma, block, practice, pieces)

    def _problem(
        self,
        matrix: object,
        y: ArrayLike,
        sigma: float,
        train: ArrayLike | None,
        prior: Prior | None,
    ) -> Problem:
        problem = super()._problem(matrix, y, sigma, train, prior)
        prior = self.fit(matrix, sigma, train) if prior is None else prior
        return replace(problem, prior=prior)

    def _recover(self, problem: Problem) -> Recovery:
        assert problem.prior is not None
        shape = grid_shape(problem.dimension, self.image_shape)
        given = problem.operator, problem.y, problem.sigma, shape
        return Recovery(self.model().recovered(problem.prior, *given), ())


def _serves(prior: Prior, noise: float) -> bool:
    unit, own, error = (float(stored_array(prior, name)) for name in ("unit", "noise", "error"))
    return abs(noise / unit - own) <= NEAR * max(own, error)
