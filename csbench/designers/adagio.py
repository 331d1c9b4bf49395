"""ADAGIO (Błasiok and Tsourakakis): PCA for the bulk of the data, random signs for the rest."""

from dataclasses import dataclass

import numpy as np

from csbench.core.traits import Traits
from csbench.core.types import Design
from csbench.designers.finish import finish
from csbench.designers.pca import principal_directions
from csbench.designers.random import random_signs
from csbench.secants import Secants, checked_request


@dataclass(frozen=True)
class Adagio:
    """Half the rows are principal directions P; the others are S(I − PᵀP), S random ±1/√k."""

    takes_complex = True
    traits = Traits(complex=True)

    def design(
        self, secants: Secants, rows: int, energy: float | None = None, seed: int = 0
    ) -> Design:
        checked_request(secants, rows, energy, seed, self)
        principal = principal_directions(secants, "signals")[: rows // 2]
        if len(principal) == secants.dimension:
            return finish(principal, rows, energy)
        signs = random_signs(rows - len(principal), secants.dimension, seed)
        remainder = signs - signs @ principal.T.conj() @ principal
        return finish(np.vstack([principal, remainder]), rows, energy)
