"""A k-space mask that is learned for the decoder in use."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from os import PathLike
from typing import Annotated

import numpy as np
import scipy

from csbench import operators
from csbench.core import validate
from csbench.core.errors import InputError
from csbench.core.linalg import pad_rows, with_energy
from csbench.core.progress import Ticker
from csbench.core.settings import Check, one_of, whole
from csbench.core.traits import Rehearsal, Traits
from csbench.core.types import Design
from csbench.designers.base import Designer
from csbench.designers.fourier import Fourier
from csbench.designers.frequencies import Places, places_of, raced
from csbench.designers.structured import Train
from csbench.files.masks import read_mask
from csbench.operators.shapes import ImageShape, as_grid, checked_shape, grid_shape
from csbench.operators.transforms import negated
from csbench.secants import Secants

# A mask starts from this share of its places, the strongest, and grows in at most so many steps.
START, STEPS = 0.1, 24
# A mask is judged on so many validation images for each of the `images` of a step.
JUDGED = 3
# A learned mask must beat the usual ones by so many dB to be kept.
LEAST_GAIN = 0.05

Positions = Sequence[int] | Sequence[Sequence[int]] | np.ndarray | str | PathLike[str]


def _check_positions(name: str, given: Positions) -> None:
    if not (os.path.exists(given) if isinstance(given, str | PathLike) else np.ndim(given)):
        raise InputError(f"{name} must be a list, a mask or a mask's file, not {given!r}.")


@dataclass(frozen=True)
class Kspace(Designer):
    """It grows a mask by what the decoder recovers worst, of a few training `images` a step.

    That mask then competes with the usual ones on validation images. `always` and `never` list
    lines by their frequency, or points by their two; or they are masks, `centred` or not.
    """

    sampling: Annotated[str, one_of("points", "lines")] = "points"
    axis: Annotated[int, one_of(0, 1)] = 0
    images: Annotated[int, whole(maximum=1000)] = 3
    always: Annotated[Positions | None, Check(_check_positions)] = None
    never: Annotated[Positions | None, Check(_check_positions)] = None
    centred: Annotated[bool | None, Check(validate.flag)] = None
    image_shape: ImageShape = None

    traits = Traits(complex=True, operators=True, rehearses=True)

    def operator(
        self,
        shape: Sequence[int],
        rows: int,
        seed: int = 0,
        train: Train = None,
        *,
        rehearsal: Rehearsal | None = None,
    ) -> "operators.Operator":
        """With no `rehearsal`, the mask is for zero filling: the strongest frequencies."""
        shape = checked_shape("shape", shape)
        validate.whole_number("rows", rows, maximum=int(np.prod(shape)))
        places = places_of(shape, train, self.sampling, self.axis)
        count, grid = places.count(rows), as_grid(shape)
        always, never = self._fixed(places, count)
        if not rehearsal and (train is None or {as_grid(np.shape(x)) for x in train} != {grid}):
            raise InputError("kspace needs training images of the shape that it is to measure.")
        power = _spectrum(places, rehearsal.train if rehearsal else np.array(train))

        def allowed(waits: np.ndarray) -> np.ndarray:
            return np.where(always, -np.inf, np.where(never, np.inf, waits.clip(-1e300, 1e300)))

        if not rehearsal:
            return places.operator(allowed(-power), rows)
        densities = ["variable", "low", *["equispaced"] * (self.sampling == "lines")]
        usual = (Fourier(d, sampling=self.sampling, axis=self.axis) for d in densities)
        entrants = [fourier.waits(places, count, seed) for fourier in usual]
        grown = self._grown(places, count, allowed(-power), rehearsal)
        entrants += [raced(power, seed), grown]
        if self.sampling == "lines":  # They are few, so each one's place matters.
            starts = [allowed(entrants[0]), allowed(grown)]
            entrants[-2] = self._moved(places, rows, starts, rehearsal)
        masks = [places.operator(allowed(waits), rows) for waits in entrants]
        judged = _spread(rehearsal.validation, JUDGED * self.images)
        errors = [_decibels(rehearsal.recovered(mask, judged) - judged) for mask in masks]
        best = int(np.argmin(errors[: len(densities)]))
        learned = len(densities) + int(np.argmin(errors[len(densities) :]))
        rival = "variable density" if best == 0 else f"the usual mask of density={densities[best]}"
        if (gain := errors[best] - errors[learned]) < LEAST_GAIN:
            rehearsal.note = f"On validation images learning did not beat {rival}, so that is kept."
            return masks[best]
        rehearsal.note = f"On validation images the learned mask is {gain:.2f} dB ahead of {rival}."
        return masks[learned]

    def design(
        self,
        secants: Secants,
        rows: int,
        energy: float | None = None,
        seed: int = 0,
        *,
        rehearsal: Rehearsal | None = None,
    ) -> Design:
        self._checked(secants, rows, energy, seed)
        shape = grid_shape(secants.dimension, self.image_shape)
        train = list(secants.signals.reshape(-1, *shape))
        made = self.operator(shape, min(rows, secants.dimension), seed, train, rehearsal=rehearsal)
        return Design(with_energy(pad_rows(made.dense(), rows), energy), {"status": "ok"})

    def _grown(
        self, places: Places, count: int, waits: np.ndarray, rehearsal: Rehearsal
    ) -> np.ndarray:
        """`waits` orders the start, and is infinite where a place is forced or ruled out."""
        first = max(round(START * count), np.isneginf(waits).sum(), 1)
        steps = max(min(STEPS, (count - first) // (1 + places.is_real)), 1)
        each = self.images if places.axis is None else -(-self.images // 2)  # A line averages more.
        rng, ticker = np.random.default_rng(0), Ticker("Mask")
        born = np.where(places.first(waits, first), 0, np.inf)
        for step, size in enumerate(np.linspace(first, count, steps + 1)[1:].round().astype(int)):
            ticker.update(f"step {step} of {steps}")
            mask = places.operator(born, np.isfinite(born).sum() * places.size)
            images = rehearsal.train[rng.permutation(len(rehearsal.train))[:each]]
            missed = _spectrum(places, rehearsal.recovered(mask, images) - images)
            missed[np.isfinite(born) | np.isposinf(waits)] = 0
            # Neighbours tell of each other, so a step first takes the worst of each neighbourhood.
            is_peak = missed >= scipy.ndimage.maximum_filter(missed, 3, mode="wrap") * (1 - 1e-6)
            wanted = np.where(np.isposinf(waits), np.inf, -missed - is_peak * missed.max())
            is_taken = places.first(np.where(np.isfinite(born), -np.inf, wanted), size)
            born[is_taken & np.isinf(born)] = step + 1
        return born

    def _moved(
        self, places: Places, rows: int, starts: list[np.ndarray], rehearsal: Rehearsal
    ) -> np.ndarray:
        """From the better start, a line moves to a free place nearby whenever that helps."""
        images, rng = _spread(rehearsal.train, self.images), np.random.default_rng(0)

        def error(waits: np.ndarray) -> float:
            return _decibels(rehearsal.recovered(places.operator(waits, rows), images) - images)

        least, number = min((error(waits), number) for number, waits in enumerate(starts))
        best, length, tried = starts[number], max(places.grid), set[tuple[int, int]]()
        end = length / 2 if places.is_real else length
        for _ in range(STEPS):
            is_taken = places.first(best, places.count(rows)).ravel()
            is_free = ~is_taken & (best.ravel() < np.inf)
            moves = [
                (line, line + step)
                for line in np.flatnonzero(is_taken & (best.ravel() > -np.inf)).tolist()
                for step in (-3, -2, -1, 1, 2, 3)
                if 0 < min(line, line + step) <= max(line, line + step) < end
                if is_free[line + step] and (line, line + step) not in tried
            ]
            if not moves:
                break
            tried.add(move := moves[rng.integers(len(moves))])
            waits = best.copy()
            for sign in (1, -1)[: 1 + places.is_real]:
                ends = sign * np.array(move) % length
                waits.flat[ends] = best.flat[ends[::-1]]
            if (own := error(waits)) < least:
                best, least = waits, own
        return best

    def _fixed(self, places: Places, count: int) -> tuple[np.ndarray, np.ndarray]:
        always, never = (self._flags(key, places) for key in ("always", "never"))
        if places.is_real:
            always, never = always | negated(always), never | negated(never)
        twice = " For real images a frequency brings its negative." * places.is_real
        if (always & never).any():
            raise InputError(f"always and never share a frequency. Leave it out of one.{twice}")
        if not always.sum() <= count <= (~never).sum():
            raise InputError(
                f"The mask is to have {count:,} {self.sampling}, but always forces "
                f"{always.sum():,} and never leaves {(~never).sum():,}. Change the ratio.{twice}"
            )
        return always, never

    def _flags(self, key: str, places: Places) -> np.ndarray:
        given, flags = vars(self)[key], np.zeros(places.grid, bool)
        if given is None:
            return flags
        if isinstance(given, str | PathLike) or np.shape(given) == as_grid(places.shape):
            if self.centred is None:  # What is ruled out need not gather anywhere.
                raise InputError(f"{key} is a mask. Set centred=true or false for its order.")
            mask = read_mask(given, None, self.centred, key, as_grid(places.shape))
            return places.summed(mask) > 0
        sides = np.array(places.grid if places.axis is None else [max(places.grid)])
        listed = validate.array(key, given)
        is_shaped = listed.shape[1:] == (2,) if places.axis is None else listed.ndim < 2
        if listed.size and not (is_shaped and listed.dtype.kind == "i"):
            raise InputError(f"{key} lists lines as in [0,1,-1], and points as in [[0,0],[1,-2]].")
        listed = listed.reshape(-1, len(sides)).astype(int)
        if (np.abs(listed) > sides // 2).any():
            raise InputError(f"{key} counts from the zero frequency, up to ±{sides.min() // 2}.")
        flags.flat[np.ravel_multi_index(tuple(listed.T), tuple(sides), "wrap")] = True
        return flags


def _spectrum(places: Places, images: np.ndarray) -> np.ndarray:
    """The mean share of an image's power at each place, in single precision to keep ties."""
    planes = np.reshape(images, (len(images), -1, *as_grid(places.shape)))
    planes = planes / (np.abs(planes).max() or 1)
    power = (np.abs(scipy.fft.fft2(planes)) ** 2).sum(axis=1)
    shares = power / np.maximum(power.sum(axis=(1, 2), keepdims=True), 1e-300)
    return places.summed(shares.mean(axis=0)).astype(np.float32).astype(float)


def _spread(images: np.ndarray, count: int) -> np.ndarray:
    return images[np.unique(np.linspace(0, len(images) - 1, count).round().astype(int))]


def _decibels(errors: np.ndarray) -> float:
    """As a mean PSNR counts them. A blank image, which is recovered exactly, has little say."""
    squares = np.mean(np.abs(errors) ** 2, axis=1)
    return float(10 * np.log10(squares + 1e-3 * squares.mean() + 1e-300).mean())
