"""NIfTI and MINC volumes, with their scaling applied. A volume's slices are its signals."""

from functools import partial
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np

from csbench.core.errors import InputError
from csbench.files.options import Options, Stored, import_extra

_nibabel = partial(import_extra, "nibabel", "nifti", "NIfTI or MINC")


def read_nifti(file: BinaryIO, options: Options) -> Stored:
    kind = _nibabel().Nifti2Image if file.read(8).endswith(b"n+2\0") else _nibabel().Nifti1Image
    return _slices(kind.from_stream(file).dataobj, options, axis=2)


def read_nifti_pair(header: Path, options: Options) -> Stored:
    return _slices(_nibabel().load(header).dataobj, options, axis=2)


def read_minc1(file: BinaryIO, options: Options) -> Stored:
    kind = _nibabel().Minc1Image
    return _slices(kind.from_file_map(kind.make_file_map({"image": file})).dataobj, options, axis=0)


def read_minc2(root: object, options: Options) -> Stored:
    """`root` is the open HDF5 file."""
    nibabel = _nibabel()
    try:
        volume = nibabel.minc1.MincImageArrayProxy(nibabel.minc2.Minc2File(root))
        return _slices(volume, options, axis=0)
    except (KeyError, nibabel.minc1.MincError) as error:
        raise InputError(
            f"It lacks a part of MINC ({error}), so MINC's scaling cannot be applied. "
            "Save it again, or as NIfTI."
        ) from None


def _slices(volume: Any, options: Options, axis: int) -> Stored:
    """NIfTI's axes are x, y, z and time, and MINC's the reverse. The volumes follow each other."""
    options.check_shape(volume.shape)
    values = np.asarray(volume).copy()
    if values.dtype.names:
        raise InputError("Its voxels are colours. Save a volume of numbers.")
    if options.sample_axis is None:
        shape = (*values.shape[:2], -1) if axis else (-1, *values.shape[-2:])
        values = values.reshape(shape, order="F" if axis else "C")
    return Stored(values, sample_axis=axis)
