"""What keeps a prior from showing one training signal. docs/deploying.md says what is left."""

import warnings
from dataclasses import replace

import numpy as np

from csbench.core import contracts
from csbench.core.complex import interleaved, is_complex
from csbench.core.linalg import norms, single_thread
from csbench.core.types import Dataset

# Any model of fewer signals than this gives them away.
FEWEST = 4
# A model of fewer than this gives much of them away.
FEW = 10
# An outlier lies this many times as far out as the others.
FAR = 3.0
# It is then a principal axis, to within this cosine.
ALIGNED = 0.9
# It is drawn in to this many times their distance. Nearer costs accuracy with few signals.
DRAWN_IN = 2.0
# Only so many of the farthest signals are examined at a time.
SUSPECTS = 64
# With fewer groups than this, a model that blends several of them in each part is a poor one.
FEWEST_GROUPS = 8


def warn_if_few(count: int) -> None:
    if count < FEW:
        warnings.warn(
            f"This codec was learned from only {count} signal{'s' * (count > 1)}, too few to hide "
            "any. Share it only as you would share them.",
            stacklevel=3,
        )


def owners_of(train: Dataset) -> np.ndarray:
    """A number for each signal, shared by those that count as one.

    Those are a group's signals; or else the windows that start in one stretch; or else copies.
    """
    if train.groups is not None and len(set(train.groups)) >= FEWEST_GROUPS:
        keys = np.asarray(train.groups).tolist()
    elif train.regions is not None:
        starts, stops = np.moveaxis(train.regions, 2, 0)
        keys = [cell.tobytes() for cell in starts // np.maximum(stops - starts, 1)]
    else:
        keys = [signal.tobytes() for signal in train.signals]
    numbers: dict[object, int] = {}
    return np.array([numbers.setdefault(key, len(numbers)) for key in keys], np.int32)


def without_outliers(train: Dataset) -> Dataset:
    """Checked. A signal that the mean or a principal axis would show is drawn in."""
    train = contracts.checked_dataset(train)
    signals = train.signals.copy()
    values = interleaved(signals) if is_complex(signals) else signals
    centre = np.median(values[:: max(1, len(values) // 256)], axis=0)
    distances = norms(values - centre)
    usual = np.median(distances[distances > 0]) if distances.any() else 0.0
    if distances.max() <= FAR * usual or (owners := owners_of(train)).max() + 1 < FEWEST:
        return train
    with single_thread():
        while len(found := _outliers(values - centre, distances, usual, owners)):
            shares = DRAWN_IN * usual / distances[found]
            values[found] = centre + (values[found] - centre) * shares[:, None]
            distances[found] *= shares
    return replace(train, signals=signals)


def _outliers(
    offsets: np.ndarray, distances: np.ndarray, usual: float, owners: np.ndarray
) -> np.ndarray:
    suspects = np.argsort(-distances)[:SUSPECTS]
    suspects = suspects[distances[suspects] > FAR * usual]
    directions = offsets[suspects] / distances[suspects, None]
    reaches = offsets @ directions.T / distances.max()
    pulls = reaches.T @ offsets  # The covariance times each direction.
    is_axis = np.vecdot(pulls, directions) > ALIGNED * norms(pulls)
    each = np.zeros((owners.max() + 1, len(suspects)))
    np.maximum.at(each, owners, np.abs(reaches))
    others = np.partition(each, -FEWEST, axis=0)[-FEWEST] * distances.max()
    return suspects[is_axis & (distances[suspects] > FAR * others)]
