"""A recording's measurements, cut into stretches that are decoded one at a time."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from csbench.core.layout import Shape

# Samples in a stretch, and on either side of it for a decoder that works across blocks.
LENGTH, CONTEXT = 2**16, 2**9


class Segment(NamedTuple):
    """Rows of y from block number `first`. Of the samples that they give, these are `kept`."""

    y: np.ndarray
    first: int
    kept: slice


def is_long(shape: Shape, block: Shape) -> bool:
    """Whether it is a recording of more blocks than any segment has."""
    own, context = _counts(block[2])
    return shape[1] == block[1] == 1 and shape[2] > (own + 2 * context) * block[2]


def cut(chunks: Iterable[np.ndarray], width: int, overlap: bool) -> Iterator[Segment]:
    """Chunks have a row for each block of this `width`. With no `overlap`, none has to wait."""
    own, context = _counts(width)
    context, waiting, first, before = context * overlap, list[np.ndarray](), 0, 0
    for chunk in chunks:
        waiting.append(chunk)
        if overlap and sum(map(len, waiting)) <= own + 2 * context:
            continue
        y = np.vstack(waiting) if len(waiting) > 1 else chunk
        while len(y) > (own + 2 * context) * overlap:
            stop = min(before + own, len(y))
            yield Segment(y[: stop + context], first, slice(before * width, stop * width))
            y, first, before = y[stop - context :], first + stop - context, context
        waiting = [y] if len(y) else []
    if waiting:
        yield Segment(np.vstack(waiting), first, slice(before * width, None))


def _counts(width: int) -> tuple[int, int]:
    return max(LENGTH // width, 1), -(-CONTEXT // width)
