"""The `basis` and `subtract_mean` options: signal = mean + basis @ coefficients."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from csbench.core import validate
from csbench.core.contracts import checked_dataset
from csbench.core.linalg import multiply_each
from csbench.core.types import Dataset
from csbench.decoders.batch import check_train
from csbench.priors import bases
from csbench.priors.stored import Prior, stored_array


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
    def of(
        cls,
        options: SynthesisOptions,
        dimension: int,
        train: np.ndarray | None,
        prior: Prior | None = None,
    ) -> Synthesis:
        bases.grid_shape(dimension, options.image_shape)
        mean = (
            training_mean(dimension, train, prior) if options.subtract_mean else np.zeros(dimension)
        )
        if options.basis == "pixels":
            return cls(mean)
        if options.basis != "dictionary":
            return cls(mean, bases.basis_matrix(options.basis, dimension, options.image_shape))
        if prior is None:
            centred = check_train(train, dimension, "basis=dictionary") - mean
            atoms = bases.basis_matrix("dictionary", dimension, options.image_shape, centred)
        else:
            atoms = stored_array(prior, "dictionary", dimension, None)
        return cls(mean, atoms, orthonormal=False)

    def measured_atoms(self, matrix: np.ndarray) -> np.ndarray:
        return matrix if self.basis is None else matrix @ self.basis

    def signals(self, coefficients: np.ndarray) -> np.ndarray:
        if self.basis is None:
            return self.mean + coefficients
        return self.mean + multiply_each(coefficients, self.basis.T)


def training_mean(dimension: int, train: np.ndarray | None, prior: Prior | None) -> np.ndarray:
    if prior is not None:
        return stored_array(prior, "mean", dimension)
    return check_train(train, dimension, "subtract_mean").mean(axis=0)


def learn_synthesis(options: SynthesisOptions, train: Dataset) -> dict[str, np.ndarray]:
    """The "mean" and the "dictionary", each only if the options use it."""
    signals = checked_dataset(train).signals
    prior = {"mean": signals.mean(axis=0)} if options.subtract_mean else {}
    if options.basis == "dictionary":
        centred = signals - prior.get("mean", 0)
        prior["dictionary"] = bases.basis_matrix("dictionary", signals.shape[1], None, centred)
    return prior
