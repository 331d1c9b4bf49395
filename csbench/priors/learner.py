"""The mixture prior as it is learned and stored. docs/recovery.md lists its arrays."""

from dataclasses import dataclass

import numpy as np

from csbench.core import contracts, validate
from csbench.core.errors import InputError
from csbench.core.progress import Ticker
from csbench.core.types import Dataset
from csbench.priors.clusters import memberships
from csbench.priors.folds import folds
from csbench.priors.gaussian import learn_gaussian
from csbench.priors.stored import Memo, Prior, stored_array

# The components are fitted to a sample of at most this many values (40 MB), within these counts.
MAX_VALUES = 10_000_000
SAMPLE_LIMITS = (1000, 20_000)
MOST_COMPONENTS = 128
SIZE_RATIO = 2.0
# An extreme is a bound of the signals if this share of all their values equals it.
PILE = 0.05

_priors: Memo[Prior] = Memo(2)


@dataclass(frozen=True)
class MixtureLearner:
    """Fits `mixtures` Gaussian mixtures, the largest with `components`, and each again by folds.

    With `components=None` the size follows from the number of signals.
    """

    components: int | None = None
    mixtures: int = 5

    def __post_init__(self) -> None:
        if self.components is not None:
            validate.whole_number("components", self.components, maximum=1000)
        validate.whole_number("mixtures", self.mixtures, maximum=20)

    def learn(self, train: Dataset) -> dict[str, np.ndarray]:
        train = contracts.checked_dataset(train)
        gaussian = learn_gaussian(train.signals)
        sample = _sample(*train.signals.shape)
        signals = train.signals[sample] - gaussian["mean"]
        scale = np.abs(signals).max() or 1.0
        signals /= scale
        splits = folds(len(sample), None if train.regions is None else train.regions[sample])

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
            "bounds": _bounds(train.signals),
        }

    def _sizes(self, count: int) -> list[int]:
        """One component, then the sizes that differ from it and from each other, rising."""
        largest = self.components or min(2 * np.sqrt(count), MOST_COMPONENTS)
        sizes = min(largest, count / 3) / SIZE_RATIO ** np.arange(self.mixtures)
        return sorted({1, *(max(1, round(size)) for size in sizes)})


def remembered_prior(learner: MixtureLearner, signals: np.ndarray) -> Prior:
    """For calls that bring signals and no prior: a design and its decodes then share one fit."""
    return _priors.get([signals], learner, lambda: learner.learn(Dataset(signals)))


def checked_prior(prior: Prior, dimension: int) -> dict[str, np.ndarray]:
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
    return arrays | {"signals": signals, "shares": shares, "bounds": bounds}


def _sample(count: int, dimension: int) -> np.ndarray:
    most = np.clip(MAX_VALUES // dimension, *SAMPLE_LIMITS)
    return np.sort(np.random.default_rng(0).permutation(count)[:most])


def _bounds(signals: np.ndarray) -> np.ndarray:
    """The least and the greatest value where values pile up at them, and otherwise ∓∞."""
    extremes = np.array([signals.min(), signals.max()])
    piles = np.array([np.count_nonzero(signals == extreme) for extreme in extremes])
    return np.where(piles >= max(PILE * signals.size, 10), extremes, [-np.inf, np.inf])
