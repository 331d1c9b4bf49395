"""Rows and columns of numbers at a table's edge that may not be data.

One set of rules judges the *line* at an edge against the other lines. A line is a signal, or a
position in all the signals; whether it is a row or a column does not matter.
"""

import math
import re
from collections import Counter
from collections.abc import Callable, Iterator
from functools import partial

import numpy as np

# Names of lines that say which signal this is, or where in it, and are not part of it.
LABEL_NAME = re.compile(
    r"(?i)(class|target|sample|signal|row|subject)?[ _]?(labels?|id|name)"
    r"|class(es)?|targets?|category|digit|subject|index|idx|unnamed: \d+(\.\d+)?"
)
_TIME_NAME = re.compile(r"(?i)(t|time|timestamp|seconds|samples?)([ _]?[(\[].*|_m?s|\.\d+)?")
_SPECTRAL_NAME = re.compile(r"(?i)(wave[ _]?(length|number)|frequency|raman[ _]?shift)s?([\W_].*)?")
AXIS_NAME = re.compile(f"(?i){_TIME_NAME.pattern[4:]}|{_SPECTRAL_NAME.pattern[4:]}")
_STATISTICS: dict[str, Callable] = {
    "(?:grand|sub)? ?totals?|sum|summe|gesamt": lambda lines: lines.sum(axis=0),
    "mean|average|avg|all": lambda lines: lines.mean(axis=0),
    "std|stdev|sd": lambda lines: lines.std(axis=0),
    "var|variance": lambda lines: lines.var(axis=0) * len(lines) / max(len(lines) - 1, 1),
    "sem": lambda lines: lines.std(axis=0) / len(lines) ** 0.5,
    "count": len,
} | {
    name: partial(np.percentile, q=25 * quarter, axis=0)
    for quarter, name in enumerate(("min", "25%", "median|50%", "75%", "max"))
}
SUMMARY_NAME = re.compile(f"(?i)(?:({')|('.join(_STATISTICS)})):?")
INDEX, AXIS = "it is an index, a clock or an axis", "it rises or falls throughout, like an axis"

# What to do, and why: "drop" on strong evidence, "ask" in doubt, "mention" on weak evidence.
Verdict = tuple[str, str]


