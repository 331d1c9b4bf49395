"""Asking a designer for a matrix or an operator, across the channels or for each of them."""

from __future__ import annotations

import math
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from csbench import operators
from csbench.core import contracts
from csbench.core.errors import InputError
from csbench.core.layout import Shape
from csbench.core.linalg import pad_rows
from csbench.core.seeds import seed_global_generators
from csbench.core.types import Design
from csbench.pipeline.task import Task
from csbench.plugins import adapter
from csbench.plugins.adapter import ImageShape
from csbench.plugins.objects import Live
from csbench.plugins.parts import OBJECT, Part
from csbench.secants import Secants
from csbench.secants.cloud import first_occurrences

if TYPE_CHECKING:
    from csbench.operators.base import Operator

# Each row weighs all the channels; each channel has a matrix of its own; all have the same one.
WAYS = ("auto", "together", "apart", "alike")


def asked(
    designer: Part,
    image_shape: ImageShape,
    secants: Secants,
    rows: int,
    energy: float | None,
    seed: int,
    **offers: object,
) -> Design:
    """One checked design. An operator is made dense."""
    built, length = designer.build(image_shape), secants.dimension
    seed_global_generators(seed)
    if adapter.can(built, "design"):
        answer = adapter.call(built.design, secants, rows, energy, seed, **offers)
    else:
        shape = image_shape or (length,)
        train = list(secants.signals.reshape(-1, *shape))
        made = adapter.call(built.operator, shape, rows, seed, train, **offers)
        answer = Design(pad_rows(_checked(made, rows, length).dense(), rows))
    design = contracts.checked_design(answer, rows, length)
    if (constraint := designer.traits.constraint) is not None:
        contracts.check_constraint(design, constraint)
    return design


def matrix_for(
    task: Task, designer: Part, rows: int, energy: float | None, way: str, **offers: object
) -> Design:
    """Where each channel has its own rows, row r measures channel r modulo their number."""
    pieces, seed = task.pieces, task.trial.seed_for("design")
    channels, image_shape = pieces.channels, pieces.layout.image_shape
    if (
        adapter.can(kept := designer.traits.constraint, "placed")
        and OBJECT not in designer.settings
    ):
        placed = Live(adapter.attribute(kept, "placed")(pieces.layout))
        designer = replace(designer, settings=designer.settings | {"constraint": placed})
    offers["targets"] = pieces.targets if designer.traits.targets else None
    if (way := _way(way, designer, channels)) == "together":
        image_shape = _plain(image_shape, True) if designer.traits.operators else image_shape
        return asked(designer, image_shape, task.secants, rows, energy, seed, **offers)
    share, by_channel = -(-rows // channels), pieces.vectors.reshape(len(pieces), channels, -1)
    pools = by_channel.swapaxes(0, 1) if way == "apart" else [np.concatenate(by_channel)]
    parts = [
        asked(
            designer,
            _plain(image_shape, False),
            Secants(pool[first_occurrences(pool)], task.trial.secants, seed),
            share,
            energy and energy * share / rows,
            (seed + number) % 2**32,
            **offers | {"prior": None},  # That is of all the channels together.
        )
        for number, pool in enumerate(pools)
    ] * (channels // len(pools))

    def woven(blocks: list[np.ndarray]) -> np.ndarray:
        spread = np.einsum("cri,cd->rcdi", blocks, np.eye(channels, dtype=int))
        return spread.reshape(share * channels, -1)[:rows]

    info = {"status": parts[0].info.get("status", "ok")}
    if designer.traits.constraint is None:
        return Design(woven([part.matrix for part in parts]), info)
    pattern, gain = woven([part.pattern for part in parts]), min(part.gain for part in parts)
    return Design(gain * pattern, info | {"pattern": pattern, "gain": gain})


def operator_for(
    task: Task, designer: Part, shape: Shape, rows: int, way: str, **offers: object
) -> Operator:
    """For whole signals of that shape, with one unit of energy a row."""
    channels, seed = shape[0], task.trial.seed_for("design")
    way, sources = _way(way, designer, channels), list((task.dataset.sources or {}).values())
    is_together = way == "together"
    own = _plain(replace(task.layout(shape), shape=shape).image_shape, is_together)
    sides = own or (math.prod(shape[not is_together :]),)

    def made(count: int, seed: int, kept: slice) -> Operator:
        train = sources
        if channels > 1:
            stacks = [
                each[kept].reshape(1, -1, each.shape[2]) if is_together else each[kept]
                for each in sources
            ]
            train = [plane if own else plane.ravel() for stack in stacks for plane in stack]
        seed_global_generators(seed)
        answer = adapter.call(designer.build(own).operator, sides, count, seed, train, **offers)
        operator = _checked(answer, count, math.prod(sides))
        return operator.scaled(math.sqrt(operator.shape[0] / operator.energy()))

    if is_together:
        return made(rows, seed, slice(None))
    if rows < channels:
        raise InputError(
            f"{rows} rows cannot measure each of {channels} channels. Use more, or set "
            "measure_channels=together."
        )
    counts = [len(range(channel, rows, channels)) for channel in range(channels)]
    if way == "apart":
        parts = [made(count, (seed + k) % 2**32, slice(k, k + 1)) for k, count in enumerate(counts)]
        return operators.PerChannel(parts)
    shared = {count: made(count, seed, slice(None)) for count in set(counts)}
    return operators.PerChannel([shared[count] for count in counts])


def _way(way: str, designer: Part, channels: int) -> str:
    """Fixed patterns are made for one channel's grid, so by default all channels get them alike."""
    is_joint = designer.traits.policy or designer.traits.targets or designer.traits.trains
    if is_joint and channels > 1 and way in ("apart", "alike"):
        raise InputError("This design measures channels together. Leave measure_channels out.")
    if channels == 1 or way != "auto":
        return "together" if channels == 1 else way
    return "alike" if designer.traits.operators else "together"


def _plain(image_shape: ImageShape, stacked: bool) -> ImageShape:
    """Without channels: of one of them, or of all of them `stacked` below each other."""
    if image_shape is None or len(image_shape) == 2:
        return image_shape
    channels, height, width = image_shape
    height *= channels if stacked else 1
    return (height, width) if height > 1 else None


def _checked(answer: object, rows: int, size: int) -> Operator:
    """A mask of whole lines may fall short of the rows by part of one."""
    operator = operators.as_operator(answer)
    least = rows / 2 if isinstance(operator, operators.Subsampled) else rows
    if operator.shape[1] != size or not least <= operator.shape[0] <= rows:
        raise InputError(
            f"The operator has shape {operator.shape}, but it is to measure {size:,} values with "
            f"{rows:,} rows. Set rows, and use signals of its size. If it takes all of a signal's "
            "channels, set measure_channels=together."
        )
    if not operator.energy():
        raise InputError("The operator is zero.")
    return operator
