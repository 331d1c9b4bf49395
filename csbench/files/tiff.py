"""TIFF, of any sample type and byte order, and the stacks that microscopes write."""

import logging
from typing import Any, BinaryIO

import numpy as np

from csbench.core.errors import InputError
from csbench.files.options import Options, import_extra
from csbench.files.pillow_images import Page, pillow_channels, pillow_image

_WHITE_IS_ZERO, _BLACK_IS_ZERO, _RGB, _PALETTE, _YCBCR = 0, 1, 2, 3, 6
_BUILT_IN = (1, 8, 32946, 32773, 34925)  # tifffile's own codecs: none, Deflate, PackBits, LZMA.


def tiff_pages(file: BinaryIO, options: Options) -> list[Page]:
    import tifffile

    # On a file that is cut short, tifffile logs an error and goes on with the pages that it has.
    def refuse(record: logging.LogRecord) -> bool:
        if record.levelno >= logging.ERROR:
            raise EOFError(record.getMessage().rpartition("> ")[2])
        return False

    logging.getLogger("tifffile").addFilter(refuse)
    try:
        with tifffile.TiffFile(file, name="image") as tiff:
            if not tiff.pages:
                raise EOFError("it ends before its first page")
            # Only the series knows of the frames that ImageJ stores behind a single page.
            is_stack = len(tiff.pages) == 1 and tiff.series[0].size > tiff.pages[0].size
            parts = [_Part(part) for part in ([tiff.series[0]] if is_stack else tiff.pages)]
            parts[1:] = [x for x in parts[1:] if not (x.tags.is_reduced or x.tags.is_mask)]
            options.check_bytes(8 * sum(part.pixels for part in parts), "The pixels would take")
            return [page for part in parts for page in part.pages(file)]
    finally:
        logging.getLogger("tifffile").removeFilter(refuse)


class _Part:
    """A page or a stack of pages, and the keyframe that has its `tags`."""

    def __init__(self, part: Any) -> None:
        self.part, self.tags = part, (tags := part.keyframe)
        if tags.dtype is None:
            raise InputError("Its pixels are of a type that csbench cannot read. Save it as .npy.")
        self.fill = tags.tags.valueof("GDAL_NODATA")
        # ImageJ stores the colour in which it shows a channel as a palette that rises throughout.
        self.is_palette = tags.photometric == _PALETTE and not (
            tags.parent.is_imagej and (np.diff(tags.colormap.astype(int)) >= 0).all()
        )
        self.is_grey = _RGB != tags.photometric <= _PALETTE and not self.is_palette
        # Further samples beside grey are bands, unless they are transparency.
        self.bands = 1 if {1, 2} & set(tags.extrasamples) else tags.samplesperpixel
        self.pixels = part.size // tags.samplesperpixel * (self.bands if self.is_grey else 1)

    def pages(self, file: BinaryIO) -> list[Page]:
        bits = 8 if self.is_palette else self.tags.bitspersample
        depth = "floating" if self.tags.dtype.kind in "fc" else f"{bits}-bit"
        top = 2**bits - 1 if self.tags.dtype.kind in "bu" and bits <= 16 else 0
        kind = "bands" if self.is_grey else "palette" if self.is_palette else "colour"
        return [Page(values, depth, top, kind) for values in self._decoded(file)]

    def _decoded(self, file: BinaryIO) -> np.ndarray:
        import tifffile

        tags = self.tags
        is_jpeg = tags.photometric == _YCBCR and tags.compression in (6, 7)
        is_known = tags.photometric <= _PALETTE or is_jpeg
        is_simple = tags.bitspersample in (1, 8, 16, 32, 64, 128) and tags.predictor < 3
        if not (is_known and is_simple and tags.compression in _BUILT_IN):
            if self.part.size == tags.size and self._pillow_is_right():
                with pillow_image(file) as image:
                    image.seek(self.part.index)
                    values = pillow_channels(image).astype(np.promote_types(tags.dtype, np.uint8))
                    return self._with_gaps(values[None], values[None])
            if not is_known:
                raise InputError("csbench cannot read its kind of colours. Save it as RGB.")
            import_extra("imagecodecs", "images", "this TIFF's compression")
            if tags.compression not in tifffile.TIFF.DECOMPRESSORS:
                raise InputError("csbench has no codec for its compression. Save it uncompressed.")
        planes, _, height, width, samples = tags.shaped
        stored = np.moveaxis(self.part.asarray().reshape(-1, *tags.shaped), 1, -1)
        stored = stored.reshape(-1, height, width, samples * planes)
        stored = values = stored[..., : self.bands if self.is_grey else 1 if self.is_palette else 3]
        if self.is_palette:  # It has 16 bits a colour, of which the upper 8 count.
            values = tags.colormap.T[stored[..., 0].astype(int)] >> 8 * (tags.colormap.max() > 255)
        elif tags.photometric == _WHITE_IS_ZERO and stored.dtype.kind in "bu":
            values = 2.0**tags.bitspersample - 1 - stored
        return _upright(self._with_gaps(values, stored), tags.tags.valueof("Orientation", 1))

    def _with_gaps(self, values: np.ndarray, stored: np.ndarray) -> np.ndarray:
        """A GeoTIFF's fill value is a stored one, and a colour is a gap only if it all is."""
        if self.fill is None:
            return values
        with np.errstate(over="ignore"):
            gaps = stored == float(self.fill)
        return np.where(gaps if self.is_grey else gaps.all(axis=-1, keepdims=True), np.nan, values)

    def _pillow_is_right(self) -> bool:
        """It has the usual codecs, but alters many samples that are signed, wide or big-endian."""
        tags, is_little = self.tags, self.tags.parent.byteorder == "<"
        is_as_stored = tags.photometric in (_BLACK_IS_ZERO, _RGB) or tags.dtype.kind == "f"
        if (tags.parent.is_bigtiff and not is_little) or (self.fill and not is_as_stored):
            return False
        if tags.bitspersample in (1, 8) or self.is_palette:
            is_plain = self.bands == 1 and tags.photometric != _PALETTE
            return tags.dtype.kind in "bu" and (is_plain or not self.is_grey)
        types = ("uint16", "int16", "uint32", "int32", "float32") if is_little else ("uint16",)
        return tags.samplesperpixel == 1 and tags.dtype.name in types and is_as_stored


def _upright(pages: np.ndarray, orientation: int) -> np.ndarray:
    """Apply TIFF's orientation, from 1 to 8, which tifffile only reports."""
    pages = pages.swapaxes(1, 2) if orientation in (5, 6, 7, 8) else pages
    pages = pages[:, :, ::-1] if orientation in (2, 3, 6, 7) else pages
    return pages[:, ::-1] if orientation in (3, 4, 7, 8) else pages
