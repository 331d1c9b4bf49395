"""Noise models: `measure(matrix, signals, train, snr_db, seed)` returns a `Measurement`.

Every level comes from the training signals, and every draw from the seed alone, so that all
designs meet the same noise.
"""

import lazy_loader

# The names are in __init__.pyi. They load on first use, so that the command starts quickly.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
