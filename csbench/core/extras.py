"""Libraries that only some users need."""

import importlib
import importlib.util
import operator
import sys
import warnings
from types import ModuleType

from csbench.core.errors import InputError

_ADVICE = {
    "torch": ". On Linux, first install PyTorch's CPU build, as pytorch.org describes, unless you "
    "want several GB of CUDA."
}


def imported(module: str, extra: str, purpose: str) -> ModuleType:
    """Or else a message that says how to get it."""
    try:
        with warnings.catch_warnings(action="ignore"):  # Its deprecations are not the user's.
            return importlib.import_module(module)
    except ImportError:
        raise _missing(module.partition(".")[0], extra, purpose) from None


def require(package: str, extra: str, purpose: str) -> None:
    """That message, without the time that an import takes."""
    if importlib.util.find_spec(package) is None:
        raise _missing(package, extra, purpose)


def is_torch(value: object, kind: str) -> bool:
    """Whether it is, say, a "Tensor". Whoever made one has imported PyTorch already."""
    torch = sys.modules.get("torch")
    return bool(torch) and isinstance(value, operator.attrgetter(kind)(torch))


def _missing(package: str, extra: str, purpose: str) -> InputError:
    return InputError(
        f"{purpose} needs {package}, from csbench's extra '{extra}'. "
        f"In a clone of csbench, run: pip install '.[{extra}]'{_ADVICE.get(extra, '')}"
    )
