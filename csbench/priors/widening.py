"""Components and atoms that are each a blend of several signals, and so fit to be given out."""

import numpy as np

from csbench.core.linalg import norms, single_thread, truncated_svd
from csbench.priors.mixture import Clusters, Part
from csbench.priors.privacy import FEWEST

# No owner has more than this share of a component's weight.
MOST_WEIGHT = 1 / 3
# One with more than this share of its variance is taken out of it.
MOST_VARIANCE = 0.5
# A component of fewer effective owners than this takes in its nearest neighbours.
MANY = 30
# Their weights, as shares of the heaviest owner's. They also make a small component a better one.
NEIGHBOURS = 0.2 / np.arange(1, 9)
# An atom is a signal in disguise if its squared sine with it is below this share of the next one's.
EXPOSED = 0.5
# It gives way to one atom for each of these pairs of the next nearest signals. A single blend
# would cost up to a fifth in error.
PAIRS = ((1, 4), (2, 5), (3, 6))


def widened(clusters: Clusters, owners: np.ndarray) -> Clusters:
    """Signals with equal `owners` count as one. A component that cannot be a blend is dropped."""
    signals, usable = clusters.signals, np.unique(np.concatenate(clusters.members))
    squares, parts = np.vecdot(signals, signals), []
    for weight, members, shares in _without_a_remainder(clusters, len(np.unique(owners[usable]))):
        totals = np.bincount(owners[members], shares)
        if totals @ totals > 1 / MANY:
            mean = shares.astype(signals.dtype) @ signals[members]
            others = usable[~np.isin(owners[usable], owners[members])]
            # Rounded, so that ties fall alike on any processor.
            distances = np.round((squares - 2 * (signals @ mean))[others] / squares.mean(), 4)
            others = others[np.argsort(distances, kind="stable")]
            others = _one_each(others, owners)[: len(NEIGHBOURS)]
            members = np.append(members, others)
            shares = np.append(shares, totals.max() * NEIGHBOURS[: len(others)])
        if (shares := _balanced(signals[members], owners[members], shares)).any():
            parts.append((weight, members[shares > 0], shares[shares > 0]))
    return Clusters.of_parts(signals, parts or [(1.0, usable, np.ones(len(usable)))])


def blended(atoms: np.ndarray, signals: np.ndarray, owners: np.ndarray) -> np.ndarray:
    """Unit atoms, as columns, of which none is one of the unit `signals`."""
    if len(np.unique(owners)) <= np.max(PAIRS):
        return atoms
    with single_thread():
        # An atom's rounding would set its blends a hair outside the signals' span.
        span = truncated_svd(signals)[2]
        found = []
        for atom, cosines in zip(atoms.T, np.round(atoms.T @ signals.T, 6), strict=True):
            nearest = _one_each(np.argsort(-np.abs(cosines), kind="stable"), owners)
            first, second = 1 - cosines[nearest[:2]] ** 2
            if first >= EXPOSED * second:
                found.append(atom)
                continue
            pairs = nearest[np.array(PAIRS)]
            found.extend(atom + (np.copysign(1, cosines[pairs, None]) * signals[pairs]).mean(1))
        blends = np.array(found) @ span.T @ span
    return (blends / norms(blends)[:, None]).T


def _without_a_remainder(clusters: Clusters, count: int) -> list[Part]:
    """If the large components leave out only a few of `count` owners, the largest takes them in.

    Their means, less the overall mean, would otherwise add up to those few.
    """
    parts, largest = list(clusters.parts()), clusters.weights.argmax()
    small = [part for k, part in enumerate(parts) if part[0] * count < FEWEST and k != largest]
    if small and sum(weight for weight, _, _ in small) * count < FEWEST:
        joined = [parts[largest], *small]
        shares = np.concatenate([weight * own for weight, _, own in joined])
        members = np.concatenate([own for _, own, _ in joined])
        parts[largest] = parts[largest][0], members, shares / shares.sum()
    return parts


def _one_each(numbers: np.ndarray, owners: np.ndarray) -> np.ndarray:
    """Each owner's first, in the order given."""
    return numbers[np.sort(np.unique(owners[numbers], return_index=True)[1])]


def _balanced(points: np.ndarray, owners: np.ndarray, shares: np.ndarray) -> np.ndarray:
    """Shares that keep to both limits, or else zeros."""
    owners, shares = np.unique(owners, return_inverse=True)[1], shares.copy()
    while np.count_nonzero(totals := np.bincount(owners, shares)) * MOST_WEIGHT > 1:
        # If the j heaviest are cut down to one level, it is this.
        falling, cut = np.sort(totals)[::-1], np.arange(round(1 / MOST_WEIGHT))
        level = ((totals.sum() - (falling.cumsum() - falling)[cut]) / (len(cut) - cut)).min()
        capped = shares * (level / np.maximum(totals, level))[owners]
        offsets = points - (capped / capped.sum()).astype(points.dtype) @ points
        variances = np.bincount(owners, capped * np.vecdot(offsets, offsets))
        if variances.max() <= MOST_VARIANCE * variances.sum():
            return capped
        shares[owners == variances.argmax()] = 0
    return np.zeros_like(shares)
