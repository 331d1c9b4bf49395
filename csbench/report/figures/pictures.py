"""Strips of signals: a matrix's rows, and recoveries beside their originals."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection

from csbench.report import words
from csbench.report.figures import lettering
from csbench.report.figures.facets import Page, first_methods, joined, pages
from csbench.report.figures.sheet import COLUMN_WIDTH, PAGE_WIDTH, Picture, Sheet
from csbench.report.figures.style import styles
from csbench.report.study import METHODS, Study

IMAGES, CURVES = 8, 4
MAX_LINES = 16
MAX_DATA_SETS = 4
MAX_CURVE_POINTS = 1000
_LEVELS = ("snr_db", "photons", "bits")
_GAP = 0.08  # between tiles, as a share of their width


@dataclass(frozen=True)
class Strip:
    label: str
    signals: np.ndarray
    colour: str = "black"


def _examples(study: Study, column: str, ignored: list[str]) -> Iterator[Page]:
    """One setting for each run and swept value: the first energy, and the most rows and SNR."""
    if not study.has(column):
        return
    rows = study.rows.dropna(subset=column)
    for key, pick in (
        ("trial", "min"),
        ("budget", "first"),
        ("rows", "max"),
        *((key, "max") for key in _LEVELS),
    ):
        if key in (*study.keys, "trial"):
            apart = [rows[name] for name in study.outer] or np.zeros(len(rows))
            rows = rows[rows[key] == rows[key].groupby(apart, sort=False).transform(pick)]
    keys = study.without(*METHODS, *ignored)
    yield from pages(study, rows, keys, max_panels=1, max_pages=MAX_DATA_SETS)


def learned_rows(study: Study) -> Iterator[Picture]:
    look = styles(study, "designer")
    for page in _examples(study, "matrix", list(_LEVELS)):
        rows, strips = page.panels[0].rows.drop_duplicates("designer"), []
        for row in first_methods(rows, "designer")[0].to_dict("records"):
            if (matrix := study.array(row, "matrix")) is not None:
                peaks = np.abs(matrix[:IMAGES]).max(axis=1, keepdims=True)
                scaled = matrix[:IMAGES] / np.where(peaks > 0, peaks, 1)
                strips.append(Strip(row["designer"], scaled, look[row["designer"]].colour))
        caption = "The first rows of each matrix in one trial, each scaled to its own peak."
        if _shape(study, rows):
            caption += " White is positive, and black is negative."
        yield from _sheet(study, page, strips, "rows", caption, (-1, 1), "gray", note="")


def recoveries(study: Study) -> Iterator[Picture]:
    look = styles(study, study.role)
    for page in _examples(study, "mse", []):
        strips: list[Strip] = []
        for row in page.panels[0].rows[: MAX_LINES + 1].to_dict("records"):
            originals, found = (study.array(row, "details", n) for n in ("originals", "recovered"))
            if originals is not None and found is not None:
                strips = strips or [Strip("original", originals)]
                strips.append(Strip(_method(study, row), found, look[row[study.role]].colour))
        if strips:
            span = (strips[0].signals.min(), strips[0].signals.max())
            caption = (
                "The first signals of the first trial and their recoveries, on the originals' "
                "scale; values outside it are clipped."
            )
            yield from _sheet(study, page, strips, "recoveries", caption, span, "gray", page.note)


def decoded(study: Study) -> Iterator[Picture]:
    look = styles(study, "decoder")
    for page in _examples(study, "residual", []):
        strips = [
            Strip(row["decoder"], found[:IMAGES], look[row["decoder"]].colour)
            for row in page.panels[0].rows[: MAX_LINES + 1].to_dict("records")
            if (found := study.array(row, "details", "recovered")) is not None
        ]
        if strips:
            values = np.concatenate([strip.signals for strip in strips])
            caption = "The first recovered signals, all on one scale."
            span = (values.min(), values.max())
            yield from _sheet(study, page, strips, "recovered", caption, span, "gray", note="")


def _method(study: Study, row: dict) -> str:
    return " + ".join(row[role] for role in METHODS if role in (study.role, *study.varying()))


def _shape(study: Study, rows: pd.DataFrame) -> list[int] | None:
    return study.sources_of(rows)[0].data.get("image_shape")


def _sheet(
    study: Study,
    page: Page,
    strips: list[Strip],
    name: str,
    caption: str,
    span: tuple[float, float],
    colours: str,
    note: str,
) -> Iterator[Picture]:
    if not strips:
        return
    if any(np.iscomplexobj(strip.signals) for strip in strips):
        top = max(map(abs, span)) if name == "rows" else np.abs(strips[0].signals).max()
        parts = (("", np.abs, (0, top), "gray"), ("_phase", np.angle, (-np.pi, np.pi), "twilight"))
        for suffix, part, limits, shades in parts:
            shown = [replace(strip, signals=part(strip.signals)) for strip in strips]
            what = "Phase, from −π to π" if suffix else "Magnitude"
            titled = replace(page, title=joined(what, page.title))
            about = f"{caption.partition(' White is')[0]} {what}."
            yield from _sheet(study, titled, shown, name + suffix, about, limits, shades, note)
        return
    if len(strips) > MAX_LINES:
        strips, note = strips[:MAX_LINES], joined(note, "Further methods are left out.", by=" ")
    shape = _shape(study, page.panels[0].rows)
    count = min(IMAGES if shape else CURVES, max(len(strip.signals) for strip in strips))
    width = COLUMN_WIDTH if shape or count < 3 else PAGE_WIDTH
    labels = [lettering.fitted(strip.label, 1.1 if shape else 1.3, size=7) for strip in strips]
    left = 0.12 + max(lettering.width(label, 7) for label in labels)
    tile = min((width - left - 0.05) / count, 0.6 if shape else 3)
    tall = max(tile * np.clip(shape[0] / shape[1], 0.25, 3) if shape else 0.55, 0.26)
    title = joined(page.title, page.panels[0].heading)
    if name == "recoveries" and study.role == "designer" and "decoder" not in study.varying():
        title = joined(title, words.level(study.levels["decoder"][0]))
    sheet = Sheet(
        [""],
        1,
        title=title,
        note=note,
        width=width,
        left=left,
        right=width - left - tile * count,
        below=0.03,
        panel_height=tall * len(strips),
    )
    axes = sheet.axes[0]
    low, high = span if span[0] < span[1] else (span[0] - 1, span[1] + 1)
    for line, strip in enumerate(strips):
        levels = np.clip((strip.signals[:count] - low) / (high - low), 0, 1)
        if shape:
            _images(axes, line, levels.reshape(-1, *shape), colours)
        else:
            _curves(axes, line, levels, strip.colour)
    axes.set(xlim=(0, count), ylim=(len(strips), 0), xticks=[])
    axes.set_yticks(np.arange(len(strips)) + 0.5, labels)
    axes.tick_params(length=0)
    axes.spines[:].set_visible(False)
    if not shape:
        caption += f" Each curve runs over a signal's {strips[0].signals.shape[1]:,} values."
    yield sheet.finished(name + page.suffix, joined(caption, page.remark, by=" "))


def _images(axes: Axes, line: int, images: np.ndarray, colours: str) -> None:
    for place, image in enumerate(images):
        box = (place + _GAP / 2, place + 1 - _GAP / 2, line + 1 - _GAP / 2, line + _GAP / 2)
        axes.imshow(image, colours, vmin=0, vmax=1, extent=box, aspect="auto", interpolation="none")
    _frames(axes, line, len(images))


def _curves(axes: Axes, line: int, signals: np.ndarray, colour: str) -> None:
    if signals.shape[1] > MAX_CURVE_POINTS:  # Each stretch keeps its extremes, so spikes survive.
        starts = np.linspace(0, signals.shape[1], MAX_CURVE_POINTS // 2, endpoint=False).astype(int)
        ends = [extreme.reduceat(signals, starts, axis=1) for extreme in (np.minimum, np.maximum)]
        signals = np.stack(ends, axis=-1).reshape(len(signals), -1)
    xs = np.linspace(_GAP / 2, 1 - _GAP / 2, signals.shape[1])
    paths = [
        np.column_stack([place + xs, line + 1 - _GAP - (1 - 2 * _GAP) * signal])
        for place, signal in enumerate(signals)
    ]
    axes.add_collection(LineCollection(paths, colors=colour, linewidths=0.6))
    _frames(axes, line, len(signals))


def _frames(axes: Axes, line: int, count: int) -> None:
    square = _GAP / 2 + (1 - _GAP) * np.array([[0, 0], [1, 0], [1, 1], [0, 1], [0, 0]])
    frames = [square + np.array([place, line]) for place in range(count)]
    axes.add_collection(LineCollection(frames, colors="#bbbbbb", linewidths=0.4, zorder=1))
