"""What is to be predicted of a signal: its class, or one or more quantities."""

import numbers
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from csbench.core.errors import InputError

KINDS = ("auto", "classes", "quantities")
# Whole numbers are taken for classes if they are at most so few, or nearly consecutive and at most
# so many; and if each comes so often on average.
FEW_CLASSES, MOST_CLASSES, REPEATS = 10, 100, 3


def are_classes(targets: np.ndarray) -> bool:
    """Floats are quantities. Integers, flags and text are classes."""
    return targets.dtype.kind != "f"


def unboxed(entries: np.ndarray) -> np.ndarray:
    """An array of objects, as a mixed table gives, as numbers if they all are, or else as text."""
    if entries.dtype != object:
        return entries
    if any(entry is None or entry != entry for entry in entries.flat):
        raise InputError("A target is missing. Fill it in, or leave out that signal.")
    are_numbers = all(isinstance(entry, numbers.Real | np.bool_) for entry in entries.flat)
    return np.array(entries.tolist()) if are_numbers else entries.astype(str)


def typed(targets: np.ndarray, kind: str = "auto") -> np.ndarray:
    """In the type that says which they are. A file's numbers do not."""
    targets = unboxed(targets)
    targets = targets[:, 0] if targets.shape[1:] == (1,) else targets
    is_text = targets.dtype.kind in "US"
    if targets.dtype.kind == "c" or targets.ndim > 2 or (is_text and targets.ndim > 1):
        raise InputError("The targets must be one class a signal, or one or more real numbers.")
    if is_text:
        if kind == "quantities":
            raise InputError("The targets are text, so they are classes. Leave target_type out.")
        return targets.astype(str)
    if not np.isfinite(targets).all():
        raise InputError("A target is not finite. Correct it, or leave out that signal.")
    is_whole, levels = (targets == np.rint(targets * 1.0)).all(), np.unique(targets * 1.0)
    if kind == "auto":
        is_few = len(levels) <= FEW_CLASSES or np.ptp(levels) < min(1.1 * len(levels), MOST_CLASSES)
        repeats = len(levels) <= max(len(targets) / REPEATS, 2)
        kind = "classes" if targets.ndim == 1 and is_whole and is_few and repeats else "quantities"
    if kind == "quantities":
        return targets.astype(float)
    if targets.ndim > 1:
        raise InputError("A signal has one class, but the targets have several columns. Keep one.")
    return targets if are_classes(targets) else targets.astype(int if is_whole else str)


@dataclass(frozen=True, eq=False)
class Coding:
    """Targets as a table of numbers: a 1 in the column of the class, or standardised quantities."""

    classes: np.ndarray
    centre: np.ndarray
    scale: np.ndarray

    @classmethod
    def of(cls, targets: np.ndarray) -> "Coding":
        if are_classes(targets):
            return cls(np.unique(targets), np.zeros(()), np.ones(()))
        spread = targets.std(axis=0)
        return cls(np.empty(0), np.asarray(targets.mean(axis=0)), np.where(spread > 0, spread, 1))

    def table(self, targets: np.ndarray) -> np.ndarray:
        if self.classes.size:
            return (targets[:, None] == self.classes).astype(np.float32)
        return ((targets - self.centre) / self.scale).reshape(len(targets), -1).astype(np.float32)

    def targets(self, table: np.ndarray) -> np.ndarray:
        if self.classes.size:
            return self.classes[table.argmax(axis=1)]
        return table.reshape(-1, *self.centre.shape) * self.scale + self.centre


def checked_targets(targets: ArrayLike | None, count: int) -> np.ndarray:
    if targets is None:
        raise InputError(
            "This method needs each signal's class or quantities. Use experiment=predict, or pass "
            "targets."
        )
    given = unboxed(np.asarray(targets))
    if given.shape[:1] != (count,):
        raise InputError(f"targets needs an entry for each of the {count:,} distinct signals.")
    given = typed(given, "classes" if are_classes(given) else "quantities")
    if len(np.unique(given, axis=0)) < 2:
        raise InputError(
            "All the training signals have the same target, so nothing can be learned."
        )
    return given
