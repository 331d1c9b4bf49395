"""Listing a run's rows for `csbench export`, and picking among them."""

import pandas as pd

from csbench.core.errors import InputError
from csbench.report.table import Table, count, number, text
from csbench.results.folders import Folder
from csbench.results.loading import read_trials

LISTED = 60


def selected(folder: Folder, settings: list[str]) -> pd.DataFrame:
    """Those that fit each COLUMN=VALUE. `design` is the file of a row's matrix or operators."""
    rows = read_trials(folder)
    if not (columns := list(rows.columns.intersection(["matrix", "operators"]))):
        raise InputError(f"{folder} designed no matrix.")
    designs = rows[columns].bfill(axis=1).iloc[:, 0]
    rows = rows.assign(design=designs, row=rows.index).dropna(subset="design")
    for setting in settings:
        key, _, value = setting.partition("=")
        if key not in (known := ["row", *_labels(rows)]):
            raise InputError(f"export has no key {key!r}. Rows are picked by: {', '.join(known)}.")
        rows = rows[
            (rows[key].astype(str) == value) | (rows[key] == pd.to_numeric(value, "coerce"))
        ]
    if rows.empty:
        raise InputError(f"No row with a matrix fits {' '.join(settings) or 'in this run'}.")
    return rows


def listing(folder: Folder, rows: pd.DataFrame) -> str:
    labels = [name for name in _labels(rows) if name not in ("job", "energy")]
    shown = [name for name in labels if name in ("designer", "rows") or rows[name].nunique() > 1]
    scores = [name for name in ("mse", "ric_test", "ric") if name in rows and rows[name].count()]
    columns = [count("row"), *map(text, shown), *map(number, scores[:1])]
    advice = f"For a matrix: csbench export {folder} phi.mat row=N   (or .npy, .csv, .png)"
    advice += f"\nFor C:        csbench export {folder} encoder.h row=N"
    if "sigma" in rows:
        advice += f"\nFor a codec:  csbench export {folder} codec.npz row=N"
    narrow = "To narrow the list, add a column and its value, as in designer=pca."
    return f"{Table('', '', '', rows, columns).as_text(LISTED)}\n\n{advice}\n{narrow}"


def _labels(rows: pd.DataFrame) -> list[str]:
    return list(rows.columns[: rows.columns.get_loc("status")])
