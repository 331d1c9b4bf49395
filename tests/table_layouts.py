"""Seeded tables in ordinary layouts, each with the signals that it holds."""

from typing import NamedTuple

import numpy as np

DIALECTS = [(",", "."), (",", "."), (";", ","), (";", "."), ("\t", "."), ("\t", ","), (" ", ".")]
TREES = ["Ash", "Max", "#7_oak", "Elm", "Std", "Yew", "Fir", "Min"]


class Table(NamedTuple):
    rows: list  # Of cells: text, whole numbers and floats.
    signals: np.ndarray
    options: dict
    features: list

    def text(self, delimiter, decimal):
        def spelled(cell):
            if isinstance(cell, float):
                return repr(cell).replace(".", decimal)
            return (
                f'"{cell}"'
                if delimiter in str(cell) or (delimiter, cell) == (" ", "")
                else str(cell)
            )

        return "".join(delimiter.join(map(spelled, row)) + "\n" for row in self.rows)


def signals_of(kind, count, length, rng):
    noise, time = rng.standard_normal((count, length)), np.linspace(0, 1, length)
    peaks = np.exp(-(((time - rng.uniform(0.2, 0.8, (count, 1))) / 0.2) ** 2))
    values = {
        "noise": noise,
        "spectra": 0.3 + peaks + 0.02 * noise,
        "waves": np.sin(2 * np.pi * rng.uniform(1, 3, (count, 1)) * time),
        "walks": noise.cumsum(axis=1),
        "sparse": noise * (rng.random((count, length)) < 0.3),
        "counts": rng.integers(0, 256, (count, length)),
    }[kind]
    return values.round(5)


def axis_of(kind, length):
    steps = np.arange(length)
    return {
        "index": steps,
        "numbers": steps + 1,
        "clock": (steps / 360).round(3),
        "wavelengths": 400 + 10 * steps,
        "wavenumbers": (1e7 / (900 + 27.59 * steps)).round(2),
    }[kind].tolist()


def table_of(seed):
    rng = np.random.default_rng(seed)
    features = []

    def pick(*choices):
        choice = choices[rng.integers(len(choices))]
        features.append(choice)
        return choice

    count, length = int(rng.integers(8, 25)), int(rng.integers(9, 40))
    kind = pick("noise", "spectra", "waves", "walks", "sparse", "counts")
    signals = signals_of(kind, count, length, rng)
    rows, names = signals.tolist(), [f"x{at}" for at in range(length)]
    is_named = pick("names", None)

    # Lines above and below the signals.
    axes = [pick(None, None, None, "index", "numbers", "clock", "wavelengths", "wavenumbers")]
    axes = [axis for axis in (axes[0], axes[0] and pick(None, None, "wavenumbers")) if axis]
    rows = [axis_of(axis, length) for axis in axes] + rows
    summary = pick(None, None, None, "Total", "Mean")
    has_labels = summary or pick("text labels", "trees", None)
    if summary:
        rows.append((signals.sum(0) / (count if summary == "Mean" else 1)).round(3).tolist())

    # Lines beside them.
    def add(name, cells, at):
        for row, cell in zip(
            rows, [0] * len(axes) + list(cells) + [0] * bool(summary), strict=True
        ):
            row.insert(at * len(row), cell)
        names.insert(at * len(names), name)

    beside = pick(None, None, "classes", "reference", "counter")
    if beside == "classes":
        add(pick("label", "group"), (np.arange(count) % 3 + 1).tolist(), int(rng.integers(2)))
    elif beside == "reference":
        values = 30 * abs(signals).max() * rng.uniform(1, 2, count)
        add("Sugar", values.round(1).tolist(), int(rng.integers(2)))
    elif beside == "counter":
        add(pick("id", "no"), range(1, count + 1), 0)
    if has_labels:
        labels = [f"leaf{at}" for at in range(count)]
        labels[-8:] = rng.permutation(TREES).tolist() if has_labels == "trees" else labels[-8:]
        for row, label in zip(rows, ["nm", "cm"][: len(axes)] + labels + [summary], strict=False):
            row.insert(0, label)
        names.insert(0, "kind")

    rows = [names] * bool(is_named) + rows
    is_turned = pick("turned", None)
    rows = [list(row) for row in zip(*rows, strict=True)] if is_turned else rows
    rows = [["Run 3 of 12"]] * bool(pick("title", None, None)) + rows
    rows += [["Source: our lab"]] * bool(pick("note", None, None))
    options = {"sample_axis": 1} if is_turned else {}
    return Table(rows, signals, options, [feature for feature in features if feature])
