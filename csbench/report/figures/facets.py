"""Sharing rows out over figures and panels, so that no panel mixes settings."""

import itertools
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from csbench.report import words
from csbench.report.study import Study, groups

MAX_PANELS = 12
MAX_COLUMNS = 5
MAX_PAGES = 4
MAX_METHODS = 24


@dataclass(frozen=True)
class Panel:
    heading: str
    rows: pd.DataFrame


@dataclass(frozen=True)
class Page:
    """One figure. `suffix` tells its file from the other pages'; `remark` is for its caption."""

    suffix: str
    title: str
    panels: list[Panel]
    columns: int
    note: str
    remark: str


def joined(*parts: str, by: str = ", ") -> str:
    return by.join(filter(None, parts))


def pages(
    study: Study,
    rows: pd.DataFrame,
    keys: Sequence[str],
    max_panels: int = MAX_PANELS,
    max_pages: int = MAX_PAGES,
) -> Iterator[Page]:
    """`keys` are all those that the panels themselves do not show."""
    varying = [key for key in keys if rows[key].nunique() > 1]
    across = _panel_keys(study, rows, varying, max_panels)
    cases = list(itertools.islice(_cases(rows, keys, across, max_panels), max_pages + 1))
    remark = ""
    if len(cases) > max_pages:
        remark = "Further settings are left out of the figures; the tables' CSV files have them."
    for number, (place, panels) in enumerate(cases[:max_pages], start=1):
        if "run" in place and "run" not in study.varying():
            del place["run"]
        on_training = [_tests_on_training(study, part) for _, part in panels]
        marks = ["†" if flag and not all(on_training) else "" for flag in on_training]
        inner = len({setting[across[-1]] for setting, _ in panels}) if across else 1
        is_grid = len(across) > 1 and 2 <= inner <= MAX_COLUMNS and len(panels) % inner == 0
        yield Page(
            suffix=f"_{number}" if number > 1 else "",
            title=words.setting(place),
            panels=[
                Panel(joined(words.setting(setting), mark, by=" "), part)
                for (setting, part), mark in zip(panels, marks, strict=True)
            ],
            columns=inner if is_grid and len(panels) <= 4 * inner else columns_for(len(panels)),
            note=joined(max(marks), words.PAPER_PROTOCOL, by=" ") if any(on_training) else "",
            remark=remark,
        )


def columns_for(panels: int) -> int:
    return panels if panels <= 3 else 2 if panels == 4 else 3 if panels <= 9 else 4


def _panel_keys(study: Study, rows: pd.DataFrame, varying: list[str], limit: int) -> list[str]:
    """The view's choice; or else as many of the innermost keys as fit."""
    if (chosen := study.key_named(study.view.panels)) in varying:
        return [str(chosen)]
    while len(varying) > 1 and math.prod(rows[key].nunique() for key in varying) > limit:
        varying = varying[1:]
    counts = [rows[key].nunique() for key in varying]
    is_tall = len(counts) == 2 and counts[1] < counts[0] <= MAX_COLUMNS
    return varying[::-1] if is_tall else varying


def _cases(
    rows: pd.DataFrame, keys: Sequence[str], across: list[str], limit: int
) -> Iterator[tuple[dict, list[tuple[dict, pd.DataFrame]]]]:
    for place, part in groups(rows, [key for key in keys if key not in across]):
        # Line by line, whichever key the rows were sorted by.
        order = [pd.factorize(part[key])[0] for key in reversed(across)]
        panels = groups(part.iloc[np.lexsort(order)] if across else part, across)
        while batch := list(itertools.islice(panels, limit)):
            yield dict(place), batch


def _tests_on_training(study: Study, rows: pd.DataFrame) -> bool:
    return any(source.tests_on_training_signals for source in study.sources_of(rows))


def first_methods(rows: pd.DataFrame, role: str) -> tuple[pd.DataFrame, str]:
    """The rows of as many methods as a figure can show, and a note if there are more."""
    labels = rows[role].unique()
    if len(labels) <= MAX_METHODS:
        return rows, ""
    note = f"The first {MAX_METHODS} of {len(labels)} {role}s."
    return rows[rows[role].isin(labels[:MAX_METHODS])], note
