"""Compiling a loop with numba, which is slow to import: import this module inside functions."""

import functools
from collections.abc import Callable
from typing import Any

import numba

OPTIONS: dict[str, Any] = {"fastmath": {"contract", "reassoc", "nsz"}, "error_model": "numpy"}


def compiled(function: Callable[..., Any]) -> Callable[..., Any]:
    """The compiled function, kept on disk if that works, and else compiled in each process."""
    uncached = numba.njit(nogil=True, **OPTIONS)(function)
    try:
        cached = numba.njit(cache=True, nogil=True, **OPTIONS)(function)
    except RuntimeError:  # Neither the package's folder nor the user's cache is writable.
        return uncached

    @functools.wraps(cached, updated=())
    def call(*arguments: Any) -> Any:
        try:
            return cached(*arguments)
        except OSError:  # After a failed write the code is compiled; after a failed read it is not.
            return (cached if cached.signatures else uncached)(*arguments)

    return call
