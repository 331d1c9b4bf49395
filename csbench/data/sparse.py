"""The textbook data set of compressive sensing: random k-sparse vectors."""

from dataclasses import dataclass

import numpy as np

from csbench.core import validate
from csbench.core.complex import standard_noise
from csbench.core.errors import InputError
from csbench.core.types import Dataset
from csbench.data.squares import MAX_VALUES


@dataclass(frozen=True)
class Sparse:
    """`count` signals, each with `sparsity` (k) standard normal entries at random places.

    With `nonnegative`, the entries are the absolute values of the same draws. With `complex`, they
    are circular complex normal.
    """

    length: int = 256
    sparsity: int = 10
    count: int = 400
    nonnegative: bool = False
    seed: int = 0
    complex: bool = False

    def __post_init__(self) -> None:
        validate.whole_number("length", self.length)
        validate.whole_number("sparsity", self.sparsity, maximum=self.length)
        validate.whole_number("count", self.count, minimum=2)
        validate.flag("nonnegative", self.nonnegative)
        if validate.flag("complex", self.complex) and self.nonnegative:
            raise InputError("Signals cannot be both complex and non-negative.")
        validate.whole_number("seed", self.seed, minimum=0)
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
