"""Every pair of a designer and a decoder at one setting, the best at the top."""

from collections.abc import Iterator

import numpy as np

from csbench.report import words
from csbench.report.figures.facets import joined, pages
from csbench.report.figures.sheet import Picture, Sheet
from csbench.report.study import METHODS, Study

MAX_PAIRS = 24


def shortlist(study: Study, validation: str) -> Iterator[Picture]:
    """Sorted by the score on validation signals, since that is what may choose."""
    if not study.has(validation) or not study.has("mse"):
        return
    rows = study.rows.dropna(subset=[validation, "mse"])
    for page in pages(study, rows, study.without(*METHODS), max_panels=1):
        own = page.panels[0].rows
        means = own.groupby(["designer", "decoder"])[[validation, "mse"]].mean()
        rising = not study.higher_is_better(validation.removesuffix("_validation"))
        errors = means.sort_values(validation, ascending=rising)["mse"][:MAX_PAIRS]
        title, height = joined(page.title, page.panels[0].heading), 0.16 * len(errors) + 0.1
        sheet = Sheet([""], 1, title=title, note=page.note, panel_height=height, left=1.65)
        axes, places = sheet.axes[0], np.arange(len(errors))
        axes.plot(errors, places, "o", color="black", markersize=4)
        axes.axvline(own["mse_mean_guess"].mean(), color="black", linestyle=":", linewidth=1)
        names = [" + ".join(words.shortened(words.level(n), 14) for n in p) for p in errors.index]
        axes.set(yticks=places, yticklabels=names, ylim=(len(errors) - 0.5, -0.5))
        axes.set(xscale="log" if errors.min() > 0 else "linear", xlabel="Test MSE")
        axes.xaxis.set_major_formatter("{x:g}")
        axes.tick_params(axis="x", which="minor", labelbottom=False)
        axes.grid(axis="y")
        caption = (
            "Each pair's error on the test signals, in the order of its score on the validation "
            "signals. The dotted line is the error of answering with the training mean."
        )
        yield sheet.finished(f"shortlist{page.suffix}", joined(caption, page.remark, by=" "))
