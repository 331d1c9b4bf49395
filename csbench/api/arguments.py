"""Python's keyword arguments as a config.

Plain values go to Hydra as overrides, so that they mean just what they mean on the command line.
Objects are put in afterwards.
"""

import dataclasses
import inspect
import os
import re
from collections import Counter
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from csbench.api.config import Composer, Request, quoted
from csbench.cells.live import Live
from csbench.cells.parts import BUILT_IN_HOMES, CANDIDATES, OBJECT
from csbench.core import validate
from csbench.core.errors import InputError
from csbench.core.types import TARGET, Dataset, Wholes

_METHOD_KEYS = ("designers", "decoders", "scores")


@dataclasses.dataclass(frozen=True, eq=False)
class Given:
    """Signals that the caller already holds."""

    data: Any

    def load(self) -> Dataset:
        if isinstance(self.data, Dataset):
            return self.data
        if isinstance(self.data, Wholes):
            raise InputError("Wholes are for the experiment reconstruct. Pass an array here.")
        is_list = isinstance(self.data, list | tuple) and self.data
        is_images = is_list and {np.shape(each) for each in self.data} == {np.shape(self.data[0])}
        if (np.ndim(self.data) if is_images else getattr(self.data, "ndim", 2)) != 3:
            return Dataset(self.data)
        count, height, width = np.shape(self.data)
        return Dataset(np.reshape(self.data, (count, -1)), (height, width))

    def wholes(self) -> Wholes | Dataset:
        return self.data if isinstance(self.data, Wholes | Dataset) else Wholes(self.data)


@dataclasses.dataclass(frozen=True, eq=False)
class GivenOperator:
    """An operator that the caller already holds, as a designer."""

    given: Any

    def operator(self, *request: Any) -> Any:
        return self.given


def request_from(composer: Composer, experiment: str, settings: dict[str, Any]) -> Request:
    settings, parts, chosen = dict(settings), {}, {}
    data = settings.get("data")
    if isinstance(data, os.PathLike) or (isinstance(data, str) and set(data) & set("./")):
        settings |= {"data": "file", "data.path": data}
    elif isinstance(data, Mapping) and "path" in data and TARGET not in data:
        settings |= {"data": "file"} | {f"data.{key}": value for key, value in data.items()}
    elif not isinstance(data, str | None):
        if key := next((key for key in settings if key.lstrip("+").startswith("data.")), None):
            raise InputError(f"{key} is for data that is given by a name or a path. Leave it out.")
        is_source = isinstance(data, Mapping) or callable(getattr(data, "load", None))
        settings["data"] = data if is_source else Given(data)
        chosen["data"] = _name(data) if is_source else "array"
    for key in {"matrix", "measurements"} & set(settings):
        if not isinstance(settings[key], Mapping | str | os.PathLike):  # An array is as it reads.
            array = validate.dense(settings[key])
            settings[key] = {"path": Live(np.atleast_2d(array)), "transpose": False}
        elif not isinstance(settings[key], Mapping):
            settings[key] = {"path": settings[key]}
    if callable(score := settings.get("score")) or hasattr(score, "score"):
        given = settings.get("scores", [])
        given = given if isinstance(given, Mapping | list | tuple) else [given]
        own = (
            given
            if isinstance(given, Mapping)
            else dict(zip(_labels([*given]), given, strict=True))
        )
        settings |= {"score": _name(score), "scores": {**own, _name(score): score}}
    # Hydra gets a built-in in each object's place, and so says if the experiment has no such key.
    for key, stand_in in (("data", "digits"), ("noise", "common"), ("energy_search", None)):
        if not isinstance(settings.get(key), str | None):
            parts[key], settings[key] = _part(settings[key]), stand_in
    methods = {key: _entries(key, settings[key]) for key in _METHOD_KEYS if key in settings}
    for key, entries in methods.items():
        settings[key] = list(dict.fromkeys(name for _, name, _ in entries if name))
    if settings.get("scores") == []:  # There is no such group unless the user has configs in it.
        del settings["scores"]

    values = dict(_flattened({"experiment": experiment} | settings))
    request = composer.compose([f"{key}={_override(value)}" for key, value in values.items()])
    for key, value in (values | parts).items():
        if key in parts or _holds_objects(value):
            _assign(request.config, key, value)
    for key, entries in methods.items():
        request.config[key] = _methods(key, entries, request.config.get(key) or {})
    return dataclasses.replace(request, chosen=request.chosen | chosen)


def method_node(composer: Composer, role: str, method: Any) -> dict[str, Any]:
    """The config of one designer or decoder that is given by name or as an object."""
    (node,) = request_from(composer, "recovery", {role: [method]}).config[role].values()
    return node


def call_text(experiment: str, settings: dict[str, Any]) -> str:
    """For the report, which says how to repeat a run."""

    def text(value: Any) -> str:
        if isinstance(value, list):
            return f"[{', '.join(map(text, value))}]"
        if isinstance(value, dict):
            return f"{{{', '.join(f'{key!r}: {text(item)}' for key, item in value.items())}}}"
        return Live(value).text

    named = [f"{key}={text(value)}" for key, value in settings.items() if key.isidentifier()]
    if dotted := {key: value for key, value in settings.items() if not key.isidentifier()}:
        named.append(f"**{text(dotted)}")
    return f"csbench.run({', '.join([repr(experiment), *named])})"


