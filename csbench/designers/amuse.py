"""AMUSE (Bah, Sadeghian and Cevher, 2013): one row for each round of a matrix game."""

import hashlib
import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Annotated

import numpy as np

from csbench.core import linalg, validate
from csbench.core.errors import InputError
from csbench.core.progress import Ticker
from csbench.core.settings import number, one_of
from csbench.core.traits import Traits
from csbench.core.types import Design
from csbench.designers.amuse_game import Game
from csbench.designers.base import Designer
from csbench.secants import Secants, pair_set
from csbench.secants.pairs import PairSet


@dataclass(frozen=True)
class Amuse(Designer):
    """Approximately minimise max |vᵀBv − 1| over B ⪰ 0 with trace(B) ≤ energy: problem (7).

    `loss_bound` is L_max: "printed" is the paper's 1 + max v_ij², and "sound" is max(1, b − 1),
    which does bound the loss, as the regret guarantee needs.
    `eta` is the step η; None takes the paper's ln(1 + √(2 ln(2M)/rows)).
    """

    traits = Traits(complex=True)
    loss_bound: Annotated[str, one_of("printed", "sound")] = "printed"
    eta: Annotated[float | None, number(above=0)] = None

    def design(
        self, secants: Secants, rows: int, energy: float | None = None, seed: int = 0
    ) -> Design:
        """With no `energy`, search for the one that gives the lowest RIC, as the paper does."""
        pairs = self._checked(secants, rows, energy, seed)
        eta = self.eta or math.log1p(math.sqrt(2 * math.log(2 * len(secants)) / rows))
        printed = _printed_loss_bound(pairs) if self.loss_bound == "printed" else None

        def play(budget: float) -> Game:
            game = Game(budget, eta, printed or max(1, budget - 1), seed, np.zeros(len(secants)))
            game.play(pairs, rows)
            return game

        with linalg.single_thread():
            game = _search_energy(play, pairs, rows) if energy is None else play(float(energy))
        return _as_design(game, secants, rows)

    def extend(self, design: Design, secants: Secants, rows: int) -> Design:
        """Grow a design to `rows` rows in all: the digital-fountain property.

        The game goes on with its own energy, η and L_max. The earlier rows keep their directions
        and shrink by one common factor, because more rows now share the energy.
        """
        pairs, info = pair_set(secants), design.info if isinstance(design, Design) else {}
        if "losses" not in info:
            raise InputError("Only a design from Amuse can be extended. Save it as .npz.")
        if info["secants"] != _fingerprint(secants):
            raise InputError(
                "This design was made from other secants. Use the same signals, count and seed."
            )
        validate.whole_number("rows", rows, minimum=len(design.matrix))
        directions = [row / np.linalg.norm(row) for row in design.matrix if row.any()]
        energy, eta, loss_max, seed = (info[key] for key in ("energy", "eta", "loss_max", "seed"))
        losses, history = info["losses"].copy(), info["history"].tolist()
        game = Game(energy, eta, loss_max, seed, losses, directions, history, len(history))
        with linalg.single_thread():
            game.play(pairs, rows)
        return _as_design(game, secants, rows)


def _search_energy(play: Callable[[float], Game], secants: PairSet, rows: int) -> Game:
    """Try a geometric grid of energies, then finer steps around the best.

    The RIC is too rough in the energy for a method that assumes a single minimum.
    """
    ticker = Ticker("amuse, searching the energy")

    def ric(game: Game) -> float:
        ticker.update(f"tried {game.energy:.3g}")
        # Judged at a trace of exactly b, as in problem (4).
        return secants.ric(linalg.with_energy(game.matrix(rows), game.energy))

    # The identity on the span is exact, so no design needs more energy than its dimension.
    grid = np.geomspace(1, max(2, len(secants.span) // (1 + secants.is_complex)), 8).tolist()
    best = min(map(play, grid), key=ric)
    for power in (1 / 2, 1 / 4, 1 / 8):
        ratio = grid[1] ** power
        best = min(best, play(best.energy / ratio), play(best.energy * ratio), key=ric)
    return best


def _printed_loss_bound(secants: PairSet) -> float:
    pairs, kind = secants.listed, complex if secants.is_complex else float
    order, largest = np.argsort(pairs.lengths), 0.0
    # No difference has a squared entry above this, real or complex. So only short pairs matter.
    limit = 2 * np.ptp(pairs.points, axis=0).max() ** 2
    for block, units in pairs.cloud.secant_blocks(pairs.first[order], pairs.second[order]):
        if largest**2 * pairs.lengths[order[block.start]] > limit:
            break
        largest = max(largest, float(np.abs(units.view(kind)).max()))
    return 1 + largest**2


def _fingerprint(secants: Secants) -> str:
    digest = hashlib.sha256(np.ascontiguousarray(secants.signals).data)
    digest.update(secants.pairs.astype("<i8").tobytes())
    return digest.hexdigest()


def _as_design(game: Game, secants: Secants, rows: int) -> Design:
    return Design(
        game.matrix(rows),
        {
            "status": "ok" if len(game.directions) == rows else "stalled",
            "history": np.array(game.history),
            "zero_steps": game.rounds - len(game.directions),
            "energy": game.energy,
            "eta": game.eta,
            "loss_max": game.loss_max,
            "seed": game.seed,
            "losses": game.losses,
            "secants": _fingerprint(secants),
        },
    )
