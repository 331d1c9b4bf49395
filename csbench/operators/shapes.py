"""The shape of a whole signal: (length,), (height, width) or (channels, height, width)."""

import math
from collections.abc import Sequence
from typing import Annotated

import numpy as np

from csbench.core import validate
from csbench.core.errors import InputError
from csbench.core.layout import Shape
from csbench.core.settings import Check


def checked_shape(name: str, shape: object) -> tuple[int, ...]:
    sides = shape.tolist() if isinstance(shape, np.ndarray) else shape
    if not isinstance(sides, Sequence) or len(sides) not in (1, 2, 3):
        raise InputError(
            f"{name} must be (length,), (height, width) or (channels, height, width), "
            f"not {shape!r}."
        )
    return tuple(validate.whole_number(f"Each side in {name}", side) for side in sides)


def _check_image_shape(name: str, shape: object) -> None:
    if len(checked_shape(name, shape)) == 1:
        raise InputError(f"{name} must be null for a recording, not {shape!r}.")


ImageShape = Annotated[Sequence[int] | None, Check(_check_image_shape)]


def grid_shape(dimension: int, image_shape: Sequence[int] | None) -> Shape:
    """What a method's `image_shape` says of flat signals of this length."""
    sides = (dimension,) if image_shape is None else image_shape
    if math.prod(sides) != dimension:
        text = " × ".join(map(str, sides))
        raise InputError(f"image_shape {text} does not fit signals of {dimension} values.")
    return with_channels(sides)


def with_channels(shape: Sequence[int]) -> Shape:
    """A recording is an image of one row, and a grey image has one channel."""
    channels, height, width = (1, 1, *shape)[-3:]
    return int(channels), int(height), int(width)


def as_grid(shape: Sequence[int]) -> tuple[int, int]:
    """One channel's height and width."""
    return with_channels(shape)[1:]


def mirrored(places: np.ndarray, length: int) -> np.ndarray:
    """The indices that stand for these places, if a signal is mirrored at its ends."""
    places = places % (2 * length)
    return np.minimum(places, 2 * length - 1 - places)
