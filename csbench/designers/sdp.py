"""The convex relaxation of the paper's problem (4), through cvxpy: a reference for small sets."""

import warnings
from dataclasses import dataclass

import numpy as np

from csbench.core.errors import InputError
from csbench.core.linalg import leading_directions
from csbench.core.types import Design
from csbench.designers.base import Designer
from csbench.fitting.best_scale import best_scaled
from csbench.secants import Secants
from csbench.secants.pairs import PairSet

# The solver factors a dense matrix with a coefficient for each secant and entry of B's triangle.
MAX_SPAN = 100
MAX_COEFFICIENTS = 4_000_000
# In coefficients, what a secant costs the solver however small the span.
LEAST_COST = 100
# Eigenvalues of B below this share of the largest are the solver's residue.
RESIDUE = 1e-5


@dataclass(frozen=True)
class Sdp(Designer):
    """Minimises max |vᵀBv − 1| over B ⪰ 0 with trace(B) ≤ energy, whatever its rank.

    The matrix is B's leading `rows` scaled eigenvectors, at their best scale within the budget.
    `info["optimum"]` is the relaxation's value, which the matrix reaches if `info["rank"]` fits.
    """

    def design(
        self, secants: Secants, rows: int, energy: float | None = None, seed: int = 0
    ) -> Design:
        pairs = self._checked(secants, rows, energy, seed)
        vectors, basis = _explicit_secants(pairs)
        if energy is None or energy >= len(basis):
            # Every gain can be 1. Of the many B that do it, the identity on the span is the plain
            # one; it has no leading eigenvectors, so the secants' principal directions stand in.
            directions, optimum, status = np.eye(len(basis)), 0.0, "converged"
        else:
            directions, optimum, status = _relax(vectors, energy)
        rank = len(directions)
        if rank > rows and status == "converged":
            status = "truncated"
        matrix = directions[:rows] @ basis
        return best_scaled(pairs, matrix, rows, energy, status=status, optimum=optimum, rank=rank)


def _explicit_secants(secants: PairSet) -> tuple[np.ndarray, np.ndarray]:
    """The secants, one a row, in the basis of their principal directions; and that basis."""
    count = len(secants)
    if count * LEAST_COST > MAX_COEFFICIENTS:
        raise _too_large(f"{count:,} secants")
    # The first few secants are enough to refuse most large sets before any long computation.
    sample = np.diff(secants.signals[secants.pairs[: 2 * MAX_SPAN]], axis=1)[:, 0]
    span = int(np.linalg.matrix_rank(sample / np.abs(sample).max(axis=1, keepdims=True)))
    _check_size(count, span)
    _check_size(count, len(secants.span))
    listed, basis = secants.listed, secants.span
    parts = listed.cloud.secant_blocks(listed.first, listed.second)
    vectors = np.vstack([part @ basis.T for _, part in parts])
    _, values, directions = np.linalg.svd(vectors, full_matrices=False)
    directions = directions[values > values[0] * 1e-10]
    return vectors @ directions.T, directions @ basis


def _check_size(count: int, span: int) -> None:
    if span > MAX_SPAN or count * span * (span + 1) // 2 > MAX_COEFFICIENTS:
        raise _too_large(f"{count:,} secants that span at least {span:,} dimensions")


def _too_large(problem: str) -> InputError:
    return InputError(
        f"sdp is for small problems, and this one has {problem}. The limits are a span of "
        f"{MAX_SPAN}, {MAX_COEFFICIENTS // LEAST_COST:,} secants, and {MAX_COEFFICIENTS:,} for "
        "secants × span²/2. Use fewer signals or secants, "
        "or minimax and lower_bound, which solve the same problem at any size."
    )


def _relax(vectors: np.ndarray, energy: float) -> tuple[np.ndarray, float, str]:
    """B's scaled eigenvectors, the optimum, and a status."""
    import cvxpy

    # Below an energy of 1 no gain can pass 1, so B changes only in scale.
    shrink = min(energy, 1.0)
    span = vectors.shape[1]
    first, second = np.triu_indices(span)
    coefficients = vectors[:, first] * vectors[:, second] * np.where(first == second, 1, 2)
    gram, ric = cvxpy.Variable((span, span), PSD=True), cvxpy.Variable()
    # A variable for the distortions keeps the dense block out of the two inequalities.
    distortions = cvxpy.Variable(len(vectors))
    constraints = [
        distortions == coefficients @ gram[first, second] - 1,
        distortions <= ric,
        distortions >= -ric,
        cvxpy.trace(gram) <= energy / shrink,
    ]
    problem = cvxpy.Problem(cvxpy.Minimize(ric), constraints)
    try:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Solution may be inaccurate")  # The status says so.
            problem.solve(solver=cvxpy.SCS, eps=1e-6, max_iters=20_000, warm_start=False)
    except cvxpy.SolverError as error:
        raise RuntimeError(f"sdp: SCS failed ({error}). Try minimax.") from error
    if gram.value is None:
        raise RuntimeError(f"sdp: SCS ended as {problem.status}. Try minimax.")
    values, directions = leading_directions(gram.value)
    rank = np.count_nonzero(values > RESIDUE * values[0])
    optimum = max(0.0, 1 - shrink * (1 - float(problem.value)))
    status = "converged" if problem.status == cvxpy.OPTIMAL else "inaccurate"
    return (np.sqrt(values)[:, None] * directions)[:rank], optimum, status
