"""The matrix that is learned together with a network. It needs the extra `torch`."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Protocol

import numpy as np

from csbench.constraints import resolve
from csbench.core import extras
from csbench.core.contracts import largest_gain
from csbench.core.linalg import energy_of, single_thread, with_energy
from csbench.core.practice import TRAINED, Practice
from csbench.core.traits import Traits
from csbench.core.types import Design
from csbench.designers.hardware import ConstrainedDesigner, Hardware, pattern_design
from csbench.designers.water_filling import WaterFilling, checked_sigma
from csbench.operators.shapes import ImageShape, grid_shape
from csbench.secants import Secants

if TYPE_CHECKING:
    from csbench.networks.model import Model

USUAL_SECONDS = 150.0


class Trainable(Protocol):
    def model(self) -> "Model": ...


@dataclass(frozen=True)
class EndToEnd(ConstrainedDesigner):
    """Descend a network's error by its weights and by the matrix at once, from water-filling.

    The network is the `decoder`, a `csbench.decoders.Network`, and in a run the run's own. What it
    learned is in the design's `info`, as "decoder.NAME", so that it need not be trained again.
    The matrix keeps to a `constraint` of `csbench.constraints` at every step.
    """

    constraint: Hardware = None
    image_shape: ImageShape = None

    @property
    def traits(self) -> Traits:
        extras.require("torch", "torch", "end_to_end")
        return Traits(
            noise_level=True,
            constraint=resolve(self.constraint),
            trains=True,
            seconds=lambda rows, length, count: USUAL_SECONDS,
        )

    def design(
        self,
        secants: Secants,
        rows: int,
        energy: float | None = None,
        seed: int = 0,
        *,
        sigma: float | None = None,
        decoder: Trainable | None = None,
        practice: Practice | None = None,
    ) -> Design:
        self._checked(secants, rows, energy, seed)
        sigma, energy, constraint = checked_sigma(sigma), energy or rows, self.traits.constraint
        from csbench.networks.matrix import LearnedMatrix
        from csbench.networks.model import Model

        block = grid_shape(secants.dimension, self.image_shape)
        practice = practice or Practice.of(secants.signals, block, seed)

        def linear(signals: np.ndarray) -> Design:
            designer = WaterFilling(self.constraint)
            return designer.design(Secants(signals, 1), rows, energy, seed, sigma=sigma)

        start = linear(practice.pieces)  # The validation signals judge it, so it must not see them.
        matrix = LearnedMatrix(start.pattern if constraint else start.matrix, energy, constraint)
        with single_thread():
            model = decoder.model() if decoder else Model()
            trained = model.trained(matrix, sigma, block, practice, secants.signals)
        info = {TRAINED + name: array for name, array in trained.items()}
        if not trained["step"]:
            return Design(
                (start := linear(secants.signals)).matrix, start.info | info | {"status": "no_gain"}
            )
        pattern = matrix.pattern()
        if constraint:
            gain = min((energy / energy_of(pattern)) ** 0.5, largest_gain(constraint))
            return pattern_design(pattern, gain, **info)
        if not sigma:  # Only the rows' span matters then, also to the network.
            pattern = np.matmul(*np.linalg.svd(pattern, full_matrices=False)[::2])
        return Design(with_energy(pattern, energy), {"status": "ok", **info})
