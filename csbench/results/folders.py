"""Where a run's files are: in a folder on disk, or only in memory."""

import os
import time
from pathlib import Path

from csbench.core.atomic import as_bytes, write_atomically

SYNC_SECONDS = 1.0


class Folder:
    """Files by their relative names. A write leaves the old file or the whole new one."""

    def __init__(self, path: Path) -> None:
        self.path, self._synced = path, time.monotonic()

    def __str__(self) -> str:
        return str(self.path)

    def __truediv__(self, name: str) -> "Folder":
        return Folder(self.path / name)

    def read(self, name: str) -> bytes | None:
        """None if there is no such file. A name may come from anyone, and cannot lead outside."""
        path = self.path / name
        is_inside = not Path(name).is_absolute() and ".." not in Path(name).parts
        return path.read_bytes() if is_inside and path.is_file() else None

    def write(self, name: str, content: bytes | str) -> None:
        path = self.path / name
        try:
            write_atomically(path, content)
        except FileNotFoundError:
            path.parent.mkdir(parents=True, exist_ok=True)
            write_atomically(path, content)

    def append(self, name: str, content: bytes, sync: bool = False) -> None:
        with open(self.path / name, "ab") as file:
            file.write(content)
            if sync or time.monotonic() - self._synced > SYNC_SECONDS:
                file.flush()
                os.fsync(file.fileno())
                self._synced = time.monotonic()

    def remove(self, name: str) -> None:
        if (self.path / name).parent.resolve().is_relative_to(self.path.resolve()):
            (self.path / name).unlink(missing_ok=True)


class MemoryFolder(Folder):
    """The same files, never written to disk. `path` only names it."""

    def __init__(self, name: str) -> None:
        super().__init__(Path(name))
        self.files: dict[str, bytes | bytearray] = {}

    def read(self, name: str) -> bytes | None:
        return bytes(self.files[name]) if name in self.files else None

    def write(self, name: str, content: bytes | str) -> None:
        self.files[name] = as_bytes(content)

    def append(self, name: str, content: bytes, sync: bool = False) -> None:
        self.files.setdefault(name, bytearray())
        self.files[name] += content

    def remove(self, name: str) -> None:
        self.files.pop(name, None)
