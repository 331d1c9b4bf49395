"""Batches of signals to train on, and fixed ones to validate on."""

import math

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from csbench.core.layout import Shape
from csbench.core.practice import BATCH_VALUES, Practice
from csbench.operators.shapes import mirrored

# A batch has no more than this share of all the values.
BATCH_SHARE = 1 / 8
# A crop has at least two blocks along each side, and about so many values a channel.
CROP_VALUES = {True: 100**2, False: 1024}
# Images of more pixels than this count as having no up and no size: they are turned and shrunk.
SMALL_IMAGE, MOST_SHRUNK = 64**2, 2.0
# Validation takes so many batches, and at least so many crops.
VALIDATION_BATCHES, FEWEST_CROPS = 32, 8


class Examples:
    """Signals over `unit`, as (count, *shape). They are cut from whole ones, in whole blocks."""

    def __init__(self, practice: Practice, block: Shape, unit: float, is_tiled: bool) -> None:
        self._practice, self._unit = practice, unit
        self._rng, self._is_whole = np.random.default_rng(practice.seed), practice.is_whole
        sides = np.array([signal.shape[1:] for signal in practice.train])
        areas = sides.prod(axis=1)
        self._chances, is_image = areas / areas.sum(), bool(sides[:, 0].max() > 1)
        self._varies = self._is_whole and is_image and np.median(areas) > SMALL_IMAGE
        self.shape = block
        if is_tiled and self._is_whole:
            times = (CROP_VALUES[is_image] / math.prod(block[1:])) ** (0.5 if is_image else 1)
            counts = np.clip(np.median(sides, axis=0) // block[1:], 1, max(round(times), 2))
            self.shape = block[0], int(counts[0]) * block[1], int(counts[1]) * block[2]
        values = min(BATCH_VALUES, BATCH_SHARE * areas.sum())
        self.count = max(round(values / math.prod(self.shape[1:])), 1)
        self.values = self.count * math.prod(self.shape[1:])
        # The batches in which the training signals come by once.
        self.epoch = float(areas.sum() / self.values) * (8 if self._varies else 1)

    def batch(self) -> Tensor:
        drawn = self._rng.choice(len(self._chances), self.count, p=self._chances)
        cut = self._varied if self._varies else self._crop
        return torch.stack([cut(self._practice.train[at], self.shape[1:]) for at in drawn])

    def validation(self) -> list[Tensor]:
        signals = self._practice.validation
        batches = max(VALIDATION_BATCHES * BATCH_VALUES // self.values, FEWEST_CROPS // self.count)
        room = sum(max(2 * signal.size // math.prod(self.shape), 1) for signal in signals)
        count = min(batches * self.count, room if self._is_whole else len(signals))
        crops = [self._crop(signals[at % len(signals)], self.shape[1:]) for at in range(count)]
        return list(torch.stack(crops).split(self.count))

    def _crop(self, signal: np.ndarray, sides: tuple[int, ...]) -> Tensor:
        """A signal that is too small is mirrored."""
        for axis, side in enumerate(sides, start=1) if self._is_whole else ():
            start = self._rng.integers(max(signal.shape[axis] - side, 0) + 1)
            if side <= signal.shape[axis]:
                signal = (
                    signal[:, start : start + side]
                    if axis == 1
                    else signal[..., start:][..., :side]
                )
            else:
                signal = signal.take(mirrored(np.arange(side), signal.shape[axis]), axis)
        return single(signal / self._unit).reshape(-1, *sides)

    def _varied(self, image: np.ndarray, sides: tuple[int, ...]) -> Tensor:
        down, across, turned = self._rng.integers(2, size=3)
        image = image[:, :: 1 - 2 * down, :: 1 - 2 * across]
        image = image.swapaxes(1, 2) if turned else image
        room = np.clip(np.divide(image.shape[1:], sides).min(), 1, MOST_SHRUNK)
        factor = 1 if np.iscomplexobj(image) else room ** max(self._rng.uniform(-0.5, 1), 0)
        crop = self._crop(image, tuple(int(factor * side) for side in sides))
        if factor == 1:
            return crop
        return functional.interpolate(crop[None], sides, mode="bicubic", antialias=True)[0]


def single(array: np.ndarray) -> Tensor:
    """In single precision."""
    return torch.from_numpy(
        np.array(array, np.complex64 if np.iscomplexobj(array) else np.float32, order="C")
    )
