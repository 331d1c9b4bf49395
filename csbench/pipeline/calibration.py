"""An instrument as it really is, from known signals and what it read of them.

The model is y = gains · ΦKx + offsets + noise, for a small filter K. Each part is kept only if the
references are far more likely with it, and what differs from row to row is shrunk to the same end.
"""

import itertools
import logging
import math
from dataclasses import dataclass, replace

import numpy as np

from csbench import operators
from csbench.core import validate
from csbench.core.errors import InputError
from csbench.core.linalg import energy_of, single_thread
from csbench.noise.measurement import Matrix, Measurement, Noise, power_of, product
from csbench.operators.imperfect import EDGES, Imperfect, padding
from csbench.pipeline import error_bars
from csbench.pipeline.fitted import Fitted
from csbench.pipeline.flaws import ramp
from csbench.pipeline.instrument import Instrument

# A part must make the references so much more likely: twice the logarithm of the ratio.
SUPPORT = 10.0
# The filter reaches at most so many pixels or samples, and is fitted on about so many values.
REACH, FILTER_VALUES = 6, 2**18
# The sizes that are tried for the rows' own offsets and gains, in units of the noise.
SIZES = np.array([0, *np.geomspace(0.03, 1e7, 26)])
# A smaller share of the readings is rounding.
LEAST_NOISE = 1e-7
# The references must explain this share of as much of the readings as the known noise allows.
LEAST_EXPLAINED = 0.4

log = logging.getLogger("csbench")


@dataclass(frozen=True, eq=False)
class _Rows:
    """The covariance that each row's own offset and gain, of these `sizes`, give its readings."""

    ideal: np.ndarray
    sizes: tuple[float, float]

    @property
    def loadings(self) -> np.ndarray:
        """(rows, references, 2): what one unit of each adds to a reading."""
        ideal = self.ideal.T / (np.sqrt(np.mean(np.abs(self.ideal) ** 2)) or 1)
        return np.stack([np.ones_like(ideal), ideal], axis=2) * self.sizes

    def whitened(self, columns: np.ndarray) -> tuple[np.ndarray, float]:
        """(references, rows, columns) as a table of white noise; and the log determinant."""
        left, values, _ = np.linalg.svd(self.loadings, full_matrices=False)
        columns, kept = columns.swapaxes(0, 1), 1 / np.sqrt(1 + values[..., None] ** 2)
        white = columns - left @ ((1 - kept) * (left.conj().swapaxes(1, 2) @ columns))
        return white.reshape(-1, columns.shape[2]), float(-2 * np.log(kept).sum())


@dataclass(frozen=True, eq=False)
class _Fit:
    """`cost` is twice the negative log likelihood, with the price of the parts that were kept."""

    cost: float
    rows: _Rows
    shared: np.ndarray
    variance: float


def calibrated(fitted: Fitted, signals: np.ndarray, y: np.ndarray) -> Fitted:
    """`signals` is (count, channels, height, width), each one block, and y has a row for each."""
    instrument, wanted = fitted.instrument, (len(signals), fitted.instrument.matrix.shape[0])
    instrument.require_fixed("A calibration")
    if y.shape[-1] != wanted[1] or y.size != math.prod(wanted):
        raise InputError(
            "The known signals give {:,} × {:,} measurements, a row for each signal or block, but "
            "there are {}.".format(*wanted, " × ".join(map(str, y.shape)))
        )
    if y.size < 8:
        raise InputError(f"{y.size} measurements are too few to calibrate. Add references.")
    if fitted.predicts:
        raise InputError(
            "A predictor is fitted to the matrix as designed, so it cannot be calibrated."
        )
    if fitted.is_fit and not fitted.decoder.traits.fit_adapts:
        raise InputError(
            "This decoder's fit() was for the matrix as designed, and a codec keeps no training "
            "signals to fit it again. To calibrate, give the decoder learn() in place of fit(), or "
            "declare fit_adapts=True if its decode() works from the matrix that it is given."
        )
    y = validate.any_matrix("y", y.reshape(wanted))
    with single_thread():
        found = replace(fitted, instrument=_as_it_is(instrument, signals, y))
    if fitted.forecast:
        some = slice(error_bars.PROBES)
        readings = Measurement(found.instrument.matrix, y[some], found.instrument.noise.sigma)
        answers = found.recover(readings).signals.reshape(signals[some].shape)
        found.forecast = error_bars.carried_over(fitted, found, answers, signals[some])
    return found


