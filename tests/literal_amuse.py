"""Algorithm 1 word for word: explicit secants, explicit weights, a full eigensolve each round.

The tests and benchmarks/amuse.py hold the product's tuned path against this.
"""

import numpy as np


def secant_columns(secants):
    first, second = secants.pairs.T
    differences = secants.signals[first] - secants.signals[second]
    return (differences / np.linalg.norm(differences, axis=1, keepdims=True)).T


def literal_step(columns, weights):
    """The smallest eigenpair of V diag(w) Vᵀ, with w = 0 tied toward the top principal axis."""
    if not weights.any():
        weights = -np.ones_like(weights)
    values, vectors = np.linalg.eigh((columns * (weights / np.abs(weights).sum())) @ columns.T)
    return values[0], vectors[:, 0]


def literal_amuse(secants, rows, energy):
    """The unit directions, and the weights w that each round was played against."""
    columns = secant_columns(secants)
    count = columns.shape[1]
    eta = np.log(1 + np.sqrt(2 * np.log(2 * count) / rows))
    loss_max = 1 + (columns**2).max()
    strategy = np.full(2 * count, 1 / (2 * count))
    directions, played = [], []
    while len(directions) < rows:
        played.append(strategy[:count] - strategy[count:])
        value, direction = literal_step(columns, played[-1])
        loss = -np.ones(count)
        if value < -1e-12:
            directions.append(direction)
            loss += energy * (direction @ columns) ** 2
        strategy = strategy * np.exp(eta * np.concatenate([loss, -loss]) / loss_max)
        strategy /= strategy.sum()
    return np.array(directions), played
