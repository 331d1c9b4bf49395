"""Whole signals as a run holds them: their trials, and their recovery from measurements."""

import functools
import logging
import math
import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from csbench import operators
from csbench.cells.cell import Outcome
from csbench.cells.decoding import run_decoder
from csbench.cells.parts import Part
from csbench.cells.trial import Split, Trial
from csbench.core import contracts
from csbench.core.complex import is_complex
from csbench.core.errors import InputError
from csbench.core.types import Dataset, Wholes
from csbench.data.wholes import Named, checked_wholes, pieces_of, split_wholes
from csbench.noise.measurement import Measurement, of_real_signals

Shape = tuple[int, ...]
# The tops of the usual scales of images.
PEAKS = (1.0, 255.0, 65535.0)
# With no block, a learner's `signals` are pieces with sides of at most this.
PIECE_SIDE = 8

log = logging.getLogger("csbench")


@dataclass(frozen=True, eq=False)
class Collection:
    """Signals in the data's units. Methods get them less `zero_level`."""

    train: Named
    test: Named | None
    block: Shape | None
    zero_level: float

    @classmethod
    def load(cls, source: Part, block: Sequence[int] | None, zero_level: float) -> "Collection":
        instance = source.build()
        given = instance.wholes() if hasattr(instance, "wholes") else instance.load()
        given = given if isinstance(given, Wholes) else contracts.checked_dataset(given)
        train, test = checked_wholes(given)
        axes = next(iter(train.values())).ndim
        kind = ("recording", "image")[axes - 1] + "s" * (len(train) > 1)
        log.info("%d %s%s", len(train), kind, f", and {len(test)} to test" if test else "")
        return cls(train, test, sides_of(block, axes) if block else None, zero_level)

    @property
    def everything(self) -> list[np.ndarray]:
        return [*self.train.values(), *(self.test or {}).values()]

    @property
    def has_images(self) -> bool:
        return self.everything[0].ndim == 2

    @property
    def is_complex(self) -> bool:
        return is_complex(*self.everything)

    def usual_peak(self) -> float | None:
        """The top of the scale that the images were evidently stored on, if there is one."""
        if self.is_complex or not self.has_images:
            return None
        sides = [side for side in (self.train, self.test) if side]
        peaks = [_usual_peak(list(side.values())) for side in sides]
        if len(set(peaks) - {None}) > 1:
            message = "The training images reach {:g}, and the test images {:g}. Save them alike."
            warnings.warn(message.format(*peaks), stacklevel=2)
        # Test images may be dark, or overshoot a little, on the training images' scale.
        if not peaks[-1] and peaks[0] and max(map(np.max, sides[-1].values())) < 2 * peaks[0]:
            return peaks[0]
        return peaks[-1]

    def facts(self) -> dict[str, Any]:
        return {
            "signals": len(self.train),
            "test_signals": self.test and len(self.test),
            "length": self.block and math.prod(self.block),
            "image_shape": self.block if self.has_images else None,
            "has_images": self.has_images,
            "is_complex": self.is_complex,
        }


