"""A Gaussian mixture of mean zero on small patches, each less its own mean."""

from dataclasses import dataclass

import numpy as np

from csbench.core import contracts
from csbench.core.complex import is_complex
from csbench.core.errors import InputError
from csbench.core.linalg import single_thread
from csbench.core.progress import Ticker
from csbench.core.types import Dataset
from csbench.operators.shapes import with_channels
from csbench.priors.clusters import k_means
from csbench.priors.phase import smooth_phase
from csbench.priors.privacy import without_outliers
from csbench.priors.wiener import Components, Wiener, denoise

# A patch's side in an image, and its length in a recording.
SIDE = 7
LENGTH = 48
MAX_VALUES = 144
# There are no more components than leave this many distinct patches to each.
LEAST_PATCHES = 200
# Each round draws new patches, this many a component: on the same ones EM would soon stick.
DRAWS = (300, *[1000] * 10, *[2500] * 6)
# In the last rounds no component is started anew.
SETTLING = 4
MAX_DRAWN_VALUES = 32_000_000
# In the signals' variances. More would merge the faint patches, which then all count as flat.
BLUR = 1e-4
# k-means sees patches at one contrast, unless theirs is below this many standard deviations.
FAINT = 0.1
# With so little noise, more components must be weighed exactly than in a decode.
SHORTLIST = 10


