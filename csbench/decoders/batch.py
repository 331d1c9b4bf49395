"""What every decoder does with its arguments and its answers."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
import scipy

from csbench import operators
from csbench.core import validate
from csbench.core.complex import is_complex
from csbench.core.errors import InputError
from csbench.core.types import Recovery

if TYPE_CHECKING:
    from csbench.operators.base import Operator


def check_measurements(
    matrix: Any, y: Any, sigma: Any, train: Any, takes_complex: bool = False
) -> tuple[np.ndarray, np.ndarray]:
    """Return the matrix as (rows, n) and y as (count, rows), in double precision and C order.

    They may be complex with `takes_complex`.
    """
    if validate.is_operator(matrix):
        raise InputError(
            "This decoder needs a dense matrix. PatchPrior, WaveletL1, LeastSquares and "
            'TotalVariation(backend="fast") take operators.'
        )
    checked = validate.any_matrix if takes_complex else validate.real_matrix
    matrix = np.ascontiguousarray(checked("matrix", matrix))
    return matrix, _checked_y(len(matrix), y, sigma, train, matrix.shape[1], takes_complex)


def check_operator(
    matrix: Any, y: Any, sigma: Any, train: Any, takes_complex: bool = False
) -> tuple[Operator, np.ndarray]:
    """As `check_measurements`. With an operator, `train` may hold pieces of any length.

    y comes back complex if the operator is, so its type is that of the signals.
    """
    operator = operators.as_operator(matrix)
    if is_complex(operator) and not takes_complex:
        raise InputError(
            "With these settings the decoder takes only real numbers. For real signals, pass "
            "csbench.operators.on_real_signals(matrix) and y.view(float)."
        )
    rows, dimension = operator.shape
    columns = None if validate.is_operator(matrix) else dimension
    y = _checked_y(rows, y, sigma, train, columns, takes_complex)
    return operator, y.astype(np.result_type(y, operator.dtype), copy=False)


def _checked_y(
    rows: int, y: Any, sigma: Any, train: Any, columns: int | None, takes_complex: bool = False
) -> np.ndarray:
    checked = validate.any_matrix if takes_complex else validate.real_matrix
    validate.number("sigma", sigma, minimum=0)
    if train is not None:  # Also where it goes unused, so that every decoder answers alike.
        checked("train", train, columns)
    y = validate.dense(y)
    try:
        is_vector = np.ndim(y) == 1
    except ValueError:  # Ragged rows, which real_matrix explains.
        is_vector = False
    y = checked("y", [y] if is_vector else y)
    if y.shape[1] != rows:
        hint = " Transpose it." if len(y) == rows else ""
        raise InputError(
            f"y must hold one vector of {rows} measurements a row, as the matrix has "
            f"{rows} rows, but its shape is {y.shape}.{hint}"
        )
    return np.ascontiguousarray(y)


def check_train(train: Any, dimension: int, needed_by: str) -> np.ndarray:
    if train is None:
        raise InputError(f"{needed_by} needs training signals: pass train (data=... in a run).")
    return validate.any_matrix("train", train, columns=dimension)


def check_radius(radius: Any, quantile: Any) -> None:
    if radius is not None:
        validate.number("radius", radius, minimum=0)
    validate.number("quantile", quantile, above=0, below=1)


def noise_radius(
    radius: float | None, quantile: float, sigma: float, rows: int, circular: bool = False
) -> float:
    """`radius` if given, else the norm that white noise stays within with chance `quantile`."""
    if radius is not None:
        return float(radius)
    if circular:
        return noise_radius(None, quantile, sigma / np.sqrt(2), 2 * rows)
    return float(sigma * np.sqrt(scipy.special.chdtri(rows, 1 - quantile)))


def finite_recovery(signals: np.ndarray, statuses: Sequence[str] | None = None) -> Recovery:
    """A signal that overflowed becomes zero and "failed". Statuses are "ok" unless given."""
    finite = np.isfinite(signals).all(axis=1)
    return Recovery(
        np.where(finite[:, None], signals, 0.0),
        tuple(
            status if is_finite else "failed"
            for status, is_finite in zip(statuses or ["ok"] * len(signals), finite, strict=True)
        ),
    )
