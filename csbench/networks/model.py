"""A trained network as plain arrays: how they are made, and how they recover signals.

Signals are divided by their "unit", their spread about their channels' "levels". In that unit,
"mean" and "factor" are a block's Gaussian, "error" is the linear estimate's, and "noise" is that
on a row of length 1. "weights.NAME" are those of training's "step", and there are none at step 0.
"""

import copy
import math
from dataclasses import dataclass

import numpy as np
import torch
from torch import nn

from csbench import operators
from csbench.core.errors import InputError
from csbench.core.layout import Shape, under
from csbench.core.linalg import norms
from csbench.core.practice import Practice
from csbench.core.progress import Ticker
from csbench.core.types import Dataset
from csbench.networks import running
from csbench.networks.estimates import Estimator, Gaussian
from csbench.networks.examples import Examples, single
from csbench.networks.matrix import LearnedMatrix
from csbench.networks.sensors import BlockSensor, Sensor, View, operator_sensor, view_of
from csbench.networks.training import Training
from csbench.networks.unrolled import Unrolled
from csbench.priors.gaussian import GaussianLearner
from csbench.priors.stored import Prior, stored_array
from csbench.solvers.data_step import typical_gain

# So many values are recovered at a time, or else one signal.
BATCH_VALUES = 2**16


@dataclass(frozen=True)
class Model:
    """The settings of `csbench.decoders.Network`."""

    module: nn.Module | None = None
    stages: int = 6
    width: int = 32
    steps: int | None = None
    threads: int = 1
    device: str = "cpu"

    def trained(
        self,
        matrix: "operators.Operator | LearnedMatrix",
        sigma: float,
        block: Shape,
        practice: Practice,
        pieces: np.ndarray,
    ) -> dict[str, np.ndarray]:
        """`pieces` are of all the training signals, those for validation too."""
        if (device := running.device_named(self.device)) is None:
            raise InputError("PyTorch finds no GPU. Install its CUDA build, or set device=cpu.")
        levels, unit = _levels_and_unit(practice, block[0])
        learned = matrix.to(device) if isinstance(matrix, LearnedMatrix) else None
        is_tiled = isinstance(matrix, LearnedMatrix) or matrix.is_dense
        with running.settled(self.threads, practice.seed):
            examples = Examples(practice, block, unit, is_tiled)
            # Solving for each of a whole signal's adaptive blocks would take longer than the step.
            has_gaussian = is_tiled and (not practice.chosen or examples.shape == block)
            gaussian = _gaussian(practice.pieces, unit) if has_gaussian else None
            sensor = _sensor(matrix, sigma / unit, block, practice, levels, unit, gaussian, device)
            training = Training(sensor, examples, device, practice.seed)
            is_image = examples.shape[1] > 1
            module = self._built(levels, is_image, training.error)
            step = training.run(module, self.steps, learned)
        facts = {"unit": unit, "levels": levels, "error": training.error, "step": step}
        final = operators.as_operator(learned().numpy(force=True) if learned else matrix)
        facts |= {"is_image": is_image, "noise": sigma / unit / (typical_gain(final) or 1.0)}
        if has_gaussian:
            facts |= _gaussian(pieces, unit)._asdict()
        if step:
            facts |= {f"weights.{k}": array for k, array in running.weights_of(module).items()}
        return {name: np.asarray(value) for name, value in facts.items()}

    def recovered(
        self,
        prior: Prior,
        operator: "operators.Operator",
        y: np.ndarray,
        sigma: float,
        shape: Shape,
    ) -> np.ndarray:
        unit, error = (float(stored_array(prior, name)) for name in ("unit", "error"))
        levels, gaussian = stored_array(prior, "levels", shape[0], real=False), None
        if np.iscomplexobj(y) and not np.iscomplexobj(levels):
            raise InputError("The network was trained on real signals, and y is complex.")
        y = y.astype(levels.dtype)
        if "factor" in prior:
            mean = stored_array(prior, "mean", None, real=False)
            gaussian = Gaussian(mean, stored_array(prior, "factor", None, len(mean), real=False))
            if len(mean) == operator.shape[1] and not isinstance(operator, operators.Chosen):
                operator = operators.as_operator(operator.dense())
        estimator = Estimator(operator, sigma / unit, shape, levels, gaussian)
        if not (weights := under("weights.", prior)):
            return unit * np.array([estimator.estimate(row) for row in y / unit])
        device, found = running.device_named(self.device) or torch.device("cpu"), []
        count, ticker = max(BATCH_VALUES // math.prod(shape), 1), Ticker("Network")
        with running.settled(self.threads, 0), torch.no_grad():
            running.load(module := self._built(levels, bool(prior["is_image"]), error), weights)
            module.to(device).eval()
            for at in range(0, len(y), count):
                ticker.update(f"signal {at + 1} of {len(y)}")
                start, seen = view_of(estimator, y[at : at + count] / unit, (-1, *shape), error)
                found.append(running.answer(module, View(start.to(device), seen)).numpy(force=True))
        return np.float64(unit) * np.concatenate(found).reshape(len(y), -1)

    def _built(self, levels: np.ndarray, is_image: bool, error: float) -> nn.Module:
        if self.module is not None:
            return copy.deepcopy(self.module).float()
        channels = len(levels) * (1 + np.iscomplexobj(levels))
        return Unrolled(channels, is_image, self.stages, self.width, error)


def _sensor(
    matrix: "operators.Operator | LearnedMatrix",
    sigma: float,
    block: Shape,
    practice: Practice,
    levels: np.ndarray,
    unit: float,
    gaussian: Gaussian | None,
    device: torch.device,
) -> Sensor:
    if isinstance(matrix, LearnedMatrix):
        assert gaussian
        return BlockSensor(matrix, sigma, block, gaussian)
    if not (chosen := practice.chosen):
        if gaussian is None:
            return operator_sensor(lambda signals, rng: matrix, sigma, levels, None)
        fixed = single(matrix.dense().astype(levels.dtype)).to(device)
        return BlockSensor(lambda: fixed, sigma, block, gaussian)

    def adaptive(signals: np.ndarray, rng: np.random.Generator) -> operators.Operator:
        """The crops of a batch share their rows, as the blocks of one signal do."""
        tiling = operators.Tiling((len(signals) * block[0], *signals.shape[2:]), block)
        is_chosen = chosen(unit * tiling.cut(signals.reshape(1, -1))[0], int(rng.integers(2**32)))
        return operators.Chosen(matrix.dense(), tiling, is_chosen)

    return operator_sensor(adaptive, sigma, levels, gaussian)


def _gaussian(pieces: np.ndarray, unit: float) -> Gaussian:
    found = GaussianLearner().learn(Dataset(pieces / unit))
    return Gaussian(found["mean"], found["factor"])


def _levels_and_unit(practice: Practice, channels: int) -> tuple[np.ndarray, float]:
    values = practice.pieces.reshape(len(practice.pieces), channels, -1)
    levels = values.mean(axis=(0, 2))
    unit = (
        float(norms((values - levels[:, None]).reshape(1, -1))[0] / math.sqrt(values.size)) or 1.0
    )
    return levels / unit, unit
