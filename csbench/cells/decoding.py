"""Running a decoder and scoring what it returns, for every experiment that decodes."""

import time
from collections.abc import Mapping
from typing import Any

import numpy as np

from csbench.cells import metrics
from csbench.cells.cell import Outcome
from csbench.cells.design import seed_global_generators
from csbench.core import contracts
from csbench.core.complex import is_complex
from csbench.noise import Measurement
from csbench.noise.measurement import of_real_signals

_warmed_up: set[str] = set()


def run_decoder(
    decoder: Any, measured: Measurement, train: np.ndarray | None, seed: int, **more: Any
) -> tuple[np.ndarray, Outcome]:
    """The recovered signals, and how the solves went."""
    if train is not None and not is_complex(train):
        measured = of_real_signals(measured)
    is_block = isinstance(measured.matrix, np.ndarray)  # A whole signal takes too long to repeat.
    if (
        is_block
        and type(decoder).__module__.startswith("csbench.")
        and repr(decoder) not in _warmed_up
    ):
        # Built-ins import and compile on first use, which would be charged to one designer.
        decoder.decode(measured.matrix, measured.y[:1], measured.sigma, train, **more)
        _warmed_up.add(repr(decoder))
    seed_global_generators(seed)
    started = time.perf_counter()
    answer = decoder.decode(measured.matrix, measured.y, measured.sigma, train, **more)
    seconds = time.perf_counter() - started
    recovery = contracts.checked_recovery(answer, len(measured.y), measured.matrix.shape[1])
    values = {
        "signals": len(recovery.status),
        "fallbacks": recovery.status.count("fallback"),
        "unsolved": sum(status not in ("ok", "fallback") for status in recovery.status),
        "decode_seconds": seconds,
    }
    arrays = {"status": np.array(recovery.status)}
    if recovery.expected_mse is not None and np.isfinite(recovery.expected_mse.mean()):
        arrays["expected_mse"] = recovery.expected_mse
        values["expected_mse"] = float(recovery.expected_mse.mean())
    return recovery.signals, Outcome(values, arrays)


def scored(
    solves: Outcome,
    signals: np.ndarray,
    recovered: np.ndarray,
    train: np.ndarray,
    plug_ins: Mapping[str, Any] = {},
) -> Outcome:
    """Add each signal's scores to the arrays, and their means to the values."""
    scores = metrics.recovery_scores(signals, recovered, metrics.range_of(train))
    for name, plug_in in plug_ins.items():
        answer = getattr(plug_in, "score", plug_in)(signals.copy(), recovered.copy())
        scores[name] = contracts.checked_scores(name, answer, len(signals))
    return with_means(solves, scores)


def with_means(solves: Outcome, scores: dict[str, np.ndarray]) -> Outcome:
    means = {
        name: float(np.nanmean(values)) if not np.isnan(values).all() else None
        for name, values in scores.items()
    }
    return Outcome(means | solves.values, scores | solves.arrays)
