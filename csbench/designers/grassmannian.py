"""Frames of least mutual coherence."""

from dataclasses import dataclass

import numpy as np

from csbench.core import validate
from csbench.core.complex import is_complex
from csbench.core.errors import InputError
from csbench.core.linalg import single_thread
from csbench.core.traits import Traits
from csbench.core.types import Design
from csbench.designers.finish import finish
from csbench.fitting.packing import pack
from csbench.secants import Secants, checked_request

# Each step takes the n × n Gram matrix, and a design then takes minutes.
MAX_LENGTH = 2048


@dataclass(frozen=True)
class Grassmannian:
    """Equally long columns, with the largest |cosine| between two as small as a search finds.

    Of the signals it uses only their length, and whether they are complex. `effort` multiplies
    the work. With no energy given, the columns have length 1.
    """

    takes_complex = True
    traits = Traits(complex=True)
    effort: float = 1.0

    def __post_init__(self) -> None:
        validate.number("effort", self.effort, above=0, maximum=1000)

    def design(
        self, secants: Secants, rows: int, energy: float | None = None, seed: int = 0
    ) -> Design:
        checked_request(secants, rows, energy, seed, self)
        length, circular = secants.dimension, is_complex(secants.signals)
        if length > MAX_LENGTH:
            raise InputError(
                f"grassmannian takes signals of at most {MAX_LENGTH:,} values, not {length:,}. "
                "Cut them into patches or windows, or use orthonormal."
            )
        if rows == 1 or rows >= length:  # All the columns are parallel, or none need overlap.
            matrix = np.ones((1, length)) if rows == 1 else np.eye(length)
            return finish(matrix.astype(complex if circular else float), rows, energy)
        with single_thread():
            lines = pack(length, rows, circular, self.effort, seed)
        return finish(np.ascontiguousarray(lines.T), rows, energy)
