"""What to deploy: the designer and decoder that do best on validation signals, as a codec."""

from __future__ import annotations

import contextlib
import functools
import itertools
from dataclasses import dataclass
from typing import Any

from csbench.cells.cell import Cell, Choice, Row
from csbench.cells.prior import PriorCell
from csbench.cells.recovery import RecoveryCell
from csbench.core.errors import InputError
from csbench.experiments.common.deploy import NotBuiltInError, codec_of
from csbench.experiments.common.tuning import Candidate, Ending
from csbench.experiments.recovery import Recovery
from csbench.report.kinds.recommend import RecommendReport
from csbench.results.folders import Folder
from csbench.results.format import read_manifest

CODEC = "codec.npz"


@dataclass(frozen=True, kw_only=True)
class Recommend(Recovery):
    presentation = RecommendReport()

    def __post_init__(self) -> None:
        axes: dict[str, Any] = {"rows": self.rows, "energy": self.energy}
        for key, values in (axes | {"snr_db, photons and bits": self.conditions()}).items():
            if len(values) > 1:
                raise InputError(
                    f"A codec is for one value of {key}. Give one, or sweep them with --multirun."
                )

    def validates(self) -> bool:
        return True

    def grid(self, data: Any) -> list[Row]:
        table = []
        for _, trial in itertools.groupby(self.pairs(), lambda pair: pair[0]["trial"]):
            pairs = list(trial)
            rehearsals = tuple(each.rehearsal for _, candidates in pairs for each in candidates)
            start = 0
            for labels, candidates in pairs:
                decide = functools.partial(self._decide, candidates, start)
                table.append(Row(labels, (), Choice(rehearsals, decide)))
                start += len(candidates)
        return table

    def _decide(
        self, candidates: list[Candidate], start: int, endings: list[Ending]
    ) -> tuple[dict[str, Any], tuple[Cell, ...]]:
        """`endings` are those of the whole trial, among which this pair's begin at `start`."""
        criterion, own = self.criterion(), range(start, start + len(candidates))
        values, cells = criterion.decide(candidates, endings[own.start : own.stop])
        is_chosen, last = criterion.best(endings) in own, cells[-1]
        assert isinstance(last, RecoveryCell)
        if is_chosen and last.prior is None and last.decoder.is_built_in:
            learns = hasattr(last.decoder.build(), "learn")
            cells += (PriorCell(last.design.trial, last.decoder),) if learns else ()
        return values | {"chosen": is_chosen}, cells

    def publish(self, rows: list[dict[str, Any]], folder: Folder) -> None:
        chosen = [row for row in rows if row.get("chosen") and row["trial"] == 0]
        with contextlib.suppress(NotBuiltInError):
            if chosen and chosen[0]["status"] == "ok":
                folder.write(CODEC, bytes(codec_of(chosen[0], folder, read_manifest(folder))))
                chosen[0]["codec"] = CODEC
                return
        folder.remove(CODEC)  # No codec outlives the rows that it stood for.
