"""Small linear-algebra tools, guarded against the libraries' failures on tied spectra."""

import functools
from collections.abc import Callable
from contextlib import AbstractContextManager

import numpy as np
import scipy
import threadpoolctl

from csbench.core.complex import interleaved, is_complex, paired
from csbench.core.errors import InputError

# Singular values below this share of the largest measure nothing but rounding.
RANK_TOLERANCE = 1e-11
# Rows that padding cuts short can be nearly alike, and would magnify the readings' last digits.
PADDED_TOLERANCE = 1e-3
# Lanczos stops when ‖Au − λu‖ is this share of |λ|. The error in λ goes with its square.
LANCZOS_TOLERANCE = 1e-5


@functools.cache
def _thread_pools() -> threadpoolctl.ThreadpoolController:
    # SciPy has a BLAS of its own, which the controller finds only once it is loaded.
    import scipy.linalg  # noqa: F401

    return threadpoolctl.ThreadpoolController()


def single_thread() -> AbstractContextManager[object]:
    """Limit BLAS to one thread: faster on small problems, and the same rounding on any machine."""
    return blas_threads(1)


def blas_threads(count: int | None) -> AbstractContextManager[object]:
    """None leaves the count as it is."""
    return _thread_pools().limit(limits=count)


def energy_of(matrix: np.ndarray) -> float:
    """‖Φ‖_F² = trace(ΦᵀΦ), the paper's b."""
    return float(np.vdot(matrix, matrix).real)


def with_energy(matrix: np.ndarray, energy: float | None) -> np.ndarray:
    """Scale a matrix to exactly this energy. None leaves it as it is."""
    if energy is None:
        return matrix
    peak = np.abs(matrix).max()
    if peak == 0:
        raise InputError("The matrix is all zeros, so no scale gives it the energy asked for.")
    unit = matrix / peak
    return unit * np.sqrt(energy / energy_of(unit))


def normalised(array: np.ndarray) -> tuple[np.ndarray, int]:
    """The array over 2^exponent, so that its peak is near 1 and no digit changes."""
    exponent = int(np.frexp(np.abs(array).max())[1])
    if is_complex(array):
        return paired(np.ldexp(interleaved(array), -exponent)), exponent
    return np.ldexp(array, -exponent), exponent


def pad_rows(matrix: np.ndarray, rows: int) -> np.ndarray:
    """Append zero rows, for a design that has no use for all the rows it was offered."""
    if rows == len(matrix):
        return matrix.copy("A")
    return np.pad(matrix, ((0, rows - len(matrix)), (0, 0)))


def fix_signs(directions: np.ndarray) -> np.ndarray:
    """Make each row's largest entry positive; an eigensolver's signs are arbitrary."""
    peaks = np.take_along_axis(directions, np.abs(directions).argmax(axis=1)[:, None], axis=1)
    if is_complex(directions):
        return directions * np.exp(-1j * np.angle(peaks))
    return np.where(peaks < 0, -directions, directions)


def leading_directions(symmetric: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """A PSD matrix's non-zero eigenvalues, falling, and their conjugate eigenvectors as rows."""
    values, vectors = np.linalg.eigh(symmetric)
    keep = np.flatnonzero(values > values[-1] * len(values) * np.finfo(float).eps)[::-1]
    return values[keep], fix_signs(vectors[:, keep].T.conj())


def multiply_each(vectors: np.ndarray, matrix: np.ndarray) -> np.ndarray:
    """`vectors @ matrix`, a row at a time: one large product's rounding depends on the batch."""
    return np.matmul(vectors[:, None, :], matrix)[:, 0, :]


def norms(vectors: np.ndarray) -> np.ndarray:
    """Each row's length, without the overflow or underflow of squaring its entries."""
    peaks = np.abs(vectors).max(axis=1, initial=np.finfo(float).tiny)
    return peaks * np.linalg.norm(vectors / peaks[:, None], axis=1)


def truncated_svd(
    matrix: np.ndarray, tolerance: float = RANK_TOLERANCE
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """U, s and Vᴴ, cut to the matrix's numerical rank."""
    if len(matrix) <= matrix.shape[1] and (peak := np.abs(matrix).max()) > 0:
        # Over twice as fast, and accurate while the condition number is below 100.
        unit = matrix / peak
        squares, left = np.linalg.eigh(unit @ unit.conj().T)
        if squares[0] > 1e-4 * squares[-1]:
            values, left = np.sqrt(squares[::-1]), np.ascontiguousarray(left[:, ::-1])
            return left, peak * values, left.conj().T @ unit / values[:, None]
    try:
        right, values, left = np.linalg.svd(matrix.T, full_matrices=False)
    except np.linalg.LinAlgError:  # Divide and conquer can fail on clustered spectra.
        right, values, left = scipy.linalg.svd(matrix.T, full_matrices=False, lapack_driver="gesvd")
    rank = np.count_nonzero(values > values[0] * tolerance)
    return left[:rank].T, values[:rank], np.ascontiguousarray(right[:, :rank].T)


def smallest_eigenpair(symmetric: np.ndarray) -> tuple[float, np.ndarray]:
    values, vectors, found, _, failed = scipy.linalg.lapack.dsyevr(symmetric, range="I", il=1, iu=1)
    if failed or found < 1:  # LAPACK can come back empty-handed on clustered spectra.
        values, vectors = np.linalg.eigh(symmetric)
    return float(values[0]), vectors[:, 0]


def smallest_eigenpair_iterative(
    multiply: Callable[[np.ndarray], np.ndarray], start: np.ndarray
) -> tuple[float, np.ndarray] | None:
    """Lanczos on an operator of norm at most 1, which works in the precision of its argument.

    Single precision finds the vector, and double precision checks and finishes it. Returns None
    once that has cost about as much as a dense solve, which then should take over.
    """
    size = len(start)
    with np.errstate(all="ignore"):  # If single precision overflows, double starts afresh.
        rough = _lanczos(multiply, start.astype(np.float32), 30 + size // 4, LANCZOS_TOLERANCE / 2)
    start = start if rough is None else rough[1].astype(float)
    return _lanczos(multiply, start, 30 + size // 16, LANCZOS_TOLERANCE)


def _lanczos(
    multiply: Callable[[np.ndarray], np.ndarray], start: np.ndarray, steps: int, tolerance: float
) -> tuple[float, np.ndarray] | None:
    """The least Ritz pair once ‖Au − λu‖ ≤ tolerance · |λ|; None if `steps` do not get there."""
    basis = np.empty((steps, len(start)), start.dtype)
    diagonal, beside = np.zeros(steps), np.zeros(steps)
    vector, length = start, np.linalg.norm(start)
    for step in range(min(steps, len(start))):
        known = basis[: step + 1]
        known[-1] = vector / length
        vector = multiply(known[-1])
        for _ in range(2):  # One pass leaves the rounding of what it removed.
            overlaps = known @ vector
            vector = vector - overlaps @ known
            diagonal[step] += overlaps[-1]
        beside[step] = length = np.sqrt(vector @ vector)
        if not np.isfinite(length):
            return None
        # LAPACK's own call, since SciPy's checks would cost as much as a product.
        _, values, mixes, failed = scipy.linalg.lapack.dstemr(
            diagonal[: step + 1], beside[: step + 1].copy(), range=2, vl=0, vu=0, il=1, iu=1
        )
        if not failed and length * abs(mixes[step, 0]) <= tolerance * abs(values[0]):
            return float(values[0]), mixes[:, 0] @ known
    return None
