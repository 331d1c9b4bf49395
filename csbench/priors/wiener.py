"""A mixture of mean zero under white noise: each point's likeliest component, and its filter.

It is `Posterior` with Φ = I, where one eigendecomposition serves every noise level. A simpler
mixture, in which only the leading principal directions are correlated, picks a shortlist of
components with a fraction of the work. Only those are then weighed exactly.
"""

import functools
from collections.abc import Sequence

import numpy as np

LEADING = 16
# Points go through so many at a time, which bounds the memory.
BATCH = 4096


class Components:
    def __init__(self, weights: np.ndarray, covariances: np.ndarray) -> None:
        self.log_weights, covariances = np.log(weights), covariances.astype(float)
        self.variances, axes = np.linalg.eigh(covariances)
        self.axes = axes.astype(np.float32)
        self.basis = np.linalg.eigh(np.tensordot(weights, covariances, 1))[1][:, ::-1]
        self.turned = self.basis.T @ covariances @ self.basis


class Wiener:
    """`noise` is σ²."""

    def __init__(self, components: Components, noise: float) -> None:
        signal, axes = np.maximum(components.variances, 0), components.axes
        gains = signal / (signal + noise)
        self.noise, self.freedoms = noise, gains.sum(axis=1)
        self.log_weights = components.log_weights
        self.filters = (axes * gains[:, None, :].astype(np.float32)) @ axes.swapaxes(1, 2)
        self.volumes = np.log1p(signal / noise).sum(axis=1) / 2

        # The simpler mixture's log-likelihoods are linear in products of coordinates.
        self._leading = leading = min(LEADING, axes.shape[1] - 1)
        spectra, corners = np.linalg.eigh(components.turned[:, :leading, :leading])
        rest = np.diagonal(components.turned, axis1=1, axis2=2)[:, leading:]
        variances = np.maximum(np.hstack([spectra, rest]), 0) + noise
        inverses = (corners / variances[:, None, :leading]) @ corners.swapaxes(1, 2)
        squares = [np.diagonal(inverses, axis1=1, axis2=2), 1 / variances[:, leading:]]
        slopes = np.hstack([inverses[:, *np.tril_indices(leading, -1)], np.hstack(squares) / 2])
        self._basis, self._slopes, self.rough_volumes = (
            np.ascontiguousarray(part, np.float32)
            for part in (components.basis, -slopes.T, np.log(variances).sum(axis=1) / 2)
        )

    def rough_scores(self, points: np.ndarray) -> np.ndarray:
        from csbench.priors.patch_loops import products

        return products(points @ self._basis, self._leading) @ self._slopes


def denoise(
    wieners: Sequence[Wiener], views: Sequence[np.ndarray], choosers: int, shortlist: int
) -> np.ndarray:
    """Filter views of the same points in place, and return each point's likeliest component.

    Each view has its own noise, and the first `choosers` of them choose.
    """
    from csbench.priors.patch_loops import largest, multiplied

    weights, deciding = wieners[0].log_weights, wieners[:choosers]
    constants = (weights - sum(wiener.rough_volumes for wiener in deciding)).astype(np.float32)
    chosen = np.empty(len(views[0]), np.intp)
    for start in range(0, len(chosen), BATCH):
        batches = [view[start : start + BATCH] for view in views]
        rough = functools.reduce(np.add, map(Wiener.rough_scores, deciding, batches))
        listed = largest(rough, constants, min(shortlist, len(weights)))
        tried = [multiplied(x, listed, w.filters) for w, x in zip(wieners, batches, strict=True)]
        scores = weights[listed]
        # (Σ + σ²I)⁻¹ = (I − filter) / σ², and all the components share the term with I.
        for wiener, (_, _, forms) in zip(deciding, tried, strict=False):
            scores += forms / (2 * wiener.noise) - wiener.volumes[listed]
        best = np.arange(len(listed)), scores.argmax(axis=1)
        chosen[start : start + BATCH] = listed[best]
        for batch, (filtered, places, _) in zip(batches, tried, strict=True):
            batch[:] = filtered[places[best]]
    return chosen
