"""report.html: one file, with no scripts, that asks for nothing outside itself."""

import base64
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import jinja2

from csbench.report import words
from csbench.report.figures.sheet import Picture
from csbench.report.study import Study
from csbench.report.table import Table

MAX_PROTOCOLS = 8


@dataclass(frozen=True)
class Section:
    """All that a report holds on one study. `prefix` starts the names of its files."""

    study: Study
    prefix: str
    notices: list[str]
    findings: list[str]
    remarks: list[str]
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


def _protocols(study: Study) -> list[tuple[str, dict[str, str]]]:
    """Sentences by topic, for each distinct protocol under the names of the jobs that had it."""
    jobs: dict[tuple[tuple[str, str], ...], list[str]] = {}
    for source in study.sources:
        swept = " ".join(f"{key}={value}" for key, value in source.swept.items())
        name = f"{source.name} {swept}".strip() if "run" in study.keys else swept
        jobs.setdefault(tuple(study.presentation.protocol(source).items()), []).append(name)
    return [(words.shortened("; ".join(names), 200), dict(text)) for text, names in jobs.items()]


def html(template: str, **values: Any) -> str:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["base64"] = lambda content: base64.b64encode(content).decode()
    helpers = {"words": words, "protocols": _protocols, "MAX_PROTOCOLS": MAX_PROTOCOLS}
    return environment.get_template(f"{template}.html.jinja").render(helpers | values)
