"""The parts that reports are made of. It knows no experiment, and it alone knows matplotlib."""

import lazy_loader

# The names are in __init__.pyi. They load on first use, so that checking a config stays quick.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
