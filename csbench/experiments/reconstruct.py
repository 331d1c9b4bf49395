"""Recovery of whole images or recordings, each scored as a whole."""

from dataclasses import dataclass

from csbench.experiments.recovery import Recovery
from csbench.plugins.parts import Part
from csbench.report.kinds.recovery import ReconstructReport


@dataclass(frozen=True, kw_only=True)
class Reconstruct(Recovery):
    presentation = ReconstructReport()

    def source(self) -> tuple[Part, bool] | None:
        source = super().source()
        return source and (source[0], True)

    def ratios(self) -> list[float] | None:
        """Here `ratio` has a default, which `rows` replaces."""
        return None if self.rows else self.ratio
