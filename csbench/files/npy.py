"""NumPy's .npy and .npz."""

import io
import math
import zipfile
from dataclasses import replace
from functools import partial
from typing import IO, BinaryIO

import numpy as np
import scipy

from csbench.core.errors import InputError
from csbench.files.matlab import dense
from csbench.files.options import Options, Stored
from csbench.files.variables import Variable, load_chosen

# Each of SciPy's sparse formats has one of these beside its format, shape and data.
_SPARSE_INDICES = {"indptr.npy", "row.npy", "coords.npy", "offsets.npy"}


def read_npy(file: BinaryIO, options: Options) -> Stored:
    size = file.seek(0, io.SEEK_END)
    file.seek(0)
    shape, dtype = _header(file)
    variable = Variable("The array", shape, partial(_load, file, size), _unusable(dtype, options))
    return load_chosen([variable], replace(options, variable=variable.name))


def read_npz(file: BinaryIO, options: Options) -> Stored:
    with zipfile.ZipFile(file) as archive:

        def load(member: zipfile.ZipInfo) -> np.ndarray:
            with archive.open(member) as stream:
                return _load(stream, member.file_size)

        variables = []
        names = set(archive.namelist())
        is_design = {"matrix.npy", "header.npy"} <= names
        for member in archive.infolist():
            if member.filename.endswith(".npy"):
                with archive.open(member) as stream:
                    shape, dtype = _header(stream)
                name = member.filename.removesuffix(".npy")
                part = is_design and name.startswith("info.")
                variables.append(
                    Variable(
                        name, shape, partial(load, member), _unusable(dtype, options), part=part
                    )
                )
        if {"format.npy", "shape.npy", "data.npy"} <= names and names & _SPARSE_INDICES:
            for variable in variables:
                options.check_shape(variable.shape)
            options.check_shape(load(archive.getinfo("shape.npy")).tolist())
            file.seek(0)
            return Stored(dense(scipy.sparse.load_npz(file)))
        return load_chosen(variables, options)


def _header(stream: IO[bytes]) -> tuple[tuple[int, ...], np.dtype]:
    formats = np.lib.format
    is_first_version = formats.read_magic(stream) == (1, 0)
    read = formats.read_array_header_1_0 if is_first_version else formats.read_array_header_2_0
    shape, _, dtype = read(stream)
    return shape, dtype


def _load(stream: IO[bytes], size: int) -> np.ndarray:
    stream.seek(0)
    shape, dtype = _header(stream)
    declared = stream.tell() + math.prod(shape) * dtype.itemsize
    if size < declared:
        raise EOFError(f"the array ends at byte {size:,} of {declared:,}")
    if size > declared:
        raise InputError(
            f"More follows the array, from byte {declared:,}. Stack the arrays and save them once."
        )
    stream.seek(0)
    return np.lib.format.read_array(stream, allow_pickle=False)


def _unusable(dtype: np.dtype, options: Options) -> str | None:
    if dtype.hasobject:
        return "pickled objects, which are never opened"
    if dtype.names:
        return "records with named fields"
    return None if dtype.kind in "biufc" + "US" * options.targets else "text or dates"
