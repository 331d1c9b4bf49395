"""Taking a folder for output without ever overwriting someone else's files."""

import contextlib
from collections.abc import Callable, Iterator
from typing import Any

from csbench.core.atomic import PARTIAL_SUFFIX
from csbench.core.errors import InputError
from csbench.results.folders import Folder, MemoryFolder
from csbench.results.format import MANIFEST, read_manifest

LOCK = ".csbench.lock"


@contextlib.contextmanager
def claimed(folder: Folder, conflict: Callable[[dict[str, Any]], str | None]) -> Iterator[None]:
    """Lock a folder that is new, empty, or ours to go on with.

    `conflict` gets the folder's manifest, and says what the folder holds if that is another run.
    """
    if isinstance(folder, MemoryFolder):
        yield
        return
    check(folder, conflict)
    folder.path.mkdir(parents=True, exist_ok=True)
    with locked(folder):
        check(folder, conflict)  # Another run may have come and gone before we had the lock.
        yield


@contextlib.contextmanager
def locked(folder: Folder) -> Iterator[None]:
    """The system releases the lock however the process ends, so it never goes stale."""
    import filelock

    try:
        lock = filelock.FileLock(folder.path / LOCK).acquire(timeout=0)
    except filelock.Timeout:
        raise InputError(
            f"Another csbench is writing to {folder}. Wait for it, or choose another out."
        ) from None
    with lock:
        yield


def check(folder: Folder, conflict: Callable[[dict[str, Any]], str | None]) -> None:
    """Refuse what `claimed` would refuse, and write nothing."""
    if not folder.path.exists():
        return
    if not folder.path.is_dir():
        raise InputError(f"{folder} is a file. Set out to a new or empty folder.")
    if {path.name for path in folder.path.iterdir()} <= {LOCK, MANIFEST + PARTIAL_SUFFIX}:
        return
    if not (folder.path / MANIFEST).exists():
        raise InputError(f"{folder} holds other files. Set out to a new or empty folder.")
    if held := conflict(read_manifest(folder)):
        raise InputError(f"{folder} holds {held}. Set out to a new or empty folder.")
