"""Whether values are others saved again: in a coarser type, with fewer digits, or in another unit.

A copy lies on the steps of its format, and its source lies between them. Signals that are merely
close are stored alike, so neither is taken for the other's rounding.
"""

import numpy as np

# A copy spans more steps than this: the first if it has many distinct values, and the second if it
# has so few that they may be round by chance.
LEAST_STEPS, FEW_VALUES = (32, 1000), 8


def are_same(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """For each pair of rows, whether they are equal, or one is the other rounded or cut."""
    errors = np.abs(first - second).max(axis=1)
    found, is_near = errors == 0, (errors > 0) & (errors * LEAST_STEPS[0] < np.ptp(first, axis=1))
    if is_near.any():
        first, second = first[is_near], second[is_near]
        found[is_near] = _are_rounded(first, second) | _are_rounded(second, first)
    return found


def _are_rounded(copies: np.ndarray, sources: np.ndarray) -> np.ndarray:
    found = np.zeros(len(copies), bool)
    with np.errstate(all="ignore"):
        # A source may have passed through single precision on its way into a text file.
        errors = np.minimum(np.abs(copies - sources), np.abs(copies - sources.astype(np.float32)))
        orders = np.where(copies == 0, np.nan, 10 ** np.floor(np.log10(np.abs(copies))))
        # The coarsest digit that differs, counted from the point or from each value's first one.
        decimals = _power_above(errors.max(axis=1, keepdims=True))
        digits = _power_above(np.fmax.reduce(errors / orders, axis=1, keepdims=True)) * orders
        floats = (np.spacing(np.abs(copies).astype(kind)) for kind in (np.float16, np.float32))
        distinct = np.count_nonzero(np.diff(np.sort(copies)), axis=1) + 1
        least = np.where(distinct < FEW_VALUES, *LEAST_STEPS[::-1])
        for steps in (decimals, np.nan_to_num(digits, nan=np.finfo(float).tiny), *floats):
            is_fine = np.ptp(copies, axis=1) > least * steps.max(axis=1)
            found |= is_fine & ((errors < steps) & _on_steps(copies, steps)).all(axis=1)
    return found


def is_rescaled(copy: np.ndarray, sources: np.ndarray) -> bool:
    """Whether a vector is a constant plus multiples of these rows, perhaps rounded after that."""
    size, sizes = np.ptp(copy), np.ptp(sources)
    if not size or not sizes:
        return False
    forms = (sources - sources.mean(axis=1, keepdims=True)) / sizes
    weights = np.linalg.lstsq(forms @ forms.T, forms @ (copy - copy.mean()), 1e-10)[0]
    # Cutting digits off errs by up to a step either way, and the fit adds a little.
    if (error := np.ptp(copy - weights @ forms) / 2.2) < 1e-5 * size:
        return True
    if size <= LEAST_STEPS[0] * (step := _power_above(error)) or not _on_steps(copy, step).all():
        return False
    # Only a source with finer steps than the copy's can have been rounded to them.
    return bool(sizes > 1.1 * size or not _on_steps(sources.mean(axis=0), step).all())


def _power_above(errors: np.ndarray) -> np.ndarray:
    """Of ten. An error of a whole step is no rounding, whatever its last bits are."""
    return 10 ** np.ceil(np.log10(1.0001 * errors))


def _on_steps(values: np.ndarray, steps: np.ndarray) -> np.ndarray:
    counts = values / steps
    return np.abs(counts - np.rint(counts)) <= 1e-6 + 1e-15 * np.abs(counts)
