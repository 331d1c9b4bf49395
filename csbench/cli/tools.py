"""`csbench report` and `csbench export`, which work on what is already stored."""

import os
from pathlib import Path
from typing import Any

from csbench.core.errors import InputError
from csbench.report.view import View
from csbench.runner import manifest
from csbench.runner.folder import claimed, locked

_VIEW_KEYS = ("x", "panels", "baseline", "target_ric")


def report(arguments: list[str]) -> int:
    folders, settings = _folders_and_settings(arguments)
    first = manifest.read(folders[0])
    for folder in folders[1:]:
        manifest.read(folder)
    out = Path(settings.pop("out", folders[0] if len(folders) == 1 else "outputs/comparison"))
    view = View.from_config((first.get("config", {}) if len(folders) == 1 else {}) | settings)
    in_place = len(folders) == 1 and out.resolve() == folders[0].resolve()

    from csbench.report import build

    summary = build.terminal_summary(folders, view)
    with locked(out) if in_place else claimed(out, _unless_a_report):
        if not in_place:
            manifest.write(out, {"kind": "report", "runs": [str(folder) for folder in folders]})
        build.write_report(folders, out, view)
    print(f"{summary}\n\nOpen {out / 'report.html'}")
    return 0


def export(arguments: list[str]) -> int:
    from csbench.core.types import Design
    from csbench.files.read import read_matrix

    if len(arguments) != 2:
        raise InputError("Write: csbench export MATRIX.npy NEW_FILE (.npy, .mat or .csv).")
    source, target = arguments
    if os.path.lexists(target):
        raise InputError(f"{target} exists already. Choose another name, or remove it.")
    matrix = read_matrix(source)
    Design(matrix).save(target)
    print(f"Wrote a {matrix.shape[0]} × {matrix.shape[1]} matrix to {target}")
    return 0


def _folders_and_settings(arguments: list[str]) -> tuple[list[Path], dict[str, Any]]:
    folders, settings = [], dict[str, Any]()
    for argument in arguments:
        key, equals, value = argument.partition("=")
        if not equals or os.path.isdir(argument):
            folders.append(Path(argument))
        elif key not in (*_VIEW_KEYS, "out"):
            raise InputError(f"report has no key {key!r}. Its keys: out, {', '.join(_VIEW_KEYS)}.")
        elif key == "out":
            settings[key] = os.path.expanduser(value)
        else:
            settings[key] = None if value == "null" else _typed(key, value)
    if not folders:
        raise InputError("Name the folder of a run: csbench report outputs/NAME.")
    return folders, settings


def _typed(key: str, value: str) -> float | str:
    try:
        return float(value) if key == "target_ric" else value
    except ValueError:
        return value  # The view's own check says what is allowed.


def _unless_a_report(held: dict[str, Any]) -> str | None:
    return None if held.get("kind") == "report" else "a run"
