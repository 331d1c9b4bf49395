"""Sharing rows out over figures and panels, so that no panel mixes settings."""

import itertools
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from csbench.report.formatting import PAPER_PROTOCOL, joined, listed
from csbench.report.study import Place, Study, described, groups

MAX_PANELS, MAX_COLUMNS, MAX_PAGES, MAX_METHODS = 12, 5, 4, 24
_MORE = "Further methods or settings are only in the tables."


class Panel(NamedTuple):
    heading: str
    rows: pd.DataFrame


@dataclass(frozen=True)
class Page:
    """One figure. `suffix` tells its file from the other pages'. Its `note` is printed on it."""

    suffix: str
    title: str
    panels: list[Panel]
    columns: int
    note: str
    caption: str = ""

    @property
    def rows(self) -> pd.DataFrame:
        return pd.concat(panel.rows for panel in self.panels)

    def about(self, caption: str) -> "Page":
        return replace(self, caption=joined(self.caption, caption))

    def noting(self, note: str) -> "Page":
        return replace(self, note=joined(self.note, note))


def pages(
    study: Study,
    rows: pd.DataFrame,
    keys: Sequence[str],
    max_panels: int = MAX_PANELS,
    max_pages: int = MAX_PAGES,
    max_methods: int = MAX_METHODS,
) -> Iterator[Page]:
    """`keys` are all those that the panels themselves do not show."""
    methods = [role for role in study.roles if role not in keys]
    is_cut = rows.groupby(methods or rows["_source"] * 0, sort=False).ngroup() >= max_methods
    rows, varying = rows[~is_cut], [key for key in keys if rows[key].nunique() > 1]
    across = _panel_keys(study, rows, varying, max_panels) if max_panels > 1 else []
    cases = list(itertools.islice(_cases(rows, keys, across, max_panels), max_pages + 1))
    for number, (place, parts) in enumerate(cases[:max_pages], start=1):
        shown = pd.concat(part for _, part in parts)
        on_training = [study.source_of(part).tests_on_training_signals for _, part in parts]
        marks = ["†" if flag and not all(on_training) else "" for flag in on_training]
        panels = [Panel(joined(described(*p), m), p[1]) for p, m in zip(parts, marks, strict=True)]
        inner = shown[across[-1]].nunique() if len(across) > 1 else 0
        is_grid = 2 <= inner <= MAX_COLUMNS and len(panels) in range(0, 4 * inner + 1, inner)
        odd = listed(shown[shown["_unequal"]].get("designer", ()))
        note = joined(
            joined(max(marks), PAPER_PROTOCOL) if any(on_training) else "",
            f"Measured another count of numbers than the others: {odd}." if odd else "",
            _MORE if is_cut.any() or (number == max_pages < len(cases)) else "",
        )
        title = described({k: v for k, v in place.items() if k != "run" or k in varying}, shown)
        columns = inner if is_grid else columns_for(len(panels))
        yield Page(f"_{number}" if number > 1 else "", title, panels, columns, note)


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
) -> Iterator[tuple[Place, list[tuple[Place, pd.DataFrame]]]]:
    for place, part in groups(rows, [key for key in keys if key not in across]):
        # Line by line, whichever key the rows were sorted by.
        order = [pd.factorize(part[key])[0] for key in reversed(across)]
        panels = groups(part.iloc[np.lexsort(order)] if across else part, across)
        while len(part) and (batch := list(itertools.islice(panels, limit))):
            yield place, batch
