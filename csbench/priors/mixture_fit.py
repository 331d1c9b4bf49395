"""A learned mixture as it is fitted to a matrix: arrays that hold no training signal.

docs/reference/formats.md lists them.
"""

from collections.abc import Mapping
from dataclasses import astuple, replace

import numpy as np
import scipy

from csbench.core.linalg import truncated_svd
from csbench.priors.clipping import Clipping
from csbench.priors.ensemble import Ensemble, Member
from csbench.priors.gaussian import mixed
from csbench.priors.mixture import Measured
from csbench.priors.mixture_choice import Choice, choose
from csbench.priors.posterior import Weighing
from csbench.priors.stored import Prior, remembered, stored_array

# A component keeps this share of the directions that its members span. With all of them, two
# components that have a member in common would meet in exactly that signal.
KEPT_DIRECTIONS = 0.7
# A variance below this share of the largest is rounding.
FAINTEST = 1e-11


def is_fit(prior: Prior | None) -> bool:
    return isinstance(prior, Mapping) and "members" in prior


def fit_mixture(
    prior: Prior, directions: np.ndarray, noise: np.ndarray, clip: bool
) -> dict[str, np.ndarray]:
    """For measurements along orthonormal `directions`, each with its variance of `noise`."""
    ensemble = Ensemble(prior, directions, noise, prior["owners"])
    choice = choose(ensemble, clip)
    factor, inverse = _basis(prior["factor"] / prior["scale"])
    members = [(*astuple(m)[:3], *astuple(m.weighing)) for m in (*choice.members, choice.single)]
    fit = {
        "mean": prior["mean"],
        "factor": factor * prior["scale"],
        "scale": prior["scale"],
        "directions": directions,
        "members": np.array(members),
        "blend": choice.weights,
        "calibrations": choice.calibrations,
        "clipping": np.array(astuple(choice.clipping)),
        "usual_spread": np.array(choice.usual_spread),
    }
    for index in {member.index for member in choice.members} - {0}:
        own = _components(ensemble, index, inverse)
        fit |= {f"mixture{index}.{name}": array for name, array in own.items()}
    return dict(sorted(fit.items()))


def stored_choice(fit: Prior) -> Choice:
    rows = stored_array(fit, "members", None, 6, finite=False).tolist()
    *members, single = (Member(int(r[0]), r[1], r[2], Weighing(*r[3:])) for r in rows)
    blend, calibrations = (stored_array(fit, n, len(members)) for n in ("blend", "calibrations"))
    clipping = Clipping(*stored_array(fit, "clipping", 6, finite=False).tolist())
    usual = float(stored_array(fit, "usual_spread", finite=False))
    return Choice(members, blend, calibrations, np.nan, clipping, single, usual)


def stored_mixtures(fit: Prior, indices: set[int], matrix: np.ndarray) -> dict[int, Measured]:
    """These mixtures, and the single Gaussian as number 0, under any matrix.

    The variance that a component's factor leaves out is spread as the overall variance that the
    fitted matrix cannot explain. That matrix sees none of it.
    """
    dimension = matrix.shape[1]
    factor = stored_array(fit, "factor", None, dimension) / stored_array(fit, "scale")
    seen = truncated_svd(stored_array(fit, "directions", None, dimension) @ factor.T)[2]
    overall, unseen = (
        Measured.of(matrix, np.ones(1), np.zeros((1, dimension)), [own])
        for own in (factor, factor - seen.T @ (seen @ factor))
    )
    found, rough = {0: overall}, factor.astype(np.float32)
    for index in indices - {0}:
        name = f"mixture{index}."
        weights = stored_array(fit, name + "weights", None)
        ranks, traces = (stored_array(fit, name + n, len(weights)) for n in ("ranks", "traces"))
        means = stored_array(fit, name + "means", len(weights), len(factor)) @ rough
        factors = stored_array(fit, name + "factors", ranks.sum(), len(factor)) @ rough
        each = (own.astype(float) for own in np.split(factors, ranks.cumsum()[:-1]))
        own = Measured.of(matrix, weights, means, each)
        missing = np.maximum(traces - own.traces, 0)
        shares = missing[:, None, None] / (unseen.traces + FAINTEST * overall.traces)
        found[index] = replace(
            own,
            crosses=(own.crosses + shares * unseen.crosses).astype(np.float32),
            grams=own.grams + shares * unseen.grams,
            traces=own.traces + missing,
        )
    return found


def _components(ensemble: Ensemble, index: int, inverse: np.ndarray) -> dict[str, np.ndarray]:
    """Each has a factor F of at most a row a measurement, with ΦFᵀF = ΦΣ but for what it drops.

    Means and factors are combinations of the overall factor's rows. So even in half precision,
    which halves the file, they are as accurate along faint directions as along strong ones.
    """
    clusters, means, factors, traces = ensemble.clusters(0, index), [], [], []
    for _, members, shares in clusters.parts():
        points, seen = clusters.signals[members], ensemble.images[members]
        mean, roots = shares.astype(np.float32) @ points, np.sqrt(shares)[:, None]
        points, seen = (points - mean) * roots.astype(np.float32), (seen - shares @ seen) * roots
        variances, axes = np.linalg.eigh(seen.T @ seen)
        rank = int(np.count_nonzero(variances > FAINTEST * variances[-1]))
        rank = max(min(rank, int(KEPT_DIRECTIONS * (len(members) - 1))), 1)
        mixes = seen @ axes[:, -rank:] / np.sqrt(np.maximum(variances[-rank:], 1e-30))
        means.append(mean)
        factors.append(scipy.fft.dct(mixes, norm="ortho").T.astype(np.float32) @ points)
        traces.append(np.vdot(points, points))
    return {
        "weights": clusters.weights,
        "means": (np.array(means) @ inverse).astype(np.float16),
        "factors": (np.vstack(factors) @ inverse).astype(np.float16),
        "ranks": np.array([len(own) for own in factors]),
        "traces": np.array(traces),
    }


def _mixed_and_inverse(factor: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    factor = mixed(factor)
    return factor, factor.T @ np.linalg.pinv(factor @ factor.T, FAINTEST, hermitian=True)


# All the matrices of a trial share them.
_basis = remembered(_mixed_and_inverse, 1)
