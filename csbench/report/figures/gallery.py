"""Signals side by side, each drawn as its layout asks: an image, a map, or traces."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import scipy.ndimage
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colors import Normalize

from csbench.core.layout import Layout
from csbench.report.figures.canvas import Canvas, Picture, mark_numbers, wrapped
from csbench.report.figures.facets import Page
from csbench.report.formatting import joined, spelled

MAX_TRACES = 12
# The detail's side as a share of the image's shorter side: where it lies, and once enlarged.
DETAIL, ENLARGED = 1 / 7, 0.45
_FRAME = "#ffd400"
_PARTS: dict[str, Callable[[np.ndarray], np.ndarray]] = {"magnitude": np.abs, "phase": np.angle}


class Tile(NamedTuple):
    """A signal as (channels, height, width). `original` lies behind a trace, and picks the detail
    of an image that is enlarged. `label` names the line of tiles that this one begins. A trace
    lies in a band of its `margin`."""

    signal: np.ndarray
    heading: str = ""
    label: str = ""
    colour: str = "black"
    original: np.ndarray = np.empty(0)
    margin: np.ndarray = np.empty(0)


def coordinate(layout: Layout, axis: int) -> dict[str, np.ndarray]:
    """By its name, the first one that runs along only this axis of a signal; or none."""
    for name, values in layout.coordinates.items():
        line = values.ravel()
        is_scale = line.dtype.kind in "iuf" and len(set(np.sign(np.diff(line * 1.0)))) == 1
        if np.array(values, ndmin=3).shape[axis] == len(line) > 1 and (is_scale or axis == 0):
            return {name: line}
    return {}


def map_axes(layout: Layout) -> dict[str, np.ndarray]:
    """The coordinates of a grid's points by their names, east first; or none."""
    found = coordinate(layout, 2) | coordinate(layout, 1)
    points = dict(zip(found, np.meshgrid(*found.values()), strict=True))
    names = sorted(found, key=lambda name: name.lower().startswith(("lat", "north")))
    return {name: points[name] for name in names if len(names) == 2}


def gallery(
    page: Page, name: str, layout: Layout, tiles: list[Tile], columns: int, like: list[np.ndarray]
) -> Iterator[Picture]:
    """All tiles are on the scale of the signals `like`. Images' margins get maps of their own."""
    yield from _drawn(page, name, layout, tiles, columns, like)
    maps = [Tile(tile.margin, *tile[1:3]) for tile in tiles if tile.margin.size]
    if maps and layout.is_image:
        caption = "Half the width of each value's 90% interval, as a mean over any channels."
        maps = [tile._replace(signal=tile.signal.mean(axis=0, keepdims=True)) for tile in maps]
        like = [np.zeros((1, 1)), *(tile.signal for tile in maps)]
        page = replace(page, title=joined("margin", page.title, by=", ")).about(caption)
        yield from _drawn(page, "margins", layout, maps, columns, like, "viridis")


def error_maps(page: Page, layout: Layout, groups: list[list[Tile]]) -> Iterator[Picture]:
    """Each group is an original and its recoveries."""
    groups = groups if len(groups[0]) <= 5 else groups[:1]
    maps = [
        Tile(np.abs(tile.signal - original.signal).mean(axis=0, keepdims=True), tile.heading)
        for original, *others in groups
        for tile in others
    ]
    top = np.nanquantile(np.hstack([tile.signal.ravel() for tile in maps]), 0.999)
    caption = "The size of each value's error in the first signals. The largest 0.1% are cut off."
    page = replace(page, title=joined("error", page.title, by=", ")).about(caption)
    columns = min(len(groups[0]) - 1, 4) if len(groups[0]) > 2 else len(maps)
    return _drawn(page, "errors", layout, maps, columns, [np.array([[0, top]])], "viridis")


def _drawn(
    page: Page,
    name: str,
    layout: Layout,
    tiles: list[Tile],
    columns: int,
    like: list[np.ndarray],
    plain: str = "gray",
) -> Iterator[Picture]:
    scale = np.hstack([signal.reshape(len(signal), -1) for signal in like])
    is_complex = any(np.iscomplexobj(tile.signal) for tile in tiles)
    for what, part in _PARTS.items() if is_complex else [("", np.real)]:
        titled = replace(page, title=joined(what, page.title, by=", "))
        canvas = Canvas(titled, [tile.heading for tile in tiles], columns, not layout.is_image)
        values = np.tile([-np.pi, np.pi], (len(scale), 1)) if what == "phase" else part(scale)
        limits = np.nan_to_num([np.fmin.reduce(values, axis=1), np.fmax.reduce(values, axis=1)])
        shown = [t._replace(signal=part(t.signal), original=part(t.original)) for t in tiles]
        shown = [t._replace(margin=np.empty(0)) if what == "phase" else t for t in shown]
        if layout.is_image:
            shades = "viridis" if map_axes(layout) or np.isnan(scale).any() else plain
            _images(canvas, layout, shown, limits, "twilight" if what == "phase" else shades)
        else:
            _traces(canvas, layout, shown, limits)
        for axes, tile in zip(canvas.axes, tiles, strict=True):
            axes.spines[:].set(visible=True, color="#bbbbbb", linewidth=0.4)
            if tile.label:
                axes.set_ylabel(wrapped(tile.label, 1.3), rotation=0, ha="right", va="center")
        yield canvas.finished(name + "_phase" * (what == "phase"))


