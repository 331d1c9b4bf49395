"""Principal components as rows."""

from dataclasses import dataclass
from typing import Annotated

import numpy as np

from csbench.core.complex import from_interleaved, hermitian
from csbench.core.linalg import fix_signs, leading_directions
from csbench.core.settings import one_of
from csbench.designers.base import ScaledDesigner
from csbench.secants import Secants, pair_set
from csbench.secants.cloud import Cloud
from csbench.secants.pairs import PairSet

# Fewer signals than values, and more values than this, are decomposed within their span.
LONG = 1000


@dataclass(frozen=True)
class Pca(ScaledDesigner):
    """The leading principal directions `of` the "secants" or the "signals", equally weighted.

    Rows past the data's rank are zero: energy spent there would measure nothing.
    """

    of: Annotated[str, one_of("secants", "signals")] = "secants"

    def _matrix(self, secants: Secants, rows: int, seed: int) -> np.ndarray:
        return principal_directions(secants, self.of)[:rows]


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
