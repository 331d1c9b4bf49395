"""The rows of a matrix or an operator, as one array or as an image each."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np

from csbench.core import saving
from csbench.core.errors import InputError
from csbench.core.layout import Layout
from csbench.core.patterns import LARGEST_LEVEL, integer_pattern
from csbench.core.types import Design
from csbench.exports.images import as_images
from csbench.exports.new_files import require_new, write_new
from csbench.noise.measurement import Matrix
from csbench.operators.base import CHUNK
from csbench.operators.channels import PerChannel
from csbench.operators.subsampled import Subsampled
from csbench.pipeline.instrument import Instrument

# The most entries of an operator in one array, which is held in memory, and in images.
MOST_IN_AN_ARRAY, MOST_IN_IMAGES = 2**24, 2**32
# So many rows from all over an operator have a say in the gain, whichever rows are written.
SAMPLED_ROWS = 8


def write_patterns(
    instrument: Instrument, parted: tuple[np.ndarray, float] | None, path: Path, wanted: str
) -> str:
    """`parted` is a matrix's pattern and gain. `wanted` is a range of rows, as in 0:100."""
    is_png, layout = path.suffix.lower() == ".png", layout_of(instrument)
    if is_png and layout.shape and (shared := _shared(instrument.matrix, layout)) is not None:
        own = replace(instrument, matrix=shared, layout=layout.of_block((1, *layout.shape[1:])))
        order = "pattern by pattern" if isinstance(shared, np.ndarray) else "channel by channel"
        if parted:
            design = Design(shared)
            parted = design.pattern, design.gain
        said = write_patterns(own, parted, path, wanted)
        return f"{said}\nAll {layout.shape[0]} channels share these. The measurements go {order}."
    matrix = instrument.matrix
    numbers = _numbers(wanted, matrix, MOST_IN_IMAGES if is_png else MOST_IN_AN_ARRAY)
    rows: Callable[[np.ndarray], np.ndarray]
    if isinstance(matrix, np.ndarray):
        entries, gain = parted or (Design(matrix).pattern if is_png else matrix, None)
        rows = entries.__getitem__
    else:
        entries, gain = _entries(matrix, numbers)

        def rows(some: np.ndarray) -> np.ndarray:
            found = _rows(matrix, some)
            return np.rint(found / gain).astype(np.int64) if gain else found

    what = "a {} × {} ".format(*matrix.shape) + ("pattern" if gain else "matrix")
    if len(numbers) < matrix.shape[0] or is_png:
        what = f"rows {numbers[0]} to {numbers[-1]} of {what}"
    note = (
        gain and f". The run's matrix is {gain:.17g} times it, so scale your measurements by that."
    )
    chunks = map(rows, _chunks(numbers, matrix))
    if not is_png:
        write_new(path, saving.encoded(path.suffix.lower(), np.vstack([*chunks]), {}))
        return f"Wrote {what} to {path}{note or ''}"
    digits = len(str(matrix.shape[0]))
    paths = [path.with_name(f"{path.stem}_{number:0{digits}}.png") for number in numbers]
    require_new(paths)
    unwritten, entries = iter(paths), np.unique(entries)
    for chunk in chunks:
        images, key = as_images(chunk, layout, entries)
        for image in images:
            write_new(next(unwritten), image)
    return f"Wrote {what} to {paths[0]} … {paths[-1].name}{note or ''}\n{key}"


def layout_of(instrument: Instrument) -> Layout:
    """A codec that was not told of images may have a transform that was."""
    matrix, layout = instrument.matrix, instrument.layout
    if isinstance(matrix, Subsampled) and len(matrix.signal_shape) > 1 and not layout.image_shape:
        return Layout.of(matrix.signal_shape, layout.length)
    return layout


def _shared(matrix: Matrix, layout: Layout) -> Matrix | None:
    """That of one channel, if there are several and each is measured alike and by itself."""
    if (channels := (layout.shape or [1])[0]) == 1 or layout.mask is not None:
        return None
    if isinstance(matrix, np.ndarray):
        first = matrix[::channels, : layout.length // channels]
        woven = np.einsum("ri,cd->rcdi", first, np.eye(channels)).reshape(-1, layout.length)
        return first if np.array_equal(woven, matrix) else None
    if not isinstance(matrix, PerChannel):
        return None
    probe = np.random.default_rng(0).standard_normal((1, matrix.parts[0].shape[1]))
    first, *others = (part.measure(probe) for part in matrix.parts)
    return matrix.parts[0] if all(np.array_equal(first, own) for own in others) else None


def _numbers(wanted: str, matrix: Matrix, most: int) -> np.ndarray:
    count, length = matrix.shape
    ends = re.fullmatch(r"(\d{,18}):(\d{,18})", wanted)
    if not ends or not (numbers := range(count)[int(ends[1] or 0) : int(ends[2] or count)]):
        raise InputError(f"patterns must be a range within 0:{count}, not {wanted!r}.")
    if not isinstance(matrix, np.ndarray) and len(numbers) > (allowed := max(most // length, 1)):
        raise InputError(
            f"{len(numbers):,} patterns of {length:,} values are over the limit, {most:,} values. "
            f"Take them in parts, as in patterns={numbers[0]}:{numbers[allowed]}."
        )
    return np.array(numbers)


def _chunks(numbers: np.ndarray, matrix: Matrix) -> Iterator[np.ndarray]:
    step = max(CHUNK // max(matrix.shape), 1)
    return (numbers[start : start + step] for start in range(0, len(numbers), step))


def _rows(operator: Matrix, numbers: np.ndarray) -> np.ndarray:
    units = np.equal.outer(numbers, np.arange(operator.shape[0])) * 1.0
    return (operator.T @ units.T).T


def _entries(operator: Matrix, numbers: np.ndarray) -> tuple[np.ndarray, float | None]:
    """The distinct entries of these rows; as integers with their gain, if they can be."""
    sampled = np.linspace(0, operator.shape[0] - 1, SAMPLED_ROWS).astype(int)
    entries = np.zeros(0)
    for some in _chunks(np.union1d(sampled, numbers), operator):
        entries = np.union1d(entries, _rows(operator, some))
        if len(entries) > 4 * LARGEST_LEVEL:  # Too many for integers. The two ends must stay.
            entries = entries[np.linspace(0, len(entries) - 1, 4 * LARGEST_LEVEL).astype(int)]
    return integer_pattern(entries) or (entries, None)
