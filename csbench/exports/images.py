"""A matrix's rows as images that a mirror array or a mask can show."""

import io

import numpy as np

from csbench.core.errors import InputError
from csbench.core.layout import Layout


def as_images(rows: np.ndarray, layout: Layout, entries: np.ndarray) -> tuple[list[bytes], str]:
    """A grey PNG for each row, and a sentence that says which entry a pixel stands for.

    Two levels are black and white. Otherwise black is the least entry or 0: integers keep their
    exact distance from it, in 8 bits or in 16, and real entries are spread over 16 bits.
    The whole pattern's `entries` set the levels. Channels stand below each other, and holes are 0.
    """
    from PIL import Image

    if np.iscomplexobj(rows):
        raise InputError("A complex matrix makes no grey image. Export it as .npy, .mat or .csv.")
    grids = np.nan_to_num(layout.on_grid(rows)).astype(rows.dtype)
    values = np.unique(entries if layout.mask is None else np.append(entries, 0))
    black = values[0] if len(values) == 2 else min(values[0], 0)
    levels, top = grids - black, values[-1] - black
    if len(values) <= 2:
        pixels, white = np.where(levels > 0, 255, 0).astype(np.uint8), values[-1]
    elif rows.dtype.kind == "f":
        pixels, white = np.rint(levels * (65535 / top)).astype(np.uint16), values[-1]
    elif top <= 65535:
        pixels = levels.astype(np.uint8 if top <= 255 else np.uint16)
        white = black + np.iinfo(pixels.dtype).max
    else:
        raise InputError("Its entries need more than 16 bits. Export it as .npy or .csv.")
    images = []
    for channels in pixels:
        Image.fromarray(np.vstack(channels)).save(buffer := io.BytesIO(), format="PNG")
        images.append(buffer.getvalue())
    return images, f"Black stands for {black:.17g}, and white for {white:.17g}."
