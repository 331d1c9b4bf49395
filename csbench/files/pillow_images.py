"""Every image format but TIFF. Pillow stretches or cuts other depths to 8 or 16 bits: undo that."""

import re
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, BinaryIO, NamedTuple

import numpy as np

from csbench.core.errors import InputError
from csbench.files.options import Options, import_extra

_FORMATS = ("PNG", "JPEG", "TIFF", "BMP", "GIF", "PPM", "WEBP")


class Page(NamedTuple):
    """(height, width, channels), without transparency.

    `top` is the full scale, or 0. `kind` is "colour", "palette" or "bands", of which grey is one.
    """

    values: np.ndarray
    depth: str
    top: int
    kind: str


@contextmanager
def pillow_image(file: BinaryIO) -> Iterator[Any]:
    from PIL import Image

    try:
        with (
            warnings.catch_warnings(action="ignore", category=Image.DecompressionBombWarning),
            Image.open(file, formats=_FORMATS) as image,
        ):
            yield image
    except Image.DecompressionBombError:
        raise InputError("It has more pixels than Pillow's limit. Crop or shrink it.") from None


def pillow_channels(image: Any) -> np.ndarray:
    """Turned upright, as a camera recorded."""
    from PIL import ImageOps

    is_grey = image.mode[0] in "IFL1" and image.mode != "LAB"
    upright = ImageOps.exif_transpose(image if is_grey else image.convert("RGBA"))
    return np.atleast_3d(np.asarray(upright))[..., : 1 if is_grey else 3]


def pillow_pages(file: BinaryIO, options: Options) -> list[Page]:
    content = file.read()
    with pillow_image(file) as image:
        # A camera's JPEG may carry a preview as a second frame.
        count = 1 if image.format == "MPO" else getattr(image, "n_frames", 1)
        options.check_shape((count, *image.size))
        mode = image.mode
        bits = 1 if mode == "1" else content[24] if image.format == "PNG" and mode != "P" else 8
        top = 0 if mode == "F" else 2**bits - 1
        if image.format == "PPM" and mode not in ("1", "F"):
            values, top = _netpbm(content, image.tile[0][2], image.size)
            frames = [values]
        elif bits == 16 and mode[0] != "I":
            values = import_extra("imagecodecs", "images", "16-bit colour").png_decode(content)
            frames = [values[..., : 3 if values.shape[-1] > 2 else 1]]
        else:
            frames = [image.seek(at) or pillow_channels(image) for at in range(count)]
    frames = [values // (255 // top) for values in frames] if bits in (2, 4) else frames
    depth = f"{top.bit_length()}-bit" if top else "floating"
    kind = "palette" if mode in ("L", "P") else "colour"  # A grey GIF's later frames come as RGB.
    return [Page(x, depth, top, "bands" if x.shape[-1] == 1 else kind) for x in frames]


def _netpbm(content: bytes, offset: int, size: tuple[int, int]) -> tuple[np.ndarray, int]:
    """The samples, and their maximum, which is the last number of the header."""
    version, *_, top = re.sub(rb"#.*", b"", content[:offset]).split()
    shape = (size[1], size[0], 3 if version in (b"P3", b"P6") else 1)
    if version in (b"P2", b"P3"):
        samples = np.array(re.sub(rb"#.*", b"", content[offset:]).split(), int)[: np.prod(shape)]
    else:
        samples = np.frombuffer(content, ">u2" if int(top) > 255 else "u1", np.prod(shape), offset)
    return samples.reshape(shape), int(top)
