"""Which axis of a stored array counts the signals."""

import numpy as np

from csbench.core.errors import InputError
from csbench.files.options import Options, say, shape_text


def samples_first(array: np.ndarray, axis: int | None, options: Options) -> np.ndarray:
    """Return (count, ...), with no other axis of length 1 unless a signal is a single value."""
    if axis is None:
        if sum(side > 1 for side in array.shape) < 2:
            return array.reshape(1, -1)
        axis = _evident_axis(array.shape, options)
    elif not -array.ndim <= axis < array.ndim:
        raise InputError(
            f"A {shape_text(array.shape)} array has no axis {axis}. "
            + options.advice("sample_axis", f"at most {max(array.ndim - 1, 0)}", 0)
        )
    array = np.moveaxis(array, axis, 0)
    return array.reshape(len(array), *([side for side in array.shape[1:] if side > 1] or [1]))


def _evident_axis(shape: tuple[int, ...], options: Options) -> int:
    axes = [axis for axis, side in enumerate(shape) if side > 1]
    if len(axes) == 2:
        return axes[0]

    def rest(axis: int) -> list[int]:
        return [shape[other] for other in axes if other != axis]

    fitting = [axis for axis in (axes[0], axes[-1]) if _is_square_image(rest(axis))]
    # 256×256×3 is more likely one colour image than three grey ones.
    if len(fitting) == 1 and not (fitting[0] == axes[-1] and shape[axes[-1]] == 3):
        axis = fitting[0]
        say(f"Took axis {axis} of {shape_text(shape)} as the sample axis.")
        return axis
    choices = (f"{axis} for {shape[axis]:,} signals of {shape_text(rest(axis))}" for axis in axes)
    raise InputError(
        f"It is unclear which axis of {shape_text(shape)} counts the signals. "
        + options.advice("sample_axis", ", or ".join(choices), axes[0])
    )


def _is_square_image(sides: list[int]) -> bool:
    if len(sides) == 3 and 3 in (sides[0], sides[-1]):
        sides = sides[:2] if sides[-1] == 3 else sides[1:]
    return len(sides) == 2 and sides[0] == sides[1]
