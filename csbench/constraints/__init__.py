"""Constraints on a matrix's entries."""

from typing import Any


def resolve(constraint: Any) -> Any:
    """The object that a designer's `constraint` is, or names; None for none."""
    return constraint
