"""The built-in policy of adaptive sensing: what the answers so far say about the other rows.

Blocks are of several kinds, such as flat, striped or with a heartbeat. Each kind has a variance
along each row of the bank, and the answers weigh the kinds.
"""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import scipy

from csbench.core.linalg import single_thread
from csbench.priors.privacy import FEWEST

BLOCKS_A_KIND, MOST_KINDS, MOST_VALUES, ROUNDS = 30, 192, 2**24, 15
# A kind's variances are drawn toward the usual profile, as if so many more blocks had that.
PSEUDO_COUNT = 4
# Answers are less independent than the model assumes, so their evidence is divided by this.
TEMPERATURE = 3
# A row's variance follows so many related rows. Its kind counts as much as this much likeness.
NEIGHBOURS, DOUBT = 48, 0.4
# A variance below this share of the mean counts as that.
FAINTEST = 1e-9


@dataclass(frozen=True)
class MixturePolicy:
    """With `nested`, the bank's rows need not be orthogonal, and are taken in their order."""

    nested: bool = False

    def learn(self, bank: np.ndarray, signals: np.ndarray, sigma: float) -> dict[str, np.ndarray]:
        chosen = np.random.default_rng(0).permutation(len(signals))
        signals = signals[chosen[: max(MOST_VALUES // signals.shape[1], 2)]]
        centred = signals - (mean := signals.mean(axis=0))
        centred = centred / (scale := np.sqrt(np.mean(centred**2)) or 1.0)
        model = {"mean": bank @ mean, "scale": np.array(scale)}
        with single_thread():
            values, rest = centred @ bank.T, np.zeros(len(centred))
            if self.nested:
                model["news"], values, rest = _news(centred, values, sigma / scale)
            shares, variances = _kinds(squares := np.square(values, dtype=np.float32))
            if not self.nested:
                model |= _neighbours(squares / (shares @ variances).astype(np.float32))
        counts = shares.sum(axis=0)
        model |= {"weights": counts / counts.sum(), "variances": variances}
        return model | {"rest": rest @ shares / counts}

    def errors(self, model: Mapping[str, np.ndarray], y: np.ndarray, sigma: float) -> np.ndarray:
        is_known, scale = ~np.isnan(y), float(model["scale"])
        values, noise = np.where(is_known, y - model["mean"], 0) / scale, (sigma / scale) ** 2
        if is_nested := "news" in model:  # Those variances hold the noise already.
            values, noise = values @ model["news"].T * is_known, 0.0
        used = is_known.any(axis=0)
        seen = model["variances"][:, used].astype(float) + noise
        misfits = values[:, used] ** 2 @ (1 / seen).T + is_known[:, used] @ np.log(seen).T
        logs = np.log(model["weights"]) - misfits / (2 * TEMPERATURE)
        chances = np.exp(logs - logs.max(axis=1, keepdims=True))
        chances /= chances.sum(axis=1, keepdims=True)
        errors = chances @ model["variances"]
        if "neighbours" in model:
            errors *= _surprise(model, values**2 / (errors + noise), is_known)
        errors = np.where(is_known, errors * noise / (errors + noise), errors)
        if is_nested:  # The largest first, so that the rows are asked in order.
            falling = -np.sort(-errors, axis=1)
            places = np.arange(y.shape[1]) - is_known.sum(axis=1, keepdims=True)
            errors = np.take_along_axis(falling, places % y.shape[1], axis=1)
            errors[:, 0] += chances @ model["rest"]
        return errors * scale**2


def _neighbours(surprises: np.ndarray) -> dict[str, np.ndarray]:
    """For each row, the others that tend to be louder than their kind says when it is."""
    logs = np.log(surprises + 0.3)
    logs -= logs.mean(axis=0)
    logs /= np.linalg.norm(logs, axis=0) + FAINTEST
    likeness = logs.T @ logs - 3 / np.sqrt(len(logs)) - np.eye(logs.shape[1])
    neighbours = np.argsort(-likeness, axis=1, kind="stable")[:, :NEIGHBOURS]
    says = np.take_along_axis(likeness, neighbours, axis=1).clip(0)
    return {"neighbours": neighbours.astype(np.int16), "says": says}


def _surprise(
    model: Mapping[str, np.ndarray], surprises: np.ndarray, is_known: np.ndarray
) -> np.ndarray:
    """How much louder than expected each row's measured neighbours were."""
    (rows, count), parts = model["says"].shape, (model["says"].ravel(), model["neighbours"].ravel())
    says = scipy.sparse.csr_array((*parts, count * np.arange(rows + 1)), shape=(rows, rows))
    return ((DOUBT + says @ surprises.T) / (DOUBT + says @ is_known.T.astype(float))).T


def _news(
    signals: np.ndarray, y: np.ndarray, sigma: float
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """How far each answer moves the best linear estimate from the answers before it.

    That is a triangular map, its values on these signals, and the squared error that then remains.
    """
    gram = y.T @ y / len(y)
    gram += (sigma**2 + FAINTEST * gram.trace()) * np.eye(len(gram))
    whitening = scipy.linalg.solve_triangular(
        np.linalg.cholesky(gram), np.eye(len(gram)), lower=True
    )
    moves = whitening @ y.T @ signals / len(y)
    white = (y + sigma * np.random.default_rng(0).standard_normal(y.shape)) @ whitening.T
    sizes = np.linalg.norm(moves, axis=1)
    return sizes[:, None] * whitening, sizes * white, np.sum((signals - white @ moves) ** 2, axis=1)


def _kinds(squares: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each block's share in each kind, and the kinds' variances, by expectation–maximisation."""
    count = int(np.clip(len(squares) // BLOCKS_A_KIND, 1, MOST_KINDS))
    usual = squares.mean(axis=0) + FAINTEST
    loudness = (squares / usual).mean(axis=1)
    # They start as kinds of rising loudness, and part by shape from there.
    shares = np.eye(count, dtype=np.float32)[loudness.argsort().argsort() * count // len(squares)]
    for _ in range(ROUNDS):
        counts = shares.sum(axis=0)
        prior = np.outer(loudness @ shares / counts, usual)
        variances = (shares.T @ squares + PSEUDO_COUNT * prior) / (counts[:, None] + PSEUDO_COUNT)
        variances += FAINTEST
        # A kind of very few blocks would show them in a codec, so the other kinds take those.
        is_kept = counts >= min(FEWEST, counts.max())
        counts, variances = counts[is_kept], variances[is_kept]
        misfits = squares @ (1 / variances).T + np.log(variances).sum(axis=1)
        shares = scipy.special.softmax(np.log(counts) - misfits / (2 * TEMPERATURE), axis=1)
        shares = np.maximum(shares, 1e-12)  # Smaller numbers would slow the products.
    return shares.astype(float), variances.astype(float)
