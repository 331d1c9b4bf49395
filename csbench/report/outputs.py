"""A report's files. They are listed in the folder, so that only they are ever removed."""

import contextlib
import re
from collections.abc import Mapping
from pathlib import Path

from csbench.core.atomic import write_atomically

LISTING = ".report-files"
_SUBFOLDERS = ("figures", "tables")
# The listing may have come from anyone, so it is trusted only with names that a report can have.
_OURS = re.compile(
    r"report\.html|(summary|tables/\w+)\.(csv|md|tex)|figures/\w+\.(pdf|png)", re.ASCII
)


def remove(folder: Path) -> None:
    listing = folder / LISTING
    if not listing.is_file():
        return
    for name in filter(_OURS.fullmatch, listing.read_text(errors="replace").splitlines()):
        if (folder / name).parent.resolve().is_relative_to(folder.resolve()):
            (folder / name).unlink(missing_ok=True)
    for name in _SUBFOLDERS:
        with contextlib.suppress(OSError):  # It stays if the user keeps files there.
            (folder / name).rmdir()
    listing.unlink()


def replace(folder: Path, files: Mapping[str, bytes | str]) -> None:
    remove(folder)
    folder.mkdir(parents=True, exist_ok=True)
    write_atomically(folder / LISTING, "".join(f"{name}\n" for name in files))
    for name, content in files.items():
        (folder / name).parent.mkdir(exist_ok=True)
        write_atomically(folder / name, content)
