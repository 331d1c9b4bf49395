"""MATLAB files up to v7. Fields and cells are variables too: `s/field`, and `c/1` from 1."""

import io
import struct
import warnings
import zlib
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import BinaryIO

import numpy as np
import scipy

from csbench.files.options import Options, Stored
from csbench.files.variables import Variable, load_chosen

_COMPRESSED = 15
NOT_NUMBERS = "text or a MATLAB object"


def read_matlab(file: BinaryIO, options: Options) -> Stored:
    parts = [file]
    if b"\0" not in file.read(4):  # Version 4 has neither containers nor compression.
        options.check_bytes(_unpacked_size(file), "Unpacked, it takes")
        parts = [part for _, part in scipy.io.matlab.varmats_from_mat(file)]
    variables: list[Variable] = []
    for part in parts:
        listed = []
        with suppress(TypeError):  # SciPy cannot list an object, such as a string or a table.
            listed = [each for each in scipy.io.whosmat(part) if not each[0].startswith("__")]
        for name, shape, kind in listed:
            load = partial(_load, part, name)
            if kind in ("cell", "struct") and str(options.variable or name).startswith(name):
                # What a container holds is known only once it is loaded.
                options.check_shape(shape)
                variables.extend(_within(name, load()))
            else:
                is_other = kind in ("char", "object", "function", "opaque", "unknown")
                variables.append(Variable(name, shape, load, NOT_NUMBERS if is_other else None))
    return load_chosen(variables, options)


def _load(file: BinaryIO, name: str) -> np.ndarray:
    """In MATLAB's own types: it stores a double's small whole values as bytes."""
    load = partial(scipy.io.loadmat, file, variable_names=[name])
    try:
        with warnings.catch_warnings(action="error", category=np.exceptions.ComplexWarning):
            return dense(load(mat_dtype=True)[name])
    except np.exceptions.ComplexWarning:  # That option would lose imaginary parts.
        return dense(load()[name])


def with_stack(name: str, cells: list[list[Variable]]) -> list[Variable]:
    """The variables in a cell array. Arrays of one shape are also stacked, a signal a cell."""
    parts = [variable for cell in cells for variable in cell]
    shapes = {part.shape for part in parts}
    if len(cells) < 2 or len(shapes) != 1 or any(len(cell) != 1 for cell in cells):
        return parts
    if any(part.unusable for part in parts):
        return [replace(parts[0], name=name, unusable=NOT_NUMBERS)]
    shape = (len(parts), *parts[0].shape)
    is_scalar = set(parts[0].shape) <= {1}
    stack = Variable(
        name,
        shape,
        lambda: np.stack([part.load() for part in parts]),
        sample_axis=None if is_scalar else 0,
    )
    return [stack, *(replace(part, part=True) for part in parts)]


def _within(name: str, value: np.ndarray | None) -> Iterator[Variable]:
    if value is None:  # A struct without fields.
        return
    if value.dtype.names:
        for field in value.dtype.names:
            content = value[field].item() if value.size == 1 else value[field]
            yield from _within(f"{name}/{field}", content)
    elif value.dtype.hasobject:
        cells = enumerate(value.ravel(order="F"), start=1)
        yield from with_stack(name, [list(_within(f"{name}/{at}", cell)) for at, cell in cells])
    else:
        unusable = None if value.dtype.kind in "biufc" else NOT_NUMBERS
        yield Variable(name, value.shape, partial(dense, value), unusable)


def dense(value: "np.ndarray | scipy.sparse.sparray") -> np.ndarray:
    if not isinstance(value, scipy.sparse.sparray | scipy.sparse.spmatrix):
        return value
    if value.format in ("csr", "csc", "bsr"):
        value.check_format()  # An index out of range would write past the array.
    return value.toarray()


def _unpacked_size(file: BinaryIO) -> int:
    """The variables' declared bytes. This also finds truncation, which SciPy can overlook."""
    file.seek(126)
    tag = struct.Struct("<II" if file.read(2) == b"IM" else ">II")
    position, end = 128, file.seek(0, io.SEEK_END)
    total = 0
    while position < end:
        file.seek(position)
        kind, size = tag.unpack(file.read(tag.size))
        position += tag.size + size
        if position > end:
            raise EOFError(f"it ends at byte {end:,} of at least {position:,}")
        if kind == _COMPRESSED:
            _, size = tag.unpack(zlib.decompressobj().decompress(file.read(1024), tag.size))
        total += size
    return total
