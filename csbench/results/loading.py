"""Reading a run's or a multirun's folder. This runs no code that the folder names."""

import io
from os import PathLike
from pathlib import Path

import numpy as np
import pandas as pd

from csbench.core.errors import InputError
from csbench.files.spreadsheet import unescape
from csbench.results import table
from csbench.results.folders import Folder
from csbench.results.format import read_manifest
from csbench.results.store import load_array

SIGNAL_SCORES = ("mse", "nmse_db", "psnr_db", "exact_rate", "residual")


def load_results(folder: str | PathLike[str], per_signal: bool = False) -> pd.DataFrame:
    """The folder's trials.csv as a DataFrame; a multirun's has the swept keys as columns.

    With `per_signal`, each row of a run that decodes becomes one row for each signal, with that
    signal's own scores, its number in `signal`, and its status in `signal_status`.
    """
    source = Folder(Path(folder).expanduser())
    return _per_signal(source, read_trials(source)) if per_signal else read_trials(source)


def read_trials(folder: Folder) -> pd.DataFrame:
    text_columns = [*table.TEXT_COLUMNS, *read_manifest(folder).get("text_keys", [])]
    try:
        rows = pd.read_csv(
            io.BytesIO(folder.read(table.NAME) or b""),
            dtype=dict.fromkeys(text_columns, str),
            keep_default_na=False,
            na_values=[""],
            low_memory=False,
        )
        rows["status"]
    except (OSError, ValueError, KeyError):
        raise InputError(
            f"{folder} has no readable {table.NAME}. Run its command again to write one."
        ) from None
    for column in rows.columns.intersection(text_columns):
        rows[column] = rows[column].map(unescape, na_action="ignore")
    return rows


def _per_signal(folder: Folder, rows: pd.DataFrame) -> pd.DataFrame:
    if "signals" not in rows:
        raise InputError(f"{folder} decoded no signals, so it has no scores for each signal.")
    pieces = []
    for index, details in rows.loc[rows["signals"].notna(), "details"].items():
        status = load_array(folder, details, "status")
        if status is None:
            raise InputError(f"{folder / details} is missing. Run the command again to restore it.")
        scores = {name: load_array(folder, details, name) for name in SIGNAL_SCORES if name in rows}
        own = {"signal": np.arange(len(status)), "signal_status": status}
        pieces.append(pd.DataFrame(own | scores, index=[index] * len(status)))
    shared = rows.drop(columns=list(SIGNAL_SCORES), errors="ignore")
    return shared.join(pd.concat(pieces), how="inner").reset_index(drop=True)
