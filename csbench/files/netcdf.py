"""NetCDF, classic and 4: a variable with its coordinates, and the attributes that unpack it."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from functools import partial
from typing import TYPE_CHECKING, BinaryIO

import numpy as np

from csbench.files.options import Options, Stored
from csbench.files.table_cells import parse
from csbench.files.variables import Variable, choose

if TYPE_CHECKING:
    import netCDF4

# The library reads a classic file's header in blocks, and fails if one passes the file's end.
_PADDING = 1 << 16
_TIME = re.compile(r"(?i)time|^(t|date|day|month|year)s?\b| since ")


def read_netcdf(file: BinaryIO, options: Options) -> Stored:
    import netCDF4

    file.seek(0)
    content = bytearray(file.read() + bytes(_PADDING))
    with netCDF4.Dataset("memory", memory=content) as root:
        root.set_auto_maskandscale(False)
        chosen = choose(list(_within(root)), options)
        variable = root[chosen.name]
        end = (-1,) * variable.ndim
        last = variable[end].tobytes()
        content[-_PADDING:] = b"\xff" * _PADDING
        if variable[end].tobytes() != last:  # It came from the padding.
            raise EOFError(f"it ends within {chosen.name}")
        return Stored(chosen.load(), _time_axis(variable), coordinates=_coordinates(variable))


def unpacked(stored: np.ndarray, attributes: Mapping[str, object]) -> np.ndarray:
    """With its gaps masked, and its sign, scale and offset applied.

    The netCDF4 library would pass over a mark of another type, and overflow on an integer scale.
    """
    is_unsigned = stored.dtype.kind == "i" and "true" in str(attributes.get("_Unsigned")).lower()
    values = stored.view(stored.dtype.str.replace("i", "u")) if is_unsigned else stored

    def numbers(key: str, *default: float) -> np.ndarray:
        found = np.ravel(np.asarray(attributes.get(key, default)))
        if found.dtype.kind in "SUO":
            return np.array([parse(text.strip(), "point")[0] for text in found.astype(str)])
        return found.astype(values.dtype) if found.dtype.name == stored.dtype.name else found

    gaps = np.zeros(values.shape, bool)
    slack = 2.0**-23 * (values.dtype.kind == "f")  # A mark may be more precise, or less.
    for mark in (*numbers("_FillValue"), *numbers("missing_value")):
        gaps |= np.isclose(values, np.float64(mark), rtol=slack, atol=0)
    scaled = values
    if "scale_factor" in attributes or "add_offset" in attributes:
        scaled = values * (1.0 * numbers("scale_factor", 1)[0]) + numbers("add_offset", 0)[0]
    limits = numbers("valid_range", *numbers("valid_min", -np.inf), *numbers("valid_max", np.inf))
    low, high = float(limits[0]), float(limits[-1])
    outside = (values < low) | (values > high)
    if outside.sum(where=~gaps) > (~gaps).sum() / 2:  # Some programs give the range unpacked.
        outside &= (scaled < low) | (scaled > high)
    return np.ma.masked_array(scaled, gaps | outside)


def _within(group: netCDF4.Dataset) -> Iterator[Variable]:
    # Coordinates say where the values were taken, and are read only when asked for by name.
    variables = group.variables.values()
    coordinates = {name for each in variables for name in _named_by(each, "coordinates", "bounds")}
    for each in variables:
        is_numeric = isinstance(each.datatype, np.dtype) and each.dtype.kind in "biuf"
        yield Variable(
            f"{group.path}/{each.name}".lstrip("/"),
            each.shape,
            partial(_load, each),
            unusable=None if is_numeric else "text or records",
            part=each.name in coordinates or each.dimensions == (each.name,),
        )
    for child in group.groups.values():
        yield from _within(child)


def _named_by(variable: netCDF4.Variable, *keys: str) -> list[str]:
    return [word for key in keys for word in str(variable.__dict__.get(key, "")).split()]


def _load(variable: netCDF4.Variable) -> np.ndarray:
    # What was never written holds the type's own fill value, but any byte may be data.
    fill = variable.get_fill_value() if variable.dtype.itemsize > 1 else None
    return unpacked(variable[...], {"_FillValue": () if fill is None else fill} | variable.__dict__)


def _time_axis(variable: netCDF4.Variable) -> int | None:
    """Each moment's field is a signal. With only two axes, the rows may be series in time."""
    sides = {at: side for at, side in enumerate(variable.get_dims()) if side.size > 1}
    times = []
    for at, side in sides.items():
        own = side.group().variables.get(side.name)
        if _TIME.search(f"{side.name} {'' if own is None else own.__dict__.get('units')}"):
            times.append(at)
    axes = times or [at for at, side in sides.items() if side.isunlimited()]
    return axes[0] if len(axes) == 1 and len(sides) > 2 else None


def _coordinates(variable: netCDF4.Variable) -> dict[str, np.ndarray]:
    places = [(side.group(), side.name) for side in variable.get_dims()]
    places += [(variable.group(), name) for name in _named_by(variable, "coordinates")]
    found = {}
    for group, name in places:
        own = group.variables.get(name, variable)
        if own is variable or np.dtype(own.dtype).kind not in "iuf":
            continue
        if set(own.dimensions) <= set(variable.dimensions):
            axes = [variable.dimensions.index(side) for side in own.dimensions]
            values = np.ma.filled(_load(own).astype(float), np.nan).transpose(np.argsort(axes))
            others = [at for at in range(variable.ndim) if at not in axes]
            unit = own.__dict__.get("units")
            found[f"{name} ({unit})" if unit else name] = np.expand_dims(values, others)
    return found
