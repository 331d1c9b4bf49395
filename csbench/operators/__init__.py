"""Matrices too large to store, as SciPy LinearOperators on signals flattened row by row."""

import lazy_loader

# The names are in __init__.pyi. They load on first use, so that the command starts quickly.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
