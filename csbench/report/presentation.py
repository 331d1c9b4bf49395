"""How a kind of experiment is shown. Each experiment's module has a subclass."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING, ClassVar

from csbench import report

if TYPE_CHECKING:
    from csbench.report.figures.sheet import Picture
    from csbench.report.study import Source, Study
    from csbench.report.table import Table

HIGHER_IS_BETTER = {"psnr_db", "exact_rate", "ssim", "output_snr_db"}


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

    def ranking_scores(self, study: Study) -> tuple[str, ...]:
        return self.ranked

    def warnings(self, study: Study) -> list[str]:
        """What a reader must know before any ranking."""
        return []

    def remarks(self, study: Study) -> list[str]:
        """What qualifies the numbers."""
        return [
            *report.doubled_rows(study),
            *report.constrained(study),
            *report.low_ranks(study),
            *report.picking_on_test_data(study),
        ]

    def rankings(self, study: Study) -> tuple[list[Table], list[str]]:
        """Tables, and the sentences that sum them up."""
        return report.rankings(study)

    def summary(self, study: Study) -> list[Table]:
        """The first is the summary; all are also shown on the terminal."""
        return [report.summary(study, study.scores[::-1])]

    def details(self, study: Study) -> list[Table]:
        return []

    def figures(self, study: Study) -> Iterator[Picture]:
        for score in study.scores:
            yield from report.score_curves(study, score)

    def protocol(self, source: Source) -> dict[str, str]:
        """A run's settings in words, by topic."""
        return {}
