"""Whole images and recordings: naming them, splitting them, and cutting training pieces."""

import math
import warnings
from collections.abc import Mapping
from typing import Any

import numpy as np

from csbench.core import validate
from csbench.core.complex import is_complex
from csbench.core.errors import InputError
from csbench.core.types import Dataset, Wholes
from csbench.data.pieces import Pieces
from csbench.secants.cloud import first_occurrences

Named = dict[str, np.ndarray]
# A 2-D array with a side shorter than this holds channels of a recording, and is no image.
LEAST_IMAGE_SIDE = 16
MAX_PIECE_VALUES = 25_000_000


def wholes_in(array: np.ndarray) -> list[np.ndarray]:
    """The signals of an array that does not say which axis counts them."""
    array = np.atleast_1d(array.squeeze())
    if array.ndim == 2 and min(array.shape) < LEAST_IMAGE_SIDE:
        return list(array if array.shape[0] < array.shape[1] else array.T)
    if array.ndim == 3 and array.shape[2] <= 4:
        raise InputError(
            f"An array of shape {array.shape} looks like a colour image. Make it grey, or pass a "
            "list of its channels."
        )
    return [array] if array.ndim < 3 else list(array)


def checked_wholes(given: Wholes | Dataset) -> tuple[Named, Named | None]:
    """The training and the test signals by name. None is on both sides."""
    if isinstance(given, Dataset):
        shape = (-1, *(given.image_shape or given.signals.shape[1:]))
        sides = (None if s is None else list(s.reshape(shape)) for s in (given.signals, given.test))
        given = Wholes(*sides)
    train = _named("training", given.train)
    test = None if given.test is None else _named("test", given.test)
    kinds = {whole.ndim: name for name, whole in (*train.items(), *(test or {}).items())}
    if len(kinds) > 1:
        raise InputError(f"{kinds[1]} is a recording, but {kinds[2]} is an image. Use one kind.")
    if is_complex(*train.values(), *(test or {}).values()):
        train = {name: whole.astype(complex) for name, whole in train.items()}
        test = test and {name: whole.astype(complex) for name, whole in test.items()}
    tested = (test or {}).values()
    if repeats := [name for name in train if any(np.array_equal(train[name], t) for t in tested)]:
        if len(repeats) == len(train):
            raise InputError(
                "Every training signal is a test signal. To test on the training signals, give no "
                "test signals and set holdout=0."
            )
        warnings.warn(f"Not trained on, as test signals: {', '.join(repeats)}.", stacklevel=2)
    return {name: whole for name, whole in train.items() if name not in repeats}, test


def _named(side: str, given: Any) -> Named:
    given = wholes_in(given) if isinstance(given, np.ndarray) else given
    if not isinstance(given, Mapping | list | tuple) or not given:
        raise InputError(f"The {side} signals must be an array, or a list or a dict of arrays.")
    named = {}
    for name, whole in given.items() if isinstance(given, Mapping) else enumerate(given):
        if np.ndim(whole) not in (1, 2):
            raise InputError(
                f"The {side} signal {name} has shape {np.shape(whole)}. It must be a recording, "
                "(length,), or a grey image, (height, width)."
            )
        named[str(name)] = validate.whole_signal(f"The {side} signal {name}", np.asarray(whole))
    return named


def split_wholes(wholes: Named, share: float, seed: int) -> tuple[Named, Named]:
    """A share of them is held out; or, of a single one, that share of its end."""
    if share == 0:
        return wholes, wholes
    if len(wholes) == 1:
        ((name, whole),) = wholes.items()
        cut = min(max(round((1 - share) * len(whole)), 1), len(whole) - 1)
        return {name: whole[:cut]}, {name: whole[cut:]}
    count = min(max(round(share * len(wholes)), 1), len(wholes) - 1)
    held = np.random.default_rng(seed).permutation(len(wholes)) < count
    train, test = (
        {name: wholes[name] for name, is_held in zip(wholes, held, strict=True) if is_held == side}
        for side in (False, True)
    )
    return train, test


def pieces_of(wholes: Named, size: tuple[int, ...], count: int, seed: int) -> Dataset:
    """Up to `count` pieces from random places, which may overlap."""
    large = [w for w in wholes.values() if all(a >= b for a, b in zip(w.shape, size, strict=True))]
    pieces = Pieces(large, size, (1,) * len(size))
    if (total := pieces.count()) < 2:
        raise InputError(
            f"The training signals hold fewer than two blocks of {' × '.join(map(str, size))} "
            "values. Lower block, or leave it null."
        )
    count = min(count, total, max(MAX_PIECE_VALUES // math.prod(size), 2))
    numbers = np.random.default_rng(seed).choice(total, count, replace=False)
    signals, regions = pieces.cut(np.sort(numbers))
    shape = (size[0], size[1]) if len(size) == 2 else None
    if len(kept := first_occurrences(signals)) < 2:
        raise InputError("The training signals are constant, so nothing can be learned from them.")
    return Dataset(signals[kept], shape, None, regions[kept], wholes)
