"""Image files and folders of them, as grey values on the scale that they were stored in."""

import os
import re
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np

from csbench.core.errors import InputError
from csbench.files.reading import Options, Stored, listing, say

_FORMATS = ("PNG", "JPEG", "TIFF", "BMP", "GIF", "PPM", "WEBP")
_SUFFIX = re.compile(r"\.(png|jpe?g|tiff?|bmp|gif|p[bgpn]m|webp)", re.IGNORECASE)
_SIGNATURE = re.compile(rb"\x89PNG|\xff\xd8\xff|II[*+]\0|MM\0[*+]|GIF8[79]a|RIFF....WEBP", re.S)
_LUMA = np.array([299.0, 587.0, 114.0])  # ITU-R BT.601, in thousandths so that grey stays exact.


def is_image(file: BinaryIO) -> bool:
    file.seek(0)
    start = file.read(16)
    if not re.match(rb"BM|P[1-6]\s", start):
        return bool(_SIGNATURE.match(start))
    # These two signatures can also begin a table's header.
    try:
        with _opened(file):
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
    for path in sorted(_visible_files(folder), key=_natural_order):
        name = str(path.relative_to(folder))
        with open(path, "rb") as file:
            if _SUFFIX.fullmatch(path.suffix) or is_image(file):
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
    from PIL import ImageSequence

    pixels = 0
    depths: dict[str, str] = {}
    for name, source in sources.items():
        with _opened(source, name) as image:
            pixels += image.width * image.height * _frame_count(image)
            options.check_bytes(8 * pixels, "The pixels would take at least")
            depths.setdefault({"I": "16-bit", "F": "floating"}.get(image.mode[0], "8-bit"), name)
    if len(depths) > 1:
        found = ", ".join(f"{name} is {depth}" for depth, name in depths.items())
        raise InputError(f"The images are on different scales: {found}. Save them alike.")
    images, names = [], []
    notes: set[str] = set()
    for name, source in sources.items():
        with _opened(source, name) as image:
            for page in range(_frame_count(image)):
                images.append(_grey(ImageSequence.Iterator(image)[page], notes))
                names.append(name or f"page {page + 1}")
    for note in sorted(notes):
        say(note)
    return Stored(images, sample_axis=0, image_names=names)


def _frame_count(image: Any) -> int:
    # A camera's JPEG may carry a preview as a second frame.
    return 1 if image.format == "MPO" else getattr(image, "n_frames", 1)


def _grey(image: Any, notes: set[str]) -> np.ndarray:
    from PIL import ImageOps

    is_deep = image.mode[0] in "IF"
    if not is_deep and any(";16" in str(tile[3]) for tile in image.tile):
        notes.add("Read 16-bit colour at 8 bits.")
    image = ImageOps.exif_transpose(image)
    if is_deep or image.mode == "L":
        return np.asarray(image, dtype=float)
    channels = np.asarray(image.convert("RGBA"))
    if (channels[..., :2] != channels[..., 1:3]).any():
        notes.add("Turned colour into grey.")
    if (channels[..., 3] != 255).any():
        notes.add("Ignored transparency.")
    return channels[..., :3] @ _LUMA / 1000


@contextmanager
def _opened(source: Any, name: str = "") -> Iterator[Any]:
    from PIL import Image

    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", Image.DecompressionBombWarning)
            with Image.open(source, formats=_FORMATS) as image:
                yield image
    except Image.DecompressionBombError:
        raise InputError(
            f"{name or 'The image'} has more pixels than Pillow's limit. Crop or shrink it."
        ) from None
    except (OSError, SyntaxError, ValueError) as error:
        if not name or isinstance(error, InputError):
            raise
        raise InputError(f"{name} is truncated or damaged. Replace or remove it.") from None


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
