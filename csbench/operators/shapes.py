"""The shape of a whole signal: (length,) or (height, width)."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from csbench.core import validate
from csbench.core.errors import InputError


def checked_shape(name: str, shape: Any) -> tuple[int, ...]:
    sides = shape.tolist() if isinstance(shape, np.ndarray) else shape
    if not isinstance(sides, Sequence) or len(sides) not in (1, 2):
        raise InputError(f"{name} must be (length,) or (height, width), not {shape!r}.")
    return tuple(validate.whole_number(f"Each side in {name}", side) for side in sides)


def as_grid(shape: Sequence[int]) -> tuple[int, int]:
    """A one-dimensional signal is an image of one row."""
    return (1, shape[0]) if len(shape) == 1 else (shape[0], shape[1])


def mirrored(places: np.ndarray, length: int) -> np.ndarray:
    """The indices that stand for these places, if a signal is mirrored at its ends."""
    places = places % (2 * length)
    return np.minimum(places, 2 * length - 1 - places)
