"""Image files and folders of them, on the scale that they were stored in."""

import re
from collections.abc import Iterable
from pathlib import Path
from typing import BinaryIO

import numpy as np

from csbench.core.errors import InputError
from csbench.files.folders import IMAGE_SUFFIX, files_in
from csbench.files.options import Options, Stored, listing, say
from csbench.files.pillow_images import Page, pillow_image, pillow_pages
from csbench.files.tiff import tiff_pages

_SIGNATURE = rb"(?s)(?!.{128}DICM)(\x89PNG|\xff\xd8\xff|II[*+]\0|MM\0[*+]|GIF8[79]a|RIFF....WEBP)"
LUMA = np.array([299.0, 587.0, 114.0])  # ITU-R BT.601, in thousandths so that grey stays exact.


def is_image(file: BinaryIO) -> bool:
    file.seek(0)
    start = file.read(132)
    if not re.match(rb"BM|P[1-6]\s", start):
        return bool(re.match(_SIGNATURE, start))
    # These two signatures can also begin a table's header.
    try:
        with pillow_image(file):
            return True
    except InputError:
        raise
    except (OSError, ValueError):
        return False


def read_image(file: BinaryIO, options: Options) -> Stored:
    return _gathered([("", _pages(file, options))], options)


def read_folder(folder: Path, options: Options) -> Stored:
    """Every image in a folder and below it."""

    def named_pages(name: str) -> tuple[str, list[Page]]:
        with open(folder / name, "rb") as file:
            try:
                return name, _pages(file, options)
            except InputError as error:
                raise InputError(f"{name}: {error}") from None
            except MemoryError:
                raise
            except Exception:
                raise InputError(f"{name} is truncated or unreadable. Replace it.") from None

    images, strays = list[str](), list[str]()
    for path in files_in(folder):
        with open(path, "rb") as file:
            is_wanted = IMAGE_SUFFIX.fullmatch(path.suffix) or is_image(file)
        (images if is_wanted else strays).append(str(path.relative_to(folder)))
    if not images:
        found = f" Name one of its files instead: {listing(strays, 5)}." if strays else ""
        raise InputError(f"This folder holds no images.{found}")
    if strays:
        say(f"Skipped files that are not images: {listing(strays, 3)}.")
    return _gathered(map(named_pages, images), options)


def _pages(file: BinaryIO, options: Options) -> list[Page]:
    file.seek(0)
    is_tiff = file.read(2) in (b"II", b"MM")
    file.seek(0)
    return (tiff_pages if is_tiff else pillow_pages)(file, options)


def _gathered(files: Iterable[tuple[str, list[Page]]], options: Options) -> Stored:
    images, names, tops, depths = list[np.ndarray](), list[str](), set(), dict[str, str]()
    size, has_colour = 0, False
    for name, pages in files:
        own = [(page, image) for page in pages for image in _images(page, options.channels)]
        for number, (page, image) in enumerate(own, start=1):
            images.append(image)
            names.append(name if name and len(own) == 1 else f"{name} page {number}".lstrip())
            depths.setdefault(page.depth, names[-1])
            tops.add(page.top)
            size, has_colour = size + image.size, has_colour or page.kind == "colour"
        options.check_bytes(8 * size, "The pixels would take at least")
    if len(depths) > 1:
        found = ", ".join(f"{name} is {depth}" for depth, name in depths.items())
        raise InputError(f"The images are on different scales: {found}. Save them alike.")
    if has_colour and not options.channels:
        say("Turned colour into grey.")
    top, axis = float(max(tops)) if all(tops) else None, -1 if options.channels else None
    return Stored(images, sample_axis=0, image_names=names, full_scale=top, channel_axis=axis)


def _images(page: Page, keeps_channels: bool) -> list[np.ndarray]:
    values = page.values
    if keeps_channels:
        is_grey = page.kind == "palette" and (values == values[..., :1]).all()
        return [values[..., :1] if is_grey else values]
    return [*np.moveaxis(values, -1, 0)] if page.kind == "bands" else [values @ LUMA / 1000]
