"""Point sensors placed by pivoted QR."""

from dataclasses import dataclass

import numpy as np
import scipy

from csbench.designers.base import ScaledDesigner
from csbench.designers.pca import principal_directions
from csbench.secants import Secants


@dataclass(frozen=True)
class QrSensors(ScaledDesigner):
    """Each row reads one sample, chosen by column pivoting on the leading principal directions.

    Pivoting greedily maximises the volume that the sensors see of those directions. It has
    nothing left to choose by past the data's rank, so further rows are zero.
    """

    def _matrix(self, secants: Secants, rows: int, seed: int) -> np.ndarray:
        principal = principal_directions(secants, "signals")[:rows]
        _, pivots = scipy.linalg.qr(principal, mode="r", pivoting=True)
        sensors = np.zeros(principal.shape)
        sensors[np.arange(len(sensors)), pivots[: len(sensors)]] = 1
        return sensors
