"""Design, compare and decode compressive-sensing matrices."""

from typing import TYPE_CHECKING

from csbench.lazy import lazy_exports

if TYPE_CHECKING:
    from csbench.certificate import lower_bound
    from csbench.data.file import load_signals
    from csbench.data.squares import translating_squares
    from csbench.errors import InputError
    from csbench.runner.results import load_results
    from csbench.secants import Secants
    from csbench.types import Dataset, Design, Recovery

__version__ = "0.1.0"

__all__ = [
    "Dataset",
    "Design",
    "InputError",
    "Recovery",
    "Secants",
    "load_results",
    "load_signals",
    "lower_bound",
    "translating_squares",
]

__getattr__ = lazy_exports(
    __name__,
    {
        "Dataset": ".types",
        "Design": ".types",
        "InputError": ".errors",
        "Recovery": ".types",
        "Secants": ".secants",
        "load_results": ".runner.results",
        "load_signals": ".data.file",
        "lower_bound": ".certificate",
        "translating_squares": ".data.squares",
    },
)
