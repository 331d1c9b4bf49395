"""Bases in which signals are sparse: signal = basis @ coefficients."""

import warnings
from collections.abc import Sequence
from typing import Any

import numpy as np
import scipy

from csbench.core import validate
from csbench.core.errors import InputError
from csbench.core.linalg import single_thread
from csbench.operators import transforms
from csbench.priors.stored import Memo

# A basis is a dense matrix: 512 MB at this length.
MAX_DIMENSION = 8192
MAX_ATOMS = 512
MAX_DICTIONARY_SIGNALS = 2048

_dictionaries: Memo[np.ndarray] = Memo(16)


def check_basis(name: Any) -> None:
    transforms.check_name("basis", name, ("pixels", "dct", "dictionary"))


def check_image_shape(image_shape: Any) -> None:
    if image_shape is None:
        return
    if not isinstance(image_shape, Sequence) or len(image_shape) != 2:
        raise InputError(f"image_shape must be [height, width] or null, not {image_shape!r}.")
    for side in image_shape:
        validate.whole_number("Each side in image_shape", side)


def grid_shape(dimension: int, image_shape: Sequence[int] | None) -> tuple[int, int]:
    """A signal's (height, width). A one-dimensional signal is an image of one row."""
    check_image_shape(image_shape)
    height, width = (1, dimension) if image_shape is None else image_shape
    if height * width != dimension:
        raise InputError(
            f"image_shape {height} × {width} does not fit signals of {dimension} values."
        )
    return int(height), int(width)


def basis_matrix(
    name: str,
    dimension: int,
    image_shape: Sequence[int] | None = None,
    train: np.ndarray | None = None,
) -> np.ndarray:
    """Return the atoms as unit-norm columns, (dimension, atoms).

    All but "dictionary", which is learned from the rows of `train`, are orthonormal.
    """
    check_basis(name)
    height, width = grid_shape(dimension, image_shape)
    if name == "dictionary":
        if train is None:
            raise InputError(
                "basis=dictionary is learned from training signals: pass train (data=... in a run)."
            )
        signals = validate.real_matrix("train", train, columns=dimension)
        return _dictionaries.get([signals], None, lambda: _learn_dictionary(signals)).copy()
    if dimension > MAX_DIMENSION:
        raise InputError(
            f"basis={name} takes signals of at most {MAX_DIMENSION:,} values, not {dimension:,}. "
            "Cut them into patches or windows."
        )
    if name == "pixels":
        return np.eye(dimension)
    if name == "dct":
        return np.kron(_cosines(height), _cosines(width))
    pixels = np.eye(dimension).reshape(dimension, height, width)
    return transforms.analyse(name, pixels).reshape(dimension, dimension)


def _cosines(length: int) -> np.ndarray:
    return scipy.fft.idct(np.eye(length), axis=0, norm="ortho")


def _learn_dictionary(train: np.ndarray) -> np.ndarray:
    """A few passes of online dictionary learning, starting from a sample of the signals."""
    from sklearn.decomposition import MiniBatchDictionaryLearning
    from sklearn.exceptions import ConvergenceWarning

    usable = np.flatnonzero(train.any(axis=1))
    if usable.size == 0:
        raise InputError("basis=dictionary needs training signals that vary and are not all zero.")
    signals = train[np.random.default_rng(0).permutation(usable)[:MAX_DICTIONARY_SIGNALS]]
    signals /= np.abs(signals).max(axis=1, keepdims=True)
    signals /= np.linalg.norm(signals, axis=1, keepdims=True)
    # Learning amplifies rounding, so drop the last digits, which depend on the data's unit.
    signals = signals.astype(np.float32).astype(np.float64)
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
