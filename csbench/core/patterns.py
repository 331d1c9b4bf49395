"""A matrix as hardware holds it: a pattern of integers, and one gain."""

import math
from fractions import Fraction

import numpy as np

LARGEST_LEVEL = 2**16
# Scaling a pattern leaves its entries this near to whole multiples of the gain.
TOLERANCE = 1e-9


def integer_pattern(matrix: np.ndarray) -> tuple[np.ndarray, float] | None:
    """The smallest integers, and the positive gain, whose product is the matrix; None if none."""
    sizes = np.abs(matrix[matrix != 0])
    if not sizes.size or np.iscomplexobj(matrix):
        return None
    shares = sizes / sizes.max()
    # The peak's level is the least common denominator of the shares, found a share at a time.
    level = 1
    for _ in range(LARGEST_LEVEL.bit_length()):
        astray = shares[np.abs(level * shares - np.rint(level * shares)) > TOLERANCE]
        if not astray.size:
            gain = float(sizes.max() / level)
            return np.rint(matrix / gain).astype(np.int64), gain
        share = Fraction(astray[0]).limit_denominator(LARGEST_LEVEL)
        level = math.lcm(level, share.denominator)
        if level > LARGEST_LEVEL or abs(share - astray[0]) > TOLERANCE / level:
            return None
    return None
