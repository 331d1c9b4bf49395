"""Denoising with the patch mixture: each patch gets its likeliest component's Wiener filter."""

import functools
from collections.abc import Callable

import numpy as np

from csbench.core.errors import InputError
from csbench.core.linalg import single_thread
from csbench.operators.shapes import mirrored
from csbench.priors.stored import Prior, stored_array
from csbench.priors.wiener import Wiener

# Where patches overlap, one that keeps k degrees of freedom counts as k to the minus this.
CONFIDENCE = 1.5
# A round's patches lie this share of a side apart.
STRIDE = 0.55


class PatchFilter:
    """For images of shape `grid`. It keeps its set-up for the latest `levels` noise levels."""

    def __init__(self, prior: Prior | None, grid: tuple[int, int], levels: int) -> None:
        self._grid, self._patch = grid, stored_array(prior, "patch", 2).astype(int)
        size, self._spread = self._patch.prod(), float(stored_array(prior, "spread"))
        weights = stored_array(prior, "weights", None)
        covariances = stored_array(prior, "covariances", len(weights), size, size)
        if min(self._patch.min(), self._spread, weights.min()) <= 0:
            raise InputError("The prior's 'patch', 'spread' and 'weights' must be positive.")
        if grid[0] == 1 < self._patch[0]:
            raise InputError("The prior was learned from images: set image_shape.")
        with single_thread():
            spectra = np.linalg.eigh(covariances.astype(float))
        # A patch has less say toward its edge.
        tapers = (np.exp(-(np.linspace(-1, 1, side) ** 2)) for side in self._patch)
        self._taper = np.outer(*tapers).ravel()
        self._wiener = functools.lru_cache(levels)(functools.partial(Wiener, weights, *spectra))

    def denoiser(self) -> Callable[[np.ndarray, float], np.ndarray]:
        """A function of (image, sigma) that lays its patches at other places in each call."""
        rng, strides = np.random.default_rng(0), np.ceil(STRIDE * self._patch).astype(int)

        def denoise(image: np.ndarray, sigma: float) -> np.ndarray:
            lines = zip(rng.integers(strides), strides, self._patch, self._grid, strict=True)
            rows, columns = (
                mirrored(np.arange(-shift - side // 4, end, step)[:, None] + np.arange(side), end)
                for shift, step, side, end in lines
            )
            places = rows[:, None, :, None] * self._grid[1] + columns[None, :, None, :]
            return self._denoise(image, sigma, places.reshape(-1, len(self._taper)))

        return denoise

    def _denoise(self, image: np.ndarray, sigma: float, places: np.ndarray) -> np.ndarray:
        """Each row of `places` holds one patch's indices into the flattened image."""
        wiener = self._wiener(np.clip(sigma / self._spread, 1e-6, 1e6) ** 2)
        patches = image.ravel()[places] / self._spread
        means = patches.mean(axis=1, keepdims=True)
        details = (patches - means).astype(np.float32)
        chosen = wiener.likeliest(details)
        says = (1 + wiener.freedoms[chosen, None]) ** -CONFIDENCE * self._taper
        estimates = says * (means + wiener.filtered(details, chosen))
        totals, counts = (np.bincount(places.ravel(), each.ravel()) for each in (estimates, says))
        return self._spread * (totals / counts).reshape(image.shape)
