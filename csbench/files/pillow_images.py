"""One image file as grey pages, on the scale that they were stored in."""

import re
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, BinaryIO, NamedTuple

import numpy as np

from csbench.core.errors import InputError
from csbench.files.options import import_extra

_FORMATS = ("PNG", "JPEG", "TIFF", "BMP", "GIF", "PPM", "WEBP")
_LUMA = np.array([299.0, 587.0, 114.0])  # ITU-R BT.601, in thousandths so that grey stays exact.


class Pages(NamedTuple):
    """Pages of one size and depth, not yet decoded. `load` gives (page, row, column, channel)."""

    pixels: int
    depth: str
    load: Callable[[], np.ndarray]


def grey(channels: np.ndarray, notes: set[str]) -> np.ndarray:
    """The last axis is grey or RGB, either with or without transparency."""
    if channels.shape[-1] in (2, 4) and channels[..., -1].min() < max(channels[..., -1].max(), 255):
        notes.add("Ignored transparency.")
    if channels.shape[-1] < 3:
        return channels[..., 0].astype(float)
    if (channels[..., :2] != channels[..., 1:3]).any():
        notes.add("Turned colour into grey.")
    return channels[..., :3] @ _LUMA / 1000


def upright(pages: np.ndarray, orientation: int) -> np.ndarray:
    """Apply the orientation that a camera records, numbered 1 to 8 as in TIFF and Exif."""
    pages = pages.swapaxes(1, 2) if orientation in (5, 6, 7, 8) else pages
    pages = pages[:, :, ::-1] if orientation in (2, 3, 6, 7) else pages
    return pages[:, ::-1] if orientation in (3, 4, 7, 8) else pages


@contextmanager
def pillow_image(file: BinaryIO) -> Iterator[Any]:
    from PIL import Image

    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", Image.DecompressionBombWarning)
            with Image.open(file, formats=_FORMATS) as image:
                yield image
    except Image.DecompressionBombError:
        raise InputError("It has more pixels than Pillow's limit. Crop or shrink it.") from None


def pillow_channels(image: Any) -> np.ndarray:
    is_grey = image.mode[0] in "IF1" or image.mode == "L"
    return np.atleast_3d(image if is_grey else image.convert("RGBA"))


def picture_pages(file: BinaryIO) -> list[Pages]:
    """Any format but TIFF. Pillow stretches or cuts other depths to 8 or 16 bits: undo that."""
    file.seek(0)
    start = file.read(4096)
    with pillow_image(file) as image:
        # A camera's JPEG may carry a preview as a second frame.
        count = 1 if image.format == "MPO" else getattr(image, "n_frames", 1)
        kind, mode, (width, height) = image.format, image.mode, image.size
        offset = image.tile[0][2] if kind == "PPM" else 0
    bits = 1 if mode == "1" else start[24] if kind == "PNG" and mode != "P" else 8
    has_maximum = kind == "PPM" and mode not in ("1", "F")
    if has_maximum:  # The last number of the header.
        bits = int(re.sub(rb"#.*", b"", start[:offset]).split()[-1]).bit_length()

    def load() -> np.ndarray:
        if has_maximum:
            file.seek(offset)
            return _netpbm(file.read(), start[1:2], bits, (height, width))
        if kind == "PNG" and bits == 16 and mode[0] != "I":
            file.seek(0)
            return import_extra("imagecodecs", "images", "16-bit colour").png_decode(file.read())[
                None
            ]
        with pillow_image(file) as image:
            frames = [image.seek(at) or pillow_channels(image) for at in range(count)]
            orientation = image.getexif().get(274, 1)
        if len({frame.shape for frame in frames}) > 1:  # A GIF's first frame alone may be grey.
            frames = [np.broadcast_to(x[..., :3], (height, width, 3)) for x in frames]
        pages = upright(np.stack(frames), orientation)
        return pages // (255 // (2**bits - 1)) if bits in (2, 4) else pages

    return [Pages(count * height * width, "floating" if mode == "F" else f"{bits}-bit", load)]


def _netpbm(content: bytes, version: bytes, bits: int, shape: tuple[int, int]) -> np.ndarray:
    count = shape[0] * shape[1] * (3 if version in b"36" else 1)
    if version in b"23":
        samples = np.array(re.sub(rb"#.*", b"", content).split(), int)[:count]
    else:
        samples = np.frombuffer(content, ">u2" if bits > 8 else "u1", count)
    return samples.reshape(1, *shape, 3 if version in b"36" else 1)
