"""Checks of arguments and config values, with messages that say what is allowed."""

import contextlib
import math
from collections.abc import Mapping, Sequence
from numbers import Complex, Integral, Real
from typing import Any

import numpy as np

from csbench.core.errors import InputError


def whole_number(name: str, value: Any, minimum: int = 1, maximum: int | None = None) -> int:
    is_whole = isinstance(value, Integral) and not isinstance(value, bool)
    if not is_whole or value < minimum or (maximum is not None and value > maximum):
        span = f"of at least {minimum}" if maximum is None else f"from {minimum} to {maximum:,}"
        raise InputError(f"{name} must be a whole number {span}, not {value!r}.")
    return int(value)


def whole_numbers(name: str, values: Any, minimum: int = 1) -> tuple[int, ...]:
    """A list's distinct values, rising."""
    if isinstance(values, str | Mapping) or not np.iterable(values):
        raise InputError(f"{name} must be a list of whole numbers, not {values!r}.")
    return tuple(sorted({whole_number(f"Each of {name}", value, minimum) for value in values}))


def number(
    name: str,
    value: Any,
    *,
    above: float | None = None,
    minimum: float | None = None,
    below: float | None = None,
    maximum: float | None = None,
) -> float:
    """Return `value` as a finite float within the given limits."""
    is_number = isinstance(value, Real) and not isinstance(value, bool)
    if (
        not is_number
        or not math.isfinite(value)
        or (above is not None and value <= above)
        or (minimum is not None and value < minimum)
        or (below is not None and value >= below)
        or (maximum is not None and value > maximum)
    ):
        limits = {"above": above, "of at least": minimum, "below": below, "at most": maximum}
        span = " and".join(f" {word} {at:g}" for word, at in limits.items() if at is not None)
        raise InputError(f"{name} must be a finite number{span}, not {value!r}.")
    return float(value)


def choice(name: str, value: Any, options: Sequence[Any]) -> Any:
    if value not in options:
        raise InputError(f"{name} must be one of {', '.join(map(str, options))}, not {value!r}.")
    return value


def flag(name: str, value: Any) -> bool:
    if not isinstance(value, bool | np.bool_):
        raise InputError(f"{name} must be true or false, not {value!r}.")
    return bool(value)


def dense(value: Any) -> Any:
    """A SciPy sparse matrix as an array; anything else as it is."""
    return value.toarray() if hasattr(value, "toarray") else value


def is_operator(value: Any) -> bool:
    """Whether it is a matrix given by its products, as in SciPy and PyLops."""
    return hasattr(value, "matvec") and hasattr(value, "shape")


def real_matrix(name: str, value: Any, columns: int | None = None) -> np.ndarray:
    """Return `value` as a finite two-dimensional float64 array."""
    array = any_matrix(name, value, columns)
    if np.iscomplexobj(array):
        raise InputError(f"{name} must hold real numbers here, not complex ones.")
    return array


def any_matrix(name: str, value: Any, columns: int | None = None) -> np.ndarray:
    """Return `value` as a finite two-dimensional array of float64, or of complex128 if complex."""
    try:
        array = np.asarray(dense(value))
    except ValueError:
        raise InputError(f"{name} must be an array whose rows are equally long.") from None
    if array.dtype.kind in "OU" and array.ndim == 0:
        fix = " Pass its .matrix." if hasattr(value, "matrix") else ""
        fix = " Pass its .signals." if hasattr(value, "signals") else fix
        raise InputError(f"{name} must be an array, not {type(value).__name__}.{fix}")
    if array.dtype.kind == "O" and hasattr(value, "to_numpy"):  # A DataFrame of mixed types.
        with contextlib.suppress(TypeError, ValueError):
            array = value.to_numpy(float, na_value=np.nan)
    if array.dtype.kind not in "biufc":
        raise InputError(f"{name} must hold real or complex numbers, not {array.dtype} values.")
    if array.ndim != 2 or array.size == 0:
        raise InputError(f"{name} must be a non-empty 2-D array, not one of shape {array.shape}.")
    if columns is not None and array.shape[1] != columns:
        raise InputError(f"{name} must have {columns} columns, but its shape is {array.shape}.")
    array = array.astype(np.complex128 if array.dtype.kind == "c" else np.float64, copy=False)
    finite = np.isfinite(array)
    if not finite.all():
        row, column = np.argwhere(~finite)[0]
        raise InputError(
            f"{name} must be finite, but entry [{row}, {column}] is {array[row, column]}."
        )
    return array


def whole_signal(name: str, value: Any) -> np.ndarray:
    """A recording or an image, as a finite array; with channels, (channels, height, width)."""
    if np.ndim(value) in (1, 3):
        return any_matrix(name, np.reshape(value, (1, -1))).reshape(np.shape(value))
    return any_matrix(name, value)


def real_rows(name: str, value: Any, columns: int) -> np.ndarray:
    return real_matrix(name, any_rows(name, value, columns))


def any_rows(name: str, value: Any, columns: int) -> np.ndarray:
    """As `any_matrix`, where a single vector is a batch of one."""
    is_vector = getattr(value, "ndim", None) == 1 or (
        isinstance(value, list | tuple) and all(isinstance(item, Complex) for item in value)
    )
    return any_matrix(name, [dense(value)] if is_vector else value, columns)
