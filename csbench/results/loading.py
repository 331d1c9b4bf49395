"""Reading a run's or a multirun's folder. This runs no code that the folder names."""

import contextlib
import csv
import io
from os import PathLike
from pathlib import Path

import numpy as np
import pandas as pd

from csbench.core.errors import InputError
from csbench.core.types import Config
from csbench.files.csv_output import unescape
from csbench.results import table
from csbench.results.folders import Folder
from csbench.results.format import read_manifest
from csbench.results.store import load_array, unpacked

_FLAGS = {"True": True, "False": False}


def load_results(folder: str | PathLike[str], per_signal: bool = False) -> pd.DataFrame:
    """The folder's trials.csv as a DataFrame; a multirun's has the swept keys as columns.

    With `per_signal`, each row of a run that decodes becomes one row for each signal, with that
    signal's own scores, its number in `signal`, and its status in `signal_status`.
    """
    source = Folder(Path(folder).expanduser())
    return _per_signal(source, read_trials(source)) if per_signal else read_trials(source)


def read_trials(folder: Folder) -> pd.DataFrame:
    manifest, content = read_manifest(folder), folder.read(table.NAME) or b""
    text_columns = [*table.TEXT_COLUMNS, *manifest.get("text_keys", [])]
    advice = "Run its command again to write it from the stored cells."
    try:
        # Read as text: before version 3, pandas' own parser spoils a float's last digits.
        options: Config = {"dtype": str, "keep_default_na": False, "na_values": [""]}
        with pd.read_csv(io.BytesIO(content), chunksize=20_000, **options) as chunks:
            rows = pd.concat([_typed(chunk, text_columns) for chunk in chunks], ignore_index=True)
        rows["status"]
    except (ValueError, KeyError):
        raise InputError(f"{folder} has no readable {table.NAME}. {advice}") from None
    expected, labels = _row_count(folder, manifest), rows.iloc[:, : rows.columns.get_loc("status")]
    found = len(rows) if len(rows) != expected else len(labels.drop_duplicates())
    widths = set(map(len, csv.reader(io.StringIO(content.decode(), newline="")))) - {0}
    if found != expected or not content.endswith(b"\n") or len(widths) > 1:
        fault = f"has {found:,} rows" if found != expected else "is cut short"
        raise InputError(f"{folder / table.NAME} {fault}; the run has {expected:,} rows. {advice}")
    return rows


def _typed(rows: pd.DataFrame, text_columns: list[str]) -> pd.DataFrame:
    def typed(column: pd.Series) -> pd.Series | np.ndarray:
        if column.name not in text_columns:
            texts = column.to_numpy(object)
            for kind in (int, float):
                with contextlib.suppress(ValueError, OverflowError):
                    return texts.astype(kind)
            if column.dropna().isin(_FLAGS).all():
                return column.map(_FLAGS)
        return column.map(unescape, na_action="ignore")

    return pd.DataFrame({name: typed(column) for name, column in rows.items()}, rows.index)


def _row_count(folder: Folder, manifest: Config) -> int:
    if manifest["kind"] != "multirun":
        return manifest["table_rows"]
    # Format 1 says it only in each job's manifest.
    jobs = (folder / job["folder"] for job in manifest["jobs"])
    started = (job for job in jobs if job.path.exists())
    return manifest.get("table_rows") or sum(read_manifest(job)["table_rows"] for job in started)


def _per_signal(folder: Folder, rows: pd.DataFrame) -> pd.DataFrame:
    if "signals" not in rows:
        raise InputError(f"{folder} decoded no signals, so it has no scores for each signal.")
    pieces = []
    for index, details in rows.loc[rows["signals"].notna(), "details"].items():
        status = load_array(folder, details, "status")
        if status is None:
            raise InputError(f"{folder / details} is missing. Run the command again to restore it.")
        arrays = unpacked({"details": folder.read(details) or b""})
        # A score is a column of means that also has an array, with a number for each signal.
        scores = {
            name: arrays[name] for name in rows if name in arrays and name not in table.TEXT_COLUMNS
        }
        own = {"signal": np.arange(len(status)), "signal_status": status}
        own |= {"signal_name": arrays["name"]} if "name" in arrays else {}
        pieces.append(pd.DataFrame(own | scores, index=[index] * len(status)))
    shared = rows.drop(columns=[name for piece in pieces for name in piece], errors="ignore")
    return shared.join(pd.concat(pieces), how="inner").reset_index(drop=True)
