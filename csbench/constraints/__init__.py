"""Constraints on a matrix's entries: what a piece of hardware can realise.

A constrained matrix is a pattern times one positive gain. A constraint is any object with
`project(matrix)`, the nearest allowed pattern, and `holds(pattern)`. It may have a `max_gain`.
Its patterns are real, also for complex signals, unless it sets `is_complex = True`.
"""

from csbench.constraints.entries import Binary, Bits, Bounded, Nonnegative, Sign, UnitModulus
from csbench.constraints.filters import Catalogue, Smooth
from csbench.constraints.names import resolve as resolve
from csbench.constraints.sensors import Sensors
from csbench.constraints.sparse import PerColumn, PerRow

__all__ = [
    "Binary",
    "Bits",
    "Bounded",
    "Catalogue",
    "Nonnegative",
    "PerColumn",
    "PerRow",
    "Sensors",
    "Sign",
    "Smooth",
    "UnitModulus",
]
