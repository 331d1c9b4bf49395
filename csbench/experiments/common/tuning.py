"""Choosing among candidates on validation signals. No test signal has a say."""

import functools
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from csbench.cells.cell import Cell, Choice, Row
from csbench.core.types import Config
from csbench.plugins.parts import Part

# The values of a cell, or the cause of its failure.
Ending = Config | str


class Variant(NamedTuple):
    """A method with one combination of its candidates, in words; and which end their lists."""

    part: Part
    text: str
    edges: list[str]


# The same objects each time, so that each is built and hashed only once.
@functools.lru_cache(maxsize=64)
def variants_of(method: Part) -> list[Variant]:
    parts = method.candidates()
    return [Variant(part, text, part.edges([*parts.values()])) for text, part in parts.items()]


class Candidate(NamedTuple):
    """Its methods, the cell that scores it on validation signals, and its real cells."""

    variants: tuple[Variant, ...]
    rehearsal: Cell
    cells: tuple[Cell, ...]

    @property
    def text(self) -> str:
        return " + ".join(variant.text for variant in self.variants if variant.text)


@dataclass(frozen=True)
class Criterion:
    """The value of a rehearsal that decides, and the column in which a row shows the winner's."""

    score: str
    column: str
    higher_is_better: bool = False

    def best(self, endings: Sequence[Ending]) -> int | None:
        """The first of the best; None if none has a score."""
        sign = -1 if self.higher_is_better else 1
        scores = {
            place: sign * values[self.score]
            for place, values in enumerate(endings)
            if isinstance(values, dict) and values.get(self.score) is not None
        }
        return min(scores, key=scores.__getitem__, default=None)

    def decide(
        self, candidates: Sequence[Candidate], endings: Sequence[Ending]
    ) -> tuple[Config, tuple[Cell, ...]]:
        """The winner's values and cells. If all failed, the row gets the first one's failure."""
        failures = [
            f"Left out of the choice: {candidate.text}. {cause}"
            for candidate, cause in zip(candidates, endings, strict=True)
            if isinstance(cause, str)
        ]
        if len(failures) == len(candidates):
            return {}, (candidates[0].rehearsal,)
        place = self.best(endings) or 0
        winner, ending = candidates[place], endings[place]
        values = {self.column: ending.get(self.score) if isinstance(ending, dict) else None}
        values |= {"tuned": winner.text} if winner.text else {}
        if edges := [edge for variant in winner.variants for edge in variant.edges]:
            values["tuned_edge"] = ", ".join(edges)
        return values | ({"cause": failures[0]} if failures else {}), winner.cells

    def row(self, labels: Config, candidates: Sequence[Candidate]) -> Row:
        if len(candidates) == 1:
            return Row(labels, candidates[0].cells)
        rehearsals = tuple(candidate.rehearsal for candidate in candidates)
        return Row(labels, (), Choice(rehearsals, lambda ends: self.decide(candidates, ends)))
