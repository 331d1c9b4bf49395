"""A report's files. They are listed in the folder, so that only they are ever removed."""

import contextlib
import re
from collections.abc import Mapping

from csbench.results.folders import Folder

LISTING = ".report-files"
_SUBFOLDERS = ("figures", "tables")
# The listing may have come from anyone, so it is trusted only with names that a report can have.
_OURS = re.compile(
    r"report\.html|(summary|tables/\w+)\.(csv|md|tex)|figures/\w+\.(pdf|png)", re.ASCII
)


def remove(folder: Folder) -> None:
    if (listing := folder.read(LISTING)) is None:
        return
    for name in filter(_OURS.fullmatch, listing.decode(errors="replace").splitlines()):
        folder.remove(name)
    for name in _SUBFOLDERS:
        with contextlib.suppress(OSError):  # It stays if the user keeps files there.
            (folder.path / name).rmdir()
    folder.remove(LISTING)


def replace(folder: Folder, files: Mapping[str, bytes | str]) -> None:
    remove(folder)
    for name, content in {LISTING: "".join(f"{name}\n" for name in files), **files}.items():
        folder.write(name, content)
