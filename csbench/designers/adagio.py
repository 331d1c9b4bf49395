"""ADAGIO (Błasiok and Tsourakakis): PCA for the bulk of the data, random signs for the rest."""

from dataclasses import dataclass

import numpy as np

from csbench.designers.base import ScaledDesigner
from csbench.designers.pca import principal_directions
from csbench.designers.random import random_signs
from csbench.secants import Secants


@dataclass(frozen=True)
class Adagio(ScaledDesigner):
    """Half the rows are principal directions P; the others are S(I − PᵀP), S random ±1/√k."""

    def _matrix(self, secants: Secants, rows: int, seed: int) -> np.ndarray:
        principal = principal_directions(secants, "signals")[: rows // 2]
        if len(principal) == secants.dimension:
            return principal
        signs = random_signs(rows - len(principal), secants.dimension, seed)
        remainder = signs - signs @ principal.T.conj() @ principal
        return np.vstack([principal, remainder])
