"""A pluggable part, named by its import path, and how to build it."""

import importlib
import inspect
import traceback
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from csbench.cells.live import Live
from csbench.core.errors import InputError
from csbench.core.types import TARGET

# The one setting of a part that was given as an object.
OBJECT = "_object_"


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
        has_objects = any(isinstance(value, Live) for value in self.settings.values())
        return self.module.partition(".")[0] == "csbench" and not has_objects

    def family(self) -> Iterator["Part"]:
        """This part and those nested in it."""
        yield self
        for value in self.settings.values():
            if isinstance(value, Part):
                yield from value.family()

    def build(self, image_shape: tuple[int, int] | None = None) -> Any:
        """A new instance. It gets `image_shape` if it takes one and the settings give none."""
        arguments = {name: _built(value, image_shape) for name, value in self.settings.items()}
        if OBJECT in arguments:
            if image_shape and getattr(arguments[OBJECT], "image_shape", ...) is None:
                object.__setattr__(arguments[OBJECT], "image_shape", image_shape)
            return arguments[OBJECT]
        factory = self._locate()
        signature = inspect.signature(factory)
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
