"""Which signals a report shows: recoveries, the matrices' rows, and where sensors lie."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd

from csbench.core.layout import Layout
from csbench.pipeline.flaws import IDEAL
from csbench.pipeline.scores import TARGETS
from csbench.report.figures.canvas import Canvas, Picture
from csbench.report.figures.facets import Page, columns_for, pages
from csbench.report.figures.gallery import Tile, draw_grid, error_maps, gallery, map_axes
from csbench.report.figures.style import styles
from csbench.report.formatting import joined
from csbench.report.study import Record, Study

MAX_METHODS, MAX_SMALL, MAX_LARGE, MAX_NUMBERED, TRACE_VALUES = 15, 8, 3, 50, 1500
_PICKED = ("budget", "ratio", "rows", "snr_db", "photons", "bits", *IDEAL, *TARGETS)


def first_trial_pages(
    study: Study, column: str, ignored: tuple[str, ...] = (), pick: bool = True
) -> Iterator[Page]:
    """Of the first trial. `pick` keeps one setting for each run and swept value: the first energy,
    and the most rows and SNR."""
    rows = study.rows[study.rows.reindex(columns=[column])[column].notna()].query("trial == 0")
    jobs = [rows[name] for name in (*study.outer, "trial")]
    for key in [key for key in _PICKED if pick and key in study.keys]:
        values = rows[key].groupby(jobs, sort=False)
        rows = rows[rows[key] == values.transform("first" if key == "budget" else "max")]
    keys = study.without(*ignored)
    apart = [key for key in keys if key not in (study.role, *study.varying(study.roles))]
    yield from pages(study, rows.drop_duplicates(keys), apart, 1, max_methods=MAX_METHODS)


def _small(
    study: Study, page: Page, name: str, lines: list[Tile], scale: np.ndarray
) -> Iterator[Picture]:
    """Each of the `lines` holds some flat signals, which are drawn in a line."""
    layout = study.source_of(page.rows).layout_of(scale.shape[1])
    count = min(MAX_SMALL, *(len(line.signal) for line in lines))
    is_strip = layout.is_image and layout.mask is None and not map_axes(layout)
    columns, tiles = 1 if is_strip else min(count, 3 if layout.is_image else 4), []
    for line in lines:
        signals, margins = (
            _strip(layout.on_grid(each[:count]), is_strip) if each.size else [each] * count
            for each in (line.signal, line.margin)
        )
        heading = line.label if layout.is_image and not is_strip else ""  # A map has its own axes.
        labels = ["" if heading else line.label, *[""] * (columns - 1)]
        for signal, margin, label in zip(signals, margins, labels, strict=False):
            tiles.append(Tile(signal, heading, label, line.colour, margin=margin))
    return gallery(page, name, layout, tiles, columns, list(layout.on_grid(scale)))


def _strip(signals: np.ndarray, is_wanted: bool) -> np.ndarray:
    """One image of them all, which is drawn much sooner than a panel for each."""
    gap = np.full((*signals.shape[1:3], signals.shape[3] // 16 + 1), np.nan)
    pieces = [piece for signal in signals for piece in (gap, signal)]
    return np.dstack(pieces[1:])[None] if is_wanted else signals


def _large(study: Study, page: Page, name: str, groups: list[list[Tile]]) -> Iterator[Picture]:
    """Each group holds one whole signal's tiles, the first of which sets the scale."""
    layout, (first, *others) = study.source_of(page.rows).layout, groups[0]
    if layout.is_image:
        fits = len(others) < 5
        tiles = [tile for group in (groups if fits else groups[:1]) for tile in group]
        columns = len(others) + 1 if fits else columns_for(len(tiles))
        return gallery(page, name, layout, tiles, columns, [group[0].signal for group in groups])
    samples = np.arange(first.signal.shape[2])
    samples = samples[abs(samples - len(samples) // 2) <= TRACE_VALUES // 2]
    layout = replace(layout, coordinates={"sample": samples, **layout.coordinates})
    page, original = (
        replace(page, title=joined(first.heading * bool(first.original.size), page.title, by=", ")),
        first.signal[..., samples],
    )
    behind = original if first.original.size else np.empty(0)
    tiles = [
        Tile(t.signal[..., samples], *t[1:4], behind, t.margin[..., samples[: t.margin.size]])
        for t in (others if behind.size else groups[0])
    ]
    return gallery(page, name, layout, tiles, 1, [original])


def method_look(study: Study, row: Record) -> tuple[str, str]:
    """Its label and its colour."""
    label = " + ".join(row[role] for role in study.roles if role in (study.role, *study.varying()))
    return label, styles(study, study.role)[row[study.role]].colour


def flat_recoveries(study: Study, name: str = "recoveries") -> Iterator[Picture]:
    """Or, in a run that has no originals, the first of the whole images that it decoded."""
    for page in first_trial_pages(study, "details"):
        rows, lines = page.rows.to_dict("records"), []
        for row in rows:
            if (found := study.array(row, "details", "recovered")) is not None:
                margin = study.array(row, "details", "margin")
                margin = np.empty(0) if margin is None else margin[:MAX_SMALL]
                lines.append(Tile(found[:MAX_SMALL], "", *method_look(study, row), margin=margin))
        page = page.about("The first signals, on one scale: the originals', if they are known.")
        if (originals := study.array(rows[0], "details", "originals")) is not None:
            yield from _small(
                study, page, name, [Tile(originals, "", "original"), *lines], originals
            )
        elif lines and lines[0].signal.ndim == 2:
            yield from _small(study, page, name, lines, np.vstack([line.signal for line in lines]))
        elif lines:
            layout = study.source_of(page.rows).layout
            detail = layout.inward(lines[0].signal[0]) if layout.is_image else np.empty(0)
            tiles = [
                Tile(layout.inward(signal[0]), label, "", colour, detail, margin)
                for signal, _, label, colour, _, margins in lines
                for margin in [layout.inward(margins[0]) if margins.size else margins]
            ]
            yield from _large(study, page, name, [tiles])


def whole_recoveries(study: Study) -> Iterator[Picture]:
    caption = (
        f"The first {study.side} signals and their recoveries, each with its score. An image "
        "has its most detailed part enlarged, and a long recording shows its middle."
    )
    for page in first_trial_pages(study, "originals", pick=False):
        source, groups = study.source_of(page.rows), dict[str, list[Tile]]()
        score, unit = ("psnr_db", "\xa0dB") if source.layout.is_image else ("prd", "%\xa0PRD")
        for row in page.rows.to_dict("records"):
            own, (label, colour) = source.arrays(row.get("details")), method_look(study, row)
            scores = pd.Series(own.get(score), own.get("name"), float).dropna()[:MAX_LARGE]
            for name, value in scores.items():
                pair = [study.array(row, column, name) for column in ("originals", "recovered")]
                if len(found := [source.layout.inward(a) for a in pair if a is not None]) == 2:
                    group = groups.setdefault(name, [Tile(found[0], name, original=found[0])])
                    group.append(
                        Tile(found[1], f"{label}, {value:.2f}{unit}", "", colour, found[0])
                    )
        if groups:
            yield from _large(study, page.about(caption), "wholes", list(groups.values()))
        if groups and source.layout.is_image and study.has("operators"):
            yield from error_maps(page, source.layout, list(groups.values()))


def matrix_figures(study: Study) -> Iterator[Picture]:
    caption = "The first rows of each matrix in one trial, each from minus to plus its own peak."
    for page in first_trial_pages(study, "matrix", study.presentation.sharing_a_matrix):
        lines, look, rows = [], styles(study, "designer"), page.rows.to_dict("records")
        if found := {row["designer"]: at for row in rows if "y" in (at := study.sensors(row))}:
            yield _sensor_map(page, study.source_of(page.rows).layout, found)
        for row in rows:
            if (matrix := study.array(row, "matrix")) is not None:
                peaks = np.abs(matrix[:MAX_SMALL]).max(axis=1, keepdims=True)
                scaled = matrix[:MAX_SMALL] / np.where(peaks > 0, peaks, 1)
                lines.append(Tile(scaled, "", row["designer"], look[row["designer"]].colour))
        if lines:
            scale = np.outer([-1, 0, 1], np.ones(lines[0].signal.shape[1]))
            yield from _small(study, page.about(caption), "rows", lines, scale)


def _sensor_map(page: Page, layout: Layout, sensors: dict[str, dict[str, np.ndarray]]) -> Picture:
    caption = "The place that each row reads, in one trial. tables/sensors has the positions."
    canvas = Canvas(page.about(caption), list(sensors), 2)
    ground = np.fmax.reduce(layout.on_grid(np.full((1, layout.length), 0.25))[0])
    for axes, at in zip(canvas.axes, sensors.values(), strict=True):
        draw_grid(canvas, axes, layout, ground, "Blues")
        x, y = (at[name] for name in map_axes(layout) or ("x", "y"))
        # Channels that are read at one place share the first one's number.
        firsts = np.unique([x, y], axis=1, return_index=True)[1]
        is_roomy = len(firsts) <= MAX_NUMBERED
        axes.scatter(x, y, 70 if is_roomy else 5, "#882255", lw=0, clip_on=False, zorder=3)
        for n in firsts if is_roomy else ():
            axes.text(x[n], y[n], str(at["sensor"][n]), ha="center", va="center", size=5.5, c="w")
    return canvas.finished("sensors")