def _images(
    canvas: Canvas, layout: Layout, tiles: list[Tile], limits: np.ndarray, shades: str
) -> None:
    """Three channels are red, green and blue. Of a cube three bands are, each on its own scale."""
    count, (low, high) = limits.shape[1], (limits.min(), limits.max())
    bands = [0] if count == 1 else [0, 1, 2] if count == 3 else [count - 1, count // 2, 0]
    if count not in (1, 3):
        low, high = limits[:, bands, None, None]
        ((name, values),) = (coordinate(layout, 0) or {"channel": np.arange(count)}).items()
        chosen = ", ".join(spelled(value, 4) for value in values[bands].tolist())
        canvas.page = canvas.page.noting(f"Red, green and blue show {name} {chosen}.")
    for axes, tile in zip(canvas.axes, tiles, strict=True):
        levels = np.clip((tile.signal[bands] - low) / np.where(high > low, high - low, 1), 0, 1)
        pixels = levels[0] if count == 1 else np.nan_to_num(np.moveaxis(levels, 0, -1), nan=1)
        draw_grid(canvas, axes, layout, pixels, shades)
        if tile.original.size and shades != "viridis" and min(pixels.shape[:2]) > 24:
            _enlarge(axes, pixels, np.abs(tile.original).mean(axis=0), shades)
    if shades == "viridis" and count == 1:
        canvas.colour_bar(ScalarMappable(Normalize(low, high), shades))


def draw_grid(canvas: Canvas, axes: Axes, layout: Layout, pixels: np.ndarray, shades: str) -> None:
    """Values from 0 to 1, or colours, at the grid's coordinates if it has any. Holes stay blank."""
    if points := map_axes(layout):
        x, y = points.values()
        axes.pcolormesh(x, y, pixels, cmap=shades, vmin=0, vmax=1, rasterized=True)
        mark_numbers(axes.xaxis, 4)
        mark_numbers(axes.yaxis, 4)
        if axes is canvas.axes[-1]:
            canvas.label(next(iter(points)), wrapped([*points][1], 1.05))
        aspect = len(np.unique(y)) / len(np.unique(x))
    else:
        smooth = "antialiased" if len(pixels) > 100 else "none"
        axes.imshow(pixels, shades, vmin=0, vmax=1, interpolation=smooth)
        axes.set(xticks=[], yticks=[], anchor="N", fc="#c9d3de" if shades == "gray" else "white")
        aspect = pixels.shape[0] / pixels.shape[1]
    canvas.aspect = max(canvas.aspect, aspect, 0.1)


def _enlarge(axes: Axes, pixels: np.ndarray, original: np.ndarray, shades: str) -> None:
    """In a corner, the original's roughest square of those that the corner does not cover."""
    side, corner = (round(share * min(original.shape)) for share in (DETAIL, ENLARGED))
    steps = np.abs(np.gradient(original)).sum(axis=0)
    means = scipy.ndimage.uniform_filter(steps, side, origin=-(side // 2))[:-side, :-side]
    means[-corner:, -corner:] = -1
    top, left = divmod(int(means.argmax()), means.shape[1])
    axes.bar(left - 0.5, side, side, top - 0.5, align="edge", fill=False, ec=_FRAME, lw=0.7)
    down, across = corner / np.array(original.shape)
    inset = axes.inset_axes((1 - across, 0, across, down), xticks=[], yticks=[])
    detail = pixels[top : top + side, left : left + side]
    inset.imshow(detail, shades, vmin=0, vmax=1, interpolation="none")
    inset.spines[:].set(color=_FRAME, linewidth=0.7, visible=True)


def _traces(canvas: Canvas, layout: Layout, tiles: list[Tile], limits: np.ndarray) -> None:
    """The first channels are stacked on one scale, from the top down."""
    count, length = min(limits.shape[1], MAX_TRACES), tiles[0].signal.shape[2]
    ((name, places),) = (coordinate(layout, 2) or {"sample": np.arange(length)}).items()
    (channels,) = (coordinate(layout, 0) or {"": np.arange(count)}).values()
    step, middles = 1.15 * np.ptp(limits, axis=0).max() or 1.0, limits.mean(axis=0)[:count]
    heights = middles[0] - step * np.arange(count)
    for axes, tile in zip(canvas.axes, tiles, strict=True):
        if tile.original.size:
            look = canvas.legend.setdefault("original", {"color": "#cfcfcf", "linewidth": 2.4})
            axes.plot(places, tile.original[:count, 0].T + heights - middles, **look)
        traces = tile.signal[:count, 0].T + heights - middles
        axes.plot(places, traces, color=tile.colour, linewidth=0.6)
        if tile.margin.size:
            canvas.legend["90% interval"] = {"color": "black", "alpha": 0.25, "linewidth": 6}
            for trace, margin in zip(traces.T, tile.margin[:count, 0], strict=True):
                band = trace - margin, trace + margin
                axes.fill_between(places, *band, color=tile.colour, alpha=0.25, linewidth=0)
        axes.set(ylim=(heights[-1] - 0.55 * step, heights[0] + 0.55 * step), xmargin=0)
        mark_numbers(axes.xaxis, 4 if canvas.columns > 1 else 10)
        mark_numbers(axes.yaxis, 3)
        if count > 1:
            axes.set_yticks(heights, [spelled(channel, 4) for channel in channels[:count].tolist()])
    canvas.label(name, "")
    canvas.height = max(0.55 if canvas.columns > 1 else 0.9, 0.22 * count)
