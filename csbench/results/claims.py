"""Taking a folder for output without ever overwriting someone else's files."""

import contextlib
import errno
import warnings
from collections.abc import Callable, Iterator

from csbench.core.atomic import PARTIAL_SUFFIX
from csbench.core.errors import InputError
from csbench.core.types import Config
from csbench.results.folders import Folder, MemoryFolder
from csbench.results.format import MANIFEST, DamagedManifestError, read_manifest

LOCK = ".csbench.lock"
_NO_LOCKS = (errno.ENOSYS, errno.ENOLCK, errno.EOPNOTSUPP, errno.EINVAL)


Conflict = Callable[[Config], str | None]


@contextlib.contextmanager
def claimed(folder: Folder, conflict: Conflict, recover: bool = False) -> Iterator[None]:
    """Lock a folder that is new, empty, or ours to go on with.

    `conflict` gets the folder's manifest, and says what the folder holds if that is another run.
    With `recover`, a run whose manifest is damaged is taken over, with its stored cells.
    """
    if isinstance(folder, MemoryFolder):
        yield
        return
    check(folder, conflict, recover)
    folder.path.mkdir(parents=True, exist_ok=True)
    with locked(folder):
        check(folder, conflict, recover)  # Another run may have come and gone meanwhile.
        yield


@contextlib.contextmanager
def locked(folder: Folder) -> Iterator[None]:
    """The system releases the lock however the process ends, so it never goes stale."""
    import filelock

    with contextlib.ExitStack() as held:
        try:
            # A lock that is only a file's presence would outlive a killed run.
            lock = filelock.FileLock(folder.path / LOCK, fallback_to_soft=False)
            held.enter_context(lock.acquire(timeout=0))
        except filelock.Timeout:
            raise InputError(
                f"Another csbench is writing to {folder}. Wait for it, or choose another out."
            ) from None
        except OSError as error:
            if error.errno not in _NO_LOCKS:
                raise
            advice = "Start no second run in that folder."
            warnings.warn(f"The file system of {folder} has no locks. {advice}", stacklevel=2)
        yield


def check(folder: Folder, conflict: Conflict, recover: bool = False) -> None:
    """Refuse what `claimed` would refuse, and write nothing."""
    if not folder.path.exists():
        return
    if not folder.path.is_dir():
        raise InputError(f"{folder} is a file. Set out to a new or empty folder.")
    if {path.name for path in folder.path.iterdir()} <= {LOCK, MANIFEST + PARTIAL_SUFFIX}:
        return
    try:
        held = conflict(read_manifest(folder))
    except DamagedManifestError:
        if not recover:
            raise
        # Cells are found by what they depend on, so none can be taken for another.
        warnings.warn(f"{folder / MANIFEST} was damaged, and is written anew.", stacklevel=2)
        return
    except InputError:
        if (folder.path / MANIFEST).exists():
            raise
        raise InputError(f"{folder} holds other files. Set out to a new or empty folder.") from None
    if held:
        raise InputError(f"{folder} holds {held}. Set out to a new or empty folder.")
