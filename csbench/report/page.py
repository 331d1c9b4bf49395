"""report.html: one file, with no scripts, that asks for nothing outside itself."""

import base64
from dataclasses import dataclass
from pathlib import Path

import jinja2

from csbench.report import protocol, summaries, words
from csbench.report.figures.sheet import Picture
from csbench.report.loading import Collection
from csbench.report.study import Study
from csbench.report.table import Table


@dataclass(frozen=True)
class Section:
    """All that a report holds on one study. `prefix` starts the names of its files."""

    study: Study
    prefix: str
    findings: list[str]
    figures: list[Picture]
    ranking: list[Table]
    summary: list[Table]
    details: list[Table]
    failures: list[Table]
    timings: list[Table]

    def tables(self) -> list[Table]:
        return [*self.ranking, *self.summary, *self.details, *self.failures, *self.timings]

    def stem(self, table: Table) -> str:
        name = self.prefix + table.name
        return name if name == "summary" else f"tables/{name}"


def html(collection: Collection, sections: list[Section]) -> str:
    environment = jinja2.Environment(
        autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    environment.filters["base64"] = lambda content: base64.b64encode(content).decode()
    template = (Path(__file__).parent / "page.html.jinja").read_text(encoding="utf-8")
    return environment.from_string(template).render(
        collection=collection,
        sections=sections,
        words=words,
        protocol=protocol,
        problems=summaries.problems,
    )
