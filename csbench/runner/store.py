"""Finished cells on disk: a journal with a line for each, and their arrays beside it."""

import contextlib
import hashlib
import json
import os
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from csbench.core.atomic import write_atomically
from csbench.runner.messages import Result
from csbench.runner.reads import file_hash

JOURNAL = "cells.jsonl"
PLACES = {"matrix": "matrices/{}.npy", "details": "details/{}.npz"}
SYNC_SECONDS = 1.0


class Record(NamedTuple):
    """A line of the journal in `folder`. `files` and `reads` hold hashes."""

    folder: Path
    key: str
    values: dict[str, Any]
    files: dict[str, str]
    reads: dict[str, str | None]

    def path(self, kind: str) -> Path:
        return self.folder / PLACES[kind].format(self.key)

    def is_current(self) -> bool:
        own = {str(self.path(kind)): sha for kind, sha in self.files.items()}
        return all(file_hash(path) == sha for path, sha in (own | self.reads).items())

    def result(self, *kinds: str) -> Result:
        files = {kind: self.path(kind).read_bytes() for kind in kinds if kind in self.files}
        return Result("ok", self.values, files, self.reads)


def read_journal(folder: Path) -> Iterator[Record]:
    for line in (folder / JOURNAL).read_bytes().split(b"\n")[:-1]:
        with contextlib.suppress(ValueError, KeyError, TypeError):
            fields = json.loads(line)
            yield Record(folder, *(fields[name] for name in Record._fields[1:]))


class Store:
    """A cell counts as stored when its line is whole and its files match the line's hashes.

    So a kill, a full disk or a power cut at any moment can lose a cell, but never corrupt one.
    `shared` has the cells of a multirun's other jobs, which this one copies from and adds to.
    """

    def __init__(self, folder: Path, shared: dict[str, Record]) -> None:
        self._folder, self._shared = folder, shared
        self._journal = open(folder / JOURNAL, "a+b", buffering=0)  # noqa: SIM115
        self._journal.seek(0)
        self._journal.truncate(self._journal.read().rfind(b"\n") + 1)
        self._records = {record.key: record for record in read_journal(folder)}
        self._synced = time.monotonic()

    def close(self) -> None:
        with self._journal:
            os.fsync(self._journal.fileno())

    def obtain(self, key: str) -> bool:
        """Whether the cell is stored here, if need be after copying it from another job."""
        if key in self._records and self._records[key].is_current():
            return True
        if key in self._shared and self._shared[key].is_current():
            self.add(key, self._shared[key].result(*PLACES))
            return True
        return False

    def add(self, key: str, result: Result) -> None:
        hashes = {kind: hashlib.sha256(data).hexdigest() for kind, data in result.files.items()}
        record = Record(self._folder, key, result.values, hashes, result.reads)
        for kind, content in result.files.items():
            record.path(kind).parent.mkdir(exist_ok=True)
            write_atomically(record.path(kind), content)
        fields = {name: getattr(record, name) for name in Record._fields[1:]}
        line = (json.dumps(fields) + "\n").encode()
        while line:
            line = line[self._journal.write(line) :]
        self._records[key] = self._shared[key] = record
        if time.monotonic() - self._synced > SYNC_SECONDS:
            os.fsync(self._journal.fileno())
            self._synced = time.monotonic()

    def columns(self, key: str) -> dict[str, Any]:
        """The cell's values, and the paths of its files within the folder."""
        record = self._records[key]
        return record.values | {kind: PLACES[kind].format(key) for kind in record.files}

    def as_input(self, key: str) -> Result:
        return self._records[key].result("matrix")
