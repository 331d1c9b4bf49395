"""Principal components as rows."""

from dataclasses import dataclass

import numpy as np

from csbench import validate
from csbench.designers.finish import finish
from csbench.linalg import leading_directions
from csbench.secants import Secants
from csbench.secants.cloud import Cloud
from csbench.types import Design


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
        validate.design_request(rows, energy)
        return finish(principal_directions(secants, self.of)[:rows], rows, energy)


def principal_directions(secants: Secants, of: str) -> np.ndarray:
    if of == "secants":
        return leading_directions(secants.second_moment())[1]
    points = Cloud(secants.signals).points
    points -= points.mean(axis=0)
    return leading_directions(points.T @ points)[1]
