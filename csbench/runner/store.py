"""Finished cells on disk: a journal with a line for each, and their arrays beside it."""

import contextlib
import hashlib
import json
import os
import time
from pathlib import Path
from typing import Any

from csbench.files.atomic import write_atomically
from csbench.runner.messages import Result
from csbench.runner.reads import file_hash

JOURNAL = "cells.jsonl"
PLACES = {"matrix": "matrices/{}.npy", "details": "details/{}.npz"}
SYNC_SECONDS = 1.0


class Store:
    """A cell counts as stored when its line is whole and its files match the line's hashes.

    So a kill, a full disk or a power cut at any moment can lose a cell, but never corrupt one.
    """

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._records: dict[str, dict[str, Any]] = {}
        self._journal = open(folder / JOURNAL, "a+b", buffering=0)  # noqa: SIM115
        self._journal.seek(0)
        whole_lines, newline, _ = self._journal.read().rpartition(b"\n")
        self._journal.truncate(len(whole_lines + newline))
        for line in whole_lines.splitlines():
            with contextlib.suppress(ValueError, KeyError, TypeError):
                record = json.loads(line)
                self._records[record["key"]] = {
                    name: record[name] for name in ("values", "files", "reads")
                }
        self._synced = time.monotonic()

    def close(self) -> None:
        with self._journal:
            os.fsync(self._journal.fileno())

    def holds(self, key: str) -> bool:
        if (record := self._records.get(key)) is None:
            return False
        own = {str(self._path(kind, key)): sha for kind, sha in record["files"].items()}
        return all(file_hash(path) == sha for path, sha in (own | record["reads"]).items())

    def add(self, key: str, result: Result) -> None:
        for kind, content in result.files.items():
            self._path(kind, key).parent.mkdir(exist_ok=True)
            write_atomically(self._path(kind, key), content)
        hashes = {
            kind: hashlib.sha256(content).hexdigest() for kind, content in result.files.items()
        }
        record = {"values": result.values, "files": hashes, "reads": result.reads}
        line = (json.dumps({"key": key, **record}) + "\n").encode()
        while line:
            line = line[self._journal.write(line) :]
        self._records[key] = record
        if time.monotonic() - self._synced > SYNC_SECONDS:
            os.fsync(self._journal.fileno())
            self._synced = time.monotonic()

    def columns(self, key: str) -> dict[str, Any]:
        """The cell's values, and the paths of its files within the folder."""
        record = self._records[key]
        return record["values"] | {kind: PLACES[kind].format(key) for kind in record["files"]}

    def as_input(self, key: str) -> Result:
        record = self._records[key]
        files = (
            {"matrix": self._path("matrix", key).read_bytes()}
            if "matrix" in record["files"]
            else {}
        )
        return Result("ok", record["values"], files, record["reads"])

    def _path(self, kind: str, key: str) -> Path:
        return self._folder / PLACES[kind].format(key)
