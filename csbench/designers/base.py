"""What every designer does with its arguments, and most with their answer."""

from abc import ABC, abstractmethod

import numpy as np

from csbench.core import validate
from csbench.core.errors import InputError
from csbench.core.linalg import pad_rows, with_energy
from csbench.core.settings import Settings
from csbench.core.traits import Traits
from csbench.core.types import Design
from csbench.secants import Secants, pair_set
from csbench.secants.pairs import PairSet


class Designer(Settings):
    @property
    def traits(self) -> Traits:
        return Traits()

    def _checked(self, secants: Secants, rows: int, energy: float | None, seed: int) -> PairSet:
        pairs = pair_set(secants)
        if pairs.is_complex and not self.traits.complex:
            raise InputError(
                f"{type(self).__name__} takes only real signals. "
                "For complex ones, try Minimax, Pca or Gaussian."
            )
        validate.whole_number("rows", rows)
        if energy is not None:
            validate.number("energy", energy, above=0)
        try:
            np.random.default_rng(seed)
        except (TypeError, ValueError):
            raise InputError(f"seed must be a whole number of at least 0, not {seed!r}.") from None
        return pairs


class ScaledDesigner(Designer, ABC):
    """One whose matrix depends on the energy only in its scale."""

    traits = Traits(complex=True)

    @abstractmethod
    def _matrix(self, secants: Secants, rows: int, seed: int) -> np.ndarray:
        """At most `rows` rows, at their natural scale."""

    def design(
        self, secants: Secants, rows: int, energy: float | None = None, seed: int = 0
    ) -> Design:
        self._checked(secants, rows, energy, seed)
        matrix = with_energy(self._matrix(secants, rows, seed), energy)
        return Design(pad_rows(matrix, rows), {"status": "ok"})
