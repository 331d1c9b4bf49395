"""The `basis` and `subtract_mean` options: signal = mean + basis @ coefficients."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from csbench.core import validate
from csbench.core.complex import is_complex, takes_complex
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
    def basis(self) -> bases.Basis: ...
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
    # Whether the signals are real, even if the atoms are not.
    is_real: bool = True

    @classmethod
    def of(
        cls,
        options: SynthesisOptions,
        dimension: int,
        train: np.ndarray | None,
        prior: Prior | None = None,
        complex_measurements: bool = False,
    ) -> Synthesis:
        bases.grid_shape(dimension, options.image_shape)
        mean = np.zeros(dimension)
        if options.subtract_mean:
            mean = training_mean(dimension, train, prior, real=not takes_complex(options))
        name, is_real = bases.name_of(options.basis), not (complex_measurements or is_complex(mean))
        if name == "pixels":
            return cls(mean, is_real=is_real)
        is_learned = name == "dictionary" and not bases.is_own(options.basis)
        if name == "dictionary" and prior is not None and (is_learned or "dictionary" in prior):
            atoms = stored_array(prior, "dictionary", dimension, None, real=False)
        else:
            centred = (
                check_train(train, dimension, "basis=dictionary") - mean if is_learned else None
            )
            atoms = bases.basis_matrix(options.basis, dimension, options.image_shape, centred)
        if not takes_complex(options):
            atoms = bases.real_atoms(atoms, options)
        if is_real and is_complex(atoms) and name != "fourier":
            # Once each atom has its conjugate, as Fourier's do, the real part of an answer is as
            # good an answer.
            atoms = np.hstack([atoms, atoms.conj()])
        return cls(mean, atoms, name != "dictionary", is_real)

    def measured_atoms(self, matrix: np.ndarray) -> np.ndarray:
        return matrix if self.basis is None else matrix @ self.basis

    def signals(self, coefficients: np.ndarray) -> np.ndarray:
        if self.basis is None:
            return self.mean + coefficients
        sums = multiply_each(coefficients, self.basis.T)
        return self.mean + (sums.real if self.is_real else sums)


def training_mean(
    dimension: int, train: np.ndarray | None, prior: Prior | None, real: bool = True
) -> np.ndarray:
    if prior is not None:
        return stored_array(prior, "mean", dimension, real=real)
    return check_train(train, dimension, "subtract_mean").mean(axis=0)


def has_prior(options: SynthesisOptions) -> bool:
    return options.subtract_mean or bases.name_of(options.basis) == "dictionary"


def learn_synthesis(options: SynthesisOptions, train: Dataset) -> dict[str, np.ndarray]:
    """The "mean" and the "dictionary", each only if the options use it."""
    signals = checked_dataset(train).signals
    prior = {"mean": signals.mean(axis=0)} if options.subtract_mean else {}
    if bases.name_of(options.basis) == "dictionary":
        centred = signals - prior.get("mean", 0)
        prior["dictionary"] = bases.basis_matrix(options.basis, signals.shape[1], None, centred)
    return prior
