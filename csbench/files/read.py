"""Reading any supported file as finite float64 values."""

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
from csbench.files.npy import read_npy, read_npz
from csbench.files.reading import MAX_GIGABYTES, Options, Stored, as_path, say, shape_text
from csbench.files.table import read_table

_READERS = {
    "npy": read_npy,
    "npz": read_npz,
    "mat": read_matlab,
    "hdf5": read_hdf5,
    "idx": read_idx,
    "image": read_image,
    "table": read_table,
}


def read_matrix(
    path: str | PathLike[str],
    variable: str | None = None,
    *,
    header: bool | str = "auto",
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
    with blamed_on(path):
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
            _finite(image, f" of {name}")
        return stored
    if stored.values.size == 0:
        raise InputError(f"The array is empty: its shape is {stored.values.shape}.")
    return replace(stored, values=_finite(stored.values))


@contextmanager
def blamed_on(path: Path) -> Iterator[None]:
    """Put the file's name before any message."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{path}: {error}") from None


def _read(path: Path, options: Options) -> Stored:
    try:
        if path.is_dir():
            return read_folder(path, options)
        with formats.open_unpacked(path, options) as file:
            kind = formats.detect(file, path.name)
            if options.variable is not None and kind not in ("npz", "mat", "hdf5"):
                say(f"Ignored {options.variable_option}: {path.name} has no named arrays.")
            return _READERS[kind](file, options)
    except (InputError, ImportError):
        raise
    except PermissionError as error:
        raise InputError(f"There is no permission to read {error.filename}.") from None
    except MemoryError:
        raise InputError("It does not fit in memory. Save a part of it.") from None
    except Exception as error:  # On a damaged file the libraries raise errors of every kind.
        raise InputError(
            f"It is truncated or damaged ({error}). Save or download it again."
        ) from None


def _finite(array: np.ndarray, where: str = "") -> np.ndarray:
    if array.dtype.kind == "c":
        if array.imag.any():
            at = _first(array.imag != 0)
            raise InputError(
                f"Entry {list(at)} is complex, {array[at]:g}, and csbench works with real values. "
                "Save the magnitude, or the real and imaginary parts side by side."
            )
        array = array.real
    array = array.astype(np.float64, copy=False)
    bad = ~np.isfinite(array)
    if bad.any():
        at = _first(bad)
        raise InputError(
            f"Entry {list(at)}{where}, counting from 0, is {_spelled(array[at])} "
            f"({bad.sum():,} in all are not finite). Fill in or remove such values."
        )
    return array


def _first(mask: np.ndarray) -> tuple[int, ...]:
    return tuple(map(int, np.unravel_index(mask.argmax(), mask.shape)))


def _spelled(value: float) -> str:
    return "NaN" if np.isnan(value) else "infinite"
