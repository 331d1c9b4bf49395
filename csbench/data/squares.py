"""The paper's data set: a white square at every position on a black image."""

from dataclasses import dataclass

import numpy as np

from csbench.core import validate
from csbench.core.errors import InputError
from csbench.core.types import Dataset

MAX_VALUES = 250_000_000


def translating_squares(image_size: int = 16, square_size: int = 8, step: float = 1) -> np.ndarray:
    """Return the images, one flattened image a row; (81, 256) by default.

    The square moves by `step` pixels along each axis and never wraps around. At a fractional
    position, a pixel's value is the share of its area that the square covers.
    """
    return Squares(image_size, square_size, step).load().signals


@dataclass(frozen=True)
class Squares:
    """`translating_squares` as a data set."""

    image_size: int = 16
    square_size: int = 8
    step: float = 1

    def __post_init__(self) -> None:
        validate.whole_number("image_size", self.image_size, minimum=2)
        validate.whole_number("square_size", self.square_size, maximum=self.image_size - 1)
        travel = self.image_size - self.square_size
        validate.number("step", self.step, above=0, maximum=travel)
        if (travel / self.step + 1) * self.image_size > MAX_VALUES**0.5:
            raise InputError(
                f"These squares would hold more than the limit of {MAX_VALUES:,} values. "
                "Raise step or lower image_size."
            )

    def load(self) -> Dataset:
        count = int((self.image_size - self.square_size) / self.step + 1e-9) + 1
        starts = np.arange(count)[:, None] * float(self.step)
        pixels = np.arange(self.image_size)
        overlap = np.minimum(pixels + 1, starts + self.square_size) - np.maximum(pixels, starts)
        cover = overlap.clip(0, 1)
        images = np.einsum("ai,bj->abij", cover, cover)
        return Dataset(images.reshape(count * count, -1), (self.image_size, self.image_size))
