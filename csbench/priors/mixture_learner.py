"""The mixture prior as it is learned and stored. docs/reference/formats.md lists its arrays."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Annotated

import numpy as np

from csbench.core.errors import InputError
from csbench.core.progress import Ticker
from csbench.core.settings import whole
from csbench.core.types import Dataset
from csbench.priors.clipping import piled_bounds
from csbench.priors.clusters import memberships
from csbench.priors.folds import folds
from csbench.priors.gaussian import learn_gaussian
from csbench.priors.privacy import owners_of, without_outliers
from csbench.priors.stored import Prior, stored_array

# The components are fitted to a sample of at most this many values (40 MB), within these counts.
MAX_VALUES = 10_000_000
SAMPLE_LIMITS = (1000, 20_000)
# Likewise the validation signals, which every set-up decodes about twenty times.
VALIDATION_VALUES = 2_000_000
VALIDATION_LIMITS = (50, 500)
MOST_COMPONENTS = 160
SIZE_RATIO = 2.0

Components = Annotated[int | None, whole(maximum=1000)]
Mixtures = Annotated[int, whole(maximum=20)]


@dataclass(frozen=True)
class MixtureLearner:
    """Fits `mixtures` Gaussian mixtures, the largest with `components`, and each again by folds.

    With `components=None` the size follows from the number of signals.
    """

    components: int | None
    mixtures: int

    def learn(self, train: Dataset) -> dict[str, np.ndarray]:
        train = without_outliers(train)
        gaussian = learn_gaussian(train.signals)
        sample = _sample(*train.signals.shape)
        signals = train.signals[sample] - gaussian["mean"]
        scale = np.abs(signals).max() or 1.0
        signals /= scale
        regions = None if train.regions is None else train.regions[sample]
        groups = None if train.groups is None else np.asarray(train.groups)[sample]
        enough = np.clip(VALIDATION_VALUES // signals.shape[1], *VALIDATION_LIMITS)
        splits = folds(len(sample), regions, enough, groups)

        sizes, ticker = self._sizes(len(sample)), Ticker("Mixture")
        components, shares = (part[None] for part in memberships(signals, sizes))
        padding = ((0, len(splits)), (0, 0), (0, 0), (0, 0))
        components, shares = np.pad(components, padding), np.pad(shares, padding)
        validates = np.zeros(len(sample), np.int8)
        for fit, (kept, held_out) in enumerate(splits, start=1):
            ticker.update(f"fit {fit} of {len(splits) + 1}")
            components[fit][:, kept], shares[fit][:, kept] = memberships(signals[kept], sizes)
            validates[held_out] = fit
        return gaussian | {
            "signals": signals.astype(np.float32),
            "scale": np.array(scale),
            "components": components,
            "shares": shares,
            "validates": validates,
            "owners": owners_of(train)[sample],
            "bounds": piled_bounds(train.signals),
        }

    def _sizes(self, count: int) -> list[int]:
        """One component, then the sizes that differ from it and from each other, rising."""
        largest = self.components or min(2 * np.sqrt(count), MOST_COMPONENTS)
        sizes = min(largest, count / 3) / SIZE_RATIO ** np.arange(self.mixtures)
        return sorted({1, *(max(1, round(size)) for size in sizes)})


def is_older(prior: Prior | None) -> bool:
    """Whether a release stored it whose codecs held the signals. It decodes as it did then."""
    return isinstance(prior, Mapping) and "signals" in prior and "owners" not in prior


def checked_prior(prior: Prior | None, dimension: int) -> dict[str, np.ndarray]:
    """The arrays of a learned prior, once they are known to fit these signals and each other."""
    signals = stored_array(prior, "signals", None, dimension)
    shares = stored_array(prior, "shares", None, None, len(signals), None)
    shapes: dict[str, tuple[int | None, ...]] = {
        "mean": (dimension,),
        "factor": (None, dimension),
        "scale": (),
        "components": shares.shape,
        "validates": (len(signals),),
    }
    arrays = {name: stored_array(prior, name, *shape) for name, shape in shapes.items()}
    if arrays["validates"].max() >= len(shares) or not (shares > 0).any(axis=(2, 3)).all():
        raise InputError("The prior lacks a fit that it refers to. Learn it again.")
    bounds = stored_array(prior, "bounds", 2, finite=False)
    count = len(signals)
    owners = np.arange(count) if is_older(prior) else stored_array(prior, "owners", count)
    return arrays | {"signals": signals, "shares": shares, "bounds": bounds, "owners": owners}


def _sample(count: int, dimension: int) -> np.ndarray:
    most = np.clip(MAX_VALUES // dimension, *SAMPLE_LIMITS)
    return np.sort(np.random.default_rng(0).permutation(count)[:most])
