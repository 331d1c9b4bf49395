"""Data sets: `load()` returns a `csbench.Dataset`."""

from typing import TYPE_CHECKING

from csbench.lazy import lazy_exports

if TYPE_CHECKING:
    from csbench.data.digits import Digits
    from csbench.data.file import File
    from csbench.data.sparse import Sparse
    from csbench.data.squares import Squares

__all__ = [
    "Digits",
    "File",
    "Sparse",
    "Squares",
]

__getattr__ = lazy_exports(
    __name__,
    {
        "Digits": ".digits",
        "File": ".file",
        "Sparse": ".sparse",
        "Squares": ".squares",
    },
)
