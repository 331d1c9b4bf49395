"""Elad's optimised projections (2007)."""

from dataclasses import dataclass
from typing import Annotated

import numpy as np
import scipy

from csbench.core.errors import InputError
from csbench.core.linalg import RANK_TOLERANCE, fix_signs, leading_directions, with_energy
from csbench.core.progress import Ticker
from csbench.core.settings import Whole, number
from csbench.core.traits import Traits
from csbench.designers.base import ScaledDesigner
from csbench.designers.random import Gaussian
from csbench.operators.shapes import ImageShape
from csbench.priors import bases
from csbench.secants import Secants

# Past this many atoms, no step may cost their cube.
MANY_ATOMS = 1024


@dataclass(frozen=True)
class Elad(ScaledDesigner):
    """Lower the coherence of ΦD, for a basis or dictionary D, from a Gaussian start.

    Each iteration multiplies the largest `share` of the Gram matrix's off-diagonal entries by
    `shrink`, cuts the result to rank `rows`, and fits Φ to its square root.
    """

    traits = Traits(longest=bases.MAX_DIMENSION)
    basis: bases.Basis = "dct"
    image_shape: ImageShape = None
    iterations: Whole = 50
    share: Annotated[float, number(above=0, maximum=1)] = 0.2
    shrink: Annotated[float, number(above=0, below=1)] = 0.6

    def _matrix(self, secants: Secants, rows: int, seed: int) -> np.ndarray:
        matrix = Gaussian().design(secants, rows, None, seed).matrix
        atoms = bases.basis_matrix(self.basis, secants.dimension, self.image_shape, secants.signals)
        atoms = bases.real_atoms(atoms, self)
        if (count := atoms.shape[1]) > bases.MAX_DIMENSION:
            raise InputError(
                f"elad compares every pair of atoms, and takes at most {bases.MAX_DIMENSION:,} "
                f"atoms, not {count:,}. Give it a smaller dictionary."
            )
        is_orthonormal = bases.name_of(self.basis) != "dictionary"
        is_quick = is_orthonormal and count > MANY_ATOMS
        inverse = atoms.T if is_quick else np.linalg.pinv(atoms, RANK_TOLERANCE)
        ticker = Ticker("elad")
        for iteration in range(self.iterations if count > 1 else 0):
            values, vectors = _leading(self._shrunk_gram(matrix @ atoms), rows)
            matrix = (np.sqrt(values[:, None]) * vectors) @ inverse
            ticker.update(f"iteration {iteration + 1} of {self.iterations}")
        return with_energy(matrix, secants.dimension)

    def _shrunk_gram(self, sensed_atoms: np.ndarray) -> np.ndarray:
        columns = sensed_atoms / np.linalg.norm(sensed_atoms, axis=0).clip(min=1e-300)
        gram = columns.T @ columns
        sizes = np.abs(gram)
        threshold = np.quantile(sizes[np.tri(len(gram), k=-1, dtype=bool)], 1 - self.share)
        # Entries just under the threshold are capped, which keeps the order of all entries.
        limits = np.maximum(sizes, threshold, out=sizes)
        limits *= self.shrink
        np.clip(gram, -limits, limits, out=gram)
        np.fill_diagonal(gram, 1)
        return gram


def _leading(gram: np.ndarray, rows: int) -> tuple[np.ndarray, np.ndarray]:
    """Up to `rows` eigenpairs. Shrinking leaves a wide gap after them, which suits Lanczos."""
    if len(gram) <= max(MANY_ATOMS, 8 * rows):
        values, vectors = leading_directions(gram)
        return values[:rows], vectors[:rows]
    start = np.random.default_rng(0).standard_normal(len(gram))
    values, vectors = scipy.sparse.linalg.eigsh(gram, rows, which="LA", v0=start, tol=1e-12)
    return values[::-1].clip(0), fix_signs(vectors.T[::-1])
