"""A k-space mask as users save it: with the zero frequency in the centre, or in the corner."""

from os import PathLike
from typing import Annotated

import numpy as np

from csbench.core import validate
from csbench.core.errors import InputError
from csbench.core.settings import one_of
from csbench.files.options import shape_text
from csbench.files.read import read_matrix

Centred = Annotated[bool | str, one_of("auto", True, False)]
# One place is taken for the middle if its surroundings weigh so many times the other's.
CLEARLY = 1.5


def read_mask(
    source: str | PathLike[str] | np.ndarray,
    variable: str | None,
    centred: object,
    key: str,
    grid: tuple[int, ...] | None = None,
) -> np.ndarray:
    """Flags in NumPy's order. A single row or column of lines is stretched to the `grid`."""
    if isinstance(source, str | PathLike):
        values = read_matrix(source, variable, header=False, config_key=key)
    else:
        values = validate.any_matrix(key, np.atleast_2d(source) * 1)
    if not values.any() or len(np.unique(values[values != 0])) > 1:
        raise InputError(
            f"{key} must hold zeros, and one other value where a frequency is read. If it was "
            "resized or saved as a JPEG, save it again as .npy, .mat or .png."
        )
    mask = values != 0
    if grid and any(side not in (1, own) for side, own in zip(mask.shape, grid, strict=True)):
        raise InputError(
            f"The mask is {shape_text(mask.shape)}, but the images are {shape_text(grid)}. "
            "Give a mask of their size."
        )
    if validate.choice(f"{key}.centred", centred, ("auto", True, False)) == "auto":
        centred = mask.all() or is_centred(mask)
    if centred is None:
        raise InputError(
            f"The mask does not show where its zero frequency is. Set {key}.centred=true if that "
            "is in the middle, as after fftshift, or false if it is in the first corner."
        )
    return np.broadcast_to(np.fft.ifftshift(mask) if centred else mask, grid or mask.shape).copy()


def is_centred(weights: np.ndarray) -> bool | None:
    """Whether they gather about the middle or about the corners; None if it is not clear."""
    down, across = (np.abs(np.fft.fftfreq(side)) for side in weights.shape)
    # Near and wider surroundings both count, since equally spaced lines differ only near.
    distances = np.maximum.outer(down, across)
    around = [distances <= reach for reach in (1 / 64, 1 / 16, 1 / 4)]
    middle, corner = (
        sum(each[own].mean() for own in around) for each in (np.fft.ifftshift(weights), weights)
    )
    return True if middle > CLEARLY * corner else False if corner > CLEARLY * middle else None
