"""TIFF, of any sample type and byte order, and the stacks that microscopes write."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any, BinaryIO

import numpy as np

from csbench.core.errors import InputError
from csbench.files.options import import_extra
from csbench.files.pillow_images import Pages, pillow_channels, pillow_image, upright

_WHITE_IS_ZERO, _BLACK_IS_ZERO, _PALETTE, _YCBCR = 0, 1, 3, 6
_BUILT_IN = (1, 8, 32946, 32773, 34925)  # tifffile's own codecs: none, Deflate, PackBits, LZMA.


@contextmanager
def tiff_pages(file: BinaryIO) -> Iterator[list[Pages]]:
    import tifffile

    # On a file that is cut short, tifffile logs an error and goes on with the pages that it has.
    def refuse(record: logging.LogRecord) -> bool:
        if record.levelno >= logging.ERROR:
            raise EOFError(record.getMessage().rpartition("> ")[2])
        return False

    file.seek(0)
    logging.getLogger("tifffile").addFilter(refuse)
    try:
        with tifffile.TiffFile(file, name="image") as tiff:
            # Only the series knows of the frames that ImageJ stores behind a single page.
            is_stack = len(tiff.pages) == 1 and tiff.series[0].size > tiff.pages[0].size
            stored: list[Any] = [tiff.series[0]] if is_stack else list(tiff.pages)
            parts = [(part, part.keyframe) for part in stored]  # A keyframe has the tags.
            yield [
                Pages(
                    _pixels(part, page),
                    _depth(page),
                    partial(_load, file, part, page),
                )
                for part, page in parts
                if part is stored[0] or not (page.is_reduced or page.is_mask)
            ]
    finally:
        logging.getLogger("tifffile").removeFilter(refuse)


def _pixels(part: Any, page: Any) -> int:
    bands = _bands(page) if page.photometric <= _BLACK_IS_ZERO else 1
    return part.size // page.samplesperpixel * bands


def _depth(page: Any) -> str:
    if page.dtype is None:
        raise InputError("Its pixels are of a type that csbench cannot read. Save it as .npy.")
    if page.dtype.kind in "fc":
        return "floating"
    return "8-bit" if page.photometric == _PALETTE else f"{page.bitspersample}-bit"


def _load(file: BinaryIO, part: Any, page: Any) -> np.ndarray:
    values = _stored(file, part, page)
    if (fill := page.tags.valueof("GDAL_NODATA")) is None:
        return values
    with np.errstate(over="ignore"):
        return np.where(values == float(fill), np.nan, values)


def _stored(file: BinaryIO, part: Any, page: Any) -> np.ndarray:
    import tifffile

    is_jpeg = page.photometric == _YCBCR and page.compression in (6, 7)
    is_known = page.photometric <= _PALETTE or is_jpeg
    is_simple = page.bitspersample in (1, 8, 16, 32, 64) and page.predictor < 3
    if not (is_known and is_simple and page.compression in _BUILT_IN):
        if isinstance(part, tifffile.TiffPage | tifffile.TiffFrame) and _pillow_is_right(page):
            with pillow_image(file) as image:
                image.seek(part.index)
                return pillow_channels(image)[None].astype(np.promote_types(page.dtype, np.uint8))
        if not is_known:
            raise InputError("Its colours are of a kind that csbench cannot read. Save it as RGB.")
        import_extra("imagecodecs", "images", "this TIFF's compression")
        if page.compression not in tifffile.TIFF.DECOMPRESSORS:
            raise InputError("csbench has no codec for its compression. Save it uncompressed.")
    planes, _, height, width, samples = page.shaped
    values = part.asarray().reshape(-1, planes, page.shaped[1], height, width, samples)
    values = np.moveaxis(values, 1, -1).reshape(-1, height, width, samples * planes)
    if page.photometric == _PALETTE and not _only_tints(page):
        # A palette has 16 bits a colour, of which the upper 8 count.
        values = page.colormap.T[values[..., 0].astype(int)] >> 8 * (page.colormap.max() > 255)
    elif page.photometric <= _BLACK_IS_ZERO:
        values = np.moveaxis(values[..., : _bands(page)], -1, 1).reshape(-1, height, width, 1)
        if page.photometric == _WHITE_IS_ZERO and values.dtype.kind in "bu":
            values = 2.0**page.bitspersample - 1 - values
    return upright(values, page.tags.valueof("Orientation", 1))


def _only_tints(page: Any) -> bool:
    """ImageJ stores the colour in which it shows a channel as a palette that rises throughout."""
    return page.parent.is_imagej and bool((np.diff(page.colormap.astype(int)) >= 0).all())


def _pillow_is_right(page: Any) -> bool:
    """Pillow has the usual codecs, but alters many samples that are signed, wide or big-endian."""
    is_grey = page.photometric <= _BLACK_IS_ZERO
    if page.bitspersample in (1, 8) or page.photometric == _PALETTE:
        return page.dtype.kind in "bu" and not (is_grey and _bands(page) > 1)
    is_little = page.parent.byteorder == "<"
    types = ("uint16", "int16", "uint32", "int32", "float32") if is_little else ("uint16",)
    is_as_stored = page.photometric == _BLACK_IS_ZERO or page.dtype.kind == "f"
    return page.samplesperpixel == 1 and page.dtype.name in types and is_as_stored


def _bands(page: Any) -> int:
    """Further samples beside grey are bands, each an image, unless they are transparency."""
    return 1 if {1, 2} & set(page.extrasamples) else page.samplesperpixel
