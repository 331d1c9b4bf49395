"""Point sensors that cost something, and must keep apart."""

from dataclasses import dataclass, field, replace
from os import PathLike
from typing import Annotated

import numpy as np

from csbench.constraints.filters import Table
from csbench.constraints.sparse import PerRow
from csbench.core import validate
from csbench.core.errors import InputError
from csbench.core.layout import Layout
from csbench.core.settings import Check, Settings, number
from csbench.files.read import read_grids


def _costs(name: str, given: object) -> np.ndarray:
    """A place that is NaN, as land on a map, cannot be paid for."""
    if isinstance(given, str | PathLike):
        given = read_grids(given, None, name, gaps="drop_positions")
    costs = np.nan_to_num(validate.array(name, given).real.ravel() * 1.0, nan=1e300, posinf=1e300)
    if costs.min(initial=0) < 0:
        raise InputError(f"{name} must not be negative.")
    return costs


@dataclass(frozen=True, eq=False)
class Sensors(Settings):
    """Each row reads one place. Their `costs` add up to at most `budget`.

    No two are nearer than `spacing`, by their `positions`: a line of coordinates for each place.
    A run gives them as steps of the signals' grid; otherwise the places lie along one line.
    """

    costs: Annotated[np.ndarray | None, Check(_costs, converts=True)] = field(
        default=None, repr=False
    )
    budget: Annotated[float | None, number(minimum=0, maximum=1e200)] = None
    spacing: Annotated[float, number(minimum=0)] = 0.0
    positions: Annotated[np.ndarray | None, Table] = field(default=None, repr=False)

    def __post_init__(self) -> None:
        super().__post_init__()
        if (self.costs is None) != (self.budget is None):
            raise InputError("costs and budget go together: give both, or neither.")

    def placed(self, layout: Layout) -> "Sensors":
        """For signals of this layout. Costs may cover the whole grid, holes too."""
        inside = np.ones(layout.shape or (), bool) if layout.mask is None else layout.mask
        costs = self.costs
        costs = costs[inside.ravel()] if costs is not None and len(costs) == inside.size else costs
        positions = np.argwhere(inside)[:, 1:] if self.positions is None else self.positions
        return replace(self, costs=costs, positions=positions)

    def project(self, matrix: np.ndarray) -> np.ndarray:
        """From the cheapest layout, each sensor in turn moves to the best place left to it."""
        (costs, positions), merits = self._places(matrix.shape[1]), matrix.real
        chosen = self._packed(len(matrix), costs, positions)
        blocks = np.array([self._near(positions, place) for place in chosen])
        for row in [*np.argsort(-merits.max(axis=1))] * 2:
            blocks[row] = False
            left = self._budget - np.delete(costs[chosen], row).sum()
            is_open = ~blocks.any(axis=0) & (costs <= max(left, costs[chosen[row]]))
            chosen[row] = np.where(is_open, merits[row], -np.inf).argmax()
            blocks[row] = self._near(positions, chosen[row])
        return (np.arange(matrix.shape[1]) == np.array(chosen)[:, None]).astype(np.int64)

    def holds(self, pattern: np.ndarray) -> bool:
        (costs, positions), chosen = self._places(pattern.shape[1]), pattern.argmax(axis=1)
        gaps = np.linalg.norm(positions[chosen, None] - positions[chosen], axis=2)
        is_apart = (gaps[np.triu_indices(len(chosen), 1)] >= self.spacing).all()
        is_paid = costs[chosen].sum() <= self._budget * (1 + 1e-12)
        return bool(is_apart and is_paid and PerRow(1, "ones").holds(pattern))

    @property
    def _budget(self) -> float:
        return np.inf if self.budget is None else self.budget

    def _packed(self, rows: int, costs: np.ndarray, positions: np.ndarray) -> list[np.intp]:
        """The cheapest places first; or else, which packs tighter, in order and ever cheaper."""
        most, limits = 0, np.quantile(np.minimum(costs, self._budget), [1, 0.75, 0.5, 0.25])
        for waits in (costs, *(np.where(costs <= limit, 0, np.inf) for limit in limits)):
            chosen, waits = list[np.intp](), waits.copy()
            while len(chosen) < rows and waits.min() < np.inf:
                if costs[[*chosen, waits.argmin()]].sum() > self._budget:
                    break
                chosen.append(waits.argmin())
                waits[self._near(positions, chosen[-1])] = np.inf
            if (most := max(most, len(chosen))) == rows:
                return chosen
        raise InputError(
            f"Room was found for only {most} of {rows} sensors. Use fewer rows, a smaller spacing "
            "or a larger budget."
        )

    def _near(self, positions: np.ndarray, place: np.intp) -> np.ndarray:
        is_near = np.linalg.norm(positions - positions[place], axis=1) < self.spacing
        is_near[place] = True
        return is_near

    def _places(self, length: int) -> tuple[np.ndarray, np.ndarray]:
        costs = np.zeros(length) if self.costs is None else self.costs
        positions = np.arange(length)[:, None] if self.positions is None else self.positions
        if not len(costs) == len(positions) == length:
            raise InputError(
                f"The signals have {length:,} places, but there are {len(costs):,} costs and "
                f"{len(positions):,} positions. Give one for each."
            )
        return costs, positions
