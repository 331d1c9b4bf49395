"""Checks of arguments and config values, with messages that say what is allowed."""

import contextlib
import math
from collections.abc import Mapping, Sequence
from numbers import Integral, Real
from typing import Any, Protocol, TypeVar, runtime_checkable

import numpy as np

from csbench.core.errors import InputError

Option = TypeVar("Option")


@runtime_checkable
class _Sparse(Protocol):
    def toarray(self) -> np.ndarray: ...


@runtime_checkable
class _Operator(Protocol):
    shape: tuple[int, int]

    def matvec(self, x: np.ndarray) -> np.ndarray: ...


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


def choice(name: str, value: Option, options: Sequence[object]) -> Option:
    if value not in options:
        raise InputError(f"{name} must be one of {', '.join(map(str, options))}, not {value!r}.")
    return value


def flag(name: str, value: object) -> bool:
    if not isinstance(value, bool | np.bool_):
        raise InputError(f"{name} must be true or false, not {value!r}.")
    return bool(value)


def dense(value: object) -> Any:
    """A SciPy sparse matrix as an array; anything else as it is."""
    return (
        value
        if isinstance(value, np.ndarray) or not isinstance(value, _Sparse)
        else value.toarray()
    )


def is_operator(value: object) -> bool:
    """Whether it is a matrix given by its products, as in SciPy and PyLops."""
    return not isinstance(value, np.ndarray) and isinstance(value, _Operator)


def array(name: str, value: object) -> np.ndarray:
    """An array of numbers, still masked if it was."""
    try:
        found = np.asanyarray(dense(value))
    except ValueError:
        raise InputError(f"{name} must be an array whose rows are equally long.") from None
    if found.dtype.kind in "OU" and found.ndim == 0:
        fixes = {"Design": " Pass its .matrix.", "Secants": " Pass its .signals."}
        fixes |= dict.fromkeys(("Dataset", "Recovery"), fixes["Secants"])
        kind = type(value).__name__
        raise InputError(f"{name} must be an array, not {kind}.{fixes.get(kind, '')}")
    if found.dtype.kind == "O":  # As from a DataFrame of mixed types.
        with contextlib.suppress(TypeError, ValueError):
            found = np.array(found.tolist()) + 0.0
    if found.dtype.kind not in "biufc":
        raise InputError(f"{name} must hold real or complex numbers, not {found.dtype} values.")
    return found


def real_matrix(name: str, value: object, columns: int | None = None) -> np.ndarray:
    """Return `value` as a finite two-dimensional float64 array."""
    found = any_matrix(name, value, columns)
    if np.iscomplexobj(found):
        raise InputError(f"{name} must hold real numbers here, not complex ones.")
    return found


def any_matrix(name: str, value: object, columns: int | None = None) -> np.ndarray:
    """Return `value` as a finite two-dimensional array of float64, or of complex128 if complex."""
    found = array(name, value)
    if found.ndim != 2 or found.size == 0:
        raise InputError(f"{name} must be a non-empty 2-D array, not one of shape {found.shape}.")
    if columns is not None and found.shape[1] != columns:
        raise InputError(f"{name} must have {columns} columns, but its shape is {found.shape}.")
    found = found.astype(np.complex128 if found.dtype.kind == "c" else np.float64, copy=False)
    found = np.asarray(np.ma.filled(found, np.nan) if type(found) is not np.ndarray else found)
    finite = np.isfinite(found)
    if not finite.all():
        row, column = np.argwhere(~finite)[0]
        entry = "masked" if np.ma.is_masked(value) else found[row, column]
        raise InputError(f"{name} must be finite, but entry [{row}, {column}] is {entry}.")
    return found


def whole_signal(name: str, value: Any) -> np.ndarray:
    """A recording or an image, as a finite array; with channels, (channels, height, width)."""
    if np.ndim(value) in (1, 3):
        return any_matrix(name, np.reshape(value, (1, -1))).reshape(np.shape(value))
    return any_matrix(name, value)


def any_rows(name: str, value: object, columns: int) -> np.ndarray:
    """As `any_matrix`, where a single vector is a batch of one."""
    found = array(name, value)
    return any_matrix(name, found[None] if found.ndim == 1 else found, columns)
