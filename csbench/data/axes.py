"""Which axis of a stored array counts the signals."""

from csbench.core.errors import InputError
from csbench.files.options import Options, say, shape_text


def evident_axis(shape: tuple[int, ...], options: Options) -> int:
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
