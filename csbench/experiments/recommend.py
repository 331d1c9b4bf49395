"""What to deploy: the designer and decoder that do best on validation signals, as a codec."""

from __future__ import annotations

import contextlib
import functools
import itertools
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

from csbench import report
from csbench.cells.cell import Cell, Choice, Row
from csbench.cells.prior import PriorCell
from csbench.cells.recovery import RecoveryCell
from csbench.core.errors import InputError
from csbench.experiments.common.deploy import NotBuiltInError, codec_of
from csbench.experiments.common.tuning import Candidate, Ending
from csbench.experiments.recovery import Recovery, RecoveryReport
from csbench.report import words
from csbench.results.folders import Folder, MemoryFolder
from csbench.results.format import read_manifest

CODEC = "codec.npz"


class RecommendReport(RecoveryReport):
    title = "Recommendation"

    def warnings(self, study: report.Study) -> list[str]:
        """A shortlist has its losers. Only the winner's loss is news."""
        if not study.has("chosen"):
            return []
        return super().warnings(replace(study, rows=study.rows[study.rows["chosen"].eq(True)]))

    def summary(self, study: report.Study) -> list[report.Table]:
        scores = [*_validation_columns(study), *dict.fromkeys([*study.scores, "mse"])]
        caption = "The pair is chosen on validation signals, which come out of the training ones. "
        if not study.sources[0].tests_on_training_signals:
            caption += "The other score is on test signals, which had no say."
        in_csv = ["mse_mean_guess"]
        return [
            report.summary(
                study, scores, only_in_csv=in_csv, counts=["chosen"], paired=False, caption=caption
            )
        ]

    def figures(self, study: report.Study) -> Iterator[report.Picture]:
        yield from report.shortlist(study, _validation_columns(study)[0])
        if study.varying(study.outer):  # Only a multirun has curves to draw.
            yield from super().figures(study)
        else:
            yield from (*report.recoveries(study), *report.learned_rows(study))

    def rankings(self, study: report.Study) -> tuple[list[report.Table], list[str]]:
        """A ranking by test error would invite a choice on test data."""
        if not study.has("chosen"):
            return [], []
        chosen = study.rows[study.rows["chosen"].eq(True) & (study.rows["status"] == "ok")]
        first = chosen[chosen["trial"] == 0].to_dict("records")
        return [], [_advice(study, row) for row in first]


def _validation_columns(study: report.Study) -> list[str]:
    return list(dict.fromkeys(f"{s.config['choose_by']}_validation" for s in study.sources))


def _advice(study: report.Study, row: dict[str, Any]) -> str:
    place = words.setting({key: row[key] for key in study.varying(study.outer)})
    tuned = f" ({row['tuned']})" if isinstance(row.get("tuned"), str) else ""
    saved = "Its decoder is not built in, so there is no codec."
    if isinstance(row.get("codec"), str):
        in_memory = isinstance(study.sources[0].root, MemoryFolder)
        saved = "Its codec is results.codec()." if in_memory else f"It is saved as {row['codec']}."
    return (
        f"Deploy {row['designer']} + {row['decoder']}{tuned}{place and f' for {place}'}, the best "
        f"pair on validation signals. Its test MSE is {words.number(row['mse'])}; guessing the "
        f"training mean gives {words.number(row['mse_mean_guess'])}. {saved}"
    )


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
