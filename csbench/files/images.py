"""Image files and folders of them, as grey values on the scale that they were stored in."""

import os
import re
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any, BinaryIO

from csbench.core.errors import InputError
from csbench.files.options import Options, Stored, listing, say
from csbench.files.pillow_images import Pages, grey, picture_pages, pillow_image
from csbench.files.tiff import tiff_pages

SUFFIX = re.compile(r"\.(png|jpe?g|tiff?|bmp|gif|p[bgpn]m|webp)", re.IGNORECASE)
_SIGNATURE = re.compile(rb"\x89PNG|\xff\xd8\xff|II[*+]\0|MM\0[*+]|GIF8[79]a|RIFF....WEBP", re.S)


def is_image(file: BinaryIO) -> bool:
    file.seek(0)
    start = file.read(16)
    if not re.match(rb"BM|P[1-6]\s", start):
        return bool(_SIGNATURE.match(start))
    # These two signatures can also begin a table's header.
    try:
        with pillow_image(file):
            return True
    except InputError:
        raise
    except (OSError, ValueError):
        return False


def read_image(file: BinaryIO, options: Options) -> Stored:
    return _read({"": file}, options)


def read_folder(folder: Path, options: Options) -> Stored:
    """Every image in a folder and below it, ordered by name with 2 before 10."""
    images, strays = {}, []
    for path in files_in(folder):
        name = str(path.relative_to(folder))
        with open(path, "rb") as file:
            if SUFFIX.fullmatch(path.suffix) or is_image(file):
                images[name] = path
            else:
                strays.append(name)
    if not images:
        found = f" Name one of its files instead: {listing(strays, 5)}." if strays else ""
        raise InputError(f"This folder holds no images.{found}")
    if strays:
        say(f"Skipped files that are not images: {listing(strays, 3)}.")
    return _read(images, options)


def _read(sources: dict[str, Any], options: Options) -> Stored:
    pixels = 0
    depths: dict[str, str] = {}
    for name, source in sources.items():
        with _opened(source, name) as parts:
            for number, part in enumerate(parts, start=1):
                pixels += part.pixels
                depths.setdefault(part.depth, _page_name(name, number, len(parts)))
        options.check_bytes(8 * pixels, "The pixels would take at least")
    if len(depths) > 1:
        found = ", ".join(f"{name} is {depth}" for depth, name in depths.items())
        raise InputError(f"The images are on different scales: {found}. Save them alike.")
    images, names = [], []
    notes: set[str] = set()
    for name, source in sources.items():
        with _opened(source, name) as parts:
            pages = [page for part in parts for page in grey(part.load(), notes)]
        images += pages
        names += [_page_name(name, at + 1, len(pages)) for at in range(len(pages))]
    for note in sorted(notes):
        say(note)
    return Stored(images, sample_axis=0, image_names=names)


def _page_name(name: str, number: int, count: int) -> str:
    return name if name and count == 1 else f"{name} page {number}".lstrip()


@contextmanager
def _opened(source: Path | BinaryIO, name: str) -> Iterator[list[Pages]]:
    """In a folder, a message names the image."""
    try:
        with ExitStack() as stack:
            file = stack.enter_context(open(source, "rb")) if isinstance(source, Path) else source
            file.seek(0)
            is_tiff = file.read(2) in (b"II", b"MM")
            yield stack.enter_context(tiff_pages(file)) if is_tiff else picture_pages(file)
    except (MemoryError, PermissionError):
        raise
    except Exception as error:
        if not name:
            raise
        if isinstance(error, InputError):
            raise InputError(f"{name}: {error}") from None
        raise InputError(f"{name} is truncated or unreadable. Replace or remove it.") from None


def files_in(folder: Path) -> list[Path]:
    return sorted(_visible_files(folder), key=_natural_order)


def _visible_files(folder: Path) -> Iterator[Path]:
    def fail(error: OSError) -> None:
        raise error

    for parent, folders, names in os.walk(folder, onerror=fail):
        folders[:] = [name for name in folders if not name.startswith((".", "__MACOSX"))]
        paths = (Path(parent, name) for name in names if not name.startswith("."))
        yield from filter(Path.is_file, paths)


def _natural_order(path: Path) -> tuple[list[Any], Path]:
    parts = re.split(r"(\d+)", path.as_posix())
    return [int(part) if at % 2 else part for at, part in enumerate(parts)], path
