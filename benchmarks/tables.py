"""Rewrite the tables of docs/benchmarks.md from the recorded results."""

import re
from pathlib import Path

import pandas as pd

HERE = Path(__file__).parent
PAGE = HERE.parent / "docs" / "benchmarks.md"
# The comment above a table names its CSV files, then its columns as NAME=heading.
TABLE = re.compile(r"(<!-- ([\w ]+): (.+?) -->\n\n)(?:\|.*\n)*\n?")


def cell(value):
    if isinstance(value, str):
        return value
    if pd.isna(value):
        return "–"
    if abs(value) >= 100 or float(value).is_integer():
        return f"{value:,.0f}".replace("inf", "∞")
    return f"{value:.4g}" if abs(value) > 0.01 else f"{value:.2g}"


def table(match):
    files = [HERE / "results" / f"{name}.csv" for name in match[2].split()]
    columns = dict(column.split("=") for column in match[3].split("; "))
    rows = pd.concat(map(pd.read_csv, files))[list(columns)]
    rough = [name for name in columns if re.search(r"seconds|_ms|mb|times|speedup", name)]
    rows[rough] = rows[rough].map(lambda value: float(f"{value:.3g}"))
    lines = [columns.values(), ["---"] * len(columns), *rows.map(cell).to_numpy()]
    return match[1] + "".join(f"| {' | '.join(line)} |\n" for line in lines) + "\n"


def current_page():
    return TABLE.sub(table, PAGE.read_text()).rstrip() + "\n"


if __name__ == "__main__":
    PAGE.write_text(current_page())