def verdicts(
    lines: np.ndarray, names: list[str], is_signal: bool, may_count: bool, plain: bool
) -> Iterator[Verdict]:
    """On lines[0], lines[1], …, until one is data.

    `may_count` says that programs write an index at this edge. Under `plain`, only an index and
    a named summary are not data.
    """
    while len(lines) > 1 and len(places := np.flatnonzero(~np.isnan(lines[0]))):
        line, name = lines[0, places], names[0] if names.count(names[0]) == 1 else ""
        # The lines near both edges, and some from all over, stand for the rest.
        picks = np.unique(np.r_[:8, -8:0, : len(lines) : len(lines) // 200 + 1] % len(lines))
        sample = np.nan_to_num(lines[np.ix_(picks, places[:: len(line) // 1000 + 1])])
        with np.errstate(all="ignore"):
            verdict = _summary(lines[:, places[:: len(line) // 20 + 1]], names, is_signal, plain)
            if may_count and not verdict:
                verdict = _index(line, sample[1:], names, is_signal)
            if not verdict and not plain and len(line) > 1:
                verdict = (
                    _by_name(line, name, is_signal)
                    or classes(line, sample[1:], len(lines) - 1, is_signal)
                    or _unlike(sample, [names[at] for at in picks], is_signal)
                )
        if not verdict:
            return
        yield verdict
        if verdict[0] == "mention":
            return
        lines, names, may_count = lines[1:], names[1:], False


def is_monotone(lines: np.ndarray) -> np.ndarray:
    """Along the last axis. A long line, such as a rounded clock, may stand still at times."""
    up, down = (np.diff(lines) > 0).sum(axis=-1), (np.diff(lines) < 0).sum(axis=-1)
    return (up * down == 0) & (up + down >= min(lines.shape[-1] - 1, 7))


def is_even(lines: np.ndarray) -> np.ndarray:
    straight = np.linspace(lines[..., 0], lines[..., -1], lines.shape[-1], axis=-1)
    return abs(lines - straight).max(axis=-1) < 0.03 * np.ptp(lines, axis=-1)


def _real_share(values: np.ndarray) -> float:
    """The share of the non-zero values that are not whole."""
    return float(np.count_nonzero(values % 1) / (np.count_nonzero(values) or 1))


def _summary(lines: np.ndarray, names: list[str], is_signal: bool, plain: bool) -> Verdict | None:
    """A total or a mean is dropped when its name and its values agree."""
    summaries = next((at for at, name in enumerate(names) if not SUMMARY_NAME.fullmatch(name)), 0)
    match = SUMMARY_NAME.fullmatch(names[0]) if names.count(names[0]) == 1 else None
    which, others = ((match and match.lastindex) or 1) - 1, np.nan_to_num(lines[summaries or 1 :])
    value = list(_STATISTICS.values())[which](others)
    slack = (0.25 if match else 0.002) * others.std(axis=0) + 1e-4 * abs(value)  # For rounding.
    agrees = np.mean(abs(lines[0] - value) <= slack) > (0.7 if match else 0.9)
    if match and (agrees or (which == 0 and is_signal)):
        return "drop", "it summarises the others"
    if match:
        return "mention" if which else "ask", "it is named like a summary"
    # Only sums of several terms count: with one term, a line matches by chance.
    is_telling = len(others) > 2 and (np.count_nonzero(others, axis=0) > 1).sum() > 1
    return ("ask", "it is the sum of the others") if agrees and is_telling and not plain else None


def _index(line: np.ndarray, rest: np.ndarray, names: list[str], is_signal: bool) -> Verdict | None:
    """0, 1, 2, … or 1, 2, 3, …, as programs number rows and columns."""
    count, is_among_reals = len(line), _real_share(rest) > 0.5
    is_ramp = is_signal and line[0] == 1 and (count < 8 or is_even(rest[0]))
    goes_on = np.array_equal(rest[0], line + count)
    if line[0] not in (0, min(count - 1, 1)) or (np.diff(line) != 1).any() or is_ramp or goes_on:
        return None
    if names[0].rstrip("0123456789") == names[1].rstrip("0123456789") != "" and not is_signal:
        return "mention", "it counts up"  # x0 beside x1
    if (is_among_reals and count > 2) or (count >= 6 and not is_even(rest[0])):
        return "drop", INDEX
    if count > 2 or is_among_reals:
        return "ask", "it counts up"
    return ("mention", "it counts up") if count == 2 and rest.max() > 9 else None


def _by_name(line: np.ndarray, name: str, is_signal: bool) -> Verdict | None:
    if _TIME_NAME.fullmatch(name) and np.ptp(line) and np.mean(np.diff(line) < 0) < 0.25:
        return ("ask", "it is named like a clock") if (np.diff(line) < 0).any() else ("drop", INDEX)
    if _SPECTRAL_NAME.fullmatch(name) and is_monotone(line):
        return ("drop", INDEX) if is_signal else ("ask", AXIS)
    if LABEL_NAME.fullmatch(name) and not (is_signal and _real_share(line)):
        return "ask" if is_signal else "drop", "it is named like labels"
    return None


def classes(line: np.ndarray, rest: np.ndarray, count: int, is_signal: bool) -> Verdict | None:
    """Whole numbers among real values, or a few among many. `rest` stands for `count` lines."""
    # Smooth signals may all start from one whole number: then they lead up to it.
    is_start = len(rest) > 1 and abs(2 * rest[0] - rest[1] - line[0]).max() < rest.std()
    if not line.any() or _real_share(line) or (is_start and np.ptp(line) == 0):
        return None
    sizes, share = np.unique(line, return_counts=True)[1], _real_share(rest)
    repeats = 1 < len(sizes) <= len(line) / 2
    is_only = ((rest % 1).any(axis=1) | (np.ptp(rest, axis=1) == 0)).all()
    # An image's edge may be all black or white, but then so is most of the line beside it.
    stands_out = line.max() > rest.max() or np.mean(rest[0] % 1 != 0) > 0.5
    # A line that is nearly constant may be a sparse part of the signals.
    is_spread = sizes.max() <= 0.75 * len(line) or min(len(line) - sizes.max(), len(rest)) >= 16
    if share > 0.5 and len(rest) > 1 and is_only and stands_out and repeats and is_spread:
        return "ask" if is_signal else "drop", "it holds a few whole numbers, like labels"
    if share > 0.1 and (rest % 1).any(axis=1).mean() > 0.5:
        is_odd = (len(sizes) < len(line) or len(rest) >= 8) and not is_monotone(rest).all()
    else:
        is_image = count >= 16 and math.isqrt(count) ** 2 == count
        many = max(0.75 * len(np.unique(rest)) * is_image, len(np.unique(rest[0])) / 3)
        is_odd = repeats and len(line) >= 8 and len(sizes) <= many
    return ("ask", "its whole numbers may be labels") if is_odd and not is_signal else None


def _unlike(lines: np.ndarray, names: list[str], is_signal: bool) -> Verdict | None:
    """An order, a name or a scale that the first line, or the first few, have alone."""
    is_long = lines.shape[1] >= 8
    lines = lines[:, 1:-1] if lines.shape[1] > 8 else lines  # A corner may be the other axis's.
    sizes = abs(lines[: -1 if len(lines) > 4 else None]).mean(axis=1)  # The far edge may be odd.
    least = np.minimum.accumulate(np.median(abs(lines[:4]), axis=1))[: len(sizes) // 2]
    is_large = any(size > 10 * sizes[at + 1 :].max() > 0 for at, size in enumerate(least))
    is_small = 1e-6 < sizes[0] / sizes[1:].min() < 0.1 and sizes[1:].max() < 5 * sizes[1:].min()

    ordered = is_monotone(lines)
    if ordered[0] and lines.shape[1] >= 4:
        even = ordered & is_even(lines)
        is_alone = ordered.sum() == ordered.argmin() <= 3 or (even[0] and even[1:].mean() <= 0.5)
        is_whole = not _real_share(lines[0]) and _real_share(lines[1:]) > 0.5
        if is_large or (is_alone and (is_long or is_whole)):
            return "ask", AXIS

    stems = [re.sub(r"(?<=[^\W\d_])[\W_]*\d.*|[\W\d_]", "", name) for name in names]
    usual, count = Counter(stems).most_common(1)[0]
    is_family = count >= 4 and min(count, len(set(names))) > len(names) / 2
    odd = ["name"] if is_family and stems.count(stems[0]) <= 2 else []
    odd += ["scale"] if (is_large or is_small) and min(lines.shape) >= 4 else []
    # Signals may differ in name or in strength, and a name like the others' speaks for a line.
    is_weak = len(odd) < 2 if is_signal else is_family and stems[0] == usual != ""
    reason = f"it is unlike the others in {' and '.join(odd)}"
    return ("mention" if is_weak else "ask", reason) if odd else None
