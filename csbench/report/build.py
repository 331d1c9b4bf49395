"""What the command line calls: write a report, or sum up a run as text."""

import textwrap
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from csbench.report import comparisons, outputs, summaries, words
from csbench.report.loading import Collection, load
from csbench.report.study import Study
from csbench.report.table import TERMINAL_WIDTH, Table
from csbench.report.view import View

TERMINAL_LINES = 36
TERMINAL_FINDINGS = 6


def write_report(folders: list[Path], out: Path, view: View) -> None:
    """Everything is made before anything is replaced, so a failure leaves the earlier report."""
    from csbench.report import figures, page

    collection = load(folders, view)
    files: dict[str, bytes | str] = {}
    sections: list[page.Section] = []
    for study in collection.studies:
        # With several kinds of experiment, the files of all but the first carry their kind.
        prefix = f"{study.kind}_" if sections else ""
        ranking = comparisons.ranking_table(study)
        section = page.Section(
            study=study,
            findings=[line for table in ranking for line in comparisons.findings(study, table)],
            ranking=ranking,
            summary=[summaries.summary(study), *comparisons.target_table(study)],
            details=[*comparisons.difference_table(study), *summaries.details(study)],
            failures=summaries.failures(study),
            timings=summaries.timings(study),
            figures=figures.render(study),
            prefix=prefix,
        )
        for table in section.tables():
            stem = section.stem(table)
            files[f"{stem}.csv"] = table.as_csv()
            files[f"{stem}.md"] = table.as_markdown()
            files[f"{stem}.tex"] = table.as_latex()
        for figure in section.figures:
            files[f"figures/{prefix}{figure.name}.pdf"] = figure.pdf
            files[f"figures/{prefix}{figure.name}.png"] = figure.png
        sections.append(section)
    files["report.html"] = page.html(collection, sections)
    outputs.replace(out, files)


def terminal_summary(folders: list[Path], view: View) -> str:
    return "\n\n".join(filter(None, _paragraphs(load(folders, view))))


def _paragraphs(collection: Collection) -> Iterator[str]:
    for study in collection.studies:
        if len(collection.studies) > 1:
            yield words.KINDS[study.kind]
        summary = _without_counts(summaries.summary(study))
        if (study.rows["status"] == "ok").any():
            yield f"{summary.as_text(TERMINAL_LINES)}\n{_wrapped(summary.caption)}"
        for table in comparisons.target_table(study):
            if (table.frame["rows_ric"] == comparisons.NOT_REACHED).all():
                yield f"Training RIC ≤ {study.view.target_ric:g}: not reached by any designer."
            else:
                yield table.as_text(TERMINAL_LINES // 2)
        yield "\n".join(map(_wrapped, _findings(study)))
        yield _wrapped(" ".join(summaries.problems(study)))
    if collection.waiting:
        yield f"Not run yet: {words.counted(len(collection.waiting), 'job')}."


def _without_counts(summary: Table) -> Table:
    """A terminal is too narrow for them; their totals follow the table."""
    return replace(
        summary, columns=[c for c in summary.columns if c.heading not in summaries.PROBLEMS]
    )


def _findings(study: Study) -> list[str]:
    tables = comparisons.ranking_table(study)
    lines = [line for table in tables for line in comparisons.findings(study, table)]
    more = len(lines) - TERMINAL_FINDINGS
    return lines[:TERMINAL_FINDINGS] + ([f"... and {more} more rankings"] if more > 0 else [])


def _wrapped(text: str) -> str:
    return textwrap.fill(words.one_line(text), TERMINAL_WIDTH)
