"""Principal components as rows."""

from dataclasses import dataclass

import numpy as np

from csbench.core import validate
from csbench.core.complex import from_interleaved, hermitian
from csbench.core.linalg import fix_signs, leading_directions
from csbench.core.traits import Traits
from csbench.core.types import Design
from csbench.designers.finish import finish
from csbench.secants import Secants, checked_request, pair_set
from csbench.secants.cloud import Cloud
from csbench.secants.pairs import PairSet

# Fewer signals than values, and more values than this, are decomposed within their span.
LONG = 1000


@dataclass(frozen=True)
class Pca:
    """The leading principal directions `of` the "secants" or the "signals", equally weighted.

    Rows past the data's rank are zero: energy spent there would measure nothing.
    """

    takes_complex = True
    traits = Traits(complex=True)
    of: str = "secants"

    def __post_init__(self) -> None:
        validate.choice("of", self.of, ("secants", "signals"))

    def design(
        self, secants: Secants, rows: int, energy: float | None = None, seed: int = 0
    ) -> Design:
        checked_request(secants, rows, energy, seed, self)
        return finish(principal_directions(secants, self.of)[:rows], rows, energy)


def principal_directions(secants: Secants, of: str) -> np.ndarray:
    pairs = pair_set(secants)
    is_long = pairs.dimension > max(len(pairs.signals), LONG)
    if of == "secants" and is_long:
        span, reduced = pairs.span, pairs.reduced
        moment = reduced.moment(np.full(len(reduced), 1 / len(reduced)))
    elif of == "secants":
        moment = pairs.second_moment
    else:
        points = Cloud(pairs.signals).points
        points -= points.mean(axis=0)
        if is_long:
            span = PairSet(pairs.signals, None, pairs.is_complex).span
            points = points @ span.T
        moment = points.T @ points
    directions = leading_directions(hermitian(moment) if pairs.is_complex else moment)[1]
    if not is_long:
        return directions
    return fix_signs(directions @ (from_interleaved(span) if pairs.is_complex else span))
