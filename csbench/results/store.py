"""Finished cells: a journal with a line for each, and their arrays beside it."""

import hashlib
import io
import json
import re
import warnings
import zipfile
from collections.abc import Iterator, Mapping
from pathlib import PurePosixPath
from typing import NamedTuple

import numpy as np

from csbench.core.errors import InputError
from csbench.core.types import Config
from csbench.results.folders import Folder

JOURNAL = "cells.jsonl"
PLACES = {"matrix": "matrices/{}.npy", "details": "details/{}.npz", "recovered": "wholes/{}.npz"}

_FORMAT_1 = re.compile(rb'\{"key": .*"values": .*"files": .*"reads": \{.*\}\}')


class Stored(NamedTuple):
    """A cell's values, its files' content, and the hash of each outside file that it rests on."""

    values: Config
    files: dict[str, bytes]
    reads: dict[str, str | None]


def packed(arrays: Mapping[str, np.ndarray], wholes: Mapping[str, np.ndarray]) -> dict[str, bytes]:
    """The array named `matrix` gets a file of its own, and so do the whole signals together."""
    files = {}
    if "matrix" in arrays:
        np.save(buffer := io.BytesIO(), np.ascontiguousarray(arrays["matrix"]))
        files["matrix"] = buffer.getvalue()
    details = {name: array for name, array in arrays.items() if name != "matrix"}
    groups = {"details": details, "recovered": wholes}
    return files | {kind: npz(group) for kind, group in groups.items() if group}


def npz(arrays: Mapping[str, np.ndarray]) -> bytes:
    """np.savez would take a signal named "file" for its own argument."""
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as archive:
        for name, array in arrays.items():
            with archive.open(f"{name}.npy", "w", force_zip64=True) as member:
                np.save(member, array, allow_pickle=False)
    return buffer.getvalue()


def unpacked(files: Mapping[str, bytes]) -> dict[str, np.ndarray]:
    arrays = dict(np.load(io.BytesIO(files["details"]))) if "details" in files else {}
    return arrays | ({"matrix": np.load(io.BytesIO(files["matrix"]))} if "matrix" in files else {})


def load_array(folder: Folder, path: object, name: str | None = None) -> np.ndarray | None:
    """What a row's `matrix` names, or one array of its `details`; None if gone or damaged."""
    try:
        content = np.load(io.BytesIO(folder.read(str(path)) or b""), allow_pickle=False)
        return content if name is None else content.get(name)
    except (OSError, ValueError, TypeError, EOFError, zipfile.BadZipFile):
        return None


def require_intact(folder: Folder, path: str) -> None:
    """A file that a row names must have the hash that its run's journal holds."""
    journal = folder.read(str(PurePosixPath(path).parent.parent / JOURNAL)) or b""
    if journal and _hashes({path: folder.read(path) or b""})[path].encode() not in journal:
        raise InputError(f"{folder / path} is gone or has changed. Run the command again.")


def load_pattern(folder: Folder, matrix_path: str) -> np.ndarray | None:
    """The pattern behind a row's `matrix`, if it has one. It lies in the same cell's details."""
    details = re.sub(r"matrices/(\w+)\.npy$", r"details/\1.npz", matrix_path)
    return None if details == matrix_path else load_array(folder, details, "pattern")


class Record(NamedTuple):
    """A line of the journal in `folder`. `files` and `reads` hold hashes."""

    folder: Folder
    key: str
    values: Config
    files: dict[str, str]
    reads: dict[str, str | None]

    def paths(self) -> dict[str, str]:
        return {kind: PLACES[kind].format(self.key) for kind in self.files}

    def fields(self) -> Config:
        fields = dict(zip(self._fields[1:], self[1:], strict=True))
        return fields | {"check": hashlib.sha256(json.dumps(fields).encode()).hexdigest()[:16]}

    def load(self) -> Stored | None:
        """None if one of its files is gone or has changed."""
        files = {kind: self.folder.read(path) or b"" for kind, path in self.paths().items()}
        return Stored(self.values, files, self.reads) if _hashes(files) == self.files else None


def read_journal(folder: Folder) -> Iterator[Record]:
    return filter(None, (_parsed(folder, line) for line in _whole_lines(folder)))


def _whole_lines(folder: Folder) -> list[bytes]:
    return (folder.read(JOURNAL) or b"").split(b"\n")[:-1]


def _parsed(folder: Folder, line: bytes) -> Record | None:
    """None unless the line is just as it was written."""
    try:
        fields = json.loads(line)
        record = Record(folder, *(fields[name] for name in Record._fields[1:]))
    except (ValueError, KeyError, TypeError):
        return None
    return record if fields.get("check") == record.fields()["check"] else None


class Store:
    """A cell counts as stored when its line is unchanged and its files match the line's hashes.

    So a kill, a full disk or a power cut at any moment can lose a cell, but never corrupt one.
    """

    def __init__(self, folder: Folder) -> None:
        self._folder = folder
        lines = {line: _parsed(folder, line) for line in _whole_lines(folder)}
        self.records = {record.key: record for record in lines.values() if record}
        # Format 1's lines have no check. They stay, though no cell of today's has their keys.
        kept = [line for line, record in lines.items() if record or _FORMAT_1.fullmatch(line)]
        if changed := len(lines) - len(kept):
            message = f"{changed} of the lines in {folder / JOURNAL} were edited or damaged."
            warnings.warn(f"{message} Their cells are computed again.", stacklevel=2)
        if (whole := b"".join(line + b"\n" for line in kept)) != (folder.read(JOURNAL) or b""):
            folder.write(JOURNAL, whole)

    def close(self) -> None:
        self._folder.append(JOURNAL, b"", sync=True)

    def add(self, key: str, cell: Stored) -> Record:
        record = Record(self._folder, key, cell.values, _hashes(cell.files), cell.reads)
        for kind, path in record.paths().items():
            self._folder.write(path, cell.files[kind])
        self._folder.append(JOURNAL, (json.dumps(record.fields()) + "\n").encode())
        self.records[key] = record
        return record


def _hashes(files: dict[str, bytes]) -> dict[str, str]:
    return {kind: hashlib.sha256(content).hexdigest() for kind, content in files.items()}
