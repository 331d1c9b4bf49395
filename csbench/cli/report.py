"""`csbench report`: a report of what is already stored."""

import os
from dataclasses import fields
from pathlib import Path

from csbench import experiments
from csbench.api.results import write_report
from csbench.core.errors import InputError
from csbench.core.types import Config
from csbench.report import View, terminal_summary
from csbench.results.folders import Folder
from csbench.results.format import read_manifest

_VIEW_KEYS = tuple(field.name for field in fields(View))


def report(arguments: list[str]) -> int:
    folders, settings = _folders_and_settings(arguments)
    own = read_manifest(folders[0]).get("config", {}) if len(folders) == 1 else {}
    out = Path(settings.pop("out", folders[0].path if len(folders) == 1 else "outputs/comparison"))
    collection = experiments.collect(folders, View.from_config(own | settings))
    write_report(folders, Folder(out), collection)
    print(f"{terminal_summary(collection)}\n\nOpen {out / 'report.html'}")
    return 0


def _folders_and_settings(arguments: list[str]) -> tuple[list[Folder], Config]:
    folders, settings = [], Config()
    for argument in arguments:
        key, equals, value = argument.partition("=")
        if not equals or os.path.isdir(argument):
            folders.append(Folder(Path(argument).expanduser()))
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
