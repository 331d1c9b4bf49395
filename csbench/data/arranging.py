"""From the arrays that a file holds to signals: which axis counts them, and which are channels."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from csbench.core.errors import InputError
from csbench.core.layout import Layout
from csbench.core.signals import Signals
from csbench.files.options import Options, Stored, say, shape_text

# A 2-D array with a side shorter than this, and than a quarter of the other, is no image.
LEAST_IMAGE_SIDE = 16


@dataclass(frozen=True)
class Arrangement:
    """`plane` is what a 2-D array holds: signals in "rows", one "image", or "either" of these."""

    plane: str
    options: Options
    image_shape: tuple[int, int] | None = None
    channel_axis: int | None = None

    def signals(self, stored: Stored, values: np.ndarray, source: str) -> Signals:
        """Flat signals. Channels that are taken as signals are in one group, named `source`."""
        channel_axis = self._channel_axis(stored, values.shape)
        sides = [1 if at == channel_axis else side for at, side in enumerate(values.shape)]
        axis, are_channels = self._sample_axis(stored, sides, channel_axis)
        own = [side for at, side in enumerate(sides) if side > 1 and at != axis]
        own = sides[:2] if isinstance(stored.values, list) else own  # Even one pixel high.
        if self.image_shape and own not in ([*self.image_shape], [math.prod(self.image_shape)]):
            raise InputError(
                f"Its signals have {shape_text(own)} values, which does not fit image_shape "
                f"{shape_text(self.image_shape)}. Check that, sample_axis and label_column."
            )
        if len(own) > 2:
            self._flattening(own)
        is_image = bool(self.image_shape) or len(own) == 2
        grid = self.image_shape or (own if is_image else (1, math.prod(own)))

        def arranged(array: np.ndarray) -> np.ndarray:
            # Two new last axes stand in for those that it lacks.
            leading = (-2 if axis is None else axis, -1 if channel_axis is None else channel_axis)
            moved = np.moveaxis(array[..., None, None], leading, (0, 1))
            return moved.reshape(*moved.shape[:2], *grid)

        items = np.ascontiguousarray(arranged(values))
        outer = channel_axis and -1 if channel_axis == values.ndim - 1 else 0
        layout = Layout(items.shape[1:], is_image, None if channel_axis is None else outer)
        coordinates = _coordinates(stored, values.shape, arranged)
        layout = replace(layout, coordinates=coordinates, full_scale=stored.full_scale)
        is_related = are_channels or stored.is_recording
        return Signals(items, layout, groups=np.full(len(items), source) if is_related else None)

    def _channel_axis(self, stored: Stored, shape: tuple[int, ...]) -> int | None:
        axis = self.channel_axis
        if axis is None and (not self.options.channels or len(shape) < 2):
            return None
        axis = stored.channel_axis if axis is None else axis
        if axis is None:
            axis = min(range(len(shape)), key=lambda at: shape[at] if shape[at] > 1 else math.inf)
            say(f"Took axis {axis} of {shape_text(shape)} as the channels. channel_axis sets it.")
        return self._checked("channel_axis", axis, shape)

    def _sample_axis(
        self, stored: Stored, sides: list[int], channel_axis: int | None
    ) -> tuple[int | None, bool]:
        """The axis that counts the signals, or None for one; and whether those are channels."""
        axes = [at for at, side in enumerate(sides) if side > 1]
        axis = stored.sample_axis if self.options.sample_axis is None else self.options.sample_axis
        if axis is not None and (axis := self._checked("sample_axis", axis, sides)) != channel_axis:
            return axis, False
        if len(axes) < 2 or (
            self.image_shape and [sides[at] for at in axes] == [*self.image_shape]
        ):
            return None, False
        if len(axes) > 2:
            return self._evident_axis(sides, axes), False
        if self.image_shape:
            return axes[0], False
        short, long = sorted(sides[at] for at in axes)
        if self.plane == "rows":
            if short == long >= 32:
                say(f"Took each row of {short}×{long} as a signal. For one image, set patch.")
            return axes[0], False
        if self.plane == "either" and short < min(LEAST_IMAGE_SIDE, long / 4):
            return sides.index(short), channel_axis is None
        if self.plane == "either" and short != long and not stored.image_names:
            self.options.guess(
                f"Took its {shape_text(sides[at] for at in axes)} values as one image. If they "
                "are recordings, set sample_axis to 0 for rows or 1 for columns."
            )
        return None, False

    def _evident_axis(self, sides: list[int], axes: list[int]) -> int:
        """The first or the last of `axes`, if it alone leaves square images."""
        rest = {axis: [sides[other] for other in axes if other != axis] for axis in axes}
        fitting = [axis for axis in (axes[0], axes[-1]) if _is_square_image(rest[axis])]
        # 256×256×3 is more likely one colour image than three grey ones.
        if len(fitting) == 1 and not (fitting[0] == axes[-1] and sides[axes[-1]] == 3):
            say(f"Took axis {fitting[0]}, of length {sides[fitting[0]]:,}, as the sample axis.")
            return fitting[0]
        choices = (f"{at} for {sides[at]:,} signals of {shape_text(rest[at])}" for at in axes)
        raise InputError(
            f"It is unclear which axis of {shape_text(sides)} counts the signals. "
            + self.options.advice("sample_axis", ", or ".join(choices), axes[0])
        )

    def _flattening(self, own: list[int]) -> None:
        if self.plane == "rows":
            say(f"Flattened each {shape_text(own)} signal. If it has channels, set channels.")
            return
        raise InputError(
            f"A signal of {shape_text(own)} values is no recording or grey image. For a colour "
            "image or other channels, set data.channels=true, or the channel_axis of Wholes."
        )

    def _checked(self, option: str, axis: int, shape: tuple[int, ...] | list[int]) -> int:
        if not -len(shape) <= axis < len(shape):
            raise InputError(
                f"A {shape_text(shape)} array has no axis {axis}. "
                + self.options.advice(option, f"at most {max(len(shape) - 1, 0)}", 0)
            )
        return axis % len(shape)


def _is_square_image(sides: list[int]) -> bool:
    if len(sides) == 3 and 3 in (sides[0], sides[-1]):
        sides = sides[:2] if sides[-1] == 3 else sides[1:]
    return len(sides) == 2 and sides[0] == sides[1]


def _coordinates(
    stored: Stored, shape: tuple[int, ...], arranged: Callable[[np.ndarray], np.ndarray]
) -> dict[str, np.ndarray]:
    """Those that vary within a signal, each along no more axes than it needs."""
    found: dict[str, np.ndarray] = {}
    for name, values in stored.coordinates.items():
        if all(side in (1, whole) for side, whole in zip(values.shape, shape, strict=False)):
            own = arranged(np.broadcast_to(values, shape))[0]
            for axis in range(3):
                own = own.take([0], axis) if (own == own.take([0], axis)).all() else own
            found |= {name: own.copy()} if own.size > 1 else {}
    return found
