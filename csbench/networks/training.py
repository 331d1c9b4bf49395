"""The one training loop, for any network, with a fixed matrix or with one that learns too."""

import math
import time
from collections.abc import Callable
from typing import cast

import numpy as np
import torch
from torch import Tensor, nn

from csbench.core.errors import InputError
from csbench.core.practice import usual_steps
from csbench.core.progress import Ticker
from csbench.networks.examples import Examples
from csbench.networks.matrix import LearnedMatrix
from csbench.networks.optimiser import Optimiser
from csbench.networks.running import answer, load, precision_on, weights_of
from csbench.networks.sensors import BlockSensor, Sensor, View

# By default, training ends at the latest when each signal has come by so many times.
EPOCHS = 100
# The rate for so many steps. More steps get less of it.
RATE, USUAL_STEPS = 5e-3, 1000
WARM_UP, CHECKS, FEWEST_BETWEEN_CHECKS = 40, 10, 10
# Weights are kept only if they beat the linear estimate by so many standard errors.
DOUBT = 2.0
LEAST_ERROR = 1e-4
# A learned matrix moves once in so many steps.
MATRIX_EVERY = 8


class Training:
    """`error` is the linear estimate's root mean square error on the validation signals."""

    def __init__(self, sensor: Sensor, examples: Examples, device: torch.device, seed: int) -> None:
        self._sensor, self._examples, self._device, self._seed = sensor, examples, device, seed
        self._validation, self.error = [batch.to(device) for batch in examples.validation()], 1.0
        self._linear = self._errors(lambda view: view.start)
        self.error = max(float(np.sqrt(np.mean(self._linear**2))), LEAST_ERROR)

    def run(self, module: nn.Module, steps: int | None, matrix: LearnedMatrix | None) -> int:
        """Returns the step that did best, whose weights they are left with. 0 is for no network."""
        if steps is None:
            steps = math.ceil(
                min(usual_steps(self._examples.values), EPOCHS * self._examples.epoch)
            )
        learners = nn.ModuleList([module.to(self._device), *filter(None, [matrix])])
        precision, rng = precision_on(self._device), np.random.default_rng([self._seed, 1])
        optimiser, ticker = Optimiser(module.parameters(), precision), Ticker("Network")
        rate = RATE * min(USUAL_STEPS / max(steps, 1), 1) ** 0.3
        best, least, kept = 0, np.mean(self._linear**2), weights_of(learners)
        between, gain, started = max(steps // CHECKS, FEWEST_BETWEEN_CHECKS), 0.0, time.monotonic()
        for step in range(1, steps + 1):
            module.train().zero_grad()
            batch = self._examples.batch().to(self._device)
            view = self._sensor(batch, self.error, rng)
            with torch.autocast(self._device.type, precision, precision != torch.float32):
                found = answer(module, view)
            if not found.requires_grad:
                raise InputError("The module has no weights to train.")
            # Each crop's own error, so that a few hard ones do not drown the rest.
            loss = torch.sqrt(_squares(found - batch) / self.error**2 + 1e-3).mean()
            if not loss.isfinite():
                if best:
                    break
                raise InputError(f"The network's answers were not finite, at step {step}.")
            loss.backward()
            nn.utils.clip_grad_norm_(module.parameters(), 1.0)
            share = min(step / min(WARM_UP, steps / 10), 1, 1.5 * (1 - (step - 1) / steps))
            optimiser.step(rate * share)
            if matrix and step % MATRIX_EVERY == 0:
                cast(BlockSensor, self._sensor).release()
                matrix.step(rate * share)
            if (steps - step) % between == 0:
                module.eval()
                errors = self._errors(lambda view: answer(module, view))
                gains, square = self._linear - errors, np.mean(errors**2)
                is_sure = (
                    len(gains) > 1 and gains.mean() > DOUBT * gains.std(ddof=1) / len(gains) ** 0.5
                )
                if is_sure and square < least:
                    best, least, kept = step, square, weights_of(learners)
                    gain = 20 * math.log10(self.error) - 10 * math.log10(least + 1e-300)
            left = (time.monotonic() - started) / step * (steps - step)
            ticker.update(
                f"step {step} of {steps}, {gain:.2f} dB above the linear estimate, "
                f"about {left / 60:.1f} minutes to go"
            )
        load(learners, kept)
        return best

    @torch.no_grad()
    def _errors(self, recover: Callable[[View], Tensor]) -> np.ndarray:
        """Of each validation signal, under the same noise each time."""
        rng = np.random.default_rng([self._seed, 2])
        misses = (recover(self._sensor(x, self.error, rng)) - x for x in self._validation)
        return torch.cat(list(map(_squares, misses))).sqrt().double().numpy(force=True)


def _squares(misses: Tensor) -> Tensor:
    return (misses * misses.conj()).real.mean((1, 2, 3))
