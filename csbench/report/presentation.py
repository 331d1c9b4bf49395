"""How a kind of experiment is shown. The built-in kinds' subclasses are in kinds/."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import ClassVar

from csbench import report


class Presentation:
    """A title, a grid and a score are enough for a summary, rankings and a figure."""

    title: ClassVar[str]
    # The columns that place a row, the outermost first; and others that a view may name.
    grid: ClassVar[tuple[str, ...]]
    other_labels: ClassVar[tuple[str, ...]] = ("energy",)
    # The keys of the grid along which rows share one matrix.
    sharing_a_matrix: ClassVar[tuple[str, ...]] = ()
    # The scores that rank the methods, the main one first.
    ranked: ClassVar[tuple[str, ...]] = ()
    # Others that the view's `score` may choose in their place.
    other_scores: ClassVar[tuple[str, ...]] = ()
    # Whether runs with the same settings and data count as one in a report.
    pools: ClassVar[bool] = True

    def offered_scores(self, data: Mapping[str, object]) -> list[str]:
        """What `score` may name, for data with these facts of a manifest."""
        return [*self.ranked, *self.other_scores]

    def ranking_scores(self, study: report.Study) -> tuple[str, ...]:
        return self.ranked

    def warnings(self, study: report.Study) -> list[str]:
        """What a reader must know before any ranking."""
        return []

    def remarks(self, study: report.Study) -> list[str]:
        """What qualifies the numbers."""
        return report.remarks(study)

    def summary(self, study: report.Study) -> list[report.Table]:
        """The first is the summary; all are also shown on the terminal."""
        return [report.summary(study, study.scores[::-1])]

    def rankings(self, study: report.Study) -> tuple[list[report.Table], list[str]]:
        """Tables, and the sentences that sum them up."""
        return report.ranked_methods(study)

    def details(self, study: report.Study) -> list[report.Table]:
        return []

    def figures(self, study: report.Study) -> Iterator[report.Picture]:
        for score in study.scores:
            yield from report.score_curves(study, score)
