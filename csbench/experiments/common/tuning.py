"""Choosing among candidates on validation signals. No test signal has a say."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from csbench.cells.cell import Cell, Choice, Row

# The values of a cell, or the cause of its failure.
Ending = dict[str, Any] | str


class Candidate(NamedTuple):
    """Its settings in words, the cell that scores it on validation signals, and its real cells."""

    text: str
    rehearsal: Cell
    cells: tuple[Cell, ...]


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
            if isinstance(values, dict) and values[self.score] is not None
        }
        return min(scores, key=scores.__getitem__, default=None)

    def decide(
        self, candidates: Sequence[Candidate], endings: Sequence[Ending]
    ) -> tuple[dict[str, Any], tuple[Cell, ...]]:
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
        values = {self.column: ending[self.score] if isinstance(ending, dict) else None}
        values |= {"tuned": winner.text} if winner.text else {}
        return values | ({"cause": failures[0]} if failures else {}), winner.cells

    def row(self, labels: dict[str, Any], candidates: Sequence[Candidate]) -> Row:
        if len(candidates) == 1:
            return Row(labels, candidates[0].cells)
        rehearsals = tuple(candidate.rehearsal for candidate in candidates)
        return Row(labels, (), Choice(rehearsals, lambda ends: self.decide(candidates, ends)))
