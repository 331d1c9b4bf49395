"""Priors as they are handed about: named arrays, which may have come from a file or a user."""

import functools
import hashlib
from collections.abc import Callable, Hashable, Mapping
from typing import TypeVar

import numpy as np

from csbench.core.errors import InputError
from csbench.core.traits import Learner
from csbench.core.types import Dataset

Prior = Mapping[str, np.ndarray]
Value = TypeVar("Value")


def stored_array(
    prior: Prior | None, name: str, *shape: int | None, finite: bool = True, real: bool = True
) -> np.ndarray:
    """One of a prior's arrays, which must be of this shape. None stands for any length."""
    if prior is None:
        raise InputError(
            "With these settings the decoder needs training signals: pass train "
            "(data=... in a run)."
        )
    if not isinstance(prior, Mapping):
        raise InputError(f"prior must map names to arrays, not be a {type(prior).__name__}.")
    if name not in prior:
        raise InputError(
            f"The prior has no {name!r}. Pass what learn() returns with these same settings."
        )
    try:
        array = np.asarray(prior[name])
    except ValueError:
        raise InputError(f"The prior's {name!r} must have equally long rows.") from None
    sides = zip(shape, array.shape, strict=False)
    if array.ndim != len(shape) or not array.size or any(a not in (None, b) for a, b in sides):
        wanted = ", ".join("any" if side is None else str(side) for side in shape)
        raise InputError(f"The prior's {name!r} must have shape ({wanted}), not {array.shape}.")
    if (
        array.dtype.kind not in ("iuf" if real else "iufc")
        or not (np.isfinite(array) if finite else array == array).all()
    ):
        raise InputError(f"The prior's {name!r} must hold finite {'real ' * real}numbers.")
    return array


def remembered(function: Callable[..., Value], latest: int) -> Callable[..., Value]:
    """`functools.lru_cache` for arguments that may be arrays or priors, which count by content."""
    slots: Callable[..., list[Value]] = functools.lru_cache(latest)(lambda *key: [])

    def call(*arguments: object) -> Value:
        if not (slot := slots(*map(_content, arguments))):
            slot.append(function(*arguments))
        return slot[0]

    return call


def _content(value: object) -> Hashable:
    if isinstance(value, np.ndarray):
        return value.shape, value.dtype, hashlib.sha256(np.ascontiguousarray(value).data).digest()
    return tuple(map(_content, value.values())) if isinstance(value, Mapping) else value


def _learned(learner: Learner, signals: np.ndarray, shape: tuple[int, ...] | None) -> Prior:
    return learner.learn(Dataset(signals, shape))


# For calls that bring signals and no prior: a design and its decodes then share one fit.
remembered_prior = remembered(_learned, 4)
