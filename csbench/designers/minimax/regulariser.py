"""Choosing the penalty's strength, on signals that the trial fits do not see."""

from dataclasses import replace

import numpy as np

from csbench.constraints.names import has_complex_patterns
from csbench.core.progress import Ticker
from csbench.core.traits import Constraint
from csbench.designers.minimax.solver import Problem, solve
from csbench.fitting.best_scale import best_scaled
from csbench.fitting.constrained import projected
from csbench.secants import Secants

STRENGTHS = (0.0, 0.6, 2.0, 6.0, 20.0)
UNTUNED_STRENGTH = 6.0
# A quarter of the groups validate. In a small set each quarter takes a turn, to steady the score.
FOLDS, ENOUGH_VALIDATED = 4, 100
MAX_SIGNALS, MAX_VALIDATION_PAIRS = 10_000, 200_000
TRIAL_EFFORT = 0.25


def needed(problem: Problem, constraint: Constraint | None) -> dict:
    """The "strength" that a constraint cannot do without, if any.

    Non-negative rows all overlap. Where their entries are graded, a fit parts them by large weights
    on values that hardly vary in training, and a new signal that has those is badly distorted.
    """
    if constraint is None or has_complex_patterns(constraint):
        return {}
    shape = problem.rows, problem.secants.dimension // (1 + problem.secants.is_complex)
    levels = np.unique(projected(constraint, 9 * np.random.default_rng(0).standard_normal(shape)))
    return {"strength": UNTUNED_STRENGTH} if levels[0] >= 0 and len(levels) > 2 else {}


def tune_strength(problem: Problem, groups: np.ndarray, ticker: Ticker) -> dict:
    """The best "strength", and the "validation" score of each of the "strengths" tried."""
    secants = problem.secants
    order = np.random.default_rng(problem.seed).permutation(len(secants.signals))
    order = order[:MAX_SIGNALS] if secants.is_complete else order
    quarters = np.array_split(list(dict.fromkeys(groups[order])), FOLDS)
    folds = [order[np.isin(groups[order], quarter)] for quarter in quarters]
    scores, validated = [], 0
    for fold, held_out in enumerate(folds):
        training = secants.among(np.concatenate(folds[:fold] + folds[fold + 1 :]))
        if training is None or len(held_out) < 2 or validated >= ENOUGH_VALIDATED:
            continue
        unseen = secants.signals[held_out].view(complex if secants.is_complex else float)
        validation = Secants(unseen, MAX_VALIDATION_PAIRS, problem.seed)
        trial = replace(
            problem, secants=training, effort=TRIAL_EFFORT * problem.effort, is_draft=True
        )
        scores.append([_score(trial, strength, validation, ticker) for strength in STRENGTHS])
        validated += len(held_out)
    if not scores:
        return {"strength": UNTUNED_STRENGTH}
    means = np.mean(scores, axis=0)
    return {
        "strength": STRENGTHS[int(means.argmin())],
        "strengths": list(STRENGTHS),
        "validation": means.tolist(),
    }


def _score(trial: Problem, strength: float, validation: Secants, ticker: Ticker) -> float:
    """The 8-norm mean of the distortions: it follows their tail, with less noise than the RIC."""
    matrix = solve(trial, ticker, strength).matrix
    design = best_scaled(trial.secants, matrix, len(matrix), trial.energy)
    return float(np.mean((validation.gains(design.matrix) - 1) ** 8) ** (1 / 8))
