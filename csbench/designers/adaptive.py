"""A bank of rows, and a policy that picks the next ones from the answers so far."""

from dataclasses import dataclass, replace
from typing import Annotated

import numpy as np

from csbench.core import contracts, validate
from csbench.core.errors import InputError
from csbench.core.linalg import norms, pad_rows, single_thread, with_energy
from csbench.core.settings import Check, Flag, whole
from csbench.core.traits import Policy, Traits
from csbench.core.types import Dataset, Design
from csbench.designers.amuse import Amuse
from csbench.designers.base import Designer
from csbench.designers.pca import principal_directions
from csbench.designers.structured import Dct, Hadamard
from csbench.operators.shapes import ImageShape
from csbench.plugins import adapter
from csbench.priors.policy import MixturePolicy
from csbench.priors.privacy import without_outliers
from csbench.secants import Secants

ORTHOGONAL = ("auto", "learned", "dct", "hadamard")
MOST_VALUES, MOST_COMPARED = 4096, 2000
# A nested design has this many times the rows, unless it says how many it is good for.
DEPTH = 2


def _check_bank(name: str, bank: object) -> None:
    if not adapter.can(bank, "design"):
        validate.choice(f"{name}, unless it is a designer,", bank, (*ORTHOGONAL, "amuse"))


def _check_policy(name: str, policy: object) -> None:
    if not (adapter.can(policy, "learn") and adapter.can(policy, "errors")):
        raise InputError(f"{name} needs learn(bank, signals, sigma) and errors(model, y, sigma).")


@dataclass(frozen=True)
class Adaptive(Designer):
    """A run measures with `info["bank"]`, in `rounds`. The matrix is only the bank's first rows.

    The "auto" bank is the principal directions or the DCT, whichever needs fewer rows for training
    signals that it has not seen. A designer as `bank` is asked for a nested matrix.
    """

    bank: Annotated[object, Check(_check_bank)] = "auto"
    rounds: Annotated[int, whole(maximum=1000)] = 12
    causal: Flag = False
    policy: Annotated[Policy | None, Check(_check_policy)] = None
    image_shape: ImageShape = None

    @property
    def traits(self) -> Traits:
        is_nested = self.bank not in ORTHOGONAL
        policy = self.policy or MixturePolicy(is_nested)
        return Traits(policy=policy, noise_level=is_nested, longest=MOST_VALUES)

    def design(
        self,
        secants: Secants,
        rows: int,
        energy: float | None = None,
        seed: int = 0,
        *,
        sigma: float | None = None,
    ) -> Design:
        self._checked(secants, rows, energy, seed)
        if secants.dimension > MOST_VALUES:
            raise InputError(f"A bank is for at most {MOST_VALUES:,} values. Set a smaller block.")
        safe = without_outliers(Dataset(secants.signals)).signals
        if not np.array_equal(safe, secants.signals):  # A codec holds the bank and the policy.
            secants = Secants(safe, len(secants), seed, secants.groups)
        with single_thread():
            bank = self._bank(secants, rows, energy, seed)
        bank = bank[bank.any(axis=1)]
        unit, length = bank / norms(bank)[:, None], np.sqrt((energy or rows) / rows)
        assert self.traits.policy
        model = self.traits.policy.learn(unit, secants.signals, (sigma or 0.0) / length)
        info = {f"policy.{k}": v for k, v in contracts.checked_arrays("learn()", model).items()}
        own = {"status": "ok", "bank": length * unit, "rounds": self.rounds, "causal": self.causal}
        return Design(with_energy(pad_rows(unit[:rows], rows), energy), own | info)

    def _bank(self, secants: Secants, rows: int, energy: float | None, seed: int) -> np.ndarray:
        length = secants.dimension
        if self.bank == "auto":
            return replace(self, bank=self._better(secants, rows))._bank(secants, rows, None, seed)
        if self.bank == "learned":
            return _completed(principal_directions(secants, "signals"))
        if self.bank in ORTHOGONAL:
            fixed = Dct if self.bank == "dct" else Hadamard
            return fixed("variance", self.image_shape).design(secants, length).matrix
        nested: adapter.Plugin = Amuse() if self.bank == "amuse" else self.bank
        depth = max(adapter.traits_of(nested).prefixes or [min(DEPTH * rows, length)])
        answer = nested.design(secants, depth, energy, seed)
        return contracts.checked_design(answer, depth, length).matrix

    def _better(self, secants: Secants, rows: int) -> str:
        """By the error that the best `rows` rows of each signal leave, in the later signals."""
        signals = secants.signals - secants.signals.mean(axis=0)
        first, last = np.split(signals, [3 * len(signals) // 4])
        last = last[:: -(-len(last) // MOST_COMPARED)] / np.abs(signals).max()
        first = first / np.abs(signals).max()
        banks = {"learned": np.linalg.eigh(first.T @ first)[1].T}
        banks["dct"] = Dct("zigzag", self.image_shape).design(secants, secants.dimension).matrix
        return min(banks, key=lambda n: np.sort((last @ banks[n].T) ** 2)[:, :-rows].sum())


def _completed(directions: np.ndarray) -> np.ndarray:
    """With rows for all that the training signals lack, which a new signal may have."""
    return np.vstack([directions, np.linalg.svd(directions)[2][len(directions) :]])
