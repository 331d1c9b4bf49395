"""What the harness demands of every answer from a pluggable part."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from csbench.core import validate
from csbench.core.errors import InputError
from csbench.core.types import Dataset, Design, Recovery


def checked_design(design: Any, rows: int, dimension: int) -> Design:
    _expect("design()", design, Design, "matrix")
    matrix = _shaped("The designer's matrix", design.matrix, (rows, dimension), "(rows, n)")
    if not matrix.any():
        raise InputError("The designer's matrix is all zeros.")
    if not isinstance(design.info, dict):
        raise InputError(f"Design.info must be a dict, not {type(design.info).__name__}.")
    return Design(matrix, design.info)


def check_constraint(design: Design, constraint: Any) -> None:
    pattern, gain = design.pattern, design.gain
    slack = 1e-9 * np.abs(design.matrix).max()
    is_product = pattern.shape == design.matrix.shape and gain > 0
    if not is_product or not np.allclose(design.matrix, gain * pattern, rtol=0, atol=slack):
        raise InputError("The design's matrix is not its pattern times a positive gain.")
    if not constraint.holds(pattern) or gain > largest_gain(constraint) * (1 + 1e-12):
        raise InputError(f"The designer's matrix breaks its constraint, {constraint!r}.")


def largest_gain(constraint: Any) -> float:
    return float(getattr(constraint, "max_gain", np.inf))


def checked_recovery(recovery: Any, count: int, dimension: int) -> Recovery:
    _expect("decode()", recovery, Recovery, "signals, status")
    signals = _shaped("The decoder's signals", recovery.signals, (count, dimension), "(count, n)")
    if np.shape(recovery.status) != (count,):
        raise InputError(f"The decoder must give one status for each signal: ('ok',) * {count}.")
    expected = recovery.expected_mse
    if expected is not None and np.shape(expected) != (count,):
        raise InputError(f"expected_mse must be None, or {count} numbers: one for each signal.")
    return Recovery(signals, tuple(map(str, recovery.status)), expected)


def checked_arrays(method: str, arrays: object) -> dict[str, np.ndarray]:
    if not isinstance(arrays, Mapping):
        raise InputError(f"{method} must return a dict of arrays, not {type(arrays).__name__}.")
    found = {str(name): np.asarray(array) for name, array in arrays.items()}
    for name in (name for name, array in found.items() if array.dtype.hasobject):
        raise InputError(f"{method} must return arrays of numbers or text, but {name!r} is none.")
    return found


def checked_scores(name: str, scores: Any, count: int) -> np.ndarray:
    if np.shape(scores) != (count,):
        raise InputError(
            f"The score {name} must give one number for each signal, shape ({count},), "
            f"not {np.shape(scores)}."
        )
    return np.asarray(validate.array(f"The score {name}", scores), float)


def checked_dataset(dataset: Any) -> Dataset:
    _expect("load()", dataset, Dataset, "signals")
    signals = validate.any_matrix("The data set's signals", dataset.signals)
    count, length = signals.shape
    test, shape, regions = dataset.test, dataset.image_shape, dataset.regions
    if test is not None:
        test = validate.any_matrix("The data set's test signals", test, length)
        signals, test = (
            side.astype(np.result_type(signals, test), copy=False) for side in (signals, test)
        )
    if shape is not None:
        if np.shape(shape) not in ((2,), (3,)) or np.prod(shape) != length:
            raise InputError(f"image_shape {shape} does not fit signals of length {length}.")
        shape = tuple(map(int, shape))
    if regions is not None:
        regions = np.asarray(regions)
        if regions.ndim != 3 or (len(regions), regions.shape[2]) != (count, 2):
            raise InputError(f"regions must have shape ({count}, axes, 2), not {regions.shape}.")
    sources = dataset.sources
    if sources is not None:
        if not isinstance(sources, Mapping) or not sources:
            raise InputError("sources must be None, or map names to whole recordings or images.")
        sources = {
            str(name): validate.whole_signal(f"The source {name}", source)
            for name, source in sources.items()
        }
    own = {"image_shape": shape, "test": test, "regions": regions, "sources": sources}
    return replace(dataset, signals=signals, **own)


def _expect(method: str, value: Any, kind: type, fields: str) -> None:
    if not isinstance(value, kind):
        raise InputError(
            f"{method} must return csbench.{kind.__name__}({fields}), not {type(value).__name__}."
        )


def _shaped(name: str, value: Any, shape: tuple[int, int], meaning: str) -> np.ndarray:
    if np.shape(value) != shape:
        raise InputError(f"{name} must have shape {meaning} = {shape}, not {np.shape(value)}.")
    return validate.any_matrix(name, value)
