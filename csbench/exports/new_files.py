"""Writing that never replaces a file."""

import io
import os
from collections.abc import Iterable
from pathlib import Path

import numpy as np
import scipy

from csbench.core.atomic import as_bytes
from csbench.core.errors import InputError
from csbench.results.store import npz


def require_new(paths: Iterable[Path]) -> None:
    for path in filter(os.path.lexists, paths):
        raise InputError(f"{path} exists already. Choose another name, or remove it.")


def write_new(path: Path, content: bytes | str) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.touch(exist_ok=False)
    try:
        path.write_bytes(as_bytes(content))
    except BaseException:
        path.unlink()
        raise


def write_variables(path: Path, arrays: dict[str, np.ndarray]) -> None:
    """As .npz, or as .mat, where vectors are columns."""
    if path.suffix.lower() == ".npz":
        write_new(path, npz(arrays))
    else:
        scipy.io.savemat(buffer := io.BytesIO(), arrays, oned_as="column")
        write_new(path, buffer.getvalue())
