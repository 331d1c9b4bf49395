"""Denoising with the patch mixture: each patch gets its likeliest component's Wiener filter.

Channels are first turned into uncorrelated mixes. A patch has one component in all of those, with
its covariance scaled to the strength of each. So they share their edges, at a cost that is linear.
"""

import functools
from collections.abc import Callable

import numpy as np
import scipy

from csbench.core.errors import InputError
from csbench.core.layout import Shape
from csbench.operators.shapes import mirrored
from csbench.priors.patch_learner import channel_covariance
from csbench.priors.phase import smooth_phase
from csbench.priors.stored import Prior, stored_array
from csbench.priors.wiener import Components, Wiener, denoise

# Where patches overlap, one that keeps k degrees of freedom counts as k to the minus this.
CONFIDENCE = 1.75
# A round's patches lie this share of a side apart.
STRIDE = 0.55
# How much of the half-size image's correction is taken, and its blur in pixels.
COARSE_SAY, COARSE_BLUR = 0.8, 0.8
# The strongest mixes choose a patch's component. None counts as fainter than this, of a mean of 1.
CHOOSERS, FAINTEST = 8, 1e-4
# So many components are weighed exactly for each patch.
SHORTLIST = 4
# How far the mixes follow the training signals, and not the signal at hand.
TRAINING_SAY = 0.5
# The variances to expect of the real and the imaginary part, once a smooth phase is taken out.
PARTS = np.diag([1.6, 0.4])
# The set-up is kept for so many noise levels.
KEPT_LEVELS = 32


class PatchFilter:
    """For signals of this `shape`."""

    def __init__(self, prior: Prior | None, shape: Shape) -> None:
        self._patch = stored_array(prior, "patch", 2).astype(int)
        size, self._spread = self._patch.prod(), float(stored_array(prior, "spread"))
        weights = stored_array(prior, "weights", None)
        covariances = stored_array(prior, "covariances", len(weights), size, size)
        if min(self._patch.min(), self._spread, weights.min()) <= 0:
            raise InputError("The prior's 'patch', 'spread' and 'weights' must be positive.")
        if shape[1] == 1 < self._patch[0]:
            raise InputError("The prior was learned from images: set image_shape.")
        self._shared = (
            stored_array(prior, "channels", shape[0], shape[0]) if shape[0] > 1 else np.eye(1)
        )
        # A patch has less say toward its edge.
        tapers = (np.exp(-(np.linspace(-1, 1, side) ** 2)) for side in self._patch)
        self._taper = np.outer(*tapers)
        self._wiener = functools.lru_cache(KEPT_LEVELS)(
            functools.partial(Wiener, Components(weights, covariances))
        )

    def denoiser(self) -> Callable[[np.ndarray, float], np.ndarray]:
        """A function of (image, sigma) that lays its patches at other places in each call."""
        rng, strides = np.random.default_rng(0), np.ceil(STRIDE * self._patch).astype(int)

        def one_scale(image: np.ndarray, sigma: float) -> np.ndarray:
            lines = zip(rng.integers(strides), strides, self._patch, image.shape[1:], strict=True)
            rows, columns = (
                mirrored(np.arange(-shift - side // 4, end, step)[:, None] + np.arange(side), end)
                for shift, step, side, end in lines
            )
            return self._denoise(image, sigma, rows, columns)

        def two_scales(image: np.ndarray, sigma: float) -> np.ndarray:
            """Images look alike at half the size, where a patch sees more and the noise is less."""
            fine, (top, left) = one_scale(image, sigma), rng.integers(2, size=2)
            coarse = one_scale(_halved(image, top, left), sigma / 2)
            change = (coarse - _halved(fine, top, left)).repeat(2, axis=1).repeat(2, axis=2)
            change = scipy.ndimage.gaussian_filter(change, COARSE_BLUR, axes=(1, 2))
            return fine + COARSE_SAY * change[:, top:, left:][:, : fine.shape[1], : fine.shape[2]]

        on_real = two_scales if self._patch.min() > 1 else one_scale

        def on_any(image: np.ndarray, sigma: float) -> np.ndarray:
            """Less its smooth phase, a complex channel is a strong real one and a faint one."""
            if not np.iscomplexobj(image):
                return on_real(image, sigma)
            turned = image / (phase := smooth_phase(image))
            real, imaginary = np.split(on_real(np.vstack([turned.real, turned.imag]), sigma), 2)
            return phase * (real + 1j * imaginary)

        return on_any

    def _denoise(self, image: np.ndarray, sigma: float, *places: np.ndarray) -> np.ndarray:
        """`places` are the rows of each line of patches, and the columns of each column of them."""
        from csbench.priors.patch_loops import cut, pasted

        mixes, strengths = self._mixes(image)
        noises = np.clip(sigma / self._spread, 1e-6, 1e6) ** 2 / strengths
        if len(image) > 1:  # The mixes then share a few set-ups.
            noises = 2 ** np.round(np.log2(noises))
        units = self._spread * np.sqrt(strengths)
        planes = (mixes / units[:, None]).dot(image.reshape(len(image), -1)).reshape(image.shape)
        details, means = zip(*(cut(plane, *places) for plane in planes), strict=True)
        # The faint mixes are smooth too, so their patches' means shrink toward each other.
        for faint, noise in zip(means[1:], noises[1:] / self._taper.size, strict=True):
            faint -= (faint - faint.mean()) * noise / (faint.var() + noise)
        wieners = list(map(self._wiener, noises))
        chosen = denoise(wieners, details, CHOOSERS, SHORTLIST)
        says = (1 + wieners[0].freedoms[chosen]) ** -CONFIDENCE
        for plane, detail, mean in zip(planes, details, means, strict=True):
            plane[:] = pasted(detail, mean, says, self._taper, *places)
        return (mixes.T * units).dot(planes.reshape(len(image), -1)).reshape(image.shape)

    def _mixes(self, image: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Orthonormal mixes of the channels, and their variances, which fall and average 1."""
        if len(image) == 1:
            return np.ones((1, 1)), np.ones(1)
        own = channel_covariance([image[None] / self._spread])
        shared = self._shared if len(own) == len(self._shared) else np.kron(PARTS, self._shared)
        strengths, mixes = np.linalg.eigh(TRAINING_SAY * shared + (1 - TRAINING_SAY) * own)
        return mixes.T[::-1], np.maximum(strengths[::-1], FAINTEST)


def _halved(image: np.ndarray, top: int, left: int) -> np.ndarray:
    """The means of 2 × 2 pixels, after a mirrored margin of 0 or 1 at the top and the left."""
    sides = zip(image.shape[1:], (top, left), strict=True)
    x = np.pad(image, [(0, 0), *((by, (side + by) % 2) for side, by in sides)], "symmetric")
    return (x[:, ::2, ::2] + x[:, 1::2, ::2] + x[:, ::2, 1::2] + x[:, 1::2, 1::2]) / 4
