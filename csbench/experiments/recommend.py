"""What to deploy: the designer and decoder that do best on validation signals, as a codec."""

from __future__ import annotations

import contextlib
import functools
import itertools
import warnings
from dataclasses import dataclass, replace

from csbench.cells.cell import Cell, Choice, Row
from csbench.cells.recovery import RecoveryCell
from csbench.core.errors import InputError
from csbench.core.signals import Signals
from csbench.core.types import Config
from csbench.experiments.common.codecs import codec_of
from csbench.experiments.common.tuning import Candidate, Ending
from csbench.experiments.recovery import Recovery
from csbench.pipeline.codec_file import NotStorableError
from csbench.report.kinds.recommend import RecommendReport
from csbench.results.folders import Folder

CODEC = "codec.npz"


@dataclass(frozen=True, kw_only=True)
class Recommend(Recovery):
    presentation = RecommendReport()

    def __post_init__(self) -> None:
        axes = {"rows": self.ratios() or self.rows or (), "energy": self.energy}
        for key, values in (
            axes | {"snr_db, photons, bits and each flaw": self.conditions()}
        ).items():
            if len(values) > 1:
                raise InputError(
                    f"A codec is for one value of {key}. Give one, or sweep them with --multirun."
                )

    def validates(self) -> bool:
        return True

    def grid(self, data: Signals) -> list[Row]:
        table = []
        for _, trial in itertools.groupby(self.pairs(data), lambda pair: pair[0]["trial"]):
            pairs = list(trial)
            rehearsals = tuple(each.rehearsal for _, candidates in pairs for each in candidates)
            start = 0
            for labels, candidates in pairs:
                decide = functools.partial(self._decide, candidates, start)
                table.append(Row(labels, (), Choice(rehearsals, decide)))
                start += len(candidates)
        return self.with_originals(data, table)

    def _decide(
        self, candidates: list[Candidate], start: int, endings: list[Ending]
    ) -> tuple[Config, tuple[Cell, ...]]:
        """`endings` are those of the whole trial, among which this pair's begin at `start`."""
        criterion, own = self.criterion(), range(start, start + len(candidates))
        values, cells = criterion.decide(candidates, endings[own.start : own.stop])
        if (is_chosen := criterion.best(endings) in own) and isinstance(cells[-1], RecoveryCell):
            cells = (*cells[:-1], replace(cells[-1], forecasts=True))
        return values | {"chosen": is_chosen}, cells

    def publish(self, rows: list[Config], folder: Folder) -> None:
        """A codec is only ever replaced by another, so a rerun that fails loses none."""
        for row in rows:
            if row.get("chosen") and row["trial"] == 0 and row["status"] == "ok":
                with contextlib.suppress(NotStorableError):
                    folder.write(CODEC, bytes(codec_of(row, folder, self.decoders)))
                    row["codec"] = CODEC
                    return
        if all(row["status"] != "pending" for row in rows) and (folder.path / CODEC).is_file():
            message = f"This run made no codec. {folder / CODEC} is still that of an earlier one."
            warnings.warn(message, stacklevel=1)
