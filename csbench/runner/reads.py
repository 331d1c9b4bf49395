"""The files that a method read, such as a matrix or weights: its cells go stale with them.

They cannot be part of a cell's key, because only running the method tells a file that it reads
from one that it writes, such as a log.
"""

import contextlib
import functools
import hashlib
import importlib.util
import os
import stat
import sys
from collections.abc import Iterator
from typing import Any

from csbench.cells.cell import Cell
from csbench.cells.live import installed_homes
from csbench.cells.parts import Part
from csbench.runner.identity import PACKAGE

# Compiled caches follow from code, which is covered.
_CACHES = (".nbi", ".nbc")
_SYSTEM = ("/dev", "/etc", "/proc", "/sys", "/usr/lib", "/usr/share")

Stamp = tuple[int, int] | None


def file_hash(path: str) -> str | None:
    """None if there is no such file."""
    stamp = _stamp(path)
    return None if stamp is None else _hash(path, stamp)


def forget_hashes() -> None:
    """Before each run: a write through a memory map need not change a file's time."""
    _hash.cache_clear()


class ReadWatcher:
    """Sees every file that Python code opens in this process. Create only one."""

    def __init__(self) -> None:
        homes = (*installed_homes(), str(PACKAGE), *_SYSTEM)
        self._ignored = tuple(os.path.join(home, "") for home in homes)
        self._written: set[str] = set()
        self._read: dict[str, Stamp] | None = None
        # A plug-in may read a file once, into a module that other plug-ins then use as well. No
        # one sees who does, so all that plug-ins have read counts for each of their later cells.
        self._read_by_plug_ins: dict[str, Stamp] = {}
        sys.addaudithook(self._audit)

    def begin(self, cell: Cell) -> None:
        # Compiled libraries open files unseen, so settings named *path count in any case.
        named = (path for part in _parts(vars(cell)) for path in _named_paths(part.settings))
        self._read = {path: _stamp(path) for path in named}

    def end(self, cell: Cell) -> dict[str, str | None]:
        """Paths and hashes: None for an absent file, and "edited" if it has just changed."""
        read, self._read = self._read or {}, None
        if not all(part.is_built_in for part in _parts(vars(cell))):
            read = self._read_by_plug_ins = read | self._read_by_plug_ins
        return {
            _portable(path): file_hash(path) if stamp == _stamp(path) else "edited"
            for path, stamp in read.items()
            if path not in self._written and (stamp is None or os.path.exists(path))
        }

    def _audit(self, event: str, arguments: tuple[Any, ...]) -> None:
        if event not in ("open", "sqlite3.connect") or self._read is None:
            return
        if not isinstance(arguments[0], str | bytes | os.PathLike):
            return
        path = os.path.abspath(os.fsdecode(arguments[0]))
        with contextlib.suppress(ValueError):  # A module that no import statement names.
            path = importlib.util.source_from_cache(path)
        flags = arguments[2] if event == "open" else os.O_RDONLY
        # Opening a file to read and write, as np.memmap does, is a read unless it starts empty.
        if flags & (os.O_WRONLY | os.O_TRUNC | os.O_EXCL):
            self._written.add(path)
        elif not path.endswith(_CACHES) and not path.startswith(self._ignored):
            self._read.setdefault(path, _stamp(path))


def _parts(fields: dict[str, Any]) -> Iterator[Part]:
    for value in fields.values():
        if isinstance(value, Part):
            yield from value.family()
        elif isinstance(value, dict):
            yield from _parts(value)


def _named_paths(settings: dict[str, Any]) -> Iterator[str]:
    for key, value in settings.items():
        if str(key).endswith("path") and isinstance(value, str):
            yield os.path.abspath(os.path.expanduser(value))


def _portable(path: str) -> str:
    """Relative where possible, so that a project's folder can move."""
    return path.removeprefix(os.path.join(os.getcwd(), ""))


def _stamp(path: str) -> Stamp:
    try:
        status = os.stat(path)
    except (OSError, ValueError):
        return None
    return (status.st_mtime_ns, status.st_size) if stat.S_ISREG(status.st_mode) else None


@functools.lru_cache(maxsize=4096)
def _hash(path: str, stamp: Stamp) -> str:
    try:
        with open(path, "rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    except OSError:
        return "unreadable"