def _entries(key: str, given: Any) -> list[tuple[str, str | None, dict[str, Any]]]:
    """For each method: its label, the name of its config if it has one, and its own settings."""
    if not isinstance(given, Mapping):
        methods = list(given) if isinstance(given, list | tuple) else [given]
        labelled = list(zip(_labels(methods), methods, strict=True))
    else:
        labelled = [(str(label), method) for label, method in given.items()]
    entries: list[tuple[str, str | None, dict[str, Any]]] = []
    for label, method in labelled:
        if isinstance(method, str):
            entries.append((label, method, {}))
        elif isinstance(method, Mapping) and TARGET not in method:
            entries.append((label, label, _value(method)))
        elif isinstance(method, list | tuple) and method:
            objects = {
                CANDIDATES: dict(zip(_labels(list(method)), map(_part, method), strict=True))
            }
            entries.append((label, None, {TARGET: _part(method[0])[TARGET], OBJECT: objects}))
        elif hasattr(method, "matvec"):
            entries.append((label, None, _part(GivenOperator(method))))
        elif isinstance(_value(method), Live | dict):
            entries.append((label, None, _part(method)))
        else:
            raise InputError(f"{key} takes names and objects, not {method!r}.")
    return entries


def _labels(methods: list[Any]) -> list[str]:
    """Objects that share a name are told apart by their settings, or else by a number."""
    labels = [method if isinstance(method, str) else _name(method) for method in methods]
    for detail in (_settings_text, None):
        counts, seen = Counter(labels), Counter[str]()
        for place, (label, method) in enumerate(zip(labels, methods, strict=True)):
            seen[label] += 1
            if counts[label] > 1 and not isinstance(method, str):
                labels[place] += detail(method) if detail else f" ({seen[label]})"
    return labels


def _name(value: Any) -> str:
    """A built-in's name as configs spell it; any other class's own."""
    if isinstance(value, Mapping):
        return str(value.get(TARGET)).rpartition(".")[2]
    if inspect.isfunction(value):
        return value.__name__.strip("<>")
    kind = value if isinstance(value, type) else type(value)
    if not _built_in_package(kind):
        return kind.__name__
    name = re.sub(r"(?<=[a-z])(?=[A-Z])", "_", kind.__name__).lower()
    spelled = {"basis_pursuit": "bpdn", "linear_mmse": "lmmse", "total_variation": "tv"}
    return (spelled | {"nu_max": "numax", "matrix_file": "file"}).get(name, name)


def _settings_text(value: Any) -> str:
    defaults = vars(type(value))
    own = [
        f"{name}={setting}"
        for name, setting in getattr(value, "__dict__", {}).items()
        if isinstance(setting, str | int | float | tuple) and setting != defaults.get(name)
    ]
    return f" ({', '.join(own)})" if own and not isinstance(value, type) else ""


def _methods(
    key: str, entries: list[tuple[str, str | None, dict[str, Any]]], composed: dict[str, Any]
) -> dict[str, Any]:
    """In the caller's order. Methods that a config or a `+` key brought in come last."""
    nodes: dict[str, Any] = {}
    labels = {label for label, _, _ in entries}
    for label, name, own in entries:
        if name is None or name in composed:
            node = composed.get(name or "", {}) | own
            # A built-in under another label keeps its colour, which follows its key.
            place = name if name and name not in nodes and name not in labels else label
            nodes[place] = node if place == label else node | {"label": label}
        elif own or label != name:
            raise InputError(f"The config {key}/{name} holds no method named {name}.")
    named = {name for _, name, _ in entries}
    return nodes | {name: node for name, node in composed.items() if name not in named}


def _built_in_package(kind: type) -> str | None:
    package = ".".join(kind.__module__.split(".")[:2])
    return package if package in BUILT_IN_HOMES else None


def _part(value: Any) -> dict[str, Any]:
    if isinstance(value, type):
        raise InputError(f"Pass an object, not its class: {value.__name__}().")
    if isinstance(node := _value(value), dict):
        return node
    return {TARGET: f"{type(value).__module__}.{type(value).__name__}", OBJECT: Live(value)}


def _value(value: Any) -> Any:
    """A value as YAML would hold it. A built-in part becomes its settings, and so pools with it."""
    if isinstance(value, os.PathLike):
        return os.fsdecode(value)
    if isinstance(value, np.generic) or (isinstance(value, np.ndarray) and value.ndim < 2):
        return value.tolist()
    if isinstance(value, list | tuple | range):
        return [_value(item) for item in value]
    if isinstance(value, Mapping):
        return {str(key): _value(item) for key, item in value.items()}
    if package := _built_in_package(type(value)):
        return {TARGET: f"{package}.{type(value).__name__}"} | _value(vars(value))
    return value if isinstance(value, str | int | float | Live | None) else Live(value)


def _flattened(settings: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for key, value in settings.items():
        if isinstance(value, Mapping) and not prefix and "." not in key and TARGET not in value:
            yield from _flattened(value, f"{key}.")
        else:
            yield f"{prefix}{key}", _value(value)


def _holds_objects(value: Any) -> bool:
    return isinstance(value, Live | dict) or (
        isinstance(value, list) and any(map(_holds_objects, value))
    )


def _override(value: Any) -> str:
    if value is None or _holds_objects(value):
        return "null"
    if isinstance(value, list):
        return f"[{','.join(map(_override, value))}]"
    return quoted(value) if isinstance(value, str) else repr(value)


def _assign(config: dict[str, Any], key: str, value: Any) -> None:
    *parents, name = key.lstrip("+").split(".")
    for parent in parents:
        config = config[parent]
    config[name] = value