def sides_of(block: Sequence[int], axes: int) -> Shape:
    if len(block) > axes:
        raise InputError("A recording's block is one number, its length.")
    return tuple(block) * (axes // len(block))


def _usual_peak(images: list[np.ndarray]) -> float | None:
    low, high = min(map(np.min, images)), max(map(np.max, images))
    return next((peak for peak in PEAKS if low >= 0 and peak / 16 < high <= peak), None)


@dataclass(frozen=True)
class WholeTrial(Trial):
    """It splits whole signals. Methods learn from `pieces` blocks of the training ones."""

    pieces: int = 20_000

    def sides(self, data: Collection) -> tuple[Named, Named]:
        train, test = data.train, data.test
        if test is None:
            train, test = split_wholes(train, self.holdout, self.seed_for("split"))
        if self.validation is not None:
            train, test = split_wholes(train, self.validation, self.seed_for("validation"))
        return train, test

    def split(self, data: Any) -> Split:
        return _pieces(self, data)


@functools.lru_cache(maxsize=2)
def _pieces(trial: WholeTrial, data: Collection) -> Split:
    wholes = {name: whole - data.zero_level for name, whole in trial.sides(data)[0].items()}
    small = tuple(max(min(side - 1, PIECE_SIDE), 1) for side in next(iter(wholes.values())).shape)
    train = pieces_of(wholes, data.block or small, trial.pieces, trial.seed_for("pieces"))
    for array in (train.signals, *wholes.values()):
        array.flags.writeable = False
    return Split(train, None)


def takes_operators(decoder: Any) -> bool:
    traits = getattr(decoder, "traits", None)
    return bool(getattr(decoder, "takes_operators", traits and traits.operators))


def image_shape(shape: Shape) -> tuple[int, int] | None:
    return (shape[0], shape[1]) if len(shape) == 2 else None


def block_count(shape: Shape, block: Shape) -> int:
    return math.prod(-(-side // step) for side, step in zip(shape, block, strict=True))


def recover_at_once(
    decoder: Part, measured: Sequence[Measurement], shapes: Sequence[Shape], seed: int, **more: Any
) -> tuple[list[np.ndarray], Outcome]:
    """Each signal from the measurements of its own operator."""
    wholes, solves = [], []
    for each, shape in zip(measured, shapes, strict=True):
        signals, solve = run_decoder(decoder.build(image_shape(shape)), each, None, seed, **more)
        wholes.append(signals.reshape(shape))
        solves.append(solve)
    seconds = sum(solve.values["decode_seconds"] for solve in solves)
    return wholes, _solves([solve.arrays["status"] for solve in solves], seconds)


def recover_from_blocks(
    decoder: Part,
    measured: Measurement,
    shapes: Sequence[Shape],
    block: Shape,
    train: np.ndarray | None,
    seed: int,
    **more: Any,
) -> tuple[list[np.ndarray], Outcome]:
    """`measured.y` has a row for each block of each signal in turn."""
    if train is not None and not is_complex(train):
        measured = of_real_signals(measured)
    starts = np.cumsum([block_count(shape, block) for shape in shapes])[:-1]
    instance = decoder.build(image_shape(block))
    recovers_padding = hasattr(instance, "traits") and instance.traits.recovers_padding
    if takes_operators(instance) and not recovers_padding:
        each = [
            Measurement(
                operators.BlockDiagonal(measured.matrix, shape, block),
                y.reshape(1, -1),
                measured.sigma,
            )
            for shape, y in zip(shapes, np.split(measured.y, starts), strict=True)
        ]
        return recover_at_once(decoder, each, shapes, seed, **more)
    if train is not None and not more and type(instance).__module__.startswith("csbench."):
        more = {"prior": instance.learn(Dataset(train))} if hasattr(instance, "learn") else {}
    # A block at an edge is an ordinary block whose padded part the matrix did not see.
    inside = np.vstack([operators.to_blocks(np.ones(shape, bool), block) for shape in shapes])
    masks, kinds = np.unique(inside | recovers_padding, axis=0, return_inverse=True)
    blocks = np.empty(inside.shape, np.result_type(measured.matrix, measured.y, float))
    statuses, seconds = np.empty(len(inside), object), 0.0
    for kind, mask in enumerate(masks):
        own, seen = kinds.ravel() == kind, measured.matrix * mask
        problem = Measurement(
            seen if seen.any() else measured.matrix, measured.y[own], measured.sigma
        )
        blocks[own], solve = run_decoder(instance, problem, train, seed, **more)
        statuses[own] = solve.arrays["status"]
        seconds += solve.values["decode_seconds"]
    parts = zip(np.split(blocks, starts), shapes, strict=True)
    wholes = [operators.from_blocks(rows, shape, block) for rows, shape in parts]
    return wholes, _solves(np.split(statuses, starts), seconds)


def _solves(statuses: Sequence[np.ndarray], seconds: float) -> Outcome:
    """A signal has the worst status of its blocks."""
    worst = [max(each, key=lambda s: (s != "ok", s != "fallback")) for each in statuses]
    values = {
        "signals": len(worst),
        "fallbacks": worst.count("fallback"),
        "unsolved": sum(status not in ("ok", "fallback") for status in worst),
        "decode_seconds": seconds,
    }
    return Outcome(values, {"status": np.array(worst)})
