"""The report of a run that chooses a designer and a decoder."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from csbench import report
from csbench.report import words
from csbench.report.kinds.recovery import RecoveryReport
from csbench.results.folders import MemoryFolder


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
