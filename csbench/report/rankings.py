"""The tables and sentences that set methods against each other."""

import itertools
from collections.abc import Iterator

import pandas as pd

from csbench.report import statistics
from csbench.report.comparison_table import comparison_tables
from csbench.report.formatting import MISSING, capitalised, counted, name_of, setting, shortened
from csbench.report.study import METHODS, Record, Study, groups
from csbench.report.summaries import differences, keyed, rival
from csbench.report.table import Column, Table, count, number, text

MAX_RANKINGS = 24
_SCORE = Column("score", lambda line: name_of(line["score"]), is_text=True)
_OUTCOMES = {
    "better": (statistics.BETTER, statistics.RIVAL_FAILED),
    "worse": (statistics.WORSE, statistics.FAILED),
    "within_spread": (statistics.UNCLEAR, statistics.EQUAL),
    "untested": (statistics.UNTESTED, statistics.REPEATED, statistics.UNEQUAL),
}


def difference_table(study: Study) -> Iterator[Table]:
    if not (baseline := rival(study)):
        return
    frame = pd.concat(differences(study, score).assign(score=score) for score in study.scores)
    caption = (
        f"Each method's score minus that of {baseline}, paired by {study.unit}: the mean, ± half "
        "the 95% interval. Better or worse means that the interval excludes zero, with no "
        "correction for the number of lines."
    )
    own = Column(
        "difference", lambda line: number("difference", "", True, line["score"]).cell(line)
    )
    frame, columns = frame.assign(baseline=baseline), [_SCORE, own, count("pairs"), text("verdict")]
    if len(frame):
        yield keyed(study, "differences", "Paired differences", caption, frame, columns)


def ranked_methods(study: Study) -> tuple[list[Table], list[str]]:
    """The comparison, the rankings, and a sentence on each. Pairs of methods come first."""
    tables, sentences = _ranking(study, "ranking", "Ranking", "{}")
    if study.baseline and len(study.roles) > 1:
        pairs, about = _ranking(study.by_pairs(), "pairs", "Ranking of pairs", "Best pair by {}")
        if len(study.varying(METHODS)) > 1:
            tables, sentences = pairs + tables, about + sentences
        else:  # The two rankings are one, and the pair says more.
            sentences = about
    return [*comparison_tables(study), *tables], sentences


def _ranking(study: Study, name: str, title: str, lead: str) -> tuple[list[Table], list[str]]:
    """A ranking for each run, swept value and score; and for each decoder, if designers compete."""
    apart = study.varying([*study.outer, *(role for role in METHODS if role != study.role)])
    cases = list(itertools.islice(groups(study.rows, apart), MAX_RANKINGS + 1))
    lines, sentences = [], []
    for (place, rows), score in itertools.product(cases[:MAX_RANKINGS], study.scores):
        if ranked := list(_ranked(study, rows, score)):
            lines += [place | {"score": score} | line for line in ranked]
            about, where = capitalised(lead.format(name_of(score))), setting(place)
            sentences.append(f"{about}{where and f' ({where})'}: {_finding(study, *ranked[:2])}")
    if not lines:
        return [], []
    caption = (
        "Methods are ranked at each setting, by fewer failures and then by their mean, and ordered "
        "by their mean rank. The last columns count the settings at which the paired difference "
        f"is larger than the {study.unit}s' spread."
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
    return [keyed(study, name, title, caption, pd.DataFrame(lines), columns)], sentences


def _ranked(study: Study, rows: pd.DataFrame, score: str) -> Iterator[Record]:
    role, higher, samples = study.role, study.higher_is_better(score), study.samples.loc[rows.index]
    ranking = statistics.ranking(rows[~rows["_unequal"]], study.keys, score, role, higher)

    def against(other: str | None, rivals: pd.DataFrame) -> pd.DataFrame:
        return statistics.paired_differences(rivals, study.keys, score, {role: str(other)}, higher)

    if len(ranking) < 2:
        return
    baseline = against(study.baseline, samples)
    for line, following in itertools.zip_longest(ranking.to_dict("records"), ranking[role][1:]):
        both = samples[samples[role].isin([line[role], following])]
        next_one = against(following, both) if following else baseline[:0]
        for name, found in (("baseline", baseline), ("next", next_one)):
            verdicts = found["verdict"][found[role] == line[role]]
            line |= {f"{name}_{key}": verdicts.isin(of).sum() for key, of in _OUTCOMES.items()}
        yield line


def _tally_column(rival_name: str, heading: str) -> Column:
    def cell(line: Record) -> str:
        counts = {word.replace("_", " "): line[f"{rival_name}_{word}"] for word in _OUTCOMES}
        return ", ".join(f"{n} {word}" for word, n in counts.items() if n) or MISSING

    return Column(heading, cell, is_text=True)


def _finding(study: Study, first: Record, second: Record) -> str:
    """Who leads, and whether the lead exceeds the spread."""
    leader, other = (shortened(line[study.role], 60) for line in (first, second))
    better, worse, _, untested = counts = [first[f"next_{word}"] for word in _OUTCOMES]
    margin = f"by more than the {study.unit}s' spread"
    if first["place"] == second["place"]:
        return f"{leader} and {other} share the first place."
    if untested == sum(counts):
        return f"{leader} ranks first, but one trial, or identical ones, cannot test that."
    if not better:
        return f"{leader} ranks first, but never beats {other} {margin}."
    where, losses = f"at {better} of {counted(sum(counts), 'setting')}", f", and loses at {worse}"
    return f"{leader} ranks first. It beats {other} {margin} {where}{losses if worse else ''}."
