"""Designs on disk: whole in .npz, or as a bare matrix for other programs."""

import io
import json
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import scipy

from csbench.core.atomic import write_atomically
from csbench.core.errors import InputError

FORMAT_VERSION = 1
_ARRAY_PREFIX = "info."


def save(path: str | PathLike[str], matrix: np.ndarray, info: dict[str, Any]) -> None:
    if (suffix := Path(path).suffix.lower()) not in (".npz", ".npy", ".mat", ".csv"):
        raise InputError(f"Cannot write {path}: end its name in .npz, .npy, .mat or .csv.")
    write_atomically(Path(path), encoded(suffix, matrix, info))


def encoded(suffix: str, matrix: np.ndarray, info: dict[str, Any]) -> bytes:
    buffer = io.BytesIO()
    match suffix:
        case ".npz":
            arrays: dict[str, Any] = {
                _ARRAY_PREFIX + key: value
                for key, value in info.items()
                if isinstance(value, np.ndarray)
            }
            plain = {key: value for key, value in info.items() if _ARRAY_PREFIX + key not in arrays}
            header = json.dumps({"format": FORMAT_VERSION, "info": plain}, default=_plain_value)
            if any(array.dtype.hasobject for array in arrays.values()):
                raise InputError("Design.info holds an array of objects; store numbers or text.")
            np.savez(buffer, matrix=matrix, header=header, **arrays)
        case ".npy":
            np.save(buffer, matrix, allow_pickle=False)
        case ".mat":  # As doubles, since MATLAB multiplies no matrices of integers.
            scipy.io.savemat(buffer, {"Phi": np.asarray(matrix) * 1.0})
        case ".csv" if np.iscomplexobj(matrix):  # As 1-2j, which NumPy and MATLAB both read.
            np.savetxt(buffer, matrix, fmt=["%.17g%+.17gj"] * matrix.shape[1], delimiter=",")
        case ".csv":
            np.savetxt(buffer, matrix, fmt="%.17g", delimiter=",")
    return buffer.getvalue()


def load(path: str | PathLike[str], kind: str = "design") -> tuple[np.ndarray, dict[str, Any]]:
    try:
        with open(path, "rb") as file, np.lib.npyio.NpzFile(file, allow_pickle=False) as archive:
            header = json.loads(str(archive["header"]))
            version, info, matrix = header["format"], header["info"], archive["matrix"]
            for key in archive.files:
                if key.startswith(_ARRAY_PREFIX):
                    info[key.removeprefix(_ARRAY_PREFIX)] = archive[key]
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from None
    except Exception:  # A damaged archive raises errors of every kind.
        raise InputError(
            f"{path} is not a whole {kind}. Write one with {kind}.save('name.npz')."
        ) from None
    if version > FORMAT_VERSION:
        raise InputError(f"{path} has format {version}. Upgrade csbench to read it.")
    return matrix, info


def _plain_value(value: Any) -> Any:
    if isinstance(value, np.generic | np.ndarray):
        return value.tolist()
    raise InputError(f"Design.info holds a {type(value).__name__}; store numbers, text or arrays.")
