"""Constraints on a matrix's entries: what a piece of hardware can realise.

A constrained matrix is a pattern times one positive gain. A constraint is any object with
`project(matrix)`, the nearest allowed pattern, and `holds(pattern)`. It may have a `max_gain`.
Its patterns are real, also for complex signals, unless it sets `is_complex = True`.
"""

from csbench.constraints.entries import Binary, Bits, Bounded, Nonnegative, Sign, UnitModulus
from csbench.constraints.names import resolve as resolve
from csbench.constraints.sparse import PerColumn, PerRow

__all__ = ["Binary", "Bits", "Bounded", "Nonnegative", "PerColumn", "PerRow", "Sign", "UnitModulus"]
