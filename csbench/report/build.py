"""A report as files, as text for a terminal, and as a notebook's output."""

from __future__ import annotations

import base64
import itertools
import textwrap
from collections.abc import Iterator
from dataclasses import replace

from csbench import report
from csbench.report import formatting, rankings, summaries
from csbench.report.caveats import problems
from csbench.report.formatting import counted, joined, one_line
from csbench.report.loading import Collection
from csbench.report.study import Study
from csbench.report.table import TERMINAL_WIDTH, Table
from csbench.results import report_files
from csbench.results.folders import Folder

TERMINAL_LINES, TERMINAL_FINDINGS = 36, 6


class Section:
    """All that a report holds on one study. `prefix` starts the names of its files."""

    def __init__(self, study: Study, prefix: str) -> None:
        self.study, self.prefix, shown = study, prefix, study.presentation
        self.notices = [*shown.warnings(study), summaries.protocol_note(study), problems(study)]
        self.ranking, leaders = study.rankings
        self.findings = [*leaders, *shown.remarks(study)]
        self.summary = [*shown.summary(study), *summaries.failures(study)]
        self.details = [
            *summaries.timings(study),
            *summaries.tuning_table(study),
            *rankings.difference_table(study),
            *shown.details(study),
        ]
        self.figures = pictures(study)

    def stem(self, table: Table) -> str:
        name = self.prefix + table.name
        return name if name == "summary" else f"tables/{name}"

    def files(self) -> Iterator[tuple[str, bytes | str]]:
        for table in (*self.ranking, *self.summary, *self.details):
            yield f"{self.stem(table)}.csv", table.as_csv()
            yield f"{self.stem(table)}.md", table.as_markdown()
            yield f"{self.stem(table)}.tex", table.as_latex()
        for picture in self.figures:
            yield f"figures/{self.prefix}{picture.name}.pdf", picture.figure.as_bytes("pdf")
            yield f"figures/{self.prefix}{picture.name}.png", picture.png


def pictures(study: Study, limit: int | None = None) -> list[report.Picture]:
    from csbench.report.figures.canvas import fonts_for, house_style

    with house_style(fonts_for(str(study.levels))):
        return list(itertools.islice(study.presentation.figures(study), limit))


def write_report(collection: Collection, out: Folder) -> None:
    """Everything is made before anything is replaced, so a failure leaves the earlier report."""
    # With several kinds of experiment, the files of all but the first carry their kind.
    sections = [Section(s, f"{s.kind}_" if i else "") for i, s in enumerate(collection.studies)]
    files = dict(file for section in sections for file in section.files())
    files["report.html"] = _html("page", collection=collection, sections=sections)
    report_files.replace(out, files)


def notebook_summary(study: Study) -> str:
    shown = study.presentation
    said = [*shown.warnings(study), *_findings(study), *shown.remarks(study), problems(study)]
    table, figures = shown.summary(study)[0], pictures(study, 1)
    return _html("notebook", sentences=said, table=table, limit=TERMINAL_LINES, figures=figures)


def _html(template: str, **values: object) -> str:
    import jinja2

    loader, strict = jinja2.PackageLoader("csbench.report", ""), jinja2.StrictUndefined
    environment = jinja2.Environment(loader=loader, autoescape=True, undefined=strict)
    environment.trim_blocks = environment.lstrip_blocks = True
    environment.filters["base64"] = lambda content: base64.b64encode(content).decode()
    environment.tests["bold"] = lambda cell: isinstance(cell, formatting.Bold)
    return environment.get_template(f"{template}.html.jinja").render(values, formatting=formatting)


def terminal_summary(collection: Collection) -> str:
    return joined(*_paragraphs(collection), by="\n\n")


def _paragraphs(collection: Collection) -> Iterator[str]:
    for study in collection.studies:
        if len(collection.studies) > 1:
            yield study.presentation.title
        yield from map(_wrapped, study.presentation.warnings(study))
        if (study.rows["status"] == "ok").any():
            main, *others = study.presentation.summary(study)
            # A terminal is too narrow for the counts of problems; their totals follow the table.
            kept = [column for column in main.columns if column.heading not in summaries.PROBLEMS]
            yield f"{replace(main, columns=kept).as_text(TERMINAL_LINES)}\n{_wrapped(main.caption)}"
            others += summaries.tuning_table(study)
            others += summaries.timings(study) if study.has("kept_step") else ()
            yield from (table.as_text(TERMINAL_LINES // 2) for table in others)
        yield "\n".join(map(_wrapped, _findings(study)))
        yield "\n".join(map(_wrapped, study.presentation.remarks(study)))
        yield _wrapped(problems(study))
    if collection.waiting:
        yield f"Not run yet: {counted(len(collection.waiting), 'job')}."


def _findings(study: Study) -> list[str]:
    lines = study.rankings[1]
    more = len(lines) - TERMINAL_FINDINGS
    return lines[:TERMINAL_FINDINGS] + ([f"... and {more} more rankings"] if more > 0 else [])


def _wrapped(text: str) -> str:
    return textwrap.fill(one_line(text), TERMINAL_WIDTH, break_on_hyphens=False)
