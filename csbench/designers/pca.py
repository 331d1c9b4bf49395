"""Principal components as rows."""

from dataclasses import dataclass

import numpy as np

from csbench.core import validate
from csbench.core.linalg import leading_directions
from csbench.core.types import Design
from csbench.designers.finish import finish
from csbench.secants import Secants, checked_request
from csbench.secants.cloud import Cloud


@dataclass(frozen=True)
class Pca:
    """The leading principal directions `of` the "secants" or the "signals", equally weighted.

    Rows past the data's rank are zero: energy spent there would measure nothing.
    """

    of: str = "secants"

    def __post_init__(self) -> None:
        validate.choice("of", self.of, ("secants", "signals"))

    def design(
        self, secants: Secants, rows: int, energy: float | None = None, seed: int = 0
    ) -> Design:
        checked_request(secants, rows, energy, seed)
        return finish(principal_directions(secants, self.of)[:rows], rows, energy)


def principal_directions(secants: Secants, of: str) -> np.ndarray:
    if of == "secants":
        return leading_directions(secants.second_moment())[1]
    points = Cloud(secants.signals).points
    points -= points.mean(axis=0)
    return leading_directions(points.T @ points)[1]
