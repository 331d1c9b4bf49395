"""Fitting a predictor to an instrument's noisy readings, and scoring what it says."""

import time
from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from csbench.core import contracts
from csbench.core.complex import interleaved, is_complex
from csbench.core.errors import InputError
from csbench.core.seeds import seed_global_generators
from csbench.core.signals import Signals
from csbench.core.targets import are_classes
from csbench.data.split import independent_groups
from csbench.pipeline.fitted import Fitted
from csbench.pipeline.instrument import Instrument
from csbench.pipeline.scores import Scores
from csbench.pipeline.task import Task
from csbench.plugins import adapter
from csbench.plugins.parts import Part

# Each training signal is read so often, each time with new noise, that there are about so many
# readings; or fewer under an adaptive design, which is slow.
READINGS, ADAPTIVE_READINGS, MOST_READS = 200_000, 4000, 100


def fitted_predictor(instrument: Instrument, predictor: Part, task: Task) -> Fitted:
    """Its `prior` is what `fit` returned, if that is arrays; or else its part holds the model."""
    train, built = task.train, predictor.build()
    reads = (ADAPTIVE_READINGS if instrument.schedule else READINGS) // len(train)
    # One that knows no groups would take a signal's readings for neighbours, and validate on them.
    repeats = instrument.noise.sigma and adapter.takes(built, "fit", "groups")
    seed = task.trial.seed_for("fit")
    seeds = [(seed + k) % 2**32 for k in range(min(max(reads, 1), MOST_READS) if repeats else 1)]
    y = np.vstack([instrument.measure(np.asarray(train.items), each).y for each in seeds])
    targets = np.concatenate([targets_of(train)] * len(seeds))
    groups = np.tile(independent_groups(train, train), len(seeds))
    seed_global_generators(seed)
    started = time.perf_counter()
    answer = adapter.call(built.fit, _features(y), targets, groups=groups)
    fitted = Fitted(predictor, instrument, is_fit=True)
    if isinstance(answer, Mapping):
        fitted.prior = contracts.checked_arrays("fit()", answer)
    else:
        fitted = replace(fitted, decoder=Part.of(built), is_fit=False)
    fitted.fit_seconds = time.perf_counter() - started
    return fitted


def predicted(fitted: Fitted, y: np.ndarray) -> np.ndarray:
    built = fitted.decoder.build()
    if not adapter.can(built, "predict"):
        raise InputError("This codec recovers signals. One that predicts is of experiment=predict.")
    is_paired = is_complex(fitted.instrument.matrix) or not fitted.instrument.real_signals
    answer = adapter.call(built.predict, _features(y + 0j if is_paired else y), prior=fitted.prior)
    if np.shape(answer)[:1] != (len(y),):
        raise InputError(f"predict() must give one answer for each of {len(y):,} signals.")
    return np.asarray(answer)


def targets_of(signals: Signals) -> np.ndarray:
    assert signals.targets is not None
    return signals.targets


def guessed(known: np.ndarray, count: int) -> np.ndarray:
    """With no measurement: the commonest class, or the mean."""
    classes, counts = np.unique(known, return_counts=True)
    return np.array(
        [classes[counts.argmax()] if are_classes(known) else known.mean(axis=0)] * count
    )


def errors(truth: np.ndarray, answers: np.ndarray, known: np.ndarray) -> Scores:
    """For each signal, terms whose mean is the score, so that methods can be paired over them."""
    if answers.size != truth.size:
        raise InputError(f"predict() must give the shape {truth.shape}, not {answers.shape}.")
    answers = answers.reshape(truth.shape)
    if are_classes(known):
        if not np.isin(answers, known).all():
            raise InputError(
                "The predictor's answers are no classes. Use a classifier, or set "
                "target_type=quantities."
            )
        _, kinds, counts = np.unique(truth, return_inverse=True, return_counts=True)
        wrong, weights = 1.0 * (answers != truth), len(truth) / len(counts) / counts[kinds]
        return {"error_rate": wrong, "balanced_error_rate": wrong * weights}
    if answers.dtype.kind not in "iuf" or not np.isfinite(answers).all():
        raise InputError("The predictor's answers must be finite numbers.")
    misses = (answers - truth).reshape(len(truth), -1)
    spreads = np.where(np.ptp(known, axis=0) > 0, known.std(axis=0), np.inf)
    found = {"rmse": _root(misses), "relative_rmse": _root(misses / spreads)}
    each = {f"rmse_{k}": _root(misses[:, [k]]) for k in range(misses.shape[1])}
    return found | (each if len(each) > 1 else {})


def _root(misses: np.ndarray) -> np.ndarray:
    """The square root's tangent at the mean square, which keeps both its value and its spread."""
    squares = np.mean(misses**2, axis=1)
    return (squares + squares.mean()) / (2 * np.sqrt(squares.mean()) or 1)


def _features(y: np.ndarray) -> np.ndarray:
    """Real numbers. A row that an adaptive design passed over counts as 0."""
    return np.nan_to_num(interleaved(y) if is_complex(y) else y)
