"""A report as files, as text for a terminal, and as a notebook's output."""

from __future__ import annotations

import textwrap
from collections.abc import Iterator
from dataclasses import replace
from typing import TYPE_CHECKING

from csbench.report import comparisons, summaries, words
from csbench.report.comparison_table import comparison_tables
from csbench.report.loading import Collection
from csbench.report.study import Study
from csbench.report.table import TERMINAL_WIDTH, Table
from csbench.results import report_files
from csbench.results.folders import Folder

if TYPE_CHECKING:
    from csbench.report.figures.sheet import Picture

TERMINAL_LINES = 36
TERMINAL_FINDINGS = 6


def pictures(study: Study) -> list[Picture]:
    from csbench.report.figures import lettering, sheet

    labels = [level for levels in study.levels.values() for level in levels]
    with sheet.house_style(lettering.families("".join(map(str, labels)))):
        return list(study.presentation.figures(study))


def write_report(collection: Collection, out: Folder) -> None:
    """Everything is made before anything is replaced, so a failure leaves the earlier report."""
    from csbench.report import page

    files: dict[str, bytes | str] = {}
    sections: list[page.Section] = []
    for study in collection.studies:
        # With several kinds of experiment, the files of all but the first carry their kind.
        prefix = f"{study.kind}_" if sections else ""
        shown, (ranking, findings) = study.presentation, study.presentation.rankings(study)
        notices = [*shown.warnings(study), summaries.protocol_note(study), _problems(study)]
        section = page.Section(
            study=study,
            notices=list(filter(None, notices)),
            findings=findings,
            remarks=shown.remarks(study),
            ranking=[*comparison_tables(study), *ranking],
            summary=shown.summary(study),
            details=[
                *summaries.tuning_table(study),
                *comparisons.difference_table(study),
                *shown.details(study),
            ],
            failures=summaries.failures(study),
            timings=summaries.timings(study),
            figures=pictures(study),
            prefix=prefix,
        )
        for table in section.tables():
            stem = section.stem(table)
            files[f"{stem}.csv"] = table.as_csv()
            files[f"{stem}.md"] = table.as_markdown()
            files[f"{stem}.tex"] = table.as_latex()
        for picture in section.figures:
            files[f"figures/{prefix}{picture.name}.pdf"] = picture.figure.as_bytes("pdf")
            files[f"figures/{prefix}{picture.name}.png"] = picture.png
        sections.append(section)
    files["report.html"] = page.html("page", collection=collection, sections=sections)
    report_files.replace(out, files)


def notebook_summary(study: Study) -> str:
    from csbench.report import page

    shown = study.presentation
    return page.html(
        "notebook",
        sentences=filter(
            None,
            [*shown.warnings(study), *_findings(study), *shown.remarks(study), _problems(study)],
        ),
        table=shown.summary(study)[0],
        limit=TERMINAL_LINES,
        figures=pictures(study)[:1],
    )


def terminal_summary(collection: Collection) -> str:
    return "\n\n".join(filter(None, _paragraphs(collection)))


def _paragraphs(collection: Collection) -> Iterator[str]:
    for study in collection.studies:
        if len(collection.studies) > 1:
            yield study.presentation.title
        yield from map(_wrapped, study.presentation.warnings(study))
        if (study.rows["status"] == "ok").any():
            main, *others = study.presentation.summary(study)
            yield f"{_without_counts(main).as_text(TERMINAL_LINES)}\n{_wrapped(main.caption)}"
            others += summaries.tuning_table(study)
            yield from (table.in_brief or table.as_text(TERMINAL_LINES // 2) for table in others)
        yield "\n".join(map(_wrapped, _findings(study)))
        yield "\n".join(map(_wrapped, study.presentation.remarks(study)))
        yield _wrapped(_problems(study))
    if collection.waiting:
        yield f"Not run yet: {words.counted(len(collection.waiting), 'job')}."


def _problems(study: Study) -> str:
    return " ".join(summaries.problems(study))


def _without_counts(summary: Table) -> Table:
    """A terminal is too narrow for them; their totals follow the table."""
    return replace(
        summary, columns=[c for c in summary.columns if c.heading not in summaries.PROBLEMS]
    )


def _findings(study: Study) -> list[str]:
    lines = study.presentation.rankings(study)[1]
    more = len(lines) - TERMINAL_FINDINGS
    return lines[:TERMINAL_FINDINGS] + ([f"... and {more} more rankings"] if more > 0 else [])


def _wrapped(text: str) -> str:
    return textwrap.fill(words.one_line(text), TERMINAL_WIDTH, break_on_hyphens=False)
