"""`csbench export`: a stored matrix in another format, or a row of a run as a codec."""

import os
from collections.abc import Iterable
from pathlib import Path

import numpy as np
import pandas as pd

from csbench.api.config import Composer
from csbench.api.results import sensor_table
from csbench.cli import overrides
from csbench.core.atomic import write_atomically
from csbench.core.errors import InputError
from csbench.core.layout import Layout
from csbench.core.signals import Signals
from csbench.core.types import TARGET, Config, Design
from csbench.data.loading import load_from
from csbench.experiments.common.codecs import codec_of
from csbench.files.csv_output import csv_text
from csbench.files.patterns import pattern_images
from csbench.files.read import read_matrix
from csbench.plugins import adapter
from csbench.plugins.parts import Part
from csbench.report.table import Table, count, number, text
from csbench.results.folders import Folder
from csbench.results.format import MANIFEST, data_hash, read_layout, read_manifest
from csbench.results.loading import read_trials
from csbench.results.store import load_array, load_pattern, require_intact

LISTED = 60
_USAGE = "Write: csbench export RUN_FOLDER [NEW_FILE row=N], or csbench export MATRIX.npy NEW_FILE."


def export(arguments: list[str]) -> int:
    if not arguments:
        raise InputError(_USAGE)
    source, target, settings = arguments[0], None, arguments[1:]
    if settings and ("=" not in settings[0] or not os.path.isdir(source)):
        target, *settings = settings
    _require_new([target] if target else [])
    if os.path.isdir(source):
        _from_run(Folder(Path(source)), target, settings)
    elif target and not settings:
        _from_file(Path(source), target)
    else:
        raise InputError(_USAGE)
    return 0


def _save_matrix(
    matrix: np.ndarray, target: str, gain: float | None, layout: Layout | None
) -> None:
    """With a `gain`, the matrix is a pattern that the run measured with at that gain."""
    what = "{} × {} ".format(*matrix.shape) + ("matrix" if gain is None else "pattern")
    note = ""
    if gain is not None:
        note = f". The run's matrix is {gain:.17g} times it, so scale your measurements by that."
    if not target.lower().endswith(".png"):
        Design(matrix).save(target)
        print(f"Wrote a {what} to {target}{note}")
        return
    pattern = Design(matrix).pattern if gain is None else matrix
    shape = None
    if layout and layout.shape and (layout.is_image or layout.shape[0] > 1):
        # Channels stand below each other, and holes are blank.
        pattern = (
            np.nan_to_num(layout.on_grid(pattern)).astype(pattern.dtype).reshape(len(pattern), -1)
        )
        shape = (layout.shape[0] * layout.shape[1], layout.shape[2])
    images, key = pattern_images(pattern, shape)
    paths = [
        Path(f"{target[:-4]}_{row:0{len(str(len(images)))}}.png") for row in range(len(images))
    ]
    _require_new(paths)
    for path, image in zip(paths, images, strict=True):
        path.parent.mkdir(parents=True, exist_ok=True)
        write_atomically(path, image)
    print(f"Wrote the rows of a {what} to {paths[0]} … {paths[-1].name}{note}\n{key}")


def _require_new(paths: Iterable[str | Path]) -> None:
    for path in filter(os.path.lexists, paths):
        raise InputError(f"{path} exists already. Choose another name, or remove it.")


def _from_file(source: Path, target: str) -> None:
    """The matrix as it is stored. One of a run has its run's image shape."""
    matrix, layout, run = read_matrix(source), None, Folder(source.resolve().parent.parent)
    if source.resolve().parent.name == "matrices" and run.read(MANIFEST):
        layout = _layout(run)
    _save_matrix(matrix, target, None, layout)
    if load_pattern(run, f"matrices/{source.name}") is not None and not target.lower().endswith(
        ".png"
    ):
        print(f"It is a multiple of a pattern of integers. For those: csbench export {run}")


