"""A pluggable part, named by its import path, and how to build it."""

import functools
import importlib
import itertools
import json
import os
import traceback
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, is_dataclass

import numpy as np

from csbench.core.errors import InputError
from csbench.core.traits import Traits
from csbench.core.types import TARGET, Config
from csbench.plugins import adapter
from csbench.plugins.adapter import ImageShape, Plugin
from csbench.plugins.objects import Live

# The one setting of a part that was given as an object.
OBJECT = "_object_"
# A setting whose value is {CANDIDATES: [...]} is chosen on validation signals.
CANDIDATES = "candidates"
_VERBS = ("design", "decode", "learn", "load", "project", "sigma", "fit")


@dataclass(frozen=True, eq=False)
class Part:
    """A class's dotted path and its keyword arguments, among which may be other parts."""

    target: str
    settings: Config

    @classmethod
    def from_config(cls, key: str, node: object) -> "Part":
        if not isinstance(node, dict) or "." not in str(node.get(TARGET)).strip("."):
            raise InputError(f"{key} needs a {TARGET} of the form module.Class, not {node!r}.")
        settings = {
            name: cls.from_config(f"{key}.{name}", value)
            if isinstance(value, dict) and TARGET in value
            else value
            for name, value in node.items()
            if name != TARGET
        }
        return cls(str(node[TARGET]), settings)

    @classmethod
    def of(cls, instance: Plugin) -> "Part":
        return cls.from_config("An object", as_node(instance))

    @property
    def module(self) -> str:
        return self.target.rpartition(".")[0]

    @property
    def is_built_in(self) -> bool:
        """Whether building it runs csbench's own code alone."""
        has_objects = any(isinstance(value, Live) for value in self.settings.values())
        return adapter.names_ours(self.target) and not has_objects

    @property
    def traits(self) -> Traits:
        return _traits(self)[0]

    @property
    def learner(self) -> "Part | None":
        return _traits(self)[1]

    def family(self) -> Iterator["Part"]:
        """This part and those nested in it."""
        yield self
        for value in self.settings.values():
            if isinstance(value, Part):
                yield from value.family()

    def candidates(self) -> dict[str, "Part"]:
        """This part for each combination of its settings' candidates, by that combination in words.

        A part without candidates is its own only one, under the empty text.
        """
        if isinstance(named := self.settings.get(OBJECT), dict):  # Whole methods, by their labels.
            return {label: Part.from_config(label, n) for label, n in named[CANDIDATES].items()}
        options = [_options(name, value).items() for name, value in self.settings.items()]
        return {
            ", ".join(text for text, _ in picked if text): Part(
                self.target, dict(zip(self.settings, (value for _, value in picked), strict=True))
            )
            for picked in itertools.product(*options)
        }

    def edges(self, candidates: Sequence["Part"]) -> list[str]:
        """The settings in which it has the least or the greatest of three or more numbers."""
        own, others = self._numbers(), [each._numbers() for each in candidates]
        tried = {name: sorted({each[name] for each in others if name in each}) for name in own}
        return [
            f"{name}={own[name]:g}"
            for name, values in tried.items()
            if len(values) > 2 and own[name] in (values[0], values[-1])
        ]

    def build(self, image_shape: ImageShape = None) -> Plugin:
        """A new instance. It gets `image_shape` if it takes one and the settings give none."""
        arguments = {name: _built(value, image_shape) for name, value in self.settings.items()}
        if OBJECT in arguments:
            return adapter.with_image_shape(arguments[OBJECT], image_shape)
        return adapter.constructed(self._locate(), self.target, arguments, image_shape)

    def _numbers(self) -> dict[str, float]:
        given = self.settings.get(OBJECT)
        settings = adapter.settings_of(given.value) if given else self.settings
        return {name: value for name, value in settings.items() if isinstance(value, int | float)}

    def _locate(self) -> Plugin:
        name = self.target.rpartition(".")[2]
        try:
            module = importlib.import_module(self.module)
            factory = adapter.attribute(module, name)
        except (Exception, SystemExit) as error:
            missing = error.name if isinstance(error, ModuleNotFoundError) else None
            if missing and f"{self.module}.".startswith(f"{missing}."):
                raise InputError(
                    f"There is no module {missing!r} for {self.target}. "
                    f"Run csbench in the folder that holds {missing.replace('.', '/')}.py."
                ) from None
            raise InputError(f"Importing {self.module} failed: {describe(error)}") from None
        if not callable(factory):
            where = vars(module).get("__file__") or self.module
            raise InputError(f"{where} has no class {name!r}. Correct {TARGET}: {self.target}.")
        return factory


