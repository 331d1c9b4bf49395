"""The fast backend of basis pursuit: follow the LASSO path, and keep what can be proved."""

import numpy as np

from csbench.core.linalg import norms
from csbench.core.progress import Ticker
from csbench.decoders import homotopy, optimality
from csbench.decoders.reduction import Reduced
from csbench.decoders.synthesis import Synthesis

# The quick mode's Gram matrix takes 128 MB at this size.
MAX_GRAM_ATOMS = 4096
# Weights this far from 1 break ties between columns, and cost far less than the gap's tolerance.
TIE_BREAK = 1e-9


def solve_and_prove(
    reduced: Reduced, synthesis: Synthesis, nonnegative: bool
) -> tuple[np.ndarray, list[str]]:
    """Reduced coefficients and a status for each signal: "failed" where nothing was proved."""
    count, atoms = len(reduced.targets), reduced.directions.shape[1]
    means = synthesis.mean / reduced.units[:, None]
    floors = -means if nonnegative and synthesis.basis is None else None
    answers = np.zeros((count, atoms))
    statuses = np.full(count, "failed", dtype=object)

    # At radius 0, orthonormal rows state the same equations without the ill-conditioning. They
    # change which fit is the closest, so only the true matrix can settle an infeasible problem.
    for whiten in (True, False):
        for careful in (False, True) if atoms <= MAX_GRAM_ATOMS else (True,):
            todo = np.flatnonzero((statuses == "failed") & ((reduced.radii == 0) | (not whiten)))
            if todo.size:
                answers[todo], statuses[todo] = _attempt(reduced, floors, todo, whiten, careful)

    if nonnegative and floors is None:
        # In another basis, x ≥ 0 is no bound on single coefficients and the path ignores it.
        # Its answer stands only if the signal came out non-negative anyway.
        signals = synthesis.signals(answers * reduced.units[:, None])
        statuses[signals.min(axis=1) < -1e-10 * norms(signals)] = "failed"
    return answers, list(statuses)


def _attempt(
    reduced: Reduced, floors: np.ndarray | None, todo: np.ndarray, whiten: bool, careful: bool
) -> tuple[np.ndarray, np.ndarray]:
    matrix, targets, radii = reduced.matrix, reduced.targets[todo], reduced.radii[todo]
    units = np.ones((len(todo), 1))
    if whiten:
        matrix, targets = reduced.directions, targets / reduced.gains
        units = np.maximum(np.linalg.norm(targets, axis=1, keepdims=True), 1)
        targets = targets / units
    floors = None if floors is None else floors[todo] / units

    with np.errstate(all="ignore"):  # A path that broke down gives NaN, which proves nothing.
        answers, duals = _follow_paths(matrix, targets, radii, floors, careful)
        optimal = optimality.is_optimal(matrix, targets, radii, floors, answers, duals)
        statuses = np.where(optimal, "ok", "failed").astype(object)
        if floors is not None and not whiten and not optimal.all():
            infeasible = optimality.is_infeasible(matrix, targets, radii, floors, answers)
            statuses[infeasible] = "infeasible"
    answers[statuses == "failed"] = 0
    return answers * units, statuses


def _follow_paths(
    matrix: np.ndarray,
    targets: np.ndarray,
    radii: np.ndarray,
    floors: np.ndarray | None,
    careful: bool,
) -> tuple[np.ndarray, np.ndarray]:
    rank, atoms = matrix.shape
    columns = np.ascontiguousarray(matrix.T)
    gram = np.empty((0, 0)) if careful else columns @ columns.T
    weights = 1 + TIE_BREAK * np.random.default_rng(0).random(atoms)
    table = homotopy.workspace(rank, atoms)
    no_floor = np.full(atoms, -np.inf)
    answers, duals = np.empty((len(targets), atoms)), np.empty_like(targets)
    ticker = Ticker("BPDN")
    for i, (target, radius) in enumerate(zip(targets, radii, strict=True)):
        ticker.update(f"{i} of {len(targets)} signals")
        floor = no_floor if floors is None else floors[i]
        homotopy.follow_path(
            columns, gram, weights, floor, target, radius, table, answers[i], duals[i]
        )
    return answers if floors is None else np.maximum(answers, floors), duals
