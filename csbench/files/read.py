"""Reading any supported file as float64 or complex128 values, finite unless gaps are allowed."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from os import PathLike
from pathlib import Path

import numpy as np

from csbench.core.errors import InputError
from csbench.files import formats
from csbench.files.hdf5 import read_hdf5
from csbench.files.idx import read_idx
from csbench.files.images import read_folder, read_image
from csbench.files.matlab import read_matlab
from csbench.files.netcdf import read_netcdf
from csbench.files.npy import read_npy, read_npz
from csbench.files.options import MAX_GIGABYTES, Options, Stored, as_path, say, shape_text
from csbench.files.recordings import read_ts, read_wav, read_wfdb, wfdb_header
from csbench.files.text_tables import read_text
from csbench.files.xlsx import read_parquet, read_xlsx

_READERS = {
    "npy": read_npy,
    "npz": read_npz,
    "mat": read_matlab,
    "hdf5": read_hdf5,
    "idx": read_idx,
    "image": read_image,
    "netcdf": read_netcdf,
    "wav": read_wav,
    "ts": read_ts,
    "text": read_text,
    "xlsx": read_xlsx,
    "parquet": read_parquet,
}
_WITH_VARIABLES = ("npz", "mat", "hdf5", "netcdf", "wav", "xlsx")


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
    path = as_path("path", path)
    with blamed_on(path, options):
        values = read_stored(path, options).values
        if isinstance(values, list):
            if len(values) > 1:
                raise InputError(f"It holds {len(values):,} images, not one matrix.")
            values = values[0]
        matrix = values.squeeze() if values.ndim > 2 else values
        if matrix.ndim > 2:
            raise InputError(f"It holds a {shape_text(values.shape)} array. Save a 2-D matrix.")
        return np.ascontiguousarray(np.atleast_2d(matrix))


def read_stored(path: Path, options: Options) -> Stored:
    """Read a file or a folder of images. Call it within `blamed_on`: messages omit the path."""
    stored = _read(path, options)
    if isinstance(stored.values, list):
        for name, image in zip(stored.image_names, stored.values, strict=True):
            _checked(image, options, f" of {name}")
        return stored
    if stored.values.size == 0:
        raise InputError(f"The array is empty: its shape is {stored.values.shape}.")
    return replace(stored, values=_checked(stored.values, options))


@contextmanager
def blamed_on(path: Path, options: Options) -> Iterator[None]:
    """Put the file's name before any message, and warn of the guesses if all goes well."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    for guess in options.guesses:
        warnings.warn(f"{path}: {guess}", stacklevel=4)


def _read(path: Path, options: Options) -> Stored:
    try:
        if path.is_dir():
            return read_folder(path, options)
        if header := wfdb_header(path):
            return read_wfdb(header, options)
        with formats.open_unpacked(path, options) as file:
            kind = formats.detect(file, path.name)
            if options.variable is not None and kind not in _WITH_VARIABLES:
                say(f"Ignored {options.variable_option}: {path.name} has no named arrays.")
            return _READERS[kind](file, options)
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


def _checked(array: np.ndarray, options: Options, where: str = "") -> np.ndarray:
    is_complex = array.dtype.kind == "c" and array.imag.any()
    array = (
        array.astype(complex, copy=False) if is_complex else array.real.astype(float, copy=False)
    )
    bad = ~np.isfinite(array)
    if options.gaps == "refuse" and bad.any():
        at = _first(bad)
        raise InputError(
            f"Entry {list(at)}{where}, counting from 0, is {_spelled(array[at])} "
            f"({bad.sum():,} in all are not finite). {options.gap_advice()}"
        )
    return array


def _first(mask: np.ndarray) -> tuple[int, ...]:
    return tuple(map(int, np.unravel_index(mask.argmax(), mask.shape)))


def _spelled(value: float) -> str:
    return "NaN or a fill value" if np.isnan(value) else "infinite"
