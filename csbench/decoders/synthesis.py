"""The `basis` and `subtract_mean` options: signal = mean + basis @ coefficients."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from csbench.core import validate
from csbench.core.linalg import multiply_each
from csbench.decoders.batch import check_train
from csbench.priors import bases


class SynthesisOptions(Protocol):
    @property
    def subtract_mean(self) -> bool: ...
    @property
    def basis(self) -> str: ...
    @property
    def image_shape(self) -> Sequence[int] | None: ...


def check_synthesis(options: SynthesisOptions) -> None:
    validate.flag("subtract_mean", options.subtract_mean)
    bases.check_basis(options.basis)
    bases.check_image_shape(options.image_shape)


@dataclass(frozen=True, eq=False)
class Synthesis:
    """Maps coefficients to signals. `basis` is None for pixels, which need no n × n matrix."""

    mean: np.ndarray
    basis: np.ndarray | None = None
    orthonormal: bool = True

    @classmethod
    def of(cls, options: SynthesisOptions, dimension: int, train: np.ndarray | None) -> Synthesis:
        bases.grid_shape(dimension, options.image_shape)
        mean = np.zeros(dimension)
        if options.subtract_mean:
            train = check_train(train, dimension, "subtract_mean")
            mean = train.mean(axis=0)
        if options.basis == "pixels":
            return cls(mean)
        is_learned = options.basis == "dictionary"
        if is_learned:
            train = check_train(train, dimension, "basis=dictionary") - mean
        basis = bases.basis_matrix(options.basis, dimension, options.image_shape, train)
        return cls(mean, basis, orthonormal=not is_learned)

    def measured_atoms(self, matrix: np.ndarray) -> np.ndarray:
        return matrix if self.basis is None else matrix @ self.basis

    def signals(self, coefficients: np.ndarray) -> np.ndarray:
        if self.basis is None:
            return self.mean + coefficients
        return self.mean + multiply_each(coefficients, self.basis.T)
