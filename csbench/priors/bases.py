"""Bases in which signals are sparse: signal = basis @ coefficients."""

import os
import re
import warnings
from collections.abc import Sequence
from typing import Annotated

import numpy as np

from csbench.core import validate
from csbench.core.errors import InputError
from csbench.core.linalg import single_thread
from csbench.core.settings import Check
from csbench.operators import transforms
from csbench.operators.shapes import grid_shape
from csbench.priors.stored import remembered

# A basis is a dense matrix: 512 MB at this length.
MAX_DIMENSION = 8192
MAX_ATOMS = 512
MAX_DICTIONARY_SIGNALS = 2048


def is_own(basis: object) -> bool:
    """Whether it is the user's dictionary, and no name. A path has a slash or an extension."""
    if isinstance(basis, str):
        return bool(re.search(r"[/\\]|\.[^\W\d]", basis))
    return isinstance(basis, os.PathLike) or getattr(basis, "ndim", 0) > 0


def check_basis(name: str, basis: object) -> None:
    if not is_own(basis):
        try:
            transforms.check_name(name, basis, ("pixels", "dct", "fourier", "dictionary"))
        except InputError as error:
            raise InputError(f"{error} Give your own atoms as an array or as ./FILE.") from None
    elif not isinstance(basis, str | os.PathLike):
        validate.any_matrix(name, basis)


# A name; or the user's own atoms, as the columns of an array or of the matrix in a file.
Basis = Annotated[str | os.PathLike[str] | np.ndarray, Check(check_basis)]


def name_of(basis: Basis) -> str:
    return "dictionary" if is_own(basis) else str(basis)


def own_atoms(basis: Basis, dimension: int) -> np.ndarray:
    """The user's dictionary, at the scale that it has."""
    if isinstance(basis, str | os.PathLike):
        from csbench.files.read import read_matrix

        name, atoms = f"The dictionary in {basis}", read_matrix(basis)
    else:
        name, atoms = "basis", basis
    atoms = validate.any_matrix(name, atoms)
    if len(atoms) != dimension:
        fix = " Transpose it." if atoms.shape[1] == dimension else ""
        raise InputError(
            f"{name} must hold one atom of {dimension} values a column, but its shape is "
            f"{atoms.shape}.{fix}"
        )
    if not atoms.any():
        raise InputError(f"{name} is all zeros.")
    return np.array(atoms, order="C")


def basis_matrix(
    basis: Basis,
    dimension: int,
    image_shape: Sequence[int] | None = None,
    train: np.ndarray | None = None,
) -> np.ndarray:
    """Return the atoms as columns, (dimension, atoms).

    "dictionary" has unit atoms learned from the rows of `train`. The other names are orthonormal.
    """
    shape = grid_shape(dimension, image_shape)
    if is_own(basis):
        return own_atoms(basis, dimension)
    if basis == "dictionary":
        return _dictionary(train).copy()
    if dimension > MAX_DIMENSION:
        raise InputError(
            f"basis={basis} takes signals of at most {MAX_DIMENSION:,} values, not {dimension:,}. "
            "Cut them into patches or windows."
        )
    pixels = np.eye(dimension).reshape(dimension, *shape)
    return transforms.analyse_together(str(basis), pixels).reshape(dimension, dimension).conj()


def real_atoms(atoms: np.ndarray, method: object) -> np.ndarray:
    """Refuses complex atoms on behalf of a method that cannot use them."""
    if np.iscomplexobj(atoms):
        raise InputError(f"{type(method).__name__} takes only a real basis, such as dct.")
    return atoms


def dictionary_sample(train: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The numbers of the signals that a dictionary is learned from, and those at unit length."""
    usable = np.flatnonzero(train.any(axis=1))
    if usable.size == 0:
        raise InputError("basis=dictionary needs training signals that vary and are not all zero.")
    sample = np.random.default_rng(0).permutation(usable)[:MAX_DICTIONARY_SIGNALS]
    signals = train[sample] / np.abs(train[sample]).max(axis=1, keepdims=True)
    return sample, signals / np.linalg.norm(signals, axis=1, keepdims=True)


def _learn_dictionary(train: np.ndarray) -> np.ndarray:
    """A few passes of online dictionary learning, starting from a sample of the signals."""
    from sklearn.decomposition import MiniBatchDictionaryLearning
    from sklearn.exceptions import ConvergenceWarning

    if np.iscomplexobj(train):
        raise InputError(
            "basis=dictionary is learned only from real signals. Give basis your own atoms."
        )
    # Learning amplifies rounding, so drop the last digits, which depend on the data's unit.
    signals = dictionary_sample(train)[1].astype(np.float32).astype(np.float64)
    atoms = min(len(signals), 2 * signals.shape[1], MAX_ATOMS)
    learner = MiniBatchDictionaryLearning(
        atoms,
        alpha=0.05,
        max_iter=2,
        fit_algorithm="cd",
        transform_max_iter=30,
        dict_init=signals[:atoms].copy(),
        random_state=0,
    )
    with single_thread(), warnings.catch_warnings():
        # Rough sparse codes are enough to move the atoms.
        warnings.simplefilter("ignore", ConvergenceWarning)
        learned = learner.fit(signals).components_
    return (learned / np.linalg.norm(learned, axis=1, keepdims=True)).T


_dictionary = remembered(_learn_dictionary, 16)
