"""What was predicted, against the truth."""

from collections.abc import Iterator

import numpy as np
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colors import PowerNorm

from csbench.core.targets import are_classes
from csbench.report.figures.canvas import Canvas, Picture, mark_numbers
from csbench.report.figures.facets import columns_for
from csbench.report.figures.signals import first_trial_pages, method_look
from csbench.report.formatting import one_line, shortened
from csbench.report.study import Study

MAX_NAMED, MAX_QUANTITIES, MAX_POINTS = 20, 4, 2000


def predictions(study: Study) -> Iterator[Picture]:
    for page in first_trial_pages(study, "details"):
        rows = page.rows.to_dict("records")
        found = [(row, study.arrays(row, "details")) for row in rows]
        pairs = [
            (*method_look(study, row), own["truth"], own["predicted"])
            for row, own in found
            if "truth" in own
        ]
        if pairs and are_classes(pairs[0][2]):
            caption = "Of each true class's test signals in one trial, the share given each class."
            canvas = Canvas(page.about(caption), [p[0] for p in pairs], columns_for(len(pairs)))
            classes = np.unique(np.concatenate([each for pair in pairs for each in pair[2:]]))
            for axes, (*_, truth, answers) in zip(canvas.axes, pairs, strict=True):
                _confusion(axes, classes, truth, answers)
            canvas.colour_bar(ScalarMappable(PowerNorm(0.5, 0, 1), "Blues"))
            yield _finished(canvas, "confusion", "predicted", "true")
        elif pairs:
            count = min(pairs[0][2][0].size, MAX_QUANTITIES)
            panels = [(k, pair) for k in range(count) for pair in pairs]
            headings = [pair[0] + f", quantity {k}" * (count > 1) for k, pair in panels]
            columns = min(len(pairs), 5) if count > 1 else columns_for(len(pairs))
            canvas = Canvas(page.about("The test signals of one trial."), headings, columns)
            for axes, (k, (_, colour, *sides)) in zip(canvas.axes, panels, strict=True):
                truth, answers = (each.reshape(len(each), -1)[:MAX_POINTS, k] for each in sides)
                room = 0.15 * (np.ptp(truth) or 1)
                ends = truth.min() - room, truth.max() + room
                axes.plot(ends, ends, color="#999999", linewidth=0.6)
                axes.scatter(truth, answers.clip(*ends), 6, colour, linewidths=0, clip_on=False)
                axes.set(xlim=ends, ylim=ends)
                mark_numbers(axes.xaxis, 4)
                mark_numbers(axes.yaxis, 4)
            yield _finished(canvas, "predicted", "true", "predicted")


def _confusion(axes: Axes, classes: np.ndarray, truth: np.ndarray, answers: np.ndarray) -> None:
    counts = np.zeros((len(classes), len(classes)))
    np.add.at(counts, (classes.searchsorted(truth), classes.searchsorted(answers)), 1)
    shares = counts / counts.sum(axis=1, keepdims=True).clip(1)
    axes.imshow(shares, "Blues", PowerNorm(0.5, 0, 1), interpolation="none")
    places = np.arange(0, len(classes), -(-len(classes) // MAX_NAMED))
    names = [shortened(one_line(str(name)), 10) for name in classes[places]]
    axes.set_xticks(places, names, rotation=90 * (max(map(len, names)) > 2), size=6)
    axes.set_yticks(places, names, size=6)
    axes.grid(False)


def _finished(canvas: Canvas, name: str, x: str, y: str) -> Picture:
    canvas.label(x, y)
    canvas.aspect = 1
    return canvas.finished(name)
