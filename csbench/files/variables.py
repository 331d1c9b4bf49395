"""Choosing one of the arrays in a file, from their declared shapes alone."""

import math
import re
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from csbench.core.errors import InputError
from csbench.files.options import Options, Stored, listing, say, shape_text


@dataclass(frozen=True)
class Variable:
    """An array that a file declares, not yet loaded.

    `unusable` says what it holds instead of numbers. A `part` of another variable is read only
    when asked for by name.
    """

    name: str
    shape: tuple[int, ...]
    load: Callable[[], np.ndarray]
    unusable: str | None = None
    sample_axis: int | None = None
    part: bool = False


def load_chosen(variables: list[Variable], options: Options) -> Stored:
    chosen = choose(variables, options)
    return Stored(chosen.load(), chosen.sample_axis)


def choose(variables: list[Variable], options: Options) -> Variable:
    chosen = (_evident if options.variable is None else _named)(variables, options)
    if chosen.unusable:
        raise InputError(
            f"{chosen.name} holds {chosen.unusable}. {_choices(_usable(variables), options)}"
        )
    options.check_shape(chosen.shape)
    return chosen


def _evident(variables: list[Variable], options: Options) -> Variable:
    # A coordinate is data after all if the file has nothing else.
    usable = _usable(variables) or _usable([replace(each, part=False) for each in variables])
    if not usable:
        found = [f"{each.name} holds {each.unusable or 'nothing'}" for each in variables]
        raise InputError(f"It has no array of numbers{': ' if found else ''}{listing(found)}.")
    # Scalars and vectors beside a larger matrix are its settings, labels or axes.
    matrices = [each for each in usable if sum(side > 1 for side in each.shape) > 1]
    largest = max((math.prod(each.shape) for each in matrices), default=2)
    candidates = [each for each in usable if each in matrices or math.prod(each.shape) >= largest]
    if options.targets:  # Beside signals, they are the small one.
        vectors = [each for each in usable if each not in matrices and math.prod(each.shape) > 1]
        candidates = vectors or matrices
    candidates = candidates or usable
    if len(candidates) > 1:
        raise InputError(f"It holds several arrays. {_choices(candidates, options)}")
    took = f"Took the variable {candidates[0].name} ({shape_text(candidates[0].shape)})"
    others = [x.name for x in usable if x not in candidates and math.prod(x.shape) > 1]
    if others and not options.targets:
        options.guess(
            f"{took}, not {listing(others, 4)}. If that is wrong, set {options.variable_option}."
        )
    elif len(variables) > 1:
        say(f"{took}.")
    return candidates[0]


def _named(variables: list[Variable], options: Options) -> Variable:
    name = str(options.variable)
    # MATLAB users write s.field and c{2}.
    for spelling in (name, name.strip("/"), re.sub(r"[.{]", "/", name).replace("}", "")):
        for variable in variables:
            if variable.name == spelling:
                return variable
    usable = _usable(variables)
    within = [each for each in usable if each.name.startswith(name + "/")]
    problem = f"{name} holds several arrays" if within else f"It has no variable {name!r}"
    raise InputError(f"{problem}. {_choices(within or usable, options)}")


def _usable(variables: list[Variable]) -> list[Variable]:
    return [each for each in variables if not (each.unusable or each.part or 0 in each.shape)]


def _choices(variables: list[Variable], options: Options) -> str:
    if not variables:
        return "Save an array of real numbers."
    names = listing([f"{each.name} ({shape_text(each.shape)})" for each in variables], most=60)
    largest = max(variables, key=lambda each: math.prod(each.shape))
    return options.advice(options.variable_option, f"one of: {names}", largest.name)
