"""The tables that set methods against each other."""

import itertools
from dataclasses import replace
from typing import Any

import pandas as pd

from csbench.report import statistics, words
from csbench.report.statistics import BETTER, WORSE
from csbench.report.study import METHODS, Study, groups
from csbench.report.summaries import differences, keyed
from csbench.report.table import Column, Table, count, number, text

MAX_RANKINGS = 24
NOT_REACHED = "not reached"
_SCORE = Column("score", lambda line: words.name(line["score"]), is_text=True)


def difference_table(study: Study) -> list[Table]:
    if study.baseline is None or not study.scores:
        return []
    frame = pd.concat(
        differences(study, study.rows, score).assign(score=score, baseline=study.baseline)
        for score in study.scores
    )
    caption = (
        f"Each method's score minus that of {study.baseline} in the same trial: the mean, ± half "
        "the 95% interval. Better or worse means that the interval excludes zero, with no "
        "correction for the number of lines."
    )
    difference = number("difference", signed=True, score=study.scores[0])
    columns = [_SCORE, difference, count("pairs"), text("verdict")]
    table = keyed(study, "differences", "Paired differences", caption, frame, columns)
    return [table] if len(frame) else []


def rankings(study: Study) -> tuple[list[Table], list[str]]:
    """The rankings, and a sentence on each. Where designers meet decoders, the pairs come first."""
    tables = ranking_table(study)
    sentences = [line for table in tables for line in findings(study, table)]
    if not study.baseline or not {"designer", "decoder"} <= set(study.keys):
        return tables, sentences
    pairs = study.by_pairs()
    ranked = ranking_table(pairs, "pairs", "Ranking of pairs")
    about_pairs = [line for table in ranked for line in findings(pairs, table, "Best pair by {}")]
    if len(study.varying(METHODS)) == 1:  # The two rankings are one, and the pair says more.
        return tables, about_pairs
    return ranked + tables, about_pairs + sentences


def ranking_table(study: Study, name: str = "ranking", title: str = "Ranking") -> list[Table]:
    """A ranking for each run, swept value and score; and for each decoder, if designers compete."""
    if study.baseline is None:
        return []
    apart = study.varying([*study.outer, *(role for role in METHODS if role != study.role)])
    cases = list(itertools.islice(groups(study.rows, apart), MAX_RANKINGS + 1))
    lines = [
        place | {"score": score} | line
        for place, rows in cases[:MAX_RANKINGS]
        for score in study.scores
        for line in _ranked(study, rows, score)
    ]
    if not lines:
        return []
    caption = (
        "Methods are ranked at each setting, by fewer failures and then by their mean, and ordered "
        "by their mean rank. The last columns count the settings at which the paired difference "
        "is larger than the trials' spread."
    )
    if len(cases) > MAX_RANKINGS:
        caption += f" Only the first {MAX_RANKINGS} cases are ranked."
    columns = [
        _SCORE,
        count("place"),
        Column("mean rank", lambda line: f"{line['mean_rank']:.2f}"),
        Column("first at", lambda line: f"{line['first']} of {line['settings']}"),
        _tally_column("next", "against the next"),
        _tally_column("baseline", f"against {study.baseline}"),
    ]
    table = keyed(study, name, title, caption, pd.DataFrame(lines), columns)
    # The method comes after the score and its place, as one reads a ranking.
    table.columns.insert(len(apart) + 2, table.columns.pop(_role_index(table, study)))
    return [table]


def _role_index(table: Table, study: Study) -> int:
    return [column.heading for column in table.columns].index(words.name(study.role))