@functools.lru_cache(maxsize=64)
def _traits(part: Part) -> tuple[Traits, Part | None]:
    """Methods with equal learners get equal parts for them, and so share one prior."""
    instance = part.build()
    traits = adapter.traits_of(instance)
    if traits.learner is None:
        return traits, None
    return traits, part if traits.learner is instance else Part.of(traits.learner)


def as_node(value: Plugin) -> Config:
    """A part as a config holds it."""
    if isinstance(value, type):
        raise InputError(f"Pass an object, not its class: {value.__name__}().")
    if isinstance(node := as_value(value), dict):
        return node
    return {TARGET: adapter.target_of(value), OBJECT: Live(value)}


def as_value(value: object) -> object:
    """A value as YAML would hold it. A built-in part becomes its settings, and so pools with it."""
    if isinstance(value, os.PathLike):
        return os.fsdecode(value)
    if isinstance(value, np.generic) or (isinstance(value, np.ndarray) and value.ndim < 2):
        return value.tolist()
    if isinstance(value, list | tuple | range):
        return [as_value(item) for item in value]
    if isinstance(value, Mapping):
        return {str(key): as_value(item) for key, item in value.items()}
    if is_dataclass(value) and adapter.is_ours(value) and adapter.can(value, *_VERBS):
        return as_value({TARGET: adapter.target_of(value), **adapter.settings_of(value)})
    return value if isinstance(value, str | int | float | Live | None) else Live(value)


def _options(name: str, value: object) -> Config:
    if isinstance(value, Part):
        return {text and f"{name}.{text}": part for text, part in value.candidates().items()}
    if not isinstance(value, dict) or set(value) != {CANDIDATES}:
        return {"": value}
    listed = value[CANDIDATES]
    if not isinstance(listed, list) or not listed:
        raise InputError(f"{name} needs a list of candidates, as in {{candidates:[1,2]}}.")
    texts = [each.text if isinstance(each, Live) else _spelled(each) for each in listed]
    if len(set(texts)) < len(texts):
        texts = [f"{text} ({number})" for number, text in enumerate(texts, start=1)]
    return {
        f"{name}={text}": Part.from_config(name, each)
        if isinstance(each, dict) and TARGET in each
        else each
        for text, each in zip(texts, listed, strict=True)
    }


def _spelled(value: object) -> str:
    return value if isinstance(value, str) else json.dumps(value, default=repr)


def _built(value: object, image_shape: ImageShape) -> object:
    if isinstance(value, Part):
        return value.build(image_shape)
    return value.copy() if isinstance(value, Live) else value


def describe(error: BaseException) -> str:
    """An exception on one line, with the place that raised it unless it is meant for users."""
    message = " ".join(str(error).split())
    if isinstance(error, InputError):
        return message
    frames = traceback.extract_tb(error.__traceback__)
    # The last frame outside libraries is the one that a plug-in's author can act on.
    own = [f for f in frames if "site-packages" not in f.filename and "<" not in f.filename]
    if isinstance(error, SyntaxError) or not frames:
        return f"{type(error).__name__}: {message}"
    frame = (own or frames)[-1]
    return f"{type(error).__name__}: {message} ({frame.filename}, line {frame.lineno})"