@dataclass(frozen=True)
class PatchLearner:
    """Fits up to `components` components to patches of side `patch`, from the whole signals.

    "level" and "spread" are the signals' mean, and their root mean square about their own means.
    "ends" are their least and their greatest value.
    "weights" and "covariances" are the mixture, in units of the spread, and "patch" is its shape.
    A complex signal counts by its real part less its smooth phase, which is nearly its magnitude.
    Each channel counts as a signal. With several, "channels" is their `channel_covariance`.
    """

    components: int
    patch: int | None

    def learn(self, train: Dataset) -> dict[str, np.ndarray]:
        train = contracts.checked_dataset(train)
        signals = _stacks(train if train.sources else without_outliers(train))
        signals = [(x / smooth_phase(x)).real if is_complex(x) else x for x in signals]
        stacks = [each.reshape(-1, *each.shape[2:]) for each in signals]
        patch, values = self._shape(stacks), sum(stack.size for stack in stacks)
        level, spread = _level_and_spread(stacks, values)
        distinct = min(values, _distinct(stacks, patch))
        size = int(np.clip(distinct // LEAST_PATCHES, 1, self.components))
        rng, ticker, model = np.random.default_rng(0), Ticker("Patch mixture"), None
        most = min(2 * values, MAX_DRAWN_VALUES // (patch[0] * patch[1]))
        with single_thread():
            for done, draws in enumerate(DRAWS if size > 1 else DRAWS[-1:]):
                ticker.update(f"round {done} of {len(DRAWS)}")
                points = _sample(stacks, patch, min(size * draws, most), spread, rng)
                if model is None:
                    contrasts = np.hypot(points.std(axis=1, keepdims=True), FAINT)
                    chosen = k_means(points / contrasts, size, 0)
                else:
                    chosen = denoise([model], [points.copy()], 1, SHORTLIST)
                if done < len(DRAWS) - SETTLING:
                    _revive(points, chosen, size)
                weights, covariances = _moments(points, chosen)
                model = Wiener(Components(weights, covariances), BLUR)
        shared = channel_covariance([each / spread for each in signals])
        return ({"channels": shared} if len(shared) > 1 else {}) | {
            "level": np.array(level),
            "spread": np.array(spread),
            "ends": np.array([min(map(np.min, stacks)), max(map(np.max, stacks))]),
            "patch": np.array(patch),
            "weights": weights,
            "covariances": covariances.astype(np.float32),
        }

    def _shape(self, stacks: list[np.ndarray]) -> tuple[int, int]:
        height, width = (max(stack.shape[axis] for stack in stacks) for axis in (1, 2))
        side = self.patch or (SIDE if min(height, width) > 1 else LENGTH)
        patch = min(side, height), min(side, width)
        if patch[0] * patch[1] > MAX_VALUES:
            raise InputError(f"patch must be at most 12 for images, not {self.patch}.")
        return patch


def channel_covariance(stacks: list[np.ndarray]) -> np.ndarray:
    """That of the steps between neighbours, scaled so that the channels' variances average 1."""
    steps = (np.diff(stack, axis=axis) for stack in stacks for axis in (2, 3))
    moment = np.sum([np.tensordot(x, x, ((0, 2, 3), (0, 2, 3))) for x in steps], axis=0)
    return moment / (np.diagonal(moment).mean() or 1.0)


def _stacks(train: Dataset) -> list[np.ndarray]:
    """The signals, as arrays of shape (count, channels, height, width)."""
    if train.sources is None:
        shape = with_channels(train.image_shape or train.signals.shape[1:])
        return [train.signals.reshape(-1, *shape)]
    stacks = [x.reshape(1, *with_channels(x.shape)) for _, x in sorted(train.sources.items())]
    if len({stack.shape[1] for stack in stacks}) > 1:
        raise InputError("The training signals must all have the same number of channels.")
    return stacks


def _distinct(stacks: list[np.ndarray], patch: tuple[int, int]) -> int:
    """How many patches `_sample` can draw. A signal that is no larger than one has only itself."""
    places = sum(len(x) * np.maximum(np.subtract(x.shape[1:], patch) + 1, 1).prod() for x in stacks)
    return int(places) * (8 if patch[0] == patch[1] else 1)


def _level_and_spread(stacks: list[np.ndarray], values: int) -> tuple[float, float]:
    unit = max(np.abs(stack).max() for stack in stacks) or 1.0
    level = sum((stack / unit).sum() for stack in stacks) / values
    variance = sum((stack / unit).var(axis=(1, 2)).mean() * stack.size for stack in stacks) / values
    if variance < 1e-28:
        raise InputError("Each training signal is constant, so there are no patches to learn.")
    return unit * level, unit * np.sqrt(variance)


def _sample(
    stacks: list[np.ndarray],
    patch: tuple[int, int],
    count: int,
    spread: float,
    rng: np.random.Generator,
) -> np.ndarray:
    """Patches from random places, less their means. Square ones are also flipped and turned."""
    sizes, found = np.array([stack.size for stack in stacks]), []
    for stack, share in zip(stacks, rng.multinomial(count, sizes / sizes.sum()), strict=True):
        lines = zip(patch, stack.shape[1:], strict=True)
        padding = [(0, 0), *((0, max(side - end, 0)) for side, end in lines)]
        padded = np.pad(stack, padding, "symmetric") if np.any(padding) else stack
        windows = np.lib.stride_tricks.sliding_window_view(padded, patch, axis=(1, 2))
        rows, columns, signals = (rng.integers(windows.shape[k], size=share) for k in (1, 2, 0))
        patches = windows[signals, rows, columns].reshape(share, patch[0] * patch[1]) / spread
        patches -= patches.mean(axis=1, keepdims=True)
        # Clustering amplifies rounding, so drop the last digits, which depend on the data's unit.
        patches *= 4096
        found.append(np.rint(patches, out=patches).astype(np.float32).reshape(-1, *patch) / 4096)
    patches = np.concatenate(found)
    if patch[0] == patch[1]:
        for start in range(8):
            turned = np.rot90(patches[start::8], start // 2, axes=(1, 2))
            patches[start::8] = turned[:, ::-1] if start % 2 else turned
    return patches.reshape(count, -1)


def _revive(points: np.ndarray, chosen: np.ndarray, size: int) -> None:
    """Each component that is left with too few patches takes half of a busy one's, in place."""
    counts, half = np.bincount(chosen, minlength=size), points.shape[1] // 2
    busiest = np.argsort(-np.bincount(chosen, np.vecdot(points, points), size), kind="stable")
    for starved, busy in zip(np.flatnonzero(counts < 2 * points.shape[1]), busiest, strict=False):
        members = np.flatnonzero(chosen == busy)
        squares = points[members] ** 2
        chosen[members[squares[:, :half].sum(axis=1) > squares[:, -half:].sum(axis=1)]] = starved


def _moments(points: np.ndarray, chosen: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The weights, and the covariances about zero: one then serves a patch and its negative."""
    order, counts = np.argsort(chosen, kind="stable"), np.bincount(chosen)
    groups = (points[own] for own in np.split(order, counts.cumsum()[:-1]) if len(own))
    covariances = np.array([own.T @ own / len(own) for own in groups], float)
    return counts[counts > 0] / len(points), covariances
