"""Adaptive sensing: which rows of a bank are measured, round by round, and when that ends.

The policy only ranks the rows, from the noisy answers so far. The schedule does all the counting.
Simulating, driving a device and replaying its readings differ in nothing but who answers.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass

import numpy as np

from csbench.core.errors import InputError
from csbench.core.layout import under
from csbench.core.traits import Policy
from csbench.priors.policy import MixturePolicy

# From the numbers of blocks and, pair by pair, those of the bank's rows, to the readings.
Ask = Callable[[np.ndarray, np.ndarray], np.ndarray]

# Every block starts with this share of its rows.
FIRST_SHARE = 1 / 4
# Errors are ranked to this precision, so that processors agree on which ones tie.
TIE = 1e-4
# A causal schedule keeps so many blocks' rows in hand. Its threshold rises by a factor of e if they
# are gone, and by that again for every so many blocks in which they stay so.
RESERVE, PATIENCE = 12, 120
_SETTINGS = {"rows": int, "rounds": int, "causal": bool, "mse": float, "prd": float}


@dataclass(frozen=True, eq=False)
class Schedule:
    """A signal gets `rows` for each of its blocks, on average over them.

    With a target, `mse` or `prd`, a block is measured until its forecast meets that, and `rows` is
    the most that it may get. A user's `policy` is None until they name it.
    """

    policy: Policy | None
    model: Mapping[str, np.ndarray]
    rows: int
    rounds: int
    causal: bool
    mse: float = 0.0
    prd: float = 0.0

    def arrays(self) -> dict[str, object]:
        own = {name: vars(self)[name] for name in _SETTINGS}
        own["is_built_in"] = isinstance(self.policy, MixturePolicy)
        return own | {f"model.{name}": array for name, array in self.model.items()}

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, np.ndarray]) -> Schedule:
        policy = MixturePolicy() if arrays["is_built_in"] else None
        settings = {name: kind(arrays[name]) for name, kind in _SETTINGS.items()}
        return cls(policy, under("model.", arrays), **settings)


class Session:
    """One signal's measuring. `y` is NaN where nothing was asked, and `readings` are in order.

    `sizes` counts each block's values that are not padding, and `at_rest` is what the rows read of
    the baseline. The policy sees y less that, as if the rows had length 1.
    """

    def __init__(
        self,
        schedule: Schedule,
        bank: np.ndarray,
        at_rest: np.ndarray | float,
        sigma: float,
        sizes: np.ndarray,
        ask: Ask,
    ) -> None:
        self._schedule, self._ask, self._sizes = schedule, ask, sizes
        self._length, self._at_rest = np.linalg.norm(bank[0]), at_rest + np.zeros(len(bank))
        self._sigma, self._is_padded = sigma / self._length, sizes < bank.shape[1]
        self.y, self._seen = np.full((2, len(sizes), len(bank)), np.nan)
        self._answers: list[np.ndarray] = []
        self._usual = self._errors(self._seen[:1])
        if not schedule.causal or len(sizes) == 1:
            self._measure(slice(0, len(sizes)), schedule.rows * len(sizes), None)
            return
        # It starts at the error that a fixed design leaves along its last row.
        start, level, saved = np.sort(self._usual[0])[::-1][: schedule.rows][-1], 0.0, 0
        for block in range(len(sizes)):
            lack = max(1 - saved / (RESERVE * schedule.rows), -4)
            level = min(max(level + lack / PATIENCE, -10), 10)
            threshold = start * math.exp(level + lack)
            saved = self._measure(slice(block, block + 1), saved + schedule.rows, threshold)

    @property
    def readings(self) -> np.ndarray:
        return np.concatenate(self._answers)

    def _measure(self, blocks: slice, left: int, threshold: float | None) -> int:
        """Returns what is `left` of the measurements. Errors below a `threshold` get none."""
        schedule, seen, is_padded = self._schedule, self._seen[blocks], self._is_padded[blocks]
        has_target = bool(schedule.mse or schedule.prd)
        most = min(schedule.rows, seen.shape[1])
        room = np.full(len(seen), most if has_target else seen.shape[1])
        # Padding would look like a sharp edge, and draw measurements that show nothing new.
        room[is_padded] = np.minimum(self._sizes[blocks][is_padded], most)
        for done in range(schedule.rounds):
            errors = self._errors(seen) if done else self._usual.repeat(len(seen), axis=0)
            ranks = np.where(np.isnan(seen), np.rint(np.log(errors + 1e-300) / TIE), -np.inf)
            order, to_come = np.argsort(-ranks, axis=1, kind="stable"), schedule.rounds - done
            if has_target:
                counts = _part_of(self._needed(seen, errors, order), to_come).clip(not done)
            elif not done:
                counts = np.full(len(seen), most if to_come == 1 else int(FIRST_SHARE * most) or 1)
            elif threshold is None:
                counts = _best(np.take_along_axis(ranks, order, 1), room, -(-left // to_come))
            else:
                worth = np.count_nonzero(np.isnan(seen) & (errors > threshold), axis=1)
                counts = np.minimum(_part_of(worth, to_come), left)
            counts = np.where(is_padded, room, np.minimum(counts, room))
            if not counts.any():
                break
            places, columns = np.nonzero(np.arange(seen.shape[1]) < counts[:, None])
            self._read(places + blocks.start, order[places, columns])
            room, left = room - counts, left - int(counts.sum())
        return left

    def _needed(self, seen: np.ndarray, errors: np.ndarray, order: np.ndarray) -> np.ndarray:
        """The rows, in this order, after which each block would meet the target."""
        power = np.mean(np.nansum(seen**2, axis=1) + errors.sum(axis=1))
        allowed = self._schedule.mse * self._sizes.max() + (self._schedule.prd / 100) ** 2 * power
        gains = np.where(np.isnan(seen), errors**2 / (errors + self._sigma**2 + 1e-300), 0)
        gains = np.take_along_axis(gains, order, 1)
        before = errors.sum(axis=1, keepdims=True) - gains.cumsum(axis=1) + gains
        return np.count_nonzero(before > allowed, axis=1)

    def _errors(self, seen: np.ndarray) -> np.ndarray:
        if (policy := self._schedule.policy) is None:
            raise InputError(
                "This codec was made with a policy of your own, and holds no code. Name it: "
                "Codec.load(path, policy=...)."
            )
        errors = np.asarray(policy.errors(self._schedule.model, seen.copy(), self._sigma), float)
        if errors.shape != seen.shape or not np.isfinite(errors).all() or errors.min() < 0:
            raise InputError(f"A policy's errors must be finite, at least 0, and {seen.shape}.")
        return errors

    def _read(self, blocks: np.ndarray, rows: np.ndarray) -> None:
        self._answers.append(answers := self._ask(blocks, rows))
        self.y[blocks, rows] = answers
        # In single precision, so that readings that were stored so give the same choices.
        digits, powers = np.frexp(answers)
        rounded = np.ldexp(digits.astype(np.float32).astype(float), powers)
        self._seen[blocks, rows] = (rounded - self._at_rest[rows]) / self._length


def _part_of(wanted: np.ndarray, to_come: int) -> np.ndarray:
    """Half, while there is a round left in which to think again."""
    return wanted if to_come == 1 else -(-wanted // 2)


def _best(falling: np.ndarray, room: np.ndarray, count: int) -> np.ndarray:
    """How many of the `count` highest ranks each block has. A tie goes to the earlier block."""
    falling = np.where(np.arange(falling.shape[1]) < room[:, None], falling, -np.inf)
    if not (count := min(count, int(room.sum()))):
        return np.zeros_like(room)
    least = np.partition(falling, -count, axis=None)[-count]
    above, equal = (np.count_nonzero(each, axis=1) for each in (falling > least, falling == least))
    return above + np.diff(np.minimum(equal.cumsum(), count - above.sum()), prepend=0)