def _as_it_is(instrument: Instrument, signals: np.ndarray, y: np.ndarray) -> Instrument:
    matrix, blocks = instrument.matrix, instrument.blocks(signals)
    y = y - instrument.offsets(matrix)
    # Stray light and a wrong gain on a baseline both add a multiple of what a constant reads.
    levels = instrument.zero_level if instrument.zero_level.any() else np.ones(1)
    flat = product(matrix, levels.repeat(blocks.shape[1] // len(levels))[None])[0]
    ideal, kernel, edges = product(matrix, blocks), np.ones((1, 1)), EDGES[0]
    has_filter = instrument.layout.mask is None
    # The rows' own gains come last, since they could pass for a blur.
    for kinds in (1, 2) if has_filter else ():
        fit = _best_fit(ideal, flat, y, kinds)
        kernel, edges = _filter(instrument, blocks, flat, y, fit)
        ideal = product(_real(instrument, np.ones(y.shape[1]), kernel, edges), blocks)
    _check_related(ideal, instrument.noise.sigma, y, kernel.size)
    fit = _best_fit(ideal, flat, y, 2)

    misses = y - ideal - _shared_parts(ideal, flat) @ fit.shared
    loadings = fit.rows.loadings
    adjoint = loadings.conj().swapaxes(1, 2)
    doubts = np.linalg.inv(np.eye(2) + adjoint @ loadings)
    own = (doubts @ adjoint @ misses.T[..., None])[..., 0] * fit.rows.sizes
    gain, drift, stray, offset = fit.shared
    gains = 1 + gain + drift * ramp(len(own))
    gains = gains + own[:, 1] / (np.sqrt(np.mean(np.abs(ideal) ** 2)) or 1)
    # What is not known of the rows is more noise, on new signals.
    unknown = np.mean(2 - np.trace(doubts, axis1=1, axis2=2).real) / len(y)
    sigma = math.sqrt(fit.variance * (1 + unknown))
    parts = {
        f"a drift of {drift / (1 + gain):.2%}" if not np.iscomplex(drift) else "a drift": drift,
        "a gain for each row": fit.rows.sizes[1],
        "offsets": offset or stray or fit.rows.sizes[0],
        f"a filter of {kernel.shape[0]} × {kernel.shape[1]} taps": kernel.size > 1,
    }
    also = "".join(f", {name}" for name, is_found in parts.items() if is_found)
    overall = abs((1 + gain) * kernel.sum())
    log.info("Found a gain of %.3g%s, and noise with sigma=%.4g.", overall, also, sigma)

    found = replace(instrument, matrix=_real(instrument, gains, kernel, edges), noise=Noise(sigma))
    at_rest = instrument.offsets(matrix) + offset + stray * flat + own[:, 0]
    return replace(found, bias=at_rest - replace(found, bias=0.0).offsets(found.matrix))


def _shared_parts(ideal: np.ndarray, flat: np.ndarray) -> np.ndarray:
    """(references, rows, 4): what a gain, a drift, stray light and an offset add to a reading."""
    return np.stack(np.broadcast_arrays(ideal, ideal * ramp(len(flat)), flat, 1.0), axis=2)


def _best_fit(ideal: np.ndarray, flat: np.ndarray, y: np.ndarray, kinds: int) -> _Fit:
    """With up to so many `kinds` of the rows' own parts. Each needs one more reference."""
    columns = np.dstack([_shared_parts(ideal, flat), y - ideal])
    least = LEAST_NOISE**2 * energy_of(y) + np.finfo(float).tiny
    subsets = [list(c) for count in range(5) for c in itertools.combinations(range(4), count)]

    def fitted(sizes: tuple[float, float]) -> _Fit:
        rows = _Rows(ideal, sizes)
        white, volume = rows.whitened(columns)
        table, fits = np.asarray(np.linalg.qr(white, "r")), []
        units = np.linalg.norm(table, axis=0) + np.finfo(float).tiny
        for kept in subsets:
            shared = np.zeros(4, table.dtype)
            solved = np.linalg.lstsq(table[:, kept] / units[kept], table[:, 4], 1e-9)[0]
            shared[kept] = solved / units[kept]
            left = max(energy_of(table[:, 4] - table[:, :4] @ shared), least)
            price = SUPPORT * (len(kept) + np.count_nonzero(sizes))
            # Rounded, so that of parts that the references cannot tell apart the first is taken.
            cost = round(y.size * math.log(left) + volume + price, 3)
            fits.append(_Fit(cost, rows, shared, left / (y.size - len(kept))))
        return min(fits, key=lambda fit: fit.cost)

    best = fitted((0.0, 0.0))
    for kind in [*range(min(kinds, len(y) - 1))] * 2:
        offset, gain = best.rows.sizes
        tried = (fitted((offset, size) if kind else (size, gain)) for size in SIZES)
        best = min(tried, key=lambda fit: fit.cost)
    return best


def _filter(
    instrument: Instrument, blocks: np.ndarray, flat: np.ndarray, y: np.ndarray, fit: _Fit
) -> tuple[np.ndarray, str]:
    """The kernel and the edges of the highest marginal likelihood, or else no filter."""
    shape, count = instrument.block, max(FILTER_VALUES // blocks.shape[1], 4)
    used = np.random.default_rng(0).permutation(len(y))[:count]
    rows, y = replace(fit.rows, ideal=fit.rows.ideal[used]), y[used]
    reach = np.array([min(REACH, (side - 1) // 2) for side in shape[1:]])
    taps = np.array(list(np.ndindex(*2 * reach + 1)))
    distances, middle = np.abs(taps - reach).max(axis=1), len(taps) // 2
    least = LEAST_NOISE**2 * energy_of(y) + np.finfo(float).tiny
    best, found = math.inf, (np.ones((1, 1)), EDGES[0])
    for edges in EDGES:
        padded = blocks[used] @ padding(shape, tuple(reach), edges).T
        padded = padded.reshape(len(y), shape[0], *shape[1:] + 2 * reach)
        moved = (padded[..., i : i + shape[1], j : j + shape[2]] for i, j in taps)
        seen = np.dstack([product(instrument.matrix, x.reshape(len(y), -1)) for x in moved])
        # A drift goes with the filter found so far, and the gain is the middle tap's.
        shared = np.dstack([seen[..., middle], _shared_parts(rows.ideal, flat)[..., 1:]])
        shared, white = rows.whitened(shared)[0], rows.whitened(np.dstack([seen, y]))[0]
        explained = np.linalg.lstsq(shared, white, 1e-9)[0]
        table = np.asarray(np.linalg.qr(white - shared @ explained, "r"))
        free = y.size - shared.shape[1]
        best = min(best, free * math.log(max(energy_of(table[:, -1]), least)) - SUPPORT)
        for radius in range(1, reach.max() + 1):
            near = np.flatnonzero((distances <= radius) & (distances > 0))
            if 2 * len(near) > free:
                break
            left, values, right = np.linalg.svd(table[:, near], full_matrices=False)
            along = left.conj().T @ table[:, -1]
            outside = max(energy_of(table[:, -1] - left @ along), least)
            for size in SIZES[1:] / (values[0] or 1):
                growth = 1 + (size * values) ** 2
                cost = free * math.log(outside + np.sum(np.abs(along) ** 2 / growth))
                if (cost := cost + np.log(growth).sum()) < best:
                    weights = np.zeros(len(taps), table.dtype)
                    weights[near] = right.conj().T @ (along * size**2 * values / growth)
                    weights[middle] = explained[0, -1] - explained[0, :-1] @ weights
                    kept = np.minimum(reach, radius)
                    best, found = cost, (weights[distances <= radius].reshape(2 * kept + 1), edges)
    return found


def _real(instrument: Instrument, gains: np.ndarray, kernel: np.ndarray, edges: str) -> Matrix:
    matrix = instrument.matrix
    if kernel.size == 1 and isinstance(matrix, np.ndarray):
        return gains[:, None] * matrix
    ideal = operators.as_operator(matrix)
    if kernel.size == 1 and not np.ptp(gains.real) and not gains.imag.any():
        return ideal.scaled(float(gains[0].real))
    real = Imperfect(ideal, gains, instrument.block, kernel, edges)
    return real.dense() if isinstance(matrix, np.ndarray) else real


def _check_related(ideal: np.ndarray, sigma: float, y: np.ndarray, taps: int) -> None:
    """From one reference to the next, the readings must change as they ought to."""
    changes, seen = ideal - ideal.mean(axis=0), y - y.mean(axis=0)
    if (power := power_of(changes)) <= LEAST_NOISE**2 * power_of(ideal):
        return
    explained = abs(np.vdot(changes, seen)) ** 2 / energy_of(changes)
    chance = min(taps / (y.size - y.shape[1]), 0.9)  # What fitting explains of anything.
    least = chance + (1 - chance) * LEAST_EXPLAINED * power / (power + sigma**2)
    if explained <= least * energy_of(seen):
        raise InputError(
            "These measurements hardly follow the known signals. Check that both are in the same "
            "order, and that the rows and the pixels or samples are in the order of the matrix."
        )
