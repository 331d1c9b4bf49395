"""The types of config keys. Each carries a function that checks a key's value and converts it."""

import math
from collections.abc import Callable
from functools import partial
from typing import Annotated, Any

from csbench.core import validate
from csbench.core.errors import InputError
from csbench.core.extras import is_torch
from csbench.plugins import adapter
from csbench.plugins.parts import Part, describe

# From a key and its value, as YAML holds it, to the value checked and converted.
Reader = Callable[[str, Any], Any]

MAX_CANDIDATES = 1000
_NOT_TUNABLE = (
    "Candidates are chosen only for designers and decoders, in experiments that have the key "
    "validation. Give one value, or sweep it with --multirun."
)


def axis(read: Reader) -> Reader:
    """A value or a list of values, each taken once."""

    def read_each(key: str, value: object) -> list[object]:
        if value == []:
            raise InputError(f"{key} is an empty list. Give it at least one value.")
        values = value if isinstance(value, list) else [value]
        return list(dict.fromkeys(read(key, item) for item in values))

    return read_each


def optional(read: Reader) -> Reader:
    return lambda key, value: None if value is None else read(key, value)


def number(**limits: float) -> Reader:
    return lambda key, value: validate.number(key, value, **limits)


def unless_auto(**limits: float) -> Reader:
    """A number, or None for auto."""
    read = number(**limits)
    return lambda key, value: None if value == "auto" else read(f"{key}, unless auto,", value)


def one_of(*options: str) -> Reader:
    return partial(validate.choice, options=options)


def part(*methods: str, tunable: bool = False) -> Reader:
    """A pluggable part. It is built once here, so that a wrong setting shows before any work."""

    def read(key: str, node: object) -> Part:
        found = Part.from_config(key, node)
        try:
            candidates = found.candidates()
            if any(candidates) and not tunable:
                raise InputError(_NOT_TUNABLE)
            if len(candidates) > MAX_CANDIDATES:
                raise InputError(f"It has more than {MAX_CANDIDATES} combinations of candidates.")
            instances = [candidate.build() for candidate in candidates.values()]
        except Exception as error:
            raise InputError(f"{key}: {describe(error)}") from None
        if not all(adapter.can(each, *methods) for each in instances):
            is_module = is_torch(instances[0], "nn.Module") and methods[0] == "decode"
            hint = " Pass it as csbench.decoders.Network(module=...)." * is_module
            raise InputError(f"{key}: {found.target} has no method {methods[0]}().{hint}")
        return found

    return read


def labelled(read_one: Reader) -> Reader:
    """Methods by their `label`, or else their name."""

    def read(key: str, nodes: object) -> dict[str, object]:
        if not isinstance(nodes, dict) or not nodes:
            raise InputError(f"{key} must name at least one method: '{key}=[first,second]'.")
        parts = {}
        for name, node in nodes.items():
            if not isinstance(node, dict):
                raise InputError(
                    f"{key}.{name} is no method. A file in conf/{key}/ holds the method's name, "
                    "and its _target_ and settings indented under that."
                )
            settings = dict(node)
            label = str(settings.pop("label", None) or name)
            if label in parts:
                raise InputError(f"Two {key} have the label {label!r}. Give each its own.")
            parts[label] = read_one(f"{key}.{name}", settings)
        return parts

    return read


def _count_or_all(key: str, value: object) -> int | None:
    if value in ("all", None):
        return None
    return validate.whole_number(f"{key}, unless it is all,", value)


def _energy(key: str, value: object) -> float | str | None:
    if value in (None, "free"):
        return None
    if value in ("rows", "search"):
        return str(value)
    return validate.number(f"{key}, unless it is null (no limit), rows or search,", value, above=0)


def _sides(key: str, value: object) -> list[int]:
    sides = value if isinstance(value, list) else [value]
    if len(sides) not in (1, 2, 3):
        raise InputError(f"{key} must be a whole number or [height, width], not {value!r}.")
    return [validate.whole_number(key, side) for side in sides]


def snr(key: str, value: object) -> float:
    if value in (math.inf, "inf"):
        return math.inf
    return validate.number(f"{key}, unless it is inf (no noise),", value, minimum=-100, maximum=300)


Flag = Annotated[bool, validate.flag]
Whole = Annotated[int, validate.whole_number]
Count = Annotated[int, partial(validate.whole_number, minimum=0)]
CountOrAll = Annotated[int | None, _count_or_all]
Wholes = Annotated[list[int], axis(validate.whole_number)]
Energies = Annotated[list[float | str | None], axis(_energy)]
NoiseLevels = Annotated[list[float], axis(snr)]
Data = Annotated[Part | None, part("load", "wholes")]
Designers = Annotated[dict[str, Part], labelled(part("design", "operator"))]
Decoders = Annotated[dict[str, Part], labelled(part("decode"))]
TunableDesigners = Annotated[dict[str, Part], labelled(part("design", "operator", tunable=True))]
TunableDecoders = Annotated[dict[str, Part], labelled(part("decode", tunable=True))]
TunablePredictors = Annotated[dict[str, Part], labelled(part("predict", tunable=True))]
Sides = Annotated[list[int] | None, optional(_sides)]
Level = Annotated[float | None, unless_auto()]
Share = Annotated[float, number(above=0, below=1)]
