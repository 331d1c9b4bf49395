"""What a signal's values stand for: its grid, its channels, its holes and its coordinates."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

# Inside csbench a signal is (channels, height, width). A recording or a spectrum has height 1.
Shape = tuple[int, int, int]


@dataclass(frozen=True, eq=False)
class Layout:
    """`shape` is that of one signal or block, and None if the signals differ in size.

    `channel_axis` is where the user's own arrays have their channels, if they have any. `mask`, of
    that shape, marks the places that have values: a flat signal holds only those, in order.
    `coordinates` are arrays that broadcast against the shape, by names such as "lat (degrees)".
    `full_scale` is the top of the scale that images were stored on, if that is known.
    """

    shape: Shape | None
    is_image: bool = False
    channel_axis: int | None = None
    mask: np.ndarray | None = None
    coordinates: Mapping[str, np.ndarray] = field(default_factory=dict)
    full_scale: float | None = None

    @classmethod
    def of(cls, image_shape: Sequence[int] | None, length: int) -> "Layout":
        """From what methods are told."""
        channels, height, width = (1, 1, *(image_shape or (length,)))[-3:]
        is_image = height > 1 or len(image_shape or ()) == 2
        return cls((channels, height, width), is_image, 0 if channels > 1 else None)

    @property
    def length(self) -> int:
        """The values of a flat signal."""
        return math.prod(self.shape or ()) if self.mask is None else int(self.mask.sum())

    @property
    def image_shape(self) -> tuple[int, ...] | None:
        """What methods are told: (height, width), with channels the whole shape, or else None."""
        if self.shape is None or self.mask is not None:
            return None
        return self.shape if self.shape[0] > 1 else self.shape[1:] if self.is_image else None

    def of_block(self, shape: Shape) -> "Layout":
        """A block may lie anywhere, so it keeps only the coordinates of its channels."""
        if shape == self.shape:
            return self
        kept = {name: at for name, at in self.coordinates.items() if at.size == len(at) == shape[0]}
        return replace(self, shape=shape, mask=None, coordinates=kept)

    def of_any_size(self, channels: int) -> "Layout":
        return replace(self.of_block((channels, 0, 0)), shape=None)

    def on_grid(self, vectors: np.ndarray) -> np.ndarray:
        """Flat signals as (count, channels, height, width), with NaN in the holes."""
        if self.mask is None:
            return vectors.reshape(len(vectors), *self.shape or ())
        grids = np.full((len(vectors), *self.mask.shape), np.nan, np.result_type(vectors, float))
        grids[:, self.mask] = vectors
        return grids

    def outward(self, signal: np.ndarray) -> np.ndarray:
        """One signal with the axes that the user's arrays have."""
        own = signal if self.is_image else signal[:, 0]
        return own[0] if self.channel_axis is None else np.moveaxis(own, 0, self.channel_axis)

    def inward(self, signal: np.ndarray) -> np.ndarray:
        """The inverse of `outward`."""
        own = np.moveaxis(signal, self.channel_axis, 0) if self.channel_axis else signal
        own = own[None] if self.channel_axis is None else own
        return own if self.is_image else own[:, None]

    def positions(self, columns: np.ndarray) -> dict[str, np.ndarray]:
        """Where these values of a flat signal lie: along each axis from 0, and in coordinates."""
        assert self.shape is not None
        places = columns if self.mask is None else np.flatnonzero(self.mask)[columns]
        channel, row, column = at = np.unravel_index(places, self.shape)
        found = {"channel": channel} if self.shape[0] > 1 else {}
        found |= {"y": row, "x": column} if self.is_image else {"sample": column}
        return found | {k: np.broadcast_to(v, self.shape)[at] for k, v in self.coordinates.items()}

    def arrays(self) -> dict[str, np.ndarray]:
        """As runs and codecs store it."""
        own = {
            k: np.array(v) for k, v in vars(self).items() if v is not None and k != "coordinates"
        }
        return own | {f"coordinate.{name}": values for name, values in self.coordinates.items()}

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, np.ndarray]) -> "Layout":
        return cls(
            tuple(arrays["shape"].tolist()) if "shape" in arrays else None,
            bool(arrays["is_image"]),
            int(arrays["channel_axis"]) if "channel_axis" in arrays else None,
            arrays.get("mask"),
            under("coordinate.", arrays),
            float(arrays["full_scale"]) if "full_scale" in arrays else None,
        )


def under(prefix: str, arrays: Mapping[str, np.ndarray]) -> dict[str, np.ndarray]:
    """The arrays whose names start with the prefix, by the rest of their names."""
    return {name.removeprefix(prefix): arrays[name] for name in arrays if name.startswith(prefix)}
