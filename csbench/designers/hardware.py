"""The options `constraint` and `prefixes`, as all the designers that have them treat them."""

import itertools
from dataclasses import dataclass
from typing import Annotated

import numpy as np

from csbench.constraints import PerColumn, resolve
from csbench.constraints.names import has_complex_patterns
from csbench.core import validate
from csbench.core.complex import is_complex, standard_noise
from csbench.core.errors import InputError
from csbench.core.linalg import with_energy
from csbench.core.settings import Check
from csbench.core.traits import Constraint
from csbench.core.types import Design
from csbench.designers.base import Designer
from csbench.fitting.constrained import projected
from csbench.secants import Secants

MOST_PREFIXES, LONGEST_PREFIX = 64, 10_000


def _rising_counts(name: str, prefixes: object) -> tuple[int, ...] | None:
    counts = validate.whole_numbers(name, prefixes)
    if len(counts) > MOST_PREFIXES or max(counts, default=0) > LONGEST_PREFIX:
        raise InputError(
            f"{name} takes up to {MOST_PREFIXES} counts, of up to {LONGEST_PREFIX:,} rows."
        )
    return counts or None


Prefixes = Annotated[tuple[int, ...] | None, Check(_rising_counts, converts=True)]
# A constraint, or its name.
Hardware = Constraint | str | None


class ConstrainedDesigner(Designer):
    constraint: Hardware

    def __post_init__(self) -> None:
        super().__post_init__()
        if isinstance(resolve(self.constraint), PerColumn) and len(self.traits.prefixes) > 1:
            raise InputError(
                "prefixes cannot go with a count of non-zeros a column: the first rows would use "
                "them all up. Count them by the row, or leave out prefixes."
            )

    def _row_counts(self, secants: Secants, rows: int) -> list[int]:
        """Those to design for, once it is sure that the constraint allows them.

        The last is the whole matrix's.
        """
        prefixes, constraint = self.traits.prefixes, self.traits.constraint
        counts = [*prefixes, rows] if rows > max(prefixes, default=0) else list(prefixes)
        if constraint is None:
            return counts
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
                    f"The first {count} rows of a pattern that {constraint!r} allows can break "
                    "it, so it cannot go with prefixes."
                )
        return counts


def pattern_design(pattern: np.ndarray, gain: float, **info: object) -> Design:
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
