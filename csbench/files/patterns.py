"""A matrix's rows as images that a mirror array or a mask can show."""

import io

import numpy as np

from csbench.core.errors import InputError


def pattern_images(pattern: np.ndarray, shape: tuple[int, int] | None) -> list[bytes]:
    """A grey PNG for each row, black at the matrix's least entry or at 0, and white at its peak.

    Two levels are black and white. Other integers keep their exact distance from black, in 8 bits
    or in 16, and real entries are spread over 16 bits.
    """
    from PIL import Image

    if np.iscomplexobj(pattern):
        raise InputError("A complex matrix makes no grey image. Export it as .npy, .mat or .csv.")
    levels = pattern - min(pattern.min(), 0)
    if len(np.unique(pattern)) <= 2 and levels.min() == 0:
        pixels = np.where(levels > 0, 255, 0).astype(np.uint8)
    elif pattern.dtype.kind == "f":
        pixels = np.rint(levels * (65535 / levels.max())).astype(np.uint16)
    elif levels.max() <= 65535:
        pixels = levels.astype(np.uint8 if levels.max() <= 255 else np.uint16)
    else:
        raise InputError("Its entries need more than 16 bits. Export it as .npy or .csv.")
    images = []
    for row in pixels:
        Image.fromarray(row.reshape(shape or (1, -1))).save(buffer := io.BytesIO(), format="PNG")
        images.append(buffer.getvalue())
    return images
