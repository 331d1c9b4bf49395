"""Every pair of a designer and a decoder at one setting, in the order of the choice."""

from collections.abc import Iterator

from csbench.report.figures.canvas import Canvas, Picture, mark_numbers, wrapped
from csbench.report.figures.curves import LOG_SCORES
from csbench.report.figures.facets import pages
from csbench.report.figures.scores import scored
from csbench.report.figures.style import REFERENCE, Style
from csbench.report.formatting import name_of
from csbench.report.study import METHODS, Study

MAX_PAIRS = 24
_CAPTION = "Each pair's score, in the order of the choice on validation signals."


def shortlist(study: Study) -> Iterator[Picture]:
    """Sorted by the score on validation signals, since that is what may choose."""
    rows = scored(study, score := [*study.scores, "mse"][0])
    for page in pages(study, rows, study.without(*METHODS), max_panels=1, max_methods=len(rows)):
        means = page.rows.groupby(study.roles, sort=False).mean(numeric_only=True)
        for column in means.dropna(axis=1, how="all").filter(regex="_validation$"):
            is_higher = study.higher_is_better(column.removesuffix("_validation"))
            means = means.sort_values(column, ascending=not is_higher, kind="stable")
        means, canvas = means[:MAX_PAIRS], Canvas(page.about(_CAPTION))
        axes, places = canvas.axes[0], range(len(means))
        for column, side in ((f"{score}_validation", "validation"), (score, study.side)):
            if column in means:
                look = Style("black", "o", "none", hollow=column != score).line()
                axes.plot(means[column], places, **look)
                canvas.legend[f"{side} signals"] = look
        if score == "mse" and "mse_mean_guess" in means:
            canvas.legend["mean guess"] = REFERENCE.line()
            axes.axvline(means["mse_mean_guess"].mean(), **REFERENCE.line())
        names = [wrapped(" + ".join(pair), 1.9, 1) for pair in means.index]
        is_log = score in LOG_SCORES and means[score].min() > 0
        axes.set(yticks=places, yticklabels=names, ylim=(len(means) - 0.5, -0.5))
        axes.set(xscale="log" if is_log else "linear", xlabel=name_of(score))
        mark_numbers(axes.xaxis, 4)
        axes.grid(axis="y")
        canvas.height = 0.16 * len(means) + 0.1
        yield canvas.finished("shortlist")
