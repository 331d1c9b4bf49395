"""Designers: `design(secants, rows, energy, seed)` returns a `csbench.Design`."""

from typing import TYPE_CHECKING

from csbench.lazy import lazy_exports

if TYPE_CHECKING:
    from csbench.designers.adagio import Adagio
    from csbench.designers.amuse import Amuse
    from csbench.designers.duarte_sapiro import DuarteSapiro
    from csbench.designers.elad import Elad
    from csbench.designers.matrix_file import MatrixFile
    from csbench.designers.minimax import Minimax
    from csbench.designers.numax import NuMax
    from csbench.designers.pca import Pca
    from csbench.designers.qr_sensors import QrSensors
    from csbench.designers.random import Bernoulli, Gaussian, Orthonormal
    from csbench.designers.sdp import Sdp

__all__ = [
    "Adagio",
    "Amuse",
    "Bernoulli",
    "DuarteSapiro",
    "Elad",
    "Gaussian",
    "MatrixFile",
    "Minimax",
    "NuMax",
    "Orthonormal",
    "Pca",
    "QrSensors",
    "Sdp",
]

__getattr__ = lazy_exports(
    __name__,
    {
        "Adagio": ".adagio",
        "Amuse": ".amuse",
        "Bernoulli": ".random",
        "DuarteSapiro": ".duarte_sapiro",
        "Elad": ".elad",
        "Gaussian": ".random",
        "MatrixFile": ".matrix_file",
        "Minimax": ".minimax",
        "NuMax": ".numax",
        "Orthonormal": ".random",
        "Pca": ".pca",
        "QrSensors": ".qr_sensors",
        "Sdp": ".sdp",
    },
)
