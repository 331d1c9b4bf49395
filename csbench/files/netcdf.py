"""NetCDF, classic and 4, with its gaps, unsigned types, scales and offsets applied."""

import warnings
from collections.abc import Iterator
from functools import partial
from typing import Any, BinaryIO

import numpy as np

from csbench.files.options import Options, Stored, Variable
from csbench.files.variables import load_chosen

_GAPS = {"_FillValue", "missing_value", "valid_range", "valid_min", "valid_max"}
# An HDF5 dataset with any of these follows NetCDF's conventions, whatever wrote it.
ATTRIBUTES = _GAPS | {"_NCProperties", "_Netcdf4Dimid", "_Unsigned", "scale_factor", "add_offset"}


def read_netcdf(file: BinaryIO, options: Options) -> Stored:
    import netCDF4

    file.seek(0)
    with netCDF4.Dataset("memory", memory=file.read()) as root:
        return load_chosen(list(_within(root)), options)


def _within(group: Any) -> Iterator[Variable]:
    # Coordinates say where the values were taken, and are read only when asked for by name.
    coordinates = set(group.dimensions)
    for variable in group.variables.values():
        for key in ("coordinates", "bounds"):
            coordinates.update(str(getattr(variable, key, "")).split())
    for name, variable in group.variables.items():
        is_numeric = getattr(variable.datatype, "kind", "O") in "biuf"
        yield Variable(
            f"{group.path}/{name}".lstrip("/"),
            variable.shape,
            partial(_load, variable),
            unusable=None if is_numeric else "text or records",
            part=name in coordinates and (variable.ndim == 1 or name not in group.dimensions),
        )
    for child in group.groups.values():
        yield from _within(child)


def _load(variable: Any) -> np.ndarray:
    # The library takes a type's largest value for a gap even in bytes, or with filling turned off.
    is_filled = variable.dtype.itemsize > 1 and variable.get_fill_value() is not None
    variable.set_auto_mask(is_filled or bool(_GAPS & set(variable.ncattrs())))
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "WARNING: (missing_value|_FillValue) not used")
        values = np.ma.filled(np.ma.asarray(variable[...]).astype(float), np.nan)
    # It also passes over a mark that is more precise than the values, as 1e20 is for float32.
    for key in {"missing_value", "_FillValue"} & set(variable.ncattrs()):
        marks = np.asarray(variable.getncattr(key))
        if variable.dtype.kind == marks.dtype.kind == "f" and marks.dtype != variable.dtype:
            variable.set_auto_maskandscale(False)
            values[np.isin(variable[...], marks.astype(variable.dtype))] = np.nan
    return values
