"""Point sensors placed by pivoted QR."""

from dataclasses import dataclass

import numpy as np
import scipy

from csbench.core.traits import Traits
from csbench.core.types import Design
from csbench.designers.finish import finish
from csbench.designers.pca import principal_directions
from csbench.secants import Secants, checked_request


@dataclass(frozen=True)
class QrSensors:
    """Each row reads one sample, chosen by column pivoting on the leading principal directions.

    Pivoting greedily maximises the volume that the sensors see of those directions. It has
    nothing left to choose by past the data's rank, so further rows are zero.
    """

    takes_complex = True
    traits = Traits(complex=True)

    def design(
        self, secants: Secants, rows: int, energy: float | None = None, seed: int = 0
    ) -> Design:
        checked_request(secants, rows, energy, seed, self)
        principal = principal_directions(secants, "signals")[:rows]
        _, pivots = scipy.linalg.qr(principal, mode="r", pivoting=True)
        sensors = np.zeros(principal.shape)
        sensors[np.arange(len(sensors)), pivots[: len(sensors)]] = 1
        return finish(sensors, rows, energy)
