"""Python's keyword arguments as a config. Hydra picks the files; values go in as they are."""

import dataclasses
import inspect
import os
import re
from collections import Counter
from collections.abc import Iterator, Mapping
from typing import NamedTuple

import numpy as np

from csbench.api import catalogue
from csbench.api.config import Composer, Request
from csbench.core import validate
from csbench.core.errors import InputError
from csbench.core.traits import Traits
from csbench.core.types import TARGET, Config
from csbench.plugins import adapter
from csbench.plugins.objects import Live
from csbench.plugins.parts import CANDIDATES, OBJECT, as_node, as_value
from csbench.plugins.roles import ROLE_KEYS

_METHOD_KEYS = (*ROLE_KEYS, "scores")
# Where a config's name is not its class's.
_SPELLED = {
    "basis_pursuit": "bpdn",
    "linear_mmse": "lmmse",
    "total_variation": "tv",
    "nu_max": "numax",
    "matrix_file": "file",
    "mask_file": "mask",
}


@dataclasses.dataclass(frozen=True, eq=False)
class GivenOperator:
    """An operator that the caller already holds, as a designer."""

    traits = Traits(complex=True, operators=True)
    given: object

    def operator(self, *request: object) -> object:
        return self.given


class Entry(NamedTuple):
    """A method: its label, the name of its config if it has one, and its own settings."""

    label: str
    name: str | None
    own: Config


def request_from(composer: Composer, experiment: str, settings: Config) -> Request:
    settings = {key.lstrip("+"): value for key, value in settings.items()}
    choices: Config = {"experiment": experiment}
    nodes: Config = {}
    names, data = {}, settings.pop("data", None)
    if isinstance(data, os.PathLike) or (isinstance(data, str) and _is_path(data, composer)):
        data = {"path": data}
    if isinstance(data, Mapping) and "path" in data and TARGET not in data:
        choices["data"], settings = "file", {"data": data} | settings
    elif isinstance(data, str):
        choices["data"] = data
    elif data is not None:
        nodes["data"], names["data"] = _source(data)
    if isinstance(settings.get("noise"), str):
        choices["noise"] = settings.pop("noise")
    for key in {"noise", "energy_search"} & set(settings):
        nodes[key] = as_node(settings.pop(key))
    for key in {"matrix", "measurements"} & set(settings):
        if isinstance(given := settings[key], str | os.PathLike):
            settings[key] = {"path": given}
        elif not isinstance(given, Mapping):  # An array is as it reads.
            array = (
                given if validate.is_operator(given) else np.atleast_2d(validate.array(key, given))
            )
            settings[key] = {"path": Live(array), "transpose": False}
    for key in {"mask", "coils"} & set(settings):
        if not isinstance(given := settings[key], Mapping):
            is_path = isinstance(given, str | os.PathLike | None)
            settings[key] = {"path": given if is_path else Live(validate.array(key, given))}
    if adapter.can(score := settings.get("score"), "score", "__call__"):
        others = dict(_labelled(settings.get("scores", [])))
        settings |= {"score": _name(score), "scores": others | {_name(score): score}}

    methods = {
        key: list(_entries(key, settings.pop(key))) for key in _METHOD_KEYS if key in settings
    }
    for key, entries in methods.items():
        if (listed := [entry.name for entry in entries if entry.name]) or key != "scores":
            choices[key] = list(dict.fromkeys(listed))
    request = composer.compose_with(choices, nodes | dict(_flattened(settings)))
    for key, entries in methods.items():
        request.config[key] = _methods(key, entries, request.config.get(key) or {})
    return dataclasses.replace(request, chosen=request.chosen | names)


def call_text(experiment: str, settings: Config) -> str:
    """For the report, which says how to repeat a run."""

    def text(value: object) -> str:
        if isinstance(value, list):
            return f"[{', '.join(map(text, value))}]"
        if isinstance(value, dict):
            return f"{{{', '.join(f'{key!r}: {text(item)}' for key, item in value.items())}}}"
        return Live(value).text

    named = [f"{key}={text(value)}" for key, value in settings.items() if key.isidentifier()]
    if dotted := {key: value for key, value in settings.items() if not key.isidentifier()}:
        named.append(f"**{text(dotted)}")
    return f"csbench.run({', '.join([repr(experiment), *named])})"


