"""The patterns that hardware uses. Each also comes as an operator, for signals of any size."""

import math
from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated

import numpy as np
import scipy

from csbench import operators
from csbench.core import validate
from csbench.core.errors import InputError
from csbench.core.settings import one_of, whole
from csbench.core.traits import Traits
from csbench.designers.base import ScaledDesigner
from csbench.designers.orders import ordered
from csbench.operators.shapes import ImageShape, as_grid, checked_shape, grid_shape
from csbench.secants import Secants

Sides = tuple[int, ...]
Train = Sequence[np.ndarray] | None
ORDERS = ("zigzag", "variance", "random")
MAX_ONES = 50_000_000


class Structured(ScaledDesigner):
    """With no energy given, the matrix is the operator's dense form."""

    traits = Traits(complex=True, operators=True)

    @abstractmethod
    def _build(self, shape: Sides, rows: int, seed: int, train: Train) -> "operators.Operator": ...

    def operator(
        self, shape: Sequence[int], rows: int, seed: int = 0, train: Train = None
    ) -> "operators.Operator":
        """For whole signals of `shape`. `train` lists whole training signals, of any sizes."""
        shape = checked_shape("shape", shape)
        validate.whole_number("rows", rows, maximum=math.prod(shape))
        return self._build(shape, rows, validate.whole_number("seed", seed, minimum=0), train)

    def _matrix(self, secants: Secants, rows: int, seed: int) -> np.ndarray:
        shape = grid_shape(secants.dimension, getattr(self, "image_shape", None))
        train = list(secants.signals.reshape(-1, *shape))
        matrix = self._build(shape, min(rows, secants.dimension), seed, train).dense()
        # Patterns of whole numbers come back from a fast product with its rounding.
        return np.rint(matrix) if np.allclose(matrix, np.rint(matrix), 0, 1e-9) else matrix


@dataclass(frozen=True)
class Hadamard(Structured):
    """The first Walsh–Hadamard patterns, of ±1, in the given `order`."""

    order: Annotated[str, one_of(*ORDERS, "sequency", "cake_cutting")] = "zigzag"
    image_shape: ImageShape = None

    def _build(self, shape: Sides, rows: int, seed: int, train: Train) -> "operators.Operator":
        kept = _in_each_channel(ordered(self.order, "hadamard", shape, seed, train), shape)[:rows]
        return operators.Subsampled("hadamard", shape, kept, math.sqrt(math.prod(as_grid(shape))))


@dataclass(frozen=True)
class Dct(Structured):
    """The first cosine patterns of the orthonormal DCT-II, in the given `order`."""

    order: Annotated[str, one_of(*ORDERS)] = "zigzag"
    image_shape: ImageShape = None

    def _build(self, shape: Sides, rows: int, seed: int, train: Train) -> "operators.Operator":
        kept = _in_each_channel(ordered(self.order, "dct", shape, seed, train), shape)[:rows]
        return operators.Subsampled("dct", shape, kept)


@dataclass(frozen=True)
class Pixels(Structured):
    """Single samples at distinct random places."""

    def _build(self, shape: Sides, rows: int, seed: int, train: Train) -> "operators.Operator":
        kept = np.random.default_rng(seed).permutation(math.prod(shape))[:rows]
        return operators.Subsampled("pixels", shape, kept)


@dataclass(frozen=True)
class Circulant(Structured):
    """Distinct random cyclic shifts of one pattern of random signs, along the flattened signal."""

    def _build(self, shape: Sides, rows: int, seed: int, train: Train) -> "operators.Operator":
        rng, dimension = np.random.default_rng(seed), math.prod(shape)
        signs = rng.choice([-1.0, 1.0], dimension)
        return operators.Circulant(signs, rng.permutation(dimension)[:rows])


@dataclass(frozen=True)
class SparseBinary(Structured):
    """Zeros, and in each column `ones` ones at distinct random rows."""

    ones: Annotated[int, whole(maximum=1024)] = 4

    def _build(self, shape: Sides, rows: int, seed: int, train: Train) -> "operators.Operator":
        rng, dimension, ones = np.random.default_rng(seed), math.prod(shape), self.ones
        if ones > (most := min(rows, MAX_ONES // dimension)):
            raise InputError(
                f"ones must be at most {most} with {rows:,} rows of {dimension:,} values, "
                f"not {ones}."
            )
        # Floyd's sampling without replacement, in all the columns at once.
        places = np.empty((ones, dimension), np.int32)
        for done, last in enumerate(range(rows - ones, rows)):
            drawn = rng.integers(last + 1, size=dimension)
            places[done] = np.where((places[:done] == drawn).any(axis=0), last, drawn)
        parts = np.ones(places.size), places.T.ravel(), ones * np.arange(dimension + 1)
        return operators.as_operator(scipy.sparse.csc_array(parts, shape=(rows, dimension)))


def _in_each_channel(patterns: np.ndarray, shape: Sequence[int]) -> np.ndarray:
    """Each pattern is shown to all the channels in turn."""
    return np.add.outer(patterns, np.arange(0, math.prod(shape), len(patterns))).ravel()
