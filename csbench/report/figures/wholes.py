"""Whole recoveries beside their originals: images with an enlarged detail, and traces."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import scipy.ndimage
from matplotlib.axes import Axes
from matplotlib.patches import Rectangle

from csbench.report import words
from csbench.report.figures.facets import Page, columns_for, joined, pages
from csbench.report.figures.sheet import PAGE_WIDTH, Picture, Sheet
from csbench.report.figures.style import styles
from csbench.report.study import METHODS, Study

MAX_METHODS, MAX_IMAGES, MAX_COLUMNS = 11, 3, 5
TRACE_VALUES = 1500
# The detail's side as a share of the image's shorter side: where it lies, and once enlarged.
DETAIL, ENLARGED = 1 / 7, 0.45
_FRAME = "#ffd400"

Line = dict[str, Any]
Shown = Callable[[np.ndarray], np.ndarray]


def whole_signals(study: Study) -> Iterator[Picture]:
    """A figure for each of the first few settings, from the first trial."""
    if not study.has("recovered"):
        return
    rows = study.rows.dropna(subset=["recovered", "originals"])
    rows = rows[rows["trial"] == rows["trial"].min()]
    for page in pages(study, rows, study.without(*METHODS), max_panels=1):
        lines = page.panels[0].rows.to_dict("records")[:MAX_METHODS]
        names = study.array(lines[0], "details", "name")
        first = None if names is None else study.array(lines[0], "originals", names[0])
        if names is not None and first is not None:
            draw = _images if first.ndim == 2 else _traces
            more = "Further methods are left out." * (len(page.panels[0].rows) > len(lines))
            for suffix, part, remark in _parts(first):
                sheet, caption = draw(study, page, lines, names.tolist(), part)
                caption = joined(caption, remark, more, page.remark, by=" ")
                yield sheet.finished(f"wholes{page.suffix}{suffix}", caption)


def decoded_images(study: Study) -> Iterator[Picture]:
    """The first image of each decoder, where there is no original."""
    for page in pages(study, study.rows, study.without(*METHODS), max_panels=1):
        panels = [
            (words.one_line(line["decoder"]), found[0])
            for line in page.panels[0].rows.to_dict("records")[:MAX_METHODS]
            if (found := study.array(line, "details", "recovered")) is not None
        ]
        for suffix, part, remark in _parts(panels[0][1]) if panels else []:
            panels_on_one_scale = [(*panel, panels[0][1]) for panel in panels]
            sheet = _image_sheet(page, panels_on_one_scale, columns_for(len(panels)), part)
            caption = joined("The first image, with a part enlarged.", remark, by=" ")
            yield sheet.finished(f"recovered{page.suffix}{suffix}", caption)


def _parts(signal: np.ndarray) -> list[tuple[str, Shown, str]]:
    """For each figure of such signals: the end of its name, what it shows, and that in words."""
    if np.iscomplexobj(signal):
        return [
            ("", np.abs, "Shown is the magnitude."),
            ("_phase", np.angle, "Shown is the phase."),
        ]
    return [("", np.asarray, "")]


def _title(page: Page, part: Shown) -> str:
    return joined("phase" if part is np.angle else "", page.title, page.panels[0].heading)


def _heading(study: Study, line: Line, score: str, number: int, unit: str) -> str:
    method = " + ".join(line[role] for role in METHODS if role in study.keys)
    scores = study.array(line, "details", score)
    return words.one_line(method) + ("" if scores is None else f", {scores[number]:.2f}{unit}")


def _images(
    study: Study, page: Page, lines: list[Line], names: list[str], part: Shown
) -> tuple[Sheet, str]:
    fits = len(lines) < MAX_COLUMNS
    panels = []
    for number, name in enumerate(names[: MAX_IMAGES if fits else 1]):
        original = study.array(lines[0], "originals", name)
        panels.append((words.one_line(name), original, original))
        for line in lines:
            heading = _heading(study, line, "psnr_db", number, "\N{NO-BREAK SPACE}dB")
            panels.append((heading, study.array(line, "recovered", name), original))
    caption = (
        "The first test images and their recoveries, with the PSNR of each. The framed part, where "
        "the original has most detail, is enlarged in the corner."
    )
    columns = len(lines) + 1 if fits else columns_for(len(panels))
    return _image_sheet(page, panels, columns, part), caption


def _image_sheet(
    page: Page, panels: list[tuple[str, Any, Any]], columns: int, part: Shown
) -> Sheet:
    """A panel is a heading, an image, and the image that sets its scale and its detail."""
    margins: dict[str, Any] = {"left": 0.05, "right": 0.05, "below": 0.22, "gap": 0.08}
    headings = [heading for heading, _, _ in panels]
    sheet = Sheet(headings, columns, title=_title(page, part), note=page.note, aspect=1, **margins)
    for axes, (_, image, original) in zip(sheet.axes, panels, strict=True):
        axes.set_axis_off()
        if image is not None and original is not None:
            _show(axes, image, original, part)
    return sheet


def _show(axes: Axes, image: np.ndarray, original: np.ndarray, part: Shown) -> None:
    image, original = part(image), np.abs(original) if part is np.angle else part(original)
    look: dict[str, Any] = {"cmap": "gray", "vmin": original.min(), "vmax": original.max()}
    if part is np.angle:
        look = {"cmap": "twilight", "vmin": -np.pi, "vmax": np.pi}
    axes.imshow(image, **look)
    axes.set_anchor("N")
    (height, width), short = image.shape, min(image.shape)
    if (side := round(DETAIL * short)) < 4:
        return
    top, left = _most_detailed(original, side, round(ENLARGED * short))
    corner = (left - 0.5, top - 0.5)
    axes.add_artist(Rectangle(corner, side, side, fill=False, color=_FRAME, linewidth=0.7))
    across, down = ENLARGED * short / width, ENLARGED * short / height
    inset = axes.inset_axes((1 - across, 0, across, down), xticks=[], yticks=[])
    inset.imshow(image[top : top + side, left : left + side], interpolation="none", **look)
    inset.spines[:].set(color=_FRAME, linewidth=0.7, visible=True)


def _most_detailed(image: np.ndarray, side: int, corner: int) -> tuple[int, int]:
    """The top left pixel of the roughest square that the enlargement does not cover."""
    steps = np.abs(np.gradient(image)).sum(axis=0)
    means = scipy.ndimage.uniform_filter(steps, side, origin=-(side // 2))[:-side, :-side]
    means[-corner:, -corner:] = -1
    top, left = np.unravel_index(means.argmax(), means.shape)
    return int(top), int(left)


def _traces(
    study: Study, page: Page, lines: list[Line], names: list[str], part: Shown
) -> tuple[Sheet, str]:
    original, look = study.array(lines[0], "originals", names[0]), styles(study, study.role)
    assert original is not None
    original = part(original)
    grey: dict[str, Any] = {"color": "#cfcfcf", "linewidth": 2.4}
    sheet = Sheet(
        [_heading(study, line, "prd", 0, "% PRD") for line in lines],
        1,
        title=joined(words.one_line(names[0]), _title(page, part)),
        legend={"original": grey},
        note=page.note,
        width=PAGE_WIDTH,
        panel_height=0.9,
    )
    start = max(len(original) - TRACE_VALUES, 0) // 2
    places = np.arange(start, min(start + TRACE_VALUES, len(original)))
    low, high = original[places].min(), original[places].max()
    margin = 0.15 * (high - low) or 1
    for axes, line in zip(sheet.axes, lines, strict=True):
        axes.plot(places, original[places], **grey)
        if (found := study.array(line, "recovered", names[0])) is not None:
            axes.plot(
                places, part(found[places]), color=look[line[study.role]].colour, linewidth=0.6
            )
        axes.set(xlim=(start, places[-1] + 1), ylim=(low - margin, high + margin))
    sheet.label("sample", "value")
    return sheet, "The middle of the first test recording. Each PRD is that of the whole recording."
