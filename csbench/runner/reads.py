"""The files that a method read, such as a matrix or weights: its cells go stale with them.

They cannot be part of a cell's key, because only running the method tells a file that it reads
from one that it writes, such as a log.
"""

import contextlib
import functools
import glob
import hashlib
import importlib.util
import itertools
import os
import re
import stat
import sys
from collections.abc import Iterator
from typing import Any

from csbench.cells.cell import Cell
from csbench.core.types import Config
from csbench.pipeline.sensing import Sensing
from csbench.plugins.objects import file_of, installed_homes
from csbench.plugins.parts import Part
from csbench.runner.identity import PACKAGE

# Compiled caches follow from code, which is covered.
_CACHES = (".nbi", ".nbc")
_SYSTEM = ("/dev", "/etc", "/proc", "/sys", "/usr/lib", "/usr/share")
_SEARCH = "search:"
_SEARCHES = {"glob.glob": "{}", "pathlib.Path.glob": "{}/{}", "pathlib.Path.rglob": "{}/**/{}"}
_QUOTED_FILE = re.compile(rb"""["']([^"'\n\0]+\.\w+)["']""")
MAX_FOLDER_FILES = 10_000

Stamp = tuple[int, int] | None


def file_hash(path: str) -> str | None:
    """None if there is no such file. A search for files has the hash of the names that it finds."""
    if path.startswith(_SEARCH):
        found = sorted(glob.glob(path.removeprefix(_SEARCH), recursive=True))
        return hashlib.sha256(repr(found).encode()).hexdigest()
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
        self._opened: set[str] = set()
        self._read: dict[str, Stamp] | None = None
        # A plug-in may read a file once, into a module that other plug-ins then use as well. No
        # one sees who does, so all that plug-ins have read counts for each of their later cells.
        self._read_by_plug_ins: dict[str, Stamp] = {}
        sys.addaudithook(self._audit)

    def begin(self, cell: Cell) -> None:
        # Compiled libraries open files unseen, so those that a part names count in any case.
        named = (path for part in _parts(vars(cell)) for path in _named_paths(part.settings))
        self._read = {path: _stamp(path) for path in named}

    def end(self, cell: Cell) -> dict[str, str | None]:
        """Paths and hashes: None for an absent file, and "edited" if it has just changed."""
        read, self._read = self._read or {}, None
        if plug_ins := [part for part in _parts(vars(cell)) if not part.is_built_in]:
            quoted = {
                path: _stamp(path) for part in plug_ins for path in _quoted_files(part.module)
            }
            read = self._read_by_plug_ins = quoted | read | self._read_by_plug_ins
        return {
            _portable(path): file_hash(path) if stamp == _stamp(path) else "edited"
            for path, stamp in read.items()
            if (stamp is None or os.path.exists(path))
            and (path in self._opened or path not in self._written)
        }

    def _audit(self, event: str, arguments: tuple[Any, ...]) -> None:
        if event not in ("open", "sqlite3.connect", *_SEARCHES) or self._read is None:
            return
        if not isinstance(arguments[0], str | bytes | os.PathLike):
            return
        path = os.path.abspath(os.fsdecode(arguments[0]))
        if event in _SEARCHES:
            if not path.startswith(self._ignored):
                self._read[_SEARCH + _portable(_SEARCHES[event].format(path, arguments[1]))] = None
            return
        with contextlib.suppress(ValueError):  # A module that no import statement names.
            path = importlib.util.source_from_cache(path)
        flags = arguments[2] if event == "open" else os.O_RDONLY
        # Opening a file to read and write, as np.memmap does, is a read unless it starts empty.
        if flags & (os.O_WRONLY | os.O_TRUNC | os.O_EXCL):
            self._written.add(path)
        elif not path.endswith(_CACHES) and not path.startswith(self._ignored):
            self._opened.add(path)
            self._read.setdefault(path, _stamp(path))


def _parts(fields: Config) -> Iterator[Part]:
    for value in fields.values():
        if isinstance(value, Part):
            yield from value.family()
        elif isinstance(value, dict):
            yield from _parts(value)
        elif isinstance(value, Sensing):
            yield from _parts(vars(value))


def _named_paths(settings: Config) -> Iterator[str]:
    """Any file that a setting names; under a key like path, also a folder's or a missing one."""
    for key, value in settings.items():
        if isinstance(value, str):
            path, is_path = os.path.abspath(os.path.expanduser(value)), str(key).endswith("path")
            if is_path and os.path.isdir(path):
                files = (os.path.join(at, name) for at, _, names in os.walk(path) for name in names)
                yield from itertools.islice(files, MAX_FOLDER_FILES)
            elif is_path or os.path.isfile(path):
                yield path


@functools.cache
def _quoted_files(module: str) -> list[str]:
    """The files whose names stand in a plug-in's own code."""
    source = file_of(module)
    if not source.endswith(".py") or source.startswith((*installed_homes(), str(PACKAGE))):
        return []
    with contextlib.suppress(OSError), open(source, "rb") as file:
        names = map(os.fsdecode, _QUOTED_FILE.findall(file.read()))
        return [os.path.abspath(name) for name in names if os.path.isfile(name)]
    return []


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
