"""IDX, the format of MNIST: a type code, big-endian sizes, then the values, samples first."""

import math
import struct
from typing import BinaryIO

import numpy as np

from csbench.files.options import Options, Stored

_TYPES = {0x08: "u1", 0x09: "i1", 0x0B: ">i2", 0x0C: ">i4", 0x0D: ">f4", 0x0E: ">f8"}


def read_idx(file: BinaryIO, options: Options) -> Stored:
    _, _, code, axes = file.read(4)
    shape = struct.unpack(f">{axes}I", file.read(4 * axes))
    options.check_shape(shape)
    dtype = np.dtype(_TYPES[code])
    content, declared = file.read(), math.prod(shape) * dtype.itemsize
    if len(content) != declared:
        raise EOFError(f"it declares {declared:,} bytes of values and has {len(content):,}")
    return Stored(np.frombuffer(content, dtype).reshape(shape), 0 if axes > 2 else None)
