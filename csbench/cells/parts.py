"""A pluggable part, named by its import path, and how to build it."""

import functools
import importlib
import inspect
import itertools
import json
import traceback
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

from csbench.cells.live import Live
from csbench.core.errors import InputError
from csbench.core.types import TARGET

# The one setting of a part that was given as an object.
OBJECT = "_object_"
BUILT_IN_HOMES = tuple(
    f"csbench.{room}"
    for room in (
        "designers",
        "decoders",
        "data",
        "noise",
        "constraints",
        "priors.mixture_learner",
        "priors.patch_learner",
    )
)
# A setting whose value is {CANDIDATES: [...]} is chosen on validation signals.
CANDIDATES = "candidates"
# Every cell builds its parts anew.
_class_signature = functools.lru_cache(inspect.signature)


@dataclass(frozen=True, eq=False)
class Part:
    """A class's dotted path and its keyword arguments, among which may be other parts."""

    target: str
    settings: dict[str, Any]

    @classmethod
    def from_config(cls, key: str, node: Any) -> "Part":
        target = node.get(TARGET) if isinstance(node, dict) else None
        if not isinstance(target, str) or "." not in target.strip("."):
            raise InputError(f"{key} needs a {TARGET} of the form module.Class, not {node!r}.")
        settings = {
            name: cls.from_config(f"{key}.{name}", value)
            if isinstance(value, dict) and TARGET in value
            else value
            for name, value in node.items()
            if name != TARGET
        }
        return cls(target, settings)

    @property
    def module(self) -> str:
        return self.target.rpartition(".")[0]

    @property
    def is_built_in(self) -> bool:
        """Whether building it runs csbench's own code alone."""
        has_objects = any(isinstance(value, Live) for value in self.settings.values())
        return self.module in BUILT_IN_HOMES and not has_objects and OBJECT not in self.settings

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

    def build(self, image_shape: tuple[int, int] | None = None) -> Any:
        """A new instance. It gets `image_shape` if it takes one and the settings give none."""
        arguments = {name: _built(value, image_shape) for name, value in self.settings.items()}
        if OBJECT in arguments:
            if image_shape and getattr(arguments[OBJECT], "image_shape", ...) is None:
                object.__setattr__(arguments[OBJECT], "image_shape", image_shape)
            return arguments[OBJECT]
        factory = self._locate()
        signature = (_class_signature if isinstance(factory, type) else inspect.signature)(factory)
        if "image_shape" in signature.parameters and arguments.get("image_shape") is None:
            arguments["image_shape"] = image_shape
        try:
            signature.bind(**arguments)
        except TypeError as error:
            known = ", ".join(signature.parameters) or "none"
            raise InputError(f"{self.target}: {error}. Its settings are: {known}.") from None
        return factory(**arguments)

    def _locate(self) -> Any:
        name = self.target.rpartition(".")[2]
        try:
            module = importlib.import_module(self.module)
            factory = getattr(module, name, None)
        except (Exception, SystemExit) as error:
            missing = error.name if isinstance(error, ModuleNotFoundError) else None
            if missing and f"{self.module}.".startswith(f"{missing}."):
                raise InputError(
                    f"There is no module {missing!r} for {self.target}. "
                    f"Run csbench in the folder that holds {missing.replace('.', '/')}.py."
                ) from None
            raise InputError(f"Importing {self.module} failed: {describe(error)}") from None
        if not callable(factory):
            where = getattr(module, "__file__", None) or self.module
            raise InputError(f"{where} has no class {name!r}. Correct {TARGET}: {self.target}.")
        return factory


def _options(name: str, value: Any) -> dict[str, Any]:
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


def _spelled(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value, default=repr)


def declares(method: Callable[..., Any], keyword: str) -> bool:
    """A new keyword goes only to the methods that name it, so that older ones stay as they are."""
    return keyword in inspect.signature(method).parameters


def _built(value: Any, image_shape: tuple[int, int] | None) -> Any:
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
