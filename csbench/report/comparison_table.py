"""The table that papers print: methods down, settings across, and the best in bold."""

import itertools
from collections.abc import Iterator

import pandas as pd

from csbench.report import statistics
from csbench.report.formatting import Bold, capitalised, joined, name_of, one_line
from csbench.report.study import METHODS, Record, Study, described, groups
from csbench.report.summaries import INTERVALS, peak_note, protocol_note
from csbench.report.table import Column, Table, number, text

MAX_COLUMNS, MAX_TABLES = 12, 4


def comparison_tables(study: Study) -> Iterator[Table]:
    if not study.scores:
        return
    score, settings = study.scores[0], study.without(*METHODS)
    across = [key for key in settings if key in (*study.varying(), "ratio")]
    methods = [role for role in study.roles if role in (*study.varying(), study.role)]
    fixed = {k: study.levels[k][0] for k in study.without(*across, *methods, "run")}
    cases = list(itertools.islice(groups(study.rows, across), MAX_COLUMNS * MAX_TABLES + 1))
    caption = joined(
        f"Setting: {described(fixed, study.rows)}." if fixed else "",
        f"{capitalised(name_of(score))}, with the best at each setting in bold.",
        INTERVALS if study.rows["trial"].nunique() > 1 else "",
        "A method that failed in any trial has no mean.",
        "One that measured another count of numbers is never bold." * any(study.rows["_unequal"]),
        "Further settings are in the summary." * (len(cases) > MAX_COLUMNS * MAX_TABLES),
        peak_note(study, score),
        protocol_note(study),
    )
    for page, start in enumerate(range(0, len(cases), MAX_COLUMNS)[:MAX_TABLES], start=1):
        frame, columns = study.rows[study.roles].drop_duplicates(), list(map(text, methods))
        for place, rows in cases[start : start + MAX_COLUMNS]:
            cells, column = _cells(study, rows, described(place, rows) or name_of(score))
            frame = frame.merge(cells, "left", on=study.roles)
            columns.append(column)
        name = f"comparison_{page}" if start else "comparison"
        yield Table(name, "Comparison", caption, frame, columns)


def _cells(study: Study, rows: pd.DataFrame, heading: str) -> tuple[pd.DataFrame, Column]:
    """Each method's mean and interval at one setting, and how they are shown."""
    score, roles = study.scores[0], study.roles
    flags = rows.assign(failed=statistics.has_failed(rows)).groupby(roles, sort=False)
    flags = flags[["failed", "_unequal"]].any()
    found = statistics.intervals(rows, roles, score).set_index(roles)[["mean", "low", "high"]]
    found = found.mask(flags["failed"], axis=0)
    rivals, plain = found["mean"].mask(flags["_unequal"]).dropna(), number(heading, score=score)
    # What ties with the best in the digits shown is bold too.
    digits = rivals.map(lambda mean: plain.cell({heading: mean}))
    best = plain.cell({heading: rivals.max() if study.higher_is_better(score) else rivals.min()})
    winners = digits[(digits == best) & (len(rivals) > 1)].index.to_frame().to_dict("records")

    def cell(line: Record) -> str:
        has_won = {role: line[role] for role in roles} in winners
        return Bold(plain.cell(line)) if has_won else plain.cell(line)

    found["mean"] = found["mean"].astype(object).mask(flags["failed"], statistics.FAILED)
    found.columns = [heading, f"{heading}_low", f"{heading}_high"]
    return found.reset_index(), Column(heading, cell)


def signal_tables(study: Study) -> Iterator[Table]:
    """The main score of each whole signal, for the first few settings."""
    rows, methods = study.rows[study.rows["trial"] == 0], study.varying(METHODS) or [study.role]
    cases = itertools.islice(groups(rows, study.without(*METHODS)), MAX_TABLES * bool(study.scores))
    for page, (place, part) in enumerate(cases, start=1):
        score, lines = study.scores[0], {}
        for row in part.to_dict("records"):
            names, values = (study.array(row, "details", name) for name in ("name", score))
            if names is not None and values is not None:
                label = one_line(" + ".join(row[role] for role in methods))
                lines[label] = pd.Series([*values, row[score]], [*names, "mean"])
        if lines:
            about = f"Setting: {described(place, part)}. {capitalised(name_of(score))}, in trial 0."
            caption = joined(about, peak_note(study, score), protocol_note(study))
            columns = [text("signal"), *(number(label, label, score=score) for label in lines)]
            frame = pd.DataFrame(lines).reset_index(names="signal")
            name = f"signals_{page}" if page > 1 else "signals"
            yield Table(name, "Each signal", caption, frame, columns)
