"""The k-space masks that MRI's papers compare with, and a user's own."""

import bisect
import logging
from dataclasses import KW_ONLY, dataclass
from os import PathLike
from typing import Annotated

import numpy as np

from csbench import operators
from csbench.core.errors import InputError
from csbench.core.extras import imported
from csbench.core.settings import Check, number, one_of
from csbench.designers.frequencies import Places, places_of, raced
from csbench.designers.structured import Sides, Structured, Train
from csbench.files.masks import Centred, read_mask
from csbench.files.options import as_path, shape_text
from csbench.operators.shapes import ImageShape, with_channels
from csbench.operators.transforms import negated

# The share of a mask that fills the centre. That of lines is the fastMRI challenge's.
CENTRES = {"lines": 0.32, "poisson": 0.15}
# SigPy looks for a disc's size until it has the count within this share. It may never end on less.
POISSON_TOLERANCE, POISSON_LEAST_SIDE = 0.04, 64

log = logging.getLogger("csbench")


@dataclass(frozen=True)
class Fourier(Structured):
    """Rows of the unitary DFT, which are complex; or for real signals Hartley's, which are real.

    Points and lines have a `density`. At "variable" a frequency's chance falls with its square
    (Krahmer and Ward, 2014). The `centre` is the share of them that are simply the lowest.
    """

    density: Annotated[str, one_of("variable", "uniform", "equispaced", "low")] = "variable"
    image_shape: ImageShape = None
    _: KW_ONLY
    sampling: Annotated[str, one_of("points", "lines", "radial", "poisson")] = "points"
    centre: Annotated[float | None, number(minimum=0, maximum=1)] = None
    axis: Annotated[int, one_of(0, 1)] = 0

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.density == "equispaced" and self.sampling != "lines":
            raise InputError("density=equispaced is for lines. Set sampling=lines.")
        if self.density != "variable" and self.sampling in ("radial", "poisson"):
            raise InputError(f"sampling={self.sampling} has its own density. Leave density out.")

    def waits(self, places: Places, count: int, seed: int) -> np.ndarray:
        """The mask is the `count` places that wait least."""
        share = CENTRES.get(self.sampling, 0) if self.centre is None else self.centre
        # An odd number, so that it lies evenly about the zero frequency.
        is_central = places.first(places.squares, min(round(share * count) | 1, count))
        if self.sampling == "radial":
            waits = places.squares + ~_spokes(places, count, is_central)
        elif self.sampling == "poisson":
            waits = places.squares + ~_discs(places, count, seed)
        elif self.density == "equispaced":
            waits = places.squares + ~_evenly(places, count, is_central)
        elif self.density == "low":
            waits = places.squares
        else:
            rates = 1 / (places.squares + is_central) if self.density == "variable" else 1
            waits = raced(np.broadcast_to(rates, places.grid), seed)
        return np.where(is_central, places.squares - 1, waits)

    def _build(self, shape: Sides, rows: int, seed: int, train: Train) -> "operators.Operator":
        places = places_of(shape, train, self.sampling, self.axis)
        return places.operator(self.waits(places, places.count(rows), seed), rows)


@dataclass(frozen=True)
class MaskFile(Structured):
    """The frequencies at which the array in a file is not zero."""

    path: Annotated[str | PathLike[str], Check(as_path)]
    variable: str | None = None
    centred: Centred = "auto"
    image_shape: ImageShape = None

    def _build(self, shape: Sides, rows: int, seed: int, train: Train) -> "operators.Operator":
        places = places_of(shape, train, "points", 0)
        mask = read_mask(self.path, self.variable, self.centred, "designers.mask", places.grid)
        mirrored = mask | (negated(mask) & places.is_real)
        own, count = (int(each.sum()) * places.size for each in (mask, mirrored))
        if rows not in (own, count):
            also = f" Or set rows={own} for one real number a point." * (own < count)
            raise InputError(
                f"The mask in {self.path} gives {count:,} numbers of these images of "
                f"{shape_text(places.grid)}, not {rows:,}. Set rows={count}, so that every "
                f"design gets as many.{also}"
            )
        if rows > own:
            log.info("The images are real, so the mask also tells its points' negatives.")
            mask = mirrored
        kept = np.flatnonzero(np.broadcast_to(mask, with_channels(shape)))
        return operators.Subsampled("hartley" if places.is_real else "fourier", shape, kept)


def _evenly(places: Places, count: int, is_central: np.ndarray) -> np.ndarray:
    frequencies = np.add(*places.frequencies)
    free = np.sort(frequencies[~is_central & ((frequencies > 0) | (not places.is_real))])
    wanted = min(-(-(count - is_central.sum()) // (1 + places.is_real)), len(free))
    return np.isin(frequencies, free[((np.arange(wanted) + 0.5) * len(free) / wanted).astype(int)])


def _spokes(places: Places, count: int, is_central: np.ndarray) -> np.ndarray:
    """The fewest at equal angles that have enough points."""
    longest = max(places.grid)
    steps = np.arange(-(longest // 2), longest // 2 + 1) / longest

    def drawn(spokes: int) -> np.ndarray:
        angles, mask = np.pi * np.arange(spokes) / spokes, is_central.copy()
        slopes = np.array([np.sin(angles), np.cos(angles)])
        slopes /= np.abs(slopes).max(axis=0)  # Out to the edge, one point a row or a column.
        sides = np.reshape(places.grid, (2, 1, 1))
        mask[*(np.rint(slopes[..., None] * steps * sides).astype(int) % sides)] = True
        return mask

    return drawn(1 + bisect.bisect_left(range(1, 4 * longest), count, key=lambda n: drawn(n).sum()))


def _discs(places: Places, count: int, seed: int) -> np.ndarray:
    """A few more points than `count`, of which those far out keep further apart."""
    acceleration = places.squares.size / count * (1 - POISSON_TOLERANCE)
    if min(places.grid) < POISSON_LEAST_SIDE or not 1.5 <= acceleration <= 32:
        raise InputError(
            f"sampling=poisson needs sides of at least {POISSON_LEAST_SIDE} pixels, and a ratio "
            "from 0.03 to 0.6. Use sampling=points."
        )
    sigpy = imported("sigpy.mri", "mri", "sampling=poisson")
    tolerance = POISSON_TOLERANCE * acceleration
    mask = sigpy.poisson(places.grid, acceleration, dtype=bool, seed=seed % 2**31, tol=tolerance)
    mask, (down, across) = np.fft.ifftshift(mask), places.frequencies
    half = mask & (np.where(down, down, across) > 0)
    return half | negated(half) if places.is_real else mask
