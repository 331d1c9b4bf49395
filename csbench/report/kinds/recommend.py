"""The report of a run that chooses a designer and a decoder."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from csbench import report
from csbench.pipeline.scores import TARGETS, Target
from csbench.report.formatting import joined, name_of, rounded, setting
from csbench.report.kinds.recovery import RecoveryReport
from csbench.results.folders import MemoryFolder


class RecommendReport(RecoveryReport):
    title = "Recommendation"

    def warnings(self, study: report.Study) -> list[str]:
        """A shortlist has its losers. Only the winner's loss is news."""
        return super().warnings(replace(study, rows=study.chosen))

    def remarks(self, study: report.Study) -> list[str]:
        left_out = dict.fromkeys(source.manifest.get("left_out") for source in study.sources)
        return [*filter(None, left_out), *super().remarks(study)]

    def summary(self, study: report.Study) -> list[report.Table]:
        scores = [*study.rows.filter(regex="_validation$"), *self.shown_scores(study)]
        caption = "The pair is chosen on validation signals, which come out of the training ones."
        if study.side == "test":
            caption += (
                " The rest is on test signals, which had no say: to switch pairs for a verdict "
                "would be to choose on test data."
            )
        return [report.summary(study, scores, counts=["chosen"], caption=caption)]

    def curves(self, study: report.Study) -> Iterator[report.Picture]:
        yield from report.shortlist(study)
        if study.varying(study.outer):  # Only a multirun has curves to draw.
            yield from super().curves(study)

    def rankings(self, study: report.Study) -> tuple[list[report.Table], list[str]]:
        """A ranking or a bold score would invite a choice on test data."""
        chosen = study.chosen.query("status == 'ok'").to_dict("records")
        return [], [_advice(study, row) for row in chosen]


def _search(study: report.Study, row: report.Record) -> str:
    if not (key := study.target_key):
        return ""
    target, rows = Target(TARGETS[key], row[key]), f"{row['rows']:g} rows"
    aim, reached = setting({key: row[key]}), row[f"{target.score}_validation"]
    if target.is_met_by(reached):
        own = f"{study.side} {name_of(target.score)} is {rounded(row[target.score])}"
        own += "" if target.is_met_by(row[target.score]) else ", which misses it"
        return f"The fewest for {aim} on validation signals are {rows}, where the {own}. "
    return f"No pair reaches {aim}. The best found is {rounded(reached)}, with {rows}. "


def _advice(study: report.Study, row: report.Record) -> str:
    place = setting({key: row[key] for key in study.varying(study.outer)})
    tuned = f"({row['tuned']})" if isinstance(row.get("tuned"), str) else ""
    pair = joined(f"{row['designer']} + {row['decoder']}", tuned, place and f"for {place}")
    saved = "Its decoder cannot be saved, so there is no codec."
    if isinstance(row.get("codec"), str):
        in_memory = isinstance(study.sources[0].root, MemoryFolder)
        saved = "Its codec is results.codec()." if in_memory else f"It is saved as {row['codec']}."
    return _search(study, row) + (
        f"Deploy {pair}, the pair chosen on validation signals. Its {study.side} MSE is "
        f"{rounded(row['mse'])}; guessing the training mean gives "
        f"{rounded(row['mse_mean_guess'])}. {saved}"
    )
