"""Sets of normalised secants, the paper's Definition 2."""

import warnings

import numpy as np
from numpy.typing import ArrayLike

from csbench.core import validate
from csbench.core.complex import hermitian, interleaved, is_complex
from csbench.core.errors import InputError
from csbench.core.linalg import normalised
from csbench.secants.cloud import first_occurrences
from csbench.secants.pairs import PairSet, listable

__all__ = ["Secants"]


class Secants:
    """The secants v = (xi − xj)/‖xi − xj‖ of some signals, never formed as an M × n array.

    `count` pairs are drawn without replacement; None, or more than there are, takes every pair.
    Duplicate signals are dropped with a warning. `signals` holds those that remain.
    `groups` are equal for signals that a validation split must not part; by default none are.
    """

    def __init__(
        self,
        signals: ArrayLike,
        count: int | None = None,
        seed: int = 0,
        groups: ArrayLike | None = None,
    ) -> None:
        given = validate.any_matrix("signals", signals)
        groups = np.arange(len(given)) if groups is None else np.asarray(groups)
        if groups.shape != (len(given),):
            raise InputError("groups must have one name or number for each signal.")
        kept = first_occurrences(given)
        self.signals, self.groups = given[kept], groups[kept]
        self.is_kept = np.isin(np.arange(len(given)), kept)
        self.signals.flags.writeable = False
        distinct = len(self.signals)
        if distinct < 2:
            raise InputError("Secants need at least two distinct signals, one in each row.")
        if distinct < len(given):
            warnings.warn(
                f"Dropped {len(given) - distinct} duplicate signals; {distinct} remain.",
                stacklevel=2,
            )
        validate.whole_number("seed", seed, minimum=0)
        total, sample = distinct * (distinct - 1) // 2, None
        if count is not None and validate.whole_number("count", count) < total:
            rng = np.random.default_rng(seed)
            sample = np.sort(rng.choice(total, listable(count), replace=False))
        self._set = PairSet(
            interleaved(self.signals) if is_complex(given) else self.signals,
            sample,
            is_complex(given),
        )

    def __len__(self) -> int:
        return len(self._set)

    def __repr__(self) -> str:
        count, length = self.signals.shape
        return f"<Secants: {len(self):,} pairs of {count:,} signals of length {length}>"

    @property
    def dimension(self) -> int:
        """The signals' length, n."""
        return self.signals.shape[1]

    @property
    def pairs(self) -> np.ndarray:
        """The (M, 2) indices into `signals`, in the order of `gains`."""
        return self._set.pairs

    def gains(self, matrix: ArrayLike) -> np.ndarray:
        """‖Φv‖² for each secant."""
        unit, exponent = normalised(validate.any_matrix("matrix", matrix, self.dimension))
        return np.ldexp(self._set.gains(unit), 2 * exponent)

    def ric(self, matrix: ArrayLike) -> float:
        """The restricted isometry constant max |‖Φv‖² − 1|, in bounded memory."""
        unit, exponent = normalised(validate.any_matrix("matrix", matrix, self.dimension))
        lowest, highest = np.ldexp(self._set.gain_range(unit), 2 * exponent)
        return float(max(1 - lowest, highest - 1))

    def second_moment(self) -> np.ndarray:
        """The mean of vvᵀ (vvᴴ if complex) over the secants, n × n. Its trace is 1."""
        moment = self._set.second_moment
        return hermitian(moment) if self._set.is_complex else moment.copy()


def pair_set(secants: object) -> PairSet:
    """What csbench's own algorithms work on. It is no part of the public surface."""
    if not isinstance(secants, Secants):
        raise InputError(
            f"Expected secants, not {type(secants).__name__}: pass csbench.Secants(signals)."
        )
    return secants._set
