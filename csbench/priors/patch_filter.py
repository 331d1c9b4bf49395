"""Denoising with the patch mixture: each patch gets its likeliest component's Wiener filter."""

import functools
from collections.abc import Callable

import numpy as np
import scipy

from csbench.core.errors import InputError
from csbench.core.linalg import single_thread
from csbench.operators.shapes import mirrored
from csbench.priors.stored import Prior, stored_array
from csbench.priors.wiener import Wiener

# Where patches overlap, one that keeps k degrees of freedom counts as k to the minus this.
CONFIDENCE = 1.5
# A round's patches lie this share of a side apart.
STRIDE = 0.55
# How much of the half-size image's correction is taken, and its blur in pixels.
COARSE_SAY, COARSE_BLUR = 0.8, 0.8


class PatchFilter:
    """For images of shape `grid`. It keeps its set-up for the latest `levels` noise levels."""

    def __init__(self, prior: Prior | None, grid: tuple[int, int, int], levels: int) -> None:
        self._patch = stored_array(prior, "patch", 2).astype(int)
        size, self._spread = self._patch.prod(), float(stored_array(prior, "spread"))
        weights = stored_array(prior, "weights", None)
        covariances = stored_array(prior, "covariances", len(weights), size, size)
        if min(self._patch.min(), self._spread, weights.min()) <= 0:
            raise InputError("The prior's 'patch', 'spread' and 'weights' must be positive.")
        if grid[1] == 1 < self._patch[0]:
            raise InputError("The prior was learned from images: set image_shape.")
        with single_thread():
            spectra = np.linalg.eigh(covariances.astype(float))
        # A patch has less say toward its edge.
        tapers = (np.exp(-(np.linspace(-1, 1, side) ** 2)) for side in self._patch)
        self._taper = np.outer(*tapers).ravel()
        self._wiener = functools.lru_cache(2 * levels)(functools.partial(Wiener, weights, *spectra))

    def denoiser(self) -> Callable[[np.ndarray, float], np.ndarray]:
        """A function of (image, sigma) that lays its patches at other places in each call."""
        rng, strides = np.random.default_rng(0), np.ceil(STRIDE * self._patch).astype(int)

        def one_scale(image: np.ndarray, sigma: float) -> np.ndarray:
            lines = zip(rng.integers(strides), strides, self._patch, image.shape, strict=True)
            rows, columns = (
                mirrored(np.arange(-shift - side // 4, end, step)[:, None] + np.arange(side), end)
                for shift, step, side, end in lines
            )
            places = rows[:, None, :, None] * image.shape[1] + columns[None, :, None, :]
            return self._denoise(image, sigma, places.reshape(-1, len(self._taper)))

        def two_scales(image: np.ndarray, sigma: float) -> np.ndarray:
            """Images look alike at half the size, where a patch sees more and the noise is less."""
            fine, (top, left) = one_scale(image, sigma), rng.integers(2, size=2)
            coarse = one_scale(_halved(image, top, left), sigma / 2)
            change = (coarse - _halved(fine, top, left)).repeat(2, axis=0).repeat(2, axis=1)
            change = scipy.ndimage.gaussian_filter(change, COARSE_BLUR)
            return fine + COARSE_SAY * change[top:, left:][: len(image), : image.shape[1]]

        f = two_scales if self._patch.min() > 1 else one_scale
        return lambda x, s: np.array([f(p, s) for p in x])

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


def _halved(image: np.ndarray, top: int, left: int) -> np.ndarray:
    """The means of 2 × 2 pixels, after a mirrored margin of 0 or 1 at the top and the left."""
    margins = [
        (before, (side + before) % 2) for side, before in zip(image.shape, (top, left), strict=True)
    ]
    padded = np.pad(image, margins, "symmetric")
    return (padded[::2, ::2] + padded[1::2, ::2] + padded[::2, 1::2] + padded[1::2, 1::2]) / 4
