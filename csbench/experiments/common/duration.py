"""Saying beforehand that a method would take hours."""

import warnings
from collections.abc import Mapping, Sequence

from csbench.plugins.parts import Part

HOUR = 3600


def warn_of_hours(
    methods: Mapping[str, Part], works: Sequence[tuple[int, int, int]], repeats: int = 1
) -> None:
    """Each work is a matrix's rows and length, and the count of signals or blocks to decode."""
    for label, part in methods.items():
        forecasts = filter(None, (each.traits.seconds for each in part.candidates().values()))
        hours = repeats * sum(seconds(*work) for seconds in forecasts for work in works) / HOUR
        if hours > 1:
            warnings.warn(
                f"{label} will take roughly {float(f'{hours:.2g}'):,g} hours on one core. For "
                "less, use smaller blocks, fewer rows, signals or settings, or another method.",
                stacklevel=3,
            )
