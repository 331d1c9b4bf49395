"""Design, compare and decode compressive-sensing matrices."""

import lazy_loader

__version__ = "0.3.0"
# The names are in __init__.pyi. They load on first use, so that the command starts quickly.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
