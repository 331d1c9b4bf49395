"""Whether measurements are of another matrix or another order than the user says, and the fix."""

import math

import numpy as np

from csbench.core.linalg import norms
from csbench.pipeline.evidence import DISTINCT, Evidence, needed

# How far another model must be ahead, as for the claims of `Evidence`.
SHUFFLED, REORDERED = (0.4, 1.5), (1, 2)
# One scene can have its grain either way, so an order is judged by no fewer vectors than this.
FEWEST_VECTORS = 8
# Shares of the power that is noise: where no signal is left, and where little is.
DROWNING, HEAVY = 0.75, 0.3
# Below this share of its usual lead over shuffled signals, the model explains nothing.
LEAST_LEAD = 0.03
# Vectors are no noise if their squared cosines are this many times what chance gives.
ALIKE = 3
# How much smoother the seams must be in another arrangement, as the mean log of their power.
SMOOTHER, MOST_IMAGES = (0.3, 6), 4

ORDERS = {
    (0, 2, 1): "column by column, as MATLAB does",
    (1, 2, 0): "with the channels of each place side by side",
}
UNLIKE = (
    "Check that this is the matrix that measured, that its rows are in the order of the "
    "measurements, and that its columns are in the order of the pixels or samples: row by row, "
    "where MATLAB goes column by column. Other causes are an offset (see zero_level), training "
    "signals of another kind, and noise that drowns the signals."
)


def misfit(evidence: Evidence) -> str | None:
    cause = _other_order(evidence) or _unlike(evidence) or _broken_seams(evidence)
    return cause and (
        "The measurements do not fit the matrix and the training signals, so the answers are "
        f"probably wrong. {cause}"
    )


def _other_order(evidence: Evidence) -> str | None:
    if len(evidence.y) < FEWEST_VECTORS:
        return None
    block, found = evidence.instrument.block, []
    for order, way in ORDERS.items():
        if [axis for axis in order if block[axis] > 1] != [a for a in range(3) if block[a] > 1]:
            others = evidence.examples.reshape(-1, *block).transpose(0, *np.add(order, 1))
            lead, usual = evidence.leads(others.reshape(len(others), -1))
            ahead = min(evidence.over_shuffled[0], 0) - lead
            if usual > DISTINCT and ahead > needed(REORDERED, len(evidence.y)):
                found.append((lead, f"They fit if the matrix reads {way}: {_fix(block, order)}."))
    return min(found)[1] if found else None


def _fix(block: tuple[int, ...], order: tuple[int, ...]) -> str:
    sides = ", ".join(str(block[axis]) for axis in order)
    back = ", ".join(map(str, np.argsort(order) + 1))
    return f"use matrix.reshape(-1, {sides}).transpose(0, {back}).reshape(len(matrix), -1)"


def _unlike(evidence: Evidence) -> str | None:
    (lead, usual), noise = evidence.over_shuffled, evidence.noise_share
    vectors = evidence.model.whitened(evidence.y, evidence.best)
    vectors, (count, size) = vectors / norms(vectors).clip(1e-300)[:, None], vectors.shape
    cosines = (vectors @ vectors.T)[~np.eye(count, dtype=bool)]
    are_alike = count > 1 and size * np.mean(cosines**2) > ALIKE + 20 / count
    is_unlike = (
        -lead > needed(SHUFFLED, count)
        or noise > DROWNING
        or (are_alike and (noise > HEAVY or lead < LEAST_LEAD * usual))
    )
    return UNLIKE if usual > DISTINCT and is_unlike else None


def _broken_seams(evidence: Evidence) -> str | None:
    """Photographs look alike when they are transposed, but transposed blocks do not join."""
    block = evidence.instrument.block
    down, across = (math.ceil(evidence.shape[axis] / block[axis]) for axis in (1, 2))
    if not evidence.instrument.layout.is_image or down * across == 1:
        return None
    blocks = _rough(evidence, MOST_IMAGES * down * across).reshape(-1, down, across, *block)
    by_columns = blocks.reshape(-1, across, down, *block).swapaxes(1, 2)
    others = [by_columns]
    if block[1] == block[2]:
        others += [blocks.swapaxes(4, 5), by_columns.swapaxes(4, 5)]
    own = _seams(blocks)
    least = 1e-3 * own.mean() or 1.0
    gap = max(np.log((own + least) / (_seams(other) + least)).mean() for other in others)
    if gap < needed(SMOOTHER, len(own)):
        return None
    return (
        "Neighbouring blocks do not join, but they do when read column by column, as in MATLAB. "
        f"If the pixels of a block go so, {_fix(block, (0, 2, 1))}. If the blocks do, use "
        f"y.reshape(-1, {across}, {down}, len(matrix)).swapaxes(1, 2).reshape(-1, len(matrix))."
    )


def _rough(evidence: Evidence, count: int) -> np.ndarray:
    """The first blocks, by regression: a decoder of whole images would smooth the seams."""
    known, (_, gain, sigma) = evidence.known, evidence.best
    mean, centred = known.mean(axis=0), known - known.mean(axis=0)
    gram = centred.T @ centred + len(known) * (sigma / gain) ** 2 * np.eye(len(mean))
    y = evidence.real(evidence.given[:count]) / gain - mean
    weights = y @ np.linalg.pinv(gram, hermitian=True) @ (centred.T @ evidence.examples)
    return evidence.examples.mean(axis=0) + weights


def _seams(blocks: np.ndarray) -> np.ndarray:
    """The power of the step across each, in (images, down, across, channels, height, width)."""
    steps = (
        blocks[:, 1:, :, :, 0] - blocks[:, :-1, :, :, -1],
        blocks[:, :, 1:, ..., 0] - blocks[:, :, :-1, ..., -1],
    )
    return np.concatenate([np.mean(np.abs(step) ** 2, axis=(3, 4)).ravel() for step in steps])
