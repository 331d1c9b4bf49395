"""An affine decoder as a matrix and an offset, x = W y + b."""

import math
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import numpy as np

from csbench import operators
from csbench.core.complex import is_complex, standard_noise
from csbench.core.errors import InputError
from csbench.exports.new_files import write_variables
from csbench.exports.patterns import MOST_IN_AN_ARRAY
from csbench.noise.converter import Converted
from csbench.noise.measurement import Measurement
from csbench.pipeline.fitted import Fitted

# A decoder may be affine for faint measurements alone, or for loud ones. So it is probed at all
# these multiples of a typical size.
SCALES = 10.0 ** np.array([0, 1, -1, 2, -2, 3, 4, 6])
# An iterative solver stops about this near to its answer.
TOLERANCE = 1e-6


def write_linear(fitted: Fitted, path: Path) -> str:
    instrument, matrix = fitted.instrument, fitted.instrument.matrix
    instrument.require_fixed("A linear decoder")
    weights, offset = _affine_form(replace(fitted, ceiling=None))
    arrays = {"W": weights, "b": offset, "shape": np.array(instrument.block)}
    arrays["Phi"] = matrix if isinstance(matrix, np.ndarray) else matrix.dense()
    formula = "real(W y) + b" if is_complex(weights) and instrument.real_signals else "W y + b"
    if fitted.ceiling:
        formula += f", clipped to lie from 0 to {fitted.ceiling:.17g}"
    if isinstance(noise := instrument.noise, Converted) and len(noise.levels.low) == len(weights.T):
        low, arrays["step"] = np.broadcast_arrays(noise.levels.low, noise.levels.step)
        arrays["low"] = low + instrument.offsets(matrix)
        formula += ". The converter's codes stand for y = low + step (codes + 0.5), row by row"
    write_variables(path, arrays)
    return (
        f"Wrote a {len(weights)} × {len(weights.T)} matrix W and an offset b to {path}\n"
        f"A block that measures y = Phi x is recovered as x = {formula}."
    )


def _affine_form(fitted: Fitted) -> tuple[np.ndarray, np.ndarray]:
    instrument, name = fitted.instrument, fitted.decoder.target.rpartition(".")[2]
    matrix, sigma = instrument.matrix, instrument.noise.sigma
    if not isinstance(matrix, np.ndarray) and math.prod(matrix.shape) > MOST_IN_AN_ARRAY:
        raise InputError(f"W would have over {MOST_IN_AN_ARRAY:,} entries. Measure in blocks.")
    rows, rng = matrix.shape[0], np.random.default_rng(0)
    # About the baseline, so that a large one costs no digits.
    centre = np.zeros(rows, matrix.dtype) + instrument.offsets(matrix)

    def decoded(changes: np.ndarray) -> np.ndarray:
        return fitted.recover(Measurement(matrix, centre + changes, sigma)).signals

    at_rest = decoded(np.zeros((1, rows)))[0]
    # Not what it measures: that may be rounding, if the rows are blind to it.
    size = max(math.sqrt(operators.energy(matrix) / rows) * np.abs(at_rest).max(), sigma) or 1.0

    def require(predicted: Callable[[np.ndarray, np.ndarray], np.ndarray]) -> None:
        for scale in SCALES:
            changes = size * scale * standard_noise(rng, (3, rows), is_complex(matrix))
            changes[2] = changes[0] + changes[1]
            answers = decoded(changes) - at_rest
            allowed = TOLERANCE * np.abs(answers).max() + 1e-12 * np.abs(at_rest).max()
            if np.abs(predicted(changes, answers) - answers[2]).max() > allowed:
                raise InputError(
                    f"{name} is not linear, so no matrix does its work. Export a row with lmmse or "
                    "least_squares, or decode with the codec."
                )

    # This needs few signals, and so spares a slow decoder one for each row.
    require(lambda changes, answers: answers[0] + answers[1])
    units = size * np.eye(rows)
    weights = (decoded(units) - at_rest).T / size
    if is_complex(matrix) and instrument.real_signals:
        weights = weights - 1j * (decoded(1j * units) - at_rest).T / size

    def weighed(y: np.ndarray) -> np.ndarray:
        return np.real(weights @ y) if instrument.real_signals else weights @ y

    require(lambda changes, answers: weighed(changes[2]))
    return weights, at_rest - weighed(centre)
