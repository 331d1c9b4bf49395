"""Rewrite the figures in the README and the manual from the recorded results."""

import re
from pathlib import Path

import pandas as pd

ROOT = Path(__file__).parents[1]
PAGES = [
    ROOT / name for name in ("README.md", "docs/benchmarks.md", "docs/reference/measurements.md")
]
# The comment above a table names its CSV files, then its columns as NAME=heading.
TABLE = re.compile(r"(<!-- ([\w ]+): (.+?) -->\n\n)(?:\|.*\n)*\n?")
# A single figure is a link, [0.270][name], to its file: [name]: PATH "COLUMN where CONDITION".
FIGURE = re.compile(r"\[\d+(?:\.(\d+))?\]\[([\w-]+)\]")
SOURCE = re.compile(r'^\[([\w-]+)\]: (\S+) "(\w+) where (.+)"$', re.MULTILINE)


def cell(value):
    if isinstance(value, str):
        return value
    if pd.isna(value):
        return "–"
    if abs(value) >= 100 or float(value).is_integer():
        return f"{value:,.0f}".replace("inf", "∞")
    return f"{value:.4g}" if abs(value) > 0.01 else f"{value:.2g}"


def table(match):
    files = [ROOT / "benchmarks/results" / f"{name}.csv" for name in match[2].split()]
    columns = dict(column.split("=") for column in match[3].split("; "))
    rows = pd.concat(map(pd.read_csv, files))[list(columns)]
    rough = [name for name in columns if re.search(r"seconds|_ms|mb|times|speedup", name)]
    rows[rough] = rows[rough].map(lambda value: float(f"{value:.3g}"))
    lines = [columns.values(), ["---"] * len(columns), *rows.map(cell).to_numpy()]
    return match[1] + "".join(f"| {' | '.join(line)} |\n" for line in lines) + "\n"


def current(page, text):
    sources = {name: rest for name, *rest in SOURCE.findall(text)}

    def figure(match):
        path, column, condition = sources[match[2]]
        value = pd.read_csv(page.parent / path).query(condition)[column].item()
        return f"[{value:.{len(match[1] or '')}f}][{match[2]}]"

    return FIGURE.sub(figure, TABLE.sub(table, text)).rstrip() + "\n"


if __name__ == "__main__":
    for page in PAGES:
        page.write_text(current(page, page.read_text()))