def _from_run(folder: Folder, target: str | None, settings: list[str]) -> None:
    data = [each for each in settings if each.startswith(("data=", "data."))]
    as_positions = "positions=true" in settings
    rows = read_trials(folder)
    if not (columns := list(rows.columns.intersection(["matrix", "operators"]))):
        raise InputError(f"{folder} designed no matrix.")
    rows = rows.assign(design=rows[columns].bfill(axis=1).iloc[:, 0]).dropna(subset="design")
    rows = _selected(rows, [s for s in settings if s not in (*data, "positions=true")])
    is_codec = "sigma" in rows and (target or "").lower().endswith(".npz")
    if target is None:
        print(_listing(folder, rows))
        return
    if (choices := len(rows) if is_codec else rows["design"].nunique()) > 1:
        raise InputError(
            f"There are {choices} to choose from. Add row=N.\n{_listing(folder, rows)}"
        )
    row = rows.iloc[0].to_dict()
    manifest = read_manifest(folder / row.get("job", ""))
    for path in (row["design"], row.get("prior")):
        if isinstance(path, str):
            require_intact(folder, path)
    if not is_codec:
        if not isinstance(row.get("matrix"), str):
            raise InputError("That row measured with an operator. Export it as a codec, NAME.npz.")
        if (matrix := load_array(folder, row["matrix"])) is None:
            raise InputError(f"{folder / row['matrix']} is gone. Run the command again.")
        layout = _layout(folder / row.get("job", ""))
        if as_positions:
            table = sensor_table(matrix, layout or Layout.of(None, matrix.shape[1]))
            write_atomically(Path(target), csv_text(list(table), table.to_dict("records")))
            print(f"Wrote the positions of {len(table)} sensors to {target}")
            return
        pattern = load_pattern(folder, row["matrix"])
        matrix, gain = (matrix, None) if pattern is None else (pattern, row["gain"])
        _save_matrix(matrix, target, gain, layout)
        return
    codec = codec_of(row, folder, data=lambda: _data(manifest, data))
    codec.save(target)
    print(f"Wrote {codec} to {target}")


def _layout(folder: Folder) -> Layout | None:
    manifest = read_manifest(folder)
    return read_layout(folder, manifest) if manifest["data"] else None


def _selected(rows: pd.DataFrame, settings: list[str]) -> pd.DataFrame:
    rows = rows.assign(row=rows.index)
    for setting in settings:
        key, _, value = setting.partition("=")
        if key not in (known := ["row", *_labels(rows)]):
            raise InputError(f"export has no key {key!r}. Its keys: {', '.join(known)}.")
        rows = rows[
            (rows[key].astype(str) == value) | (rows[key] == pd.to_numeric(value, "coerce"))
        ]
    if rows.empty:
        raise InputError(f"No row with a matrix fits {' '.join(settings) or 'in this run'}.")
    return rows


def _labels(rows: pd.DataFrame) -> list[str]:
    return list(rows.columns[: rows.columns.get_loc("status")])


def _listing(folder: Folder, rows: pd.DataFrame) -> str:
    labels = [name for name in _labels(rows) if name not in ("job", "energy")]
    shown = [name for name in labels if name in ("designer", "rows") or rows[name].nunique() > 1]
    score = next(name for name in ("mse", "ric_test", "ric") if name in rows and rows[name].count())
    columns = [count("row"), *map(text, shown), number(score)]
    advice = f"For a matrix: csbench export {folder} phi.mat row=N   (or .npy, .csv, .png)"
    if "sigma" in rows:
        advice += f"\nFor a codec:  csbench export {folder} codec.npz row=N"
    narrow = "To narrow the list, add a column and its value, as in designer=pca."
    return f"{Table('', '', '', rows, columns).as_text(LISTED)}\n\n{advice}\n{narrow}"


def _data(manifest: Config, given: list[str]) -> Signals:
    """The run's signals again, for a decoder whose learning a folder before format 3 lacks."""
    node = manifest["config"]["data"]
    if given:
        ((protected, _),) = overrides.expand(["data=file", *given], False, [])
        named = Composer(None).compose(protected).config["data"]
        keys = [each.partition("=")[0].removeprefix("data.") for each in given]
        is_same = named[TARGET] == node[TARGET]
        node = node | {key: named[key] for key in keys if key in named} if is_same else named
    advice = "Add data.path=FILE, with the signals that the run had."
    part = Part.from_config("data", node)
    if not adapter.is_public(part.target, "data") or len([*part.family()]) > 1:
        raise InputError(f"This decoder learns from data, which was no file. {advice}")
    try:
        data = load_from(part.build(), whole=False)
    except InputError as error:
        raise InputError(f"This decoder learns from the run's data. {error} {advice}") from None
    if data_hash(data) != manifest["data"]["hash"]:
        raise InputError(f"These are not the signals that the run had. {advice}")
    return data
