"""Reading a run's or a multirun's folder. This runs no code that the folder names."""

from os import PathLike
from pathlib import Path

import numpy as np
import pandas as pd

from csbench.core.errors import InputError
from csbench.files.spreadsheet import unescape
from csbench.runner import manifest, table

SIGNAL_SCORES = ("mse", "nmse_db", "psnr_db", "exact_rate", "residual")


def load_results(folder: str | PathLike[str], per_signal: bool = False) -> pd.DataFrame:
    """The folder's trials.csv as a DataFrame; a multirun's has the swept keys as columns.

    With `per_signal`, each row of a run that decodes becomes one row for each signal, with that
    signal's own scores, its number in `signal`, and its status in `signal_status`.
    """
    folder = Path(folder).expanduser()
    text_columns = [*table.TEXT_COLUMNS, *manifest.read(folder).get("text_keys", [])]
    try:
        rows = pd.read_csv(
            folder / table.NAME,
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
    return _per_signal(folder, rows) if per_signal else rows


def load_array(folder: Path, relative: str, name: str | None = None) -> np.ndarray | None:
    """The file that a row's `matrix` names, or one array of its `details`; None if not there."""
    path = (folder / relative).resolve()
    if not path.is_relative_to(folder.resolve()) or not path.is_file():
        return None
    if name is None:
        return np.load(path, allow_pickle=False)
    with np.load(path, allow_pickle=False) as archive:
        return archive.get(name)


def _per_signal(folder: Path, rows: pd.DataFrame) -> pd.DataFrame:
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
