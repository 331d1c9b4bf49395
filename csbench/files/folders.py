"""Which files a path stands for, and which files belong to one record."""

import os
import re
from pathlib import Path

from csbench.files.options import listing, say

IMAGE_SUFFIX = re.compile(r"(?i)\.(png|jpe?g|tiff?|bmp|gif|p[bgpn]m|webp)")
_RAW_SUFFIX = re.compile(r"(?i)(\.(hdr|img|dat|sli|hyspex|raw|bin|bsq|bil|bip))?")
_CUBE_HEADER = rb"(?s)\s*ENVI|.{344}ni1\0|....ni2\0"
_ARRAYS = re.compile(
    r"(?i)(?!README|LICEN[CS]E|SHA256SUMS).*"
    r"\.(mat|hea|np[yz]|wav|[ct]sv|txt|dat|h5|hdf5|nc|parquet|xlsx|nii|mnc)(\.gz)?"
)


def files_of(path: Path) -> list[Path]:
    """The file itself, a folder of images as one, or else each record or array in the folder."""
    files = files_in(path) if path.is_dir() else []
    arrays = [file for file in files if _ARRAYS.fullmatch(file.name) or cube_header(file)]
    if sum(bool(IMAGE_SUFFIX.fullmatch(file.suffix)) for file in files) >= len(arrays):
        return [path]
    parts = {file for file in arrays if cube_header(file) not in (None, file)}
    for header in (file for file in arrays if file.suffix == ".hea"):
        named = wfdb_parts(header)
        # A record with a .mat is read by that name, which needs no extra.
        if (matrix := header.with_suffix(".mat")).is_file():
            named = named - {matrix} | {header}
        segments = (f"{part}{end}" for part in named for end in (".hea", ".mat"))
        parts |= {*named, *map(Path, segments), header.with_suffix(".dat")}
    stems = {file.with_suffix("") for file in arrays}
    if strays := [file.name for file in files if file.with_suffix("") not in stems]:
        say(f"Skipped files that are not recordings: {listing(strays, 3)}.")
    return [file for file in arrays if file not in parts]


def wfdb_parts(header: Path) -> set[Path]:
    """The signal files or the segments that a WFDB header names, below its first line."""
    lines = header.read_text(errors="replace") if header.is_file() else ""
    return {header.parent / name for name in re.findall(r"(?m)^\s*([^#\s]+)", lines)[1:]}


def cube_header(path: Path) -> Path | None:
    """The ENVI or NIfTI header that a file is or has: raw values have no signature."""
    if _RAW_SUFFIX.fullmatch(path.suffix):
        for header in (Path(f"{path}.hdr"), path.with_suffix(".hdr"), path.with_suffix(".HDR")):
            if header.is_file() and re.match(_CUBE_HEADER, header.read_bytes()):
                return header
    return None


def files_in(folder: Path) -> list[Path]:
    """The visible files in a folder and below it, by name, with 2 before 10."""

    def fail(error: OSError) -> None:
        raise error

    def order(path: Path) -> tuple[list[int | str], Path]:
        parts = re.split(r"(\d+)", path.as_posix())
        return [int(part) if at % 2 else part for at, part in enumerate(parts)], path

    paths = []
    for parent, folders, names in os.walk(folder, onerror=fail):
        folders[:] = [name for name in folders if not name.startswith((".", "__MACOSX"))]
        paths += [Path(parent, name) for name in names if not name.startswith(".")]
    return sorted(filter(Path.is_file, paths), key=order)
