"""A mixture of mean zero under white noise: each point's likeliest component, and its filter.

It is `Posterior` with Φ = I, where one eigendecomposition serves every noise level. A simpler
mixture, in which only the leading principal directions are correlated, picks a shortlist of
components with a fraction of the work. Only those are then weighed exactly.
"""

import functools
from collections.abc import Sequence

import numpy as np

LEADING = 16
# Points go through so many at a time, and the shortlists fewer, to stay in the processor's cache.
BATCH, ROUGH_BATCH = 8192, 256


class Components:
    def __init__(self, weights: np.ndarray, covariances: np.ndarray) -> None:
        self.log_weights, covariances = np.log(weights), covariances.astype(float)
        self.variances, axes = np.linalg.eigh(covariances)
        self.axes = axes.astype(np.float32)
        self.basis = np.linalg.eigh(np.tensordot(weights, covariances, 1))[1][:, ::-1]
        turned = self.basis.T @ covariances @ self.basis
        leading = min(LEADING, len(self.basis) - 1)
        spectra, self.corners = np.linalg.eigh(turned[:, :leading, :leading])
        rest = np.diagonal(turned, axis1=1, axis2=2)[:, leading:]
        self.rough_variances = np.maximum(np.hstack([spectra, rest]), 0)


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
        corners, variances = components.corners, components.rough_variances + noise
        self._leading = leading = corners.shape[1]
        inverses = (corners / variances[:, None, :leading]) @ corners.swapaxes(1, 2)
        squares = [np.diagonal(inverses, axis1=1, axis2=2), 1 / variances[:, leading:]]
        slopes = np.hstack([inverses[:, *np.tril_indices(leading, -1)], np.hstack(squares) / 2])
        self._basis, self.slopes, self.rough_volumes = (
            np.ascontiguousarray(part, np.float32)
            for part in (components.basis.T, -slopes, np.log(variances).sum(axis=1) / 2)
        )

    def products(self, points: np.ndarray) -> np.ndarray:
        """A row for each point. The simpler mixture's scores are linear in it, with `slopes`."""
        from csbench.priors.patch_loops import products

        return products(self._basis @ points.T, self._leading).T


def denoise(
    wieners: Sequence[Wiener], views: Sequence[np.ndarray], choosers: int, shortlist: int
) -> np.ndarray:
    """Filter views of the same points in place, and return each point's likeliest component.

    Each view has its own noise, and the first `choosers` of them choose.
    """
    from csbench.priors.patch_loops import multiplied

    weights, deciding = wieners[0].log_weights, wieners[:choosers]
    chosen = np.empty(len(views[0]), np.intp)
    for whole in _slices(len(chosen), BATCH):
        batches = [view[whole] for view in views]
        listed, may_win = _shortlists(deciding, batches[:choosers], min(shortlist, len(weights)))
        scores = np.where(may_win, weights[listed], -np.inf)
        contested = np.where(may_win, listed, len(weights))
        # (Σ + σ²I)⁻¹ = (I − filter) / σ², and all the components share the term with I.
        for wiener, batch in zip(deciding, batches, strict=False):
            forms = multiplied(batch, contested, wiener.filters, False)
            scores += forms / (2 * wiener.noise) - wiener.volumes[listed]
        best = np.take_along_axis(listed, scores.argmax(axis=1, keepdims=True), 1)
        chosen[whole] = best[:, 0]
        for wiener, batch in zip(wieners, batches, strict=True):
            multiplied(batch, best, wiener.filters, True)
    return chosen


def _shortlists(
    wieners: Sequence[Wiener], views: list[np.ndarray], length: int
) -> tuple[np.ndarray, np.ndarray]:
    """Each point's likely components, and which of those may win it.

    A point x adds at most ‖x‖² / 2σ² to a component's score, so few can win a faint one.
    """
    from csbench.priors.patch_loops import largest

    weights = wieners[0].log_weights
    handicaps = np.sum([wiener.volumes for wiener in wieners], axis=0) - weights
    order = np.argsort(handicaps)
    gaps, slopes = handicaps[order] - handicaps[order[0]], [w.slopes[order] for w in wieners]
    constants = (weights - sum(w.rough_volumes for w in wieners))[order].astype(np.float32)
    each = [np.vecdot(x, x) / (2 * w.noise) for w, x in zip(wieners, views, strict=True)]
    reaches = np.sum(each, axis=0)
    rising, listed = np.argsort(reaches), np.empty((len(views[0]), length), np.intp)
    for part in _slices(len(rising), ROUGH_BATCH):
        some = rising[part]
        rivals = max(np.searchsorted(gaps, reaches[some[-1]]), length)
        parts = zip(wieners, views, slopes, strict=True)
        rough = functools.reduce(np.add, (w.products(x[some]) @ s[:rivals].T for w, x, s in parts))
        listed[some] = largest(rough, constants, length)
    return order[listed], gaps[listed] <= reaches[:, None]


def _slices(count: int, size: int) -> list[slice]:
    return [slice(start, start + size) for start in range(0, count, size)]
