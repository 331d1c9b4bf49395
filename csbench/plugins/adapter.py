"""The one place that looks at a part's attributes, signatures and module.

A method may declare its `traits`, or keep to the short contracts of docs/plugins.md, in which an
attribute or a keyword says the same. The rest of csbench sees only `Traits`.
"""

import importlib
import inspect
from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import lru_cache
from typing import Any, TypeVar

import numpy as np

from csbench.core.errors import InputError
from csbench.core.traits import Traits
from csbench.core.types import Config
from csbench.plugins.roles import ROLE_KEYS

# Anything that a user may plug in. Its methods are known only by their names.
Plugin = Any
ImageShape = tuple[int, ...] | None
Answer = TypeVar("Answer")

_PUBLIC = (*ROLE_KEYS, "data", "noise", "constraints")
_FLAGS = {
    "takes_complex": "complex",
    "takes_operators": "operators",
    "higher_is_better": "higher_is_better",
}
# Every cell builds its parts anew.
_class_signature = lru_cache(inspect.signature)


def attribute(part: Plugin, name: str) -> Plugin:
    return getattr(part, name, None)


def can(part: Plugin, *verbs: str) -> bool:
    """Whether it has one of these methods."""
    return any(callable(attribute(part, verb)) for verb in verbs)


def takes(part: Plugin, verb: str, keyword: str) -> bool:
    return can(part, verb) and keyword in inspect.signature(attribute(part, verb)).parameters


def call(method: Callable[..., Answer], *arguments: object, **offers: object) -> Answer:
    """Of the offers, it gets those that its signature names and that are not None."""
    given = {name: value for name, value in offers.items() if value is not None}
    named = inspect.signature(method).parameters if given else ()
    return method(*arguments, **{name: value for name, value in given.items() if name in named})


def traits_of(part: Plugin) -> Traits:
    """What it declares, and what the short contracts add to that, as in a built-in's subclass."""
    declared = attribute(part, "traits")
    traits = declared if isinstance(declared, Traits) else Traits()
    if traits is declared and is_ours(part):
        return traits
    found: dict[str, Plugin] = {
        trait: bool(flag)
        for name, trait in _FLAGS.items()
        if (flag := attribute(part, name)) is not None
    }
    if can(part, "operator"):
        found["operators"] = True
    found["noise_level"] = takes(part, "design", "sigma") or can(part, "sigma")
    found["targets"] = takes(part, "design", "targets")
    found["fits"] = traits.fits or takes(part, "predict", "prior")
    found["rehearses"] = any(takes(part, verb, "rehearsal") for verb in ("design", "operator"))
    if isinstance(prefixes := attribute(part, "prefixes"), list | tuple):
        found["prefixes"] = tuple(prefixes)
    if can(constraint := attribute(part, "constraint"), "holds"):
        found["constraint"] = constraint
    if not any(takes(part, verb, "prior") for verb in ("design", "decode", "fit")):
        found["learner"] = None
    elif can(learner := attribute(part, "learner"), "learn"):
        found["learner"] = learner
    elif can(part, "learn") and not names_ours(str(attribute(part.learn, "__module__"))):
        found["learner"] = part
    return replace(traits, **found)


def score_function(score: Plugin) -> Callable[[np.ndarray, np.ndarray], np.ndarray]:
    return attribute(score, "score") or score


def constructed(
    factory: Plugin, name: str, settings: Mapping[str, object], image_shape: ImageShape
) -> Plugin:
    """It gets `image_shape` if it takes one and the settings give none."""
    signature = (_class_signature if isinstance(factory, type) else inspect.signature)(factory)
    if "image_shape" in signature.parameters and settings.get("image_shape") is None:
        settings = {**settings, "image_shape": image_shape}
    try:
        signature.bind(**settings)
    except TypeError as error:
        known = ", ".join(signature.parameters) or "none"
        raise InputError(f"{name}: {error}. Its settings are: {known}.") from None
    return factory(**settings)


def with_image_shape(part: Plugin, image_shape: ImageShape) -> Plugin:
    """An object's `image_shape` that is None becomes the data's, in place."""
    if image_shape and getattr(part, "image_shape", ...) is None:
        object.__setattr__(part, "image_shape", image_shape)
    return part


def settings_of(part: Plugin) -> Config:
    return dict(attribute(part, "__dict__") or {})


def is_ours(part: Plugin) -> bool:
    """Whether its class is csbench's own, so that its settings say all about it."""
    return names_ours(type(part).__module__)


def names_ours(dotted: str) -> bool:
    return dotted.partition(".")[0] == "csbench"


def target_of(part: Plugin) -> str:
    """The dotted name of its class, as a config would spell it."""
    module, name = type(part).__module__, type(part).__name__
    public = f"{'.'.join(module.split('.')[:2])}.{name}"
    return public if is_public(public) else f"{module}.{name}"


def is_public(target: str, *rooms: str) -> bool:
    """Whether it names a built-in class. Nothing else is built from what a file says."""
    module, _, name = target.rpartition(".")
    homes = [f"csbench.{room}" for room in rooms or _PUBLIC]
    return module in homes and name[:1].isupper() and name in dir(importlib.import_module(module))
