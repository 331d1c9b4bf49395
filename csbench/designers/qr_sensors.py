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

    Pivoting greedily maximises the volume that the sensors see of those directions. Past the data's
    rank it starts again among the places that are left, whose readings then average out noise.
    """

    def _matrix(self, secants: Secants, rows: int, seed: int) -> np.ndarray:
        principal = principal_directions(secants, "signals")[:rows]
        left, chosen = np.arange(secants.dimension), list[int]()
        while len(chosen) < rows and len(left):
            _, pivots = scipy.linalg.qr(principal[:, left], mode="r", pivoting=True)
            chosen += left[pivots[: len(principal)]].tolist()
            left = np.sort(left[pivots[len(principal) :]])
        sensors = np.zeros((min(rows, len(chosen)), secants.dimension))
        sensors[np.arange(len(sensors)), chosen[:rows]] = 1
        return sensors
