"""The options `constraint` and `prefixes`, as all the designers that have them treat them."""

import itertools
from dataclasses import dataclass
from typing import Any

import numpy as np

from csbench.constraints import PerColumn, resolve
from csbench.constraints.names import Constraint, has_complex_patterns
from csbench.core import validate
from csbench.core.complex import is_complex, standard_noise
from csbench.core.errors import InputError
from csbench.core.linalg import with_energy
from csbench.core.types import Design
from csbench.fitting.constrained import projected
from csbench.secants import Secants

MOST_PREFIXES, LONGEST_PREFIX = 64, 10_000


def checked_prefixes(prefixes: Any, constraint: Any) -> tuple[int, ...] | None:
    """The rising counts, or None for none. It checks the constraint too."""
    constraint = resolve(constraint)
    counts = () if prefixes is None else validate.whole_numbers("prefixes", prefixes)
    if len(counts) > MOST_PREFIXES or max(counts, default=0) > LONGEST_PREFIX:
        raise InputError(
            f"prefixes takes up to {MOST_PREFIXES} counts, of up to {LONGEST_PREFIX:,} rows."
        )
    if len(counts) > 1 and isinstance(constraint, PerColumn):
        raise InputError(
            "prefixes cannot go with a count of non-zeros a column: the first rows would use "
            "them all up. Count them by the row, or leave out prefixes."
        )
    return counts or None


def row_counts(prefixes: tuple[int, ...] | None, rows: int) -> list[int]:
    """The counts to design for. The last is the whole matrix's."""
    return [*(prefixes or ()), rows] if rows > max(prefixes or [0]) else list(prefixes or ())


def check_fits(constraint: Constraint, counts: list[int], rows: int, secants: Secants) -> None:
    """Refuse, before any work, a constraint that a matrix of this size or its prefixes break."""
    circular, shape = has_complex_patterns(constraint), (counts[-1], secants.dimension)
    if circular and not is_complex(secants.signals):
        raise InputError(
            f"{constraint!r} needs complex signals, and these are real. Try constraint=sign."
        )
    trial = projected(constraint, standard_noise(np.random.default_rng(0), shape, circular))
    if not constraint.holds(trial):
        raise InputError(f"{constraint!r}.project gave a pattern that its own holds refuses.")
    for count in (*counts, rows):
        if not constraint.holds(trial[:count]):
            raise InputError(
                f"The first {count} rows of a pattern that {constraint!r} allows can break it, "
                "so it cannot go with prefixes."
            )


def pattern_design(pattern: np.ndarray, gain: float, **info: Any) -> Design:
    is_whole = not is_complex(pattern) and (pattern == np.rint(pattern)).all()
    if is_whole and np.abs(pattern).max() < 2**53:
        pattern = pattern.astype(np.int64)
    return Design(gain * pattern, {"status": "ok", **info, "pattern": pattern, "gain": gain})


@dataclass(frozen=True)
class EvenEnergy:
    """The constraint of a nested design that has no other: each prefix has its share of energy."""

    counts: list[int]

    def project(self, matrix: np.ndarray) -> np.ndarray:
        blocks = itertools.pairwise([0, *self.counts])
        return np.vstack([with_energy(matrix[a:b], (b - a) / len(matrix)) for a, b in blocks])

    def holds(self, pattern: np.ndarray) -> bool:
        return True
