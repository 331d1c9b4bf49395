"""The fast backend of basis pursuit: follow the LASSO path, and keep what can be proved."""

import functools
from dataclasses import dataclass

import numpy as np

from csbench.core.linalg import norms
from csbench.core.progress import Ticker
from csbench.decoders import homotopy, leaps, optimality
from csbench.decoders.reduction import Reduced
from csbench.decoders.synthesis import Synthesis

# The quick mode's Gram matrix takes 128 MB at this size.
MAX_GRAM_ATOMS = 4096
# Past this many entries in the matrix, leaps are tried before the path is followed.
LEAP_ENTRIES = 1 << 16
# Weights this far from 1 break ties between columns, and cost far less than the gap's tolerance.
TIE_BREAK = 1e-9


@dataclass(frozen=True, eq=False)
class _Forms:
    """A matrix and what the modes need of it, each made at most once."""

    matrix: np.ndarray
    is_whitened: bool

    @functools.cached_property
    def columns(self) -> np.ndarray:
        return np.ascontiguousarray(self.matrix.T)

    @functools.cached_property
    def gram(self) -> np.ndarray:
        fits = len(self.columns) <= MAX_GRAM_ATOMS
        return self.columns @ self.columns.T if fits else np.empty((0, 0))


def solve_and_prove(
    reduced: Reduced, synthesis: Synthesis, nonnegative: bool
) -> tuple[np.ndarray, list[str]]:
    """Reduced coefficients and a status for each signal: "failed" where nothing was proved."""
    count, atoms = len(reduced.targets), reduced.directions.shape[1]
    means = synthesis.mean / reduced.units[:, None]
    floors = -means if nonnegative and synthesis.basis is None else None
    answers = np.zeros((count, atoms))
    statuses = np.full(count, "failed", dtype=object)

    modes = ["quick", "careful"] if atoms <= MAX_GRAM_ATOMS else ["careful"]
    if reduced.directions.size > LEAP_ENTRIES and (floors is None or not synthesis.mean.any()):
        modes.insert(0, "leaps")

    # At radius 0, orthonormal rows state the same equations without the ill-conditioning. They
    # change which fit is the closest, so only the true matrix can settle an infeasible problem.
    for whiten in (True, False):
        forms = _Forms(reduced.directions if whiten else reduced.matrix, whiten)
        for mode in modes:
            todo = np.flatnonzero((statuses == "failed") & ((reduced.radii == 0) | (not whiten)))
            if todo.size:
                answers[todo], statuses[todo] = _attempt(reduced, floors, todo, forms, mode)

    if nonnegative and floors is None:
        # In another basis, x ≥ 0 is no bound on single coefficients and the path ignores it.
        # Its answer stands only if the signal came out non-negative anyway.
        signals = synthesis.signals(answers * reduced.units[:, None])
        statuses[signals.min(axis=1) < -1e-10 * norms(signals)] = "failed"
    return answers, list(statuses)


def _attempt(
    reduced: Reduced, floors: np.ndarray | None, todo: np.ndarray, forms: _Forms, mode: str
) -> tuple[np.ndarray, np.ndarray]:
    matrix, targets, radii = forms.matrix, reduced.targets[todo], reduced.radii[todo]
    units = np.ones((len(todo), 1))
    if forms.is_whitened:
        targets = targets / reduced.gains
        units = np.maximum(np.linalg.norm(targets, axis=1, keepdims=True), 1)
        targets = targets / units
    floors = None if floors is None else floors[todo] / units

    with np.errstate(all="ignore"):  # A path that broke down gives NaN, which proves nothing.
        answers, duals = _follow_paths(forms, targets, radii, floors, mode)
        optimal = optimality.is_optimal(matrix, targets, radii, floors, answers, duals)
        statuses = np.where(optimal, "ok", "failed").astype(object)
        if floors is not None and mode != "leaps" and not forms.is_whitened and not optimal.all():
            infeasible = optimality.is_infeasible(matrix, targets, radii, floors, answers)
            statuses[infeasible] = "infeasible"
    answers[statuses == "failed"] = 0
    return answers * units, statuses


def _follow_paths(
    forms: _Forms,
    targets: np.ndarray,
    radii: np.ndarray,
    floors: np.ndarray | None,
    mode: str,
) -> tuple[np.ndarray, np.ndarray]:
    rank, atoms = forms.matrix.shape
    columns, gram = forms.columns, np.empty((0, 0)) if mode == "careful" else forms.gram
    weights = 1 + TIE_BREAK * np.random.default_rng(0).random(atoms)
    table = homotopy.workspace(rank, 0 if mode == "leaps" else atoms)
    no_floor = np.full(atoms, -np.inf)
    answers, duals = np.empty((len(targets), atoms)), np.empty_like(targets)
    ticker = Ticker("BPDN")
    for i, (target, radius) in enumerate(zip(targets, radii, strict=True)):
        ticker.update(f"{i} of {len(targets)} signals")
        problem = (target, radius, table, answers[i], duals[i])
        if mode == "leaps":
            leaps.leap_to_end(columns, gram, floors is not None, *problem)
        else:
            floor = no_floor if floors is None else floors[i]
            homotopy.follow_path(columns, gram, weights, floor, *problem)
    return answers if floors is None else np.maximum(answers, floors), duals
