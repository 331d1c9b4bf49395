"""Reading a file, a DataFrame or an array as float64 or complex128, finite unless gaps are allowed.

Call the functions that give a `Stored` within `blamed_on`: their messages omit the source.
"""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike

from csbench.core.errors import InputError
from csbench.files.formats import read_path
from csbench.files.frames import read_typed
from csbench.files.options import (
    MAX_GIGABYTES,
    Options,
    Stored,
    as_path,
    column_positions,
    position_of,
    shape_text,
)

if TYPE_CHECKING:
    import pandas as pd

_FULL_SCALES = {"bool": 1.0, "uint8": 255.0, "uint16": 65535.0}


def read_matrix(
    path: str | PathLike[str],
    variable: str | None = None,
    *,
    header: bool | int | str = "auto",
    decimal: str = "auto",
    max_gigabytes: float = MAX_GIGABYTES,
    config_key: str | None = None,
) -> np.ndarray:
    """Read one matrix as it is stored. A 1-D array becomes one row.

    No column of numbers is taken for labels. `config_key` says where the caller's options stand
    on the command line, so that messages can spell them out.
    """
    options = Options(
        variable,
        header=header,
        decimal=decimal,
        max_gigabytes=max_gigabytes,
        plain=True,
        config_key=config_key,
    )
    return np.ascontiguousarray(np.atleast_2d(_matrix(as_path("path", path), options)))


def read_grids(
    path: str | PathLike[str], variable: str | None, config_key: str, gaps: str = "refuse"
) -> np.ndarray:
    """Read an array of any number of axes as it is stored, without those of length 1."""
    options = Options(variable, plain=True, config_key=config_key, gaps=gaps)
    with blamed_on(path := as_path("path", path), options):
        return np.squeeze(read_stored(path, options).values)


def read_column(
    path: str | PathLike[str], variable: str | None = None, key: str = "variable"
) -> np.ndarray:
    """Read targets: a vector of floats or text, or several floats a row.

    `variable` names an array, a sheet, or the column of any other table.
    """
    values = _matrix(
        as_path("path", path), Options(variable, plain=True, targets=True, variable_option=key)
    )
    return np.atleast_1d(values.squeeze())


def read_stored(path: Path, options: Options) -> Stored:
    """Read a file or a folder of images."""
    try:
        stored = read_path(path, options)
    except (InputError, ImportError):
        raise
    except PermissionError as error:
        raise InputError(f"There is no permission to read {error.filename}.") from None
    except FileNotFoundError as error:
        raise InputError(f"It needs {error.filename}, which is missing.") from None
    except MemoryError:
        raise InputError("It does not fit in memory. Save a part of it.") from None
    except EOFError as error:
        raise InputError(f"It is truncated ({error}). Save or download it again.") from None
    except Exception as error:  # The libraries raise errors of every kind, for either cause.
        raise InputError(
            f"It could not be read ({error}). If it is truncated, download it again; "
            "if other programs open it, save it in another format."
        ) from None
    return _checked(stored, options)


def read_frame(frame: "pd.DataFrame", options: Options) -> Stored:
    """What the same table gives from a Parquet file."""
    return _checked(read_typed(frame, options), options)


def read_array(array: ArrayLike, options: Options) -> Stored:
    """What the same array gives from a .npy file. Masked values are gaps."""
    try:
        values: np.ndarray = np.ma.asanyarray(array)
        values = values.astype(complex) if values.dtype == object else values
    except (TypeError, ValueError):
        raise InputError("It is not an array of numbers with rows of one length.") from None
    if values.dtype.kind not in "biufc":
        raise InputError(f"It holds values of type {values.dtype}. Give an array of numbers.")
    options.check_shape(values.shape)
    return _checked(Stored(values), options)


@contextmanager
def blamed_on(source: Path | str, options: Options) -> Iterator[None]:
    """Put the source's name before any message, and warn of the guesses if all goes well."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{source}: {error}") from None
    while options.guesses:
        warnings.warn(f"{source}: {options.guesses.pop(0)}", stacklevel=4)


def _matrix(path: Path, options: Options) -> np.ndarray:
    with blamed_on(path, options):
        values = read_stored(path, options).values
        if isinstance(values, list):
            if len(values) > 1:
                raise InputError(f"It holds {len(values):,} images, not one matrix.")
            values = values[0]
        matrix = values.squeeze() if values.ndim > 2 else values
        if matrix.ndim > 2:
            raise InputError(f"It holds a {shape_text(values.shape)} array. Save a 2-D matrix.")
        return matrix


def _checked(stored: Stored, options: Options) -> Stored:
    if options.side_columns and not stored.columns:
        stored = _with_side_columns(stored, options)
    values = stored.values
    first = values[0] if isinstance(values, list) else values
    if first.size == 0:
        raise InputError(f"The array is empty: its shape is {first.shape}.")
    stored = replace(stored, full_scale=stored.full_scale or _FULL_SCALES.get(first.dtype.name))
    if isinstance(values, list):
        named = zip(values, stored.image_names, strict=True)
        return replace(stored, values=[_finite(x, None, options, f" of {at}") for x, at in named])
    axis = stored.sample_axis if options.sample_axis is None else options.sample_axis
    return replace(
        stored, values=_finite(values, None if stored.is_recording else axis or 0, options)
    )


def _with_side_columns(stored: Stored, options: Options) -> Stored:
    """A 2-D array is taken as a table without names, so it loses `label_column` as well."""
    values = stored.values
    if isinstance(values, list) or values.ndim != 2 or stored.is_recording or stored.coordinates:
        raise InputError("It is no table, so it has no column of targets or groups.")
    axis = 0 if options.by_column else 1
    at = {key: position_of(key, [""] * values.shape[axis], options) for key in options.side_columns}
    plain = replace(options, gaps="refuse", plain=True)
    columns = {k: _finite(values.take(at[k], axis), None, plain, f" of column {k}") for k in at}
    left_out = [set[int](), column_positions(options, [""] * values.shape[1])]
    left_out[axis].update(at.values())
    kept = (np.delete(range(side), list(x)) for side, x in zip(values.shape, left_out, strict=True))
    return replace(stored, values=values[np.ix_(*kept)], is_table=True, columns=columns)


def _finite(array: np.ndarray, axis: int | None, options: Options, where: str = "") -> np.ndarray:
    """`axis` counts the signals, if the array is several."""
    if array.dtype.kind in "US":
        return array.astype(str)
    is_complex = array.dtype.kind == "c" and array.imag.any()
    array = (
        array.astype(complex, copy=False) if is_complex else array.real.astype(float, copy=False)
    )
    array = np.asarray(np.ma.filled(array, np.nan))
    if (bad := ~np.isfinite(array)).any() and options.gaps == "refuse":
        at = tuple(map(int, np.unravel_index(bad.argmax(), bad.shape)))
        by_signal = bad[None] if axis is None or bad.ndim < 2 else bad.swapaxes(axis % bad.ndim, 0)
        raise InputError(
            f"Entry {list(at)}{where}, counting from 0, is "
            f"{'NaN or a fill value' if np.isnan(array[at]) else 'infinite'} "
            f"({bad.sum():,} in all are not finite). {options.gap_advice(by_signal)}"
        )
    return np.where(bad, np.nan, array) if bad.any() else array
