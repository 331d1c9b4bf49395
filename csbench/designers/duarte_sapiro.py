"""Duarte-Carvajalino and Sapiro's optimised projections (2009), for a fixed dictionary."""

from dataclasses import dataclass

import numpy as np

from csbench.core.linalg import leading_directions
from csbench.core.traits import Traits
from csbench.designers.base import ScaledDesigner
from csbench.designers.pca import LONG
from csbench.operators.shapes import ImageShape
from csbench.priors import bases
from csbench.secants import Secants


@dataclass(frozen=True)
class DuarteSapiro(ScaledDesigner):
    """Bring the Gram matrix of ΦD near the identity, through the eigenvectors of DDᵀ = VΛVᵀ.

    Φ = Λ^(-1/2) Vᵀ on the largest eigenvalues minimises ‖DᵀΦᵀΦD − I‖_F. Ties among them are
    broken at random: for an orthonormal basis all tie, and Φ is a random orthonormal frame.
    """

    traits = Traits()
    basis: bases.Basis = "dictionary"
    image_shape: ImageShape = None

    def _matrix(self, secants: Secants, rows: int, seed: int) -> np.ndarray:
        atoms = bases.basis_matrix(self.basis, secants.dimension, self.image_shape, secants.signals)
        atoms = bases.real_atoms(atoms, self)
        if len(atoms) > max(atoms.shape[1], LONG):
            values, mixing = leading_directions(atoms.T @ atoms)
            vectors = mixing @ atoms.T / np.sqrt(values[:, None])
        else:
            values, vectors = leading_directions(atoms @ atoms.T)
        last = values[:rows][-1]
        tied = np.flatnonzero(np.isclose(values, last, rtol=1e-9, atol=0))
        # Projecting a random frame makes the result independent of the eigensolver's choices.
        frame = np.random.default_rng(seed).standard_normal((secants.dimension, len(tied)))
        vectors[tied] = np.linalg.qr(vectors[tied].T @ (vectors[tied] @ frame))[0].T
        return vectors[:rows] / np.sqrt(values[:rows, None])
