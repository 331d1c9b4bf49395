"""The short names by which a config or a call gives a constraint."""

import functools
from collections.abc import Callable
from typing import Any

import numpy as np

from csbench.constraints.entries import Binary, Bits, Bounded, Nonnegative, Sign, UnitModulus
from csbench.constraints.filters import Catalogue, Smooth
from csbench.constraints.sensors import Sensors
from csbench.constraints.sparse import PerColumn, PerRow
from csbench.core import validate
from csbench.core.errors import InputError
from csbench.core.traits import Constraint
from csbench.plugins import adapter

# The first argument follows the colon: N stands for a number, and FILE for a path.
NAMES: dict[str, Callable[..., Constraint]] = {
    "sign": Sign,
    "binary": Binary,
    "nonnegative": Nonnegative,
    "bounded:N": Bounded,
    "bits:N": Bits,
    "per_column:N": PerColumn,
    "ones_per_column:N": functools.partial(PerColumn, values="ones"),
    "per_row:N": PerRow,
    "ones_per_row:N": functools.partial(PerRow, values="ones"),
    "sensors": functools.partial(PerRow, 1, "ones"),
    "spaced:N": lambda spacing: Sensors(spacing=spacing),
    "smooth:N": Smooth,
    "catalogue:FILE": Catalogue,
    "unit_modulus": UnitModulus,
}


def resolve(constraint: Any) -> Constraint | None:
    """The object that a designer's `constraint` is, or names; None for none."""
    if constraint is None:
        return None
    if isinstance(constraint, str):
        return _named(constraint)
    if isinstance(constraint, type):
        raise InputError(f"constraint takes an object, not its class: {constraint.__name__}().")
    if not (adapter.can(constraint, "project") and adapter.can(constraint, "holds")):
        raise InputError(
            "constraint must be a name such as sign, or an object with project(matrix) and "
            f"holds(pattern), not {constraint!r}."
        )
    if (most := getattr(constraint, "max_gain", np.inf)) != np.inf:
        validate.number("A constraint's max_gain", most, above=0)
    return constraint


def has_complex_patterns(constraint: Constraint) -> bool:
    return bool(adapter.attribute(constraint, "is_complex"))


def _named(text: str) -> Constraint:
    name, colon, argument = text.partition(":")
    if argument and (from_file := NAMES.get(f"{name}:FILE")):
        return from_file(argument)
    try:
        make = NAMES[f"{name}:N" if colon else name]
        arguments = [int(argument) if argument.isdecimal() else float(argument)] if colon else []
    except (KeyError, ValueError):
        raise InputError(
            f"constraint must be one of {', '.join(NAMES)}, with a number for N; not {text!r}."
        ) from None
    return make(*arguments)
