"""A bank of rows, of which each block of a signal was measured by some."""

import numpy as np

from csbench.core.linalg import PADDED_TOLERANCE, truncated_svd
from csbench.operators.base import Operator
from csbench.operators.blocks import Tiling


class Chosen(Operator):
    """`is_chosen` has a line for each block, and a column for each row of the real `bank`."""

    def __init__(self, bank: np.ndarray, tiling: Tiling, is_chosen: np.ndarray) -> None:
        is_used = is_chosen.any(axis=0)
        self.bank, self.tiling, self.is_chosen = bank[is_used], tiling, is_chosen[:, is_used]
        super().__init__(int(is_chosen.sum()), int(np.prod(tiling.shape)))

    def measure(self, signals: np.ndarray) -> np.ndarray:
        return (self.tiling.cut(signals) @ self.bank.T)[:, self.is_chosen]

    def back_project(self, y: np.ndarray) -> np.ndarray:
        every = np.zeros((len(y), *self.is_chosen.shape), y.dtype)
        every[:, self.is_chosen] = y
        return self.tiling.join(every @ self.bank)

    def energy(self) -> float:
        return float((self.tiling.inside() @ self.bank.T**2)[self.is_chosen].sum())

    def scaled(self, gain: float) -> "Chosen":
        return Chosen(gain * self.bank, self.tiling, self.is_chosen)


class ChosenSpectrum:
    """Orthogonal rows are their own decomposition. Other blocks, as at an edge, each need one."""

    def __init__(self, operator: Chosen) -> None:
        bank, inside, is_chosen = operator.bank, operator.tiling.inside(), operator.is_chosen
        lengths = np.linalg.norm(bank, axis=1)
        self._tiling, self._units = operator.tiling, bank / lengths[:, None]
        is_orthogonal = np.allclose(self._units @ self._units.T, np.eye(len(bank)), 0, 1e-9)
        is_plain = np.asarray(inside.all(axis=1)) & is_orthogonal
        self._plain, self._owners = is_chosen & is_plain[:, None], np.nonzero(is_chosen)[0]
        self._others = {
            block: truncated_svd(bank[is_chosen[block]] * inside[block], PADDED_TOLERANCE)
            for block in np.flatnonzero(~is_plain)
        }
        gains = [lengths[np.nonzero(self._plain)[1]], *(own[1] for own in self._others.values())]
        self.gains, self._ends = np.concatenate(gains), np.cumsum(list(map(len, gains)))[:-1]

    def split(self, y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        inside, outside = [y[self._plain.any(axis=1)[self._owners]]], [np.zeros(1)]
        for block, (left, _, _) in self._others.items():
            own = y[slice(*np.searchsorted(self._owners, [block, block + 1]))]
            inside.append(own @ left)
            outside.append(own - left @ inside[-1])
        return np.concatenate(inside), np.concatenate(outside)

    def analyse(self, signal: np.ndarray) -> np.ndarray:
        blocks = self._tiling.cut(signal[None])[0]
        others = (right @ blocks[block] for block, (_, _, right) in self._others.items())
        return np.concatenate([(blocks @ self._units.T)[self._plain], *others])

    def synthesise(self, coordinates: np.ndarray) -> np.ndarray:
        every, (plain, *others) = np.zeros(self._plain.shape), np.split(coordinates, self._ends)
        every[self._plain] = plain
        blocks = every @ self._units
        for (block, (_, _, right)), own in zip(self._others.items(), others, strict=True):
            blocks[block] = own @ right
        return self._tiling.join(blocks)[0]
