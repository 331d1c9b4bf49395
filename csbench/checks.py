"""Contract checks for your own designer, decoder or data set. csbench runs them on its own.

Each returns nothing, or raises an error that says which promise was broken.
"""

from typing import Protocol

import numpy as np
from numpy.typing import ArrayLike

from csbench.core import contracts, validate
from csbench.core.errors import InputError
from csbench.core.types import Dataset, Design, Recovery
from csbench.data.loading import load_from
from csbench.plugins import adapter
from csbench.plugins.adapter import Plugin
from csbench.secants import Secants

__all__ = ["check_data", "check_decoder", "check_designer"]


class Designer(Protocol):
    def design(self, secants: Secants, rows: int, energy: float | None, seed: int) -> Design: ...


class Decoder(Protocol):
    def decode(
        self, matrix: np.ndarray, y: np.ndarray, sigma: float, train: np.ndarray | None
    ) -> Recovery: ...


def check_designer(designer: Designer, signals: ArrayLike | None = None, rows: int = 6) -> None:
    """The matrix is finite, rows × n, and the same for the same seed. A run sets its scale."""
    secants = Secants(_example_signals() if signals is None else signals, count=120)
    classes = np.arange(len(secants.signals)) % 3  # For a designer that takes targets.
    for energy in (rows / 2, None):
        first, second = (
            contracts.checked_design(
                adapter.call(designer.design, secants, rows, energy, 0, targets=classes),
                rows,
                secants.dimension,
            ).matrix.copy()
            for _ in range(2)
        )
        if not np.array_equal(first, second):
            raise InputError("One seed gave two matrices. Draw from default_rng(seed) alone.")


def check_decoder(decoder: Decoder, signals: ArrayLike | None = None) -> None:
    """There is a finite row and a status for each signal, whatever else is in the batch."""
    given = _example_signals() if signals is None else signals
    train = validate.any_matrix("signals", given).copy()
    dimension = train.shape[1]
    rng = np.random.default_rng(0)
    matrix = rng.standard_normal((max(1, 3 * dimension // 4), dimension))
    clean = train[:3] @ matrix.T
    learner, prior = adapter.traits_of(decoder).learner, None
    if learner is not None:
        prior = contracts.checked_arrays("learn()", learner.learn(Dataset(train)))
    for sigma in (0.0, 0.01 * float(np.abs(clean).max())):
        y = clean + sigma * rng.standard_normal(clean.shape)
        for array in (matrix, y, train):
            array.flags.writeable = False
        learned = prior
        if adapter.traits_of(decoder).fits:
            learned = adapter.call(
                adapter.attribute(decoder, "fit"), matrix, sigma, train, prior=prior
            )
        together, alone = (
            contracts.checked_recovery(
                adapter.call(decoder.decode, matrix, batch, sigma, train, prior=learned),
                len(batch),
                dimension,
            ).signals[-1]
            for batch in (y, y[-1:])
        )
        if np.linalg.norm(together - alone) > 1e-6 * np.linalg.norm(together):
            raise InputError("A signal's recovery depends on the rest of its batch, or on chance.")


def check_data(source: Plugin) -> None:
    """`load()` gives a well-formed Dataset of two or more distinct signals, the same each time."""
    first, second = (load_from(source, whole=False).items for _ in range(2))
    if len(first) != len(second) or not all(map(np.array_equal, first, second)):
        raise InputError("Two loads gave different signals. Seed whatever is random.")


def _example_signals() -> np.ndarray:
    return np.random.default_rng(0).standard_normal((40, 16)).cumsum(axis=1)
