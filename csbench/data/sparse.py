"""The textbook data set of compressive sensing: random k-sparse vectors."""

from dataclasses import dataclass
from typing import Annotated

import numpy as np

from csbench.core import validate
from csbench.core.complex import standard_noise
from csbench.core.errors import InputError
from csbench.core.settings import Flag, Settings, Whole, whole
from csbench.core.types import Dataset
from csbench.data.squares import MAX_VALUES


@dataclass(frozen=True)
class Sparse(Settings):
    """`count` signals, each with `sparsity` (k) standard normal entries at random places.

    With `nonnegative`, the entries are the absolute values of the same draws. With `complex`, they
    are circular complex normal.
    """

    length: Whole = 256
    sparsity: int = 10
    count: Annotated[int, whole(minimum=2)] = 400
    nonnegative: Flag = False
    seed: Annotated[int, whole(minimum=0)] = 0
    complex: Flag = False

    def __post_init__(self) -> None:
        super().__post_init__()
        validate.whole_number("sparsity", self.sparsity, maximum=self.length)
        if self.complex and self.nonnegative:
            raise InputError("Signals cannot be both complex and non-negative.")
        if int(self.count) * int(self.length) > MAX_VALUES:
            raise InputError(
                f"These signals would hold more than the limit of {MAX_VALUES:,} values. "
                "Lower count or length."
            )

    def load(self) -> Dataset:
        random = np.random.default_rng(self.seed)
        signals = np.zeros((self.count, self.length), complex if self.complex else float)
        # One signal at a time, so that a larger count only appends signals.
        for signal in signals:
            support = random.choice(self.length, self.sparsity, replace=False)
            signal[support] = standard_noise(random, (self.sparsity,), self.complex)
        return Dataset(np.abs(signals) if self.nonnegative else signals)