def _is_path(data: str, composer: Composer) -> bool:
    """A config's name wins over a file's."""
    is_file = os.path.exists(data) and data not in catalogue.choices("data", composer.folders)
    return is_file or bool(set(data) & set("./"))


def _source(data: object) -> tuple[Config, str]:
    """The config of a data set that is given as an object, and its name."""
    if (
        (isinstance(data, Mapping) and TARGET in data)
        or adapter.can(type(data), "load", "wholes")
        or isinstance(data, type)
    ):
        return as_node(data), _name(data)
    return {TARGET: "csbench.data.given.Given", "values": Live(data)}, "array"


def _labelled(given: object) -> Iterator[tuple[str, object]]:
    if isinstance(given, Mapping):
        return ((str(label), method) for label, method in given.items())
    methods = list(given) if isinstance(given, list | tuple) else [given]
    labels = [method if isinstance(method, str) else _name(method) for method in methods]
    # Objects that share a name are told apart by their settings, or else by a number.
    for detail in (_settings_text, None):
        counts, seen = Counter(labels), Counter[str]()
        for place, (label, method) in enumerate(zip(labels, methods, strict=True)):
            seen[label] += 1
            if counts[label] > 1 and not isinstance(method, str):
                labels[place] += detail(method) if detail else f" ({seen[label]})"
    return zip(labels, methods, strict=True)


def _entries(key: str, given: object) -> Iterator[Entry]:
    for label, method in _labelled(given):
        if isinstance(method, str):
            yield Entry(label, method, {})
        elif isinstance(method, Mapping) and TARGET not in method:
            yield Entry(label, label, as_node(method))
        elif isinstance(method, list | tuple) and method:
            objects = {CANDIDATES: {name: as_node(each) for name, each in _labelled(method)}}
            yield Entry(label, None, {TARGET: as_node(method[0])[TARGET], OBJECT: objects})
        elif validate.is_operator(method):
            yield Entry(
                label,
                None,
                {TARGET: adapter.target_of(method), OBJECT: Live(GivenOperator(method))},
            )
        elif isinstance(as_value(method), Live | dict):
            yield Entry(label, None, as_node(method))
        else:
            raise InputError(f"{key} takes names and objects, not {method!r}.")


def _name(value: object) -> str:
    """A built-in's name as configs spell it; any other class's own."""
    if isinstance(value, Mapping):
        return str(value.get(TARGET)).rpartition(".")[2]
    if inspect.isfunction(value) or isinstance(value, type):
        return value.__name__.strip("<>")
    if not adapter.is_public(adapter.target_of(value)):
        return type(value).__name__
    name = re.sub(r"(?<=[a-z])(?=[A-Z])", "_", type(value).__name__).lower()
    return _SPELLED.get(name, name)


def _settings_text(value: object) -> str:
    defaults = vars(type(value))
    own = [
        f"{name}={setting}"
        for name, setting in adapter.settings_of(value).items()
        if isinstance(setting, str | int | float | tuple) and setting != defaults.get(name)
    ]
    return f" ({', '.join(own)})" if own and not isinstance(value, type) else ""


def _methods(key: str, entries: list[Entry], composed: Config) -> Config:
    """In the caller's order. Methods that a config or a dotted key brought in come last."""
    nodes: Config = {}
    labels = {entry.label for entry in entries}
    for label, name, own in entries:
        if name is None or name in composed:
            node = composed.get(name or "", {}) | own
            # A built-in under another label keeps its colour, which follows its key.
            place = name if name and name not in nodes and name not in labels else label
            nodes[place] = node if place == label else node | {"label": label}
        elif own or label != name:
            raise InputError(f"The config {key}/{name} holds no method named {name}.")
    named = {entry.name for entry in entries}
    return nodes | {name: node for name, node in composed.items() if name not in named}


def _flattened(settings: Mapping[str, object], prefix: str = "") -> Iterator[tuple[str, object]]:
    for key, value in settings.items():
        if isinstance(value, Mapping) and not prefix and "." not in key and TARGET not in value:
            yield from _flattened(value, f"{key}.")
        else:
            yield f"{prefix}{key}", as_value(value)
