"""The table that papers print: methods down, settings across, and the best in bold."""

import itertools
from collections.abc import Sequence
from typing import Any

import pandas as pd

from csbench.report import statistics, words
from csbench.report.study import METHODS, Study, groups
from csbench.report.summaries import keyed
from csbench.report.table import Column, Table, text

MAX_COLUMNS, MAX_TABLES = 12, 4


def comparison_tables(study: Study) -> list[Table]:
    if not study.scores or study.has("chosen"):  # Bold test scores would invite another choice.
        return []
    score, methods = study.scores[0], [key for key in METHODS if key in study.keys]
    higher = study.higher_is_better(score)
    frame = study.rows[methods].drop_duplicates().reset_index(drop=True)
    columns = []
    for place, rows in groups(study.rows, study.varying(study.without(*METHODS))):
        heading = words.setting(place) or words.name(score)
        cells = _means(rows, methods, score).rename(heading)
        frame = frame.merge(cells, how="left", left_on=methods, right_index=True)
        columns.append(_column(heading, frame[heading], score, higher))
        if len(columns) > MAX_COLUMNS * MAX_TABLES:
            break
    caption = (
        f"{words.capitalised(words.name(score))}, the mean over trials; the "
        f"{'highest' if higher else 'lowest'} at each setting is in bold. A method that failed in "
        "any trial has no mean."
    )
    if len(columns) > MAX_COLUMNS * MAX_TABLES:
        caption += " Further settings are in the summary."
    tables = []
    for number, start in enumerate(range(0, len(columns), MAX_COLUMNS)[:MAX_TABLES], start=1):
        shown = columns[start : start + MAX_COLUMNS]
        name = f"comparison_{number}" if start else "comparison"
        part = frame[[*methods, *(column.heading for column in shown)]]
        tables.append(keyed(study, name, "Comparison", caption, part, shown, across=True))
    return tables


def signal_tables(study: Study) -> list[Table]:
    """The main score of each whole signal, for the first few settings."""
    tables: list[Table] = []
    rows = study.rows[study.rows["trial"] == 0]
    methods, settings = study.varying(METHODS) or [study.role], study.without(*METHODS)
    for place, part in itertools.islice(groups(rows, settings), MAX_TABLES * bool(study.scores)):
        score, lines = study.scores[0], {}
        for row in part.to_dict("records"):
            names, values = (study.array(row, "details", name) for name in ("name", score))
            if names is not None and values is not None:
                label = words.one_line(" + ".join(row[role] for role in methods))
                lines[label] = pd.Series([*values, row[score]], [*names, "mean"])
        if not lines:
            continue
        frame = pd.DataFrame(lines).reset_index(names="signal")
        columns = [text("signal"), *(_column(m, frame[m][:0], score, False) for m in lines)]
        caption = f"{words.capitalised(words.name(score))} in the first trial."
        name = f"signals_{len(tables) + 1}" if tables else "signals"
        caption = f"Setting: {words.setting(place)}. {caption}"
        tables.append(Table(name, "Each signal", caption, frame, columns))
    return tables


def _means(rows: pd.DataFrame, methods: Sequence[str], score: str) -> pd.Series:
    grouped = rows.assign(_failed=statistics.has_failed(rows)).groupby(list(methods), sort=False)
    return grouped[score].mean().astype(object).mask(grouped["_failed"].any(), statistics.FAILED)


def _column(heading: str, cells: pd.Series, score: str, higher: bool) -> Column:
    def shown(value: Any) -> str:
        if isinstance(value, str):
            return value
        is_decibels = score.endswith("_db") and value == value
        return f"{value:.2f}" if is_decibels else words.number(value)

    numbers = pd.to_numeric(cells, errors="coerce")
    best = shown(numbers.max() if higher else numbers.min()) if numbers.count() > 1 else None
    # What ties with the best in the digits shown is bold too.
    return Column(heading, lambda line: shown(line[heading]), bold=best)
