"""The decoders whose signal is μ + Ψc, with the settings `subtract_mean` and `basis`."""

from abc import abstractmethod
from collections.abc import Sequence

import numpy as np

from csbench.core.complex import is_complex
from csbench.core.traits import Traits
from csbench.core.types import Dataset, Recovery
from csbench.decoders.base import Decoder, Problem
from csbench.operators import transforms
from csbench.operators.shapes import grid_shape
from csbench.priors import bases
from csbench.priors.privacy import owners_of, without_outliers
from csbench.priors.stored import stored_array
from csbench.priors.widening import blended
from csbench.solvers.baseline import Levels
from csbench.solvers.reduction import Synthesis


class SparseDecoder(Decoder):
    subtract_mean: bool
    basis: bases.Basis
    image_shape: Sequence[int] | None

    @abstractmethod
    def _solve(self, problem: Problem, synthesis: Synthesis) -> Recovery: ...

    def _minds_baseline(self, basis: str, grid: tuple[int, int]) -> bool:
        """Whether a baseline that dwarfs the signal would spoil the answer, and so becomes μ."""
        return basis not in ("pixels", "dictionary") and not transforms.has_constant(basis, grid)

    def _seconds(self, rows: int, length: int, count: int) -> float:
        """Those of a pursuit, which passes over the matrix once for each atom that it takes."""
        return 5e-10 * count * rows**2 * length

    @property
    def traits(self) -> Traits:
        basis = bases.name_of(self.basis)
        return Traits(
            learner=self if self.subtract_mean or basis == "dictionary" else None,
            longest=None if basis in ("pixels", "dictionary") else bases.MAX_DIMENSION,
            seconds=self._seconds,
        )

    def learn(self, train: Dataset) -> dict[str, np.ndarray]:
        """The "mean" and the "dictionary", each only if the settings use it."""
        signals = (train := without_outliers(train)).signals
        prior = {"mean": signals.mean(axis=0)} if self.subtract_mean else {}
        if bases.name_of(self.basis) == "dictionary":
            centred = signals - prior.get("mean", 0)
            atoms = bases.basis_matrix(self.basis, signals.shape[1], None, centred)
            if not bases.is_own(self.basis):
                sample, units = bases.dictionary_sample(centred)
                atoms = blended(atoms, units, owners_of(train)[sample])
            prior["dictionary"] = atoms
        return prior

    def _recover(self, problem: Problem) -> Recovery:
        name, prior, dimension = bases.name_of(self.basis), problem.prior, problem.dimension
        means, shape = np.zeros((1, dimension)), grid_shape(dimension, self.image_shape)
        if self.subtract_mean:
            means = stored_array(prior, "mean", dimension, real=not self.traits.complex)[None]
        elif self._minds_baseline(name, shape[1:]):
            means = Levels(problem.operator, shape[0]).baselines(problem.y)
        is_real = not is_complex(problem.y, means)
        if name == "pixels":
            return self._solve(problem, Synthesis(means, is_real=is_real))
        if name == "dictionary" and (not bases.is_own(self.basis) or name in (prior or ())):
            atoms = stored_array(prior, "dictionary", dimension, None, real=False)
        else:
            atoms = bases.basis_matrix(self.basis, dimension, self.image_shape)
        if not self.traits.complex:
            atoms = bases.real_atoms(atoms, self)
        if is_real and is_complex(atoms) and name != "fourier":
            # Once each atom has its conjugate, as Fourier's do, the real part of an answer is as
            # good an answer.
            atoms = np.hstack([atoms, atoms.conj()])
        return self._solve(problem, Synthesis(means, atoms, name != "dictionary", is_real))
