"""Frames of least mutual coherence."""

from dataclasses import dataclass
from typing import Annotated

import numpy as np

from csbench.core.complex import is_complex
from csbench.core.errors import InputError
from csbench.core.linalg import single_thread
from csbench.core.settings import number
from csbench.core.traits import Traits
from csbench.designers.base import ScaledDesigner
from csbench.fitting.line_packing import pack
from csbench.secants import Secants

# Each step takes the n × n Gram matrix, and a design then takes minutes.
MAX_LENGTH = 2048


@dataclass(frozen=True)
class Grassmannian(ScaledDesigner):
    """Equally long columns, with the largest |cosine| between two as small as a search finds.

    Of the signals it uses only their length, and whether they are complex. `effort` multiplies
    the work. With no energy given, the columns have length 1.
    """

    effort: Annotated[float, number(above=0, maximum=1000)] = 1.0

    traits = Traits(complex=True, longest=MAX_LENGTH)

    def _matrix(self, secants: Secants, rows: int, seed: int) -> np.ndarray:
        length, circular = secants.dimension, is_complex(secants.signals)
        if length > MAX_LENGTH:
            raise InputError(
                f"grassmannian takes signals of at most {MAX_LENGTH:,} values, not {length:,}. "
                "Cut them into patches or windows, or use orthonormal."
            )
        if rows == 1 or rows >= length:  # All the columns are parallel, or none need overlap.
            matrix = np.ones((1, length)) if rows == 1 else np.eye(length)
            return matrix.astype(complex if circular else float)
        with single_thread():
            return np.ascontiguousarray(pack(length, rows, circular, self.effort, seed).T)
