"""Libraries that only some users need."""

import importlib
import warnings
from types import ModuleType

from csbench.core.errors import InputError


def imported(module: str, extra: str, purpose: str) -> ModuleType:
    """Or else a message that says how to get it."""
    try:
        with warnings.catch_warnings(action="ignore"):  # Its deprecations are not the user's.
            return importlib.import_module(module)
    except ImportError:
        raise InputError(
            f"{purpose} needs {module.partition('.')[0]}, from csbench's extra '{extra}'. "
            f"In a clone of csbench, run: pip install '.[{extra}]'"
        ) from None