def _ranked(study: Study, rows: pd.DataFrame, score: str) -> list[dict[str, Any]]:
    role, higher = study.role, study.higher_is_better(score)
    lines = statistics.ranking(rows, study.keys, score, role, higher).to_dict("records")
    if len(lines) < 2:
        return []
    against_baseline = differences(study, rows, score)
    for line, following in itertools.zip_longest(lines, lines[1:]):
        verdicts = against_baseline.loc[against_baseline[role] == line[role], "verdict"]
        line |= _tally("baseline", verdicts)
        if following:
            pair = rows[rows[role].isin([line[role], following[role]])]
            found = statistics.paired_differences(
                pair, study.keys, score, following[role], role, higher
            )
        line |= _tally("next", found["verdict"] if following else verdicts[:0])
    return lines


def _tally(rival: str, verdicts: pd.Series) -> dict[str, int]:
    better, worse = (
        int(verdicts.isin([BETTER, statistics.RIVAL_FAILED]).sum()),
        int(verdicts.isin([WORSE, statistics.FAILED]).sum()),
    )
    untested = int(verdicts.isin([statistics.UNTESTED, statistics.REPEATED]).sum())
    return {
        f"{rival}_better": better,
        f"{rival}_worse": worse,
        f"{rival}_within_spread": len(verdicts) - better - worse - untested,
        f"{rival}_untested": untested,
    }


def _tally_column(rival: str, heading: str) -> Column:
    def cell(line: dict[str, Any]) -> str:
        outcomes = ("better", "worse", "within spread", "untested")
        counts = {word: line[f"{rival}_{word.replace(' ', '_')}"] for word in outcomes}
        return ", ".join(f"{n} {word}" for word, n in counts.items() if n) or words.MISSING

    return Column(heading, cell, is_text=True)


def findings(study: Study, ranking: Table, lead: str = "{}") -> list[str]:
    """A sentence for each ranking: who leads, and whether the lead exceeds the trials' spread."""
    apart = [key for key in study.keys if key in ranking.frame and key != study.role]
    sentences = []
    for place, ranked in groups(ranking.frame, [*apart, "score"]):
        score = words.name(place.pop("score"))
        first, second = ranked.head(2).to_dict("records")
        leader, rival = (words.shortened(words.level(m[study.role]), 60) for m in (first, second))
        total = sum(count for name, count in first.items() if name.startswith("next_"))
        if first["place"] == second["place"]:
            verdict = f"{leader} and {rival} share the first place."
        elif first["next_untested"] == total:
            verdict = f"{leader} ranks first, but one trial, or identical ones, cannot test that."
        elif not first["next_better"]:
            verdict = (
                f"{leader} ranks first, but never beats {rival} by more than the trials' spread."
            )
        else:
            verdict = (
                f"{leader} ranks first. It beats {rival} by more than the trials' spread at "
                f"{first['next_better']} of {words.counted(total, 'setting')}"
                + (f", and loses at {first['next_worse']}." if first["next_worse"] else ".")
            )
        where = f" ({words.setting(place)})" if place else ""
        sentences.append(f"{words.capitalised(lead.format(score))}{where}: {verdict}")
    return sentences


def target_table(study: Study) -> list[Table]:
    if not study.has("ric"):
        return []
    target, keys = study.view.target_ric, study.without("rows")
    frame = study.rows.dropna(subset="ric")[keys].drop_duplicates()
    columns = []
    for score in study.scores[::-1]:
        found = statistics.fewest_rows(study.rows, study.keys, score, target)
        reached = [int(rows) if rows == rows else NOT_REACHED for rows in found.pop("rows")]
        found[f"rows_{score}"] = pd.Series(reached, dtype=object)
        frame = frame.merge(found, on=keys, how="left")
        columns.append(count(f"rows_{score}", f"rows for {words.name(score)} ≤ {target:g}"))
    caption = (
        f"The fewest rows, of those tried (up to {study.levels['rows'][-1]}), at which the mean "
        f"RIC is at most {target:g}."
    )
    frame = frame.assign(target_ric=target)
    table = keyed(study, "fewest_rows", "Fewest rows for the target", caption, frame, columns)
    if (frame["rows_ric"] == NOT_REACHED).all():
        return [replace(table, in_brief=f"Training RIC ≤ {target:g}: not reached by any designer.")]
    return [table]
