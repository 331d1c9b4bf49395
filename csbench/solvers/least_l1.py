"""Basis pursuit's two backends. The fast one tries its methods in turn and keeps what it proves."""

import functools
from dataclasses import dataclass

import numpy as np

from csbench.core.linalg import norms
from csbench.core.progress import Ticker
from csbench.solvers import optimality
from csbench.solvers.reduction import Reduced

# The quick mode's Gram matrix takes 128 MB at this size.
MAX_GRAM_ATOMS = 4096
# Past this many entries in the matrix, leaps are tried before the path is followed.
LEAP_ENTRIES = 1 << 16
# Weights this far from 1 break ties between columns, and cost far less than the gap's tolerance.
TIE_BREAK = 1e-9


def least_l1(reduced: Reduced, nonnegative: bool, is_fast: bool) -> tuple[np.ndarray, list[str]]:
    """Each signal's reduced coefficients, and its status."""
    answers = np.zeros((len(reduced.targets), reduced.matrix.shape[1]), reduced.matrix.dtype)
    statuses = np.full(len(answers), "failed", dtype=object)
    if is_fast:
        _solve_and_prove(reduced, nonnegative, answers, statuses)
    if unsolved := np.flatnonzero(statuses == "failed").tolist():
        from csbench.solvers import conic

        penalty = conic.sum_of_moduli if np.iscomplexobj(answers) else conic.cp.norm1
        answers[unsolved], found = conic.ConicSolver(reduced, nonnegative, penalty).solve(unsolved)
        statuses[unsolved] = ["fallback" if is_fast and each == "ok" else each for each in found]
    return answers, list(statuses)


@dataclass(frozen=True, eq=False)
class _Forms:
    """A matrix and what the modes need of it, each made at most once."""

    reduced: Reduced
    is_whitened: bool

    @property
    def matrix(self) -> np.ndarray:
        return self.reduced.directions if self.is_whitened else self.reduced.matrix

    @functools.cached_property
    def columns(self) -> np.ndarray:
        return np.ascontiguousarray(self.matrix.T)

    @functools.cached_property
    def gram(self) -> np.ndarray:
        fits = len(self.columns) <= MAX_GRAM_ATOMS
        return self.columns @ self.columns.T if fits else np.empty((0, 0))


def _solve_and_prove(
    reduced: Reduced, nonnegative: bool, answers: np.ndarray, statuses: np.ndarray
) -> None:
    """Fill in the answers that can be proved, and their statuses."""
    means, has_floors = reduced.synthesis.means, nonnegative and reduced.synthesis.basis is None
    floors = -means / reduced.units[:, None] if has_floors else None
    modes = ["quick", "careful"] if answers.shape[1] <= MAX_GRAM_ATOMS else ["careful"]
    if np.iscomplexobj(answers):
        modes = ["complex"]
    elif reduced.matrix.size > LEAP_ENTRIES and not (has_floors and means.any()):
        modes.insert(0, "leaps")

    # At radius 0, orthonormal rows state the same equations without the ill-conditioning. They
    # change which fit is the closest, so only the true matrix can settle an infeasible problem.
    for whiten in (True, False):
        forms = _Forms(reduced, whiten)
        for mode in modes:
            todo = np.flatnonzero((statuses == "failed") & ((reduced.radii == 0) | (not whiten)))
            if todo.size:
                answers[todo], statuses[todo] = _attempt(forms, floors, todo, mode)

    if nonnegative and not has_floors:
        # In another basis, x ≥ 0 is no bound on single coefficients and the methods ignore it.
        # An answer stands only if the signal came out non-negative anyway.
        signals = reduced.signals(answers)
        statuses[signals.min(axis=1) < -1e-10 * norms(signals)] = "failed"


def _attempt(
    forms: _Forms, floors: np.ndarray | None, todo: np.ndarray, mode: str
) -> tuple[np.ndarray, np.ndarray]:
    matrix, targets, radii = forms.matrix, forms.reduced.targets[todo], forms.reduced.radii[todo]
    units = np.ones((len(todo), 1))
    if forms.is_whitened:
        targets = targets / forms.reduced.gains
        units = np.maximum(np.linalg.norm(targets, axis=1, keepdims=True), 1)
        targets = targets / units
    floors = None if floors is None else floors[todo] / units

    answers, duals = _run(forms, targets, radii, floors, mode)
    optimal = optimality.is_optimal(matrix, targets, radii, floors, answers, duals)
    statuses = np.where(optimal, "ok", "failed").astype(object)
    if floors is not None and mode != "leaps" and not forms.is_whitened and not optimal.all():
        statuses[optimality.is_infeasible(matrix, targets, radii, floors, answers)] = "infeasible"
    answers[statuses == "failed"] = 0
    return answers * units, statuses


def _run(
    forms: _Forms, targets: np.ndarray, radii: np.ndarray, floors: np.ndarray | None, mode: str
) -> tuple[np.ndarray, np.ndarray]:
    """Answers and dual vectors. A method that broke down gives NaN, which proves nothing."""
    from csbench.solvers import complex_l1, lasso_active_set, lasso_path

    if mode == "complex":
        gains = np.ones(len(forms.matrix)) if forms.is_whitened else forms.reduced.gains
        return complex_l1.solve(forms.reduced.directions, gains, targets, radii)
    rank, atoms = forms.matrix.shape
    columns, gram = forms.columns, np.empty((0, 0)) if mode == "careful" else forms.gram
    weights = 1 + TIE_BREAK * np.random.default_rng(0).random(atoms)
    table = lasso_path.workspace(rank, 0 if mode == "leaps" else atoms)
    no_floor = np.full(atoms, -np.inf)
    answers, duals = np.empty((len(targets), atoms)), np.empty_like(targets)
    ticker = Ticker("BPDN")
    for i, (target, radius) in enumerate(zip(targets, radii, strict=True)):
        ticker.update(f"{i} of {len(targets)} signals")
        problem = (target, radius, table, answers[i], duals[i])
        if mode == "leaps":
            lasso_active_set.leap_to_end(columns, gram, floors is not None, *problem)
        else:
            floor = no_floor if floors is None else floors[i]
            lasso_path.follow_path(columns, gram, weights, floor, *problem)
    return answers if floors is None else np.maximum(answers, floors), duals
