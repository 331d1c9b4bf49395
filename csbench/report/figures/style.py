"""One colour, marker and line style for each method. Markers tell them apart in greyscale."""

import itertools
import zlib
from typing import Any, NamedTuple

from csbench.report.study import Study

SOLID, DASHED, DOTTED = "-", (0, (4, 1.6)), (0, (1, 1.3))
DASH_DOT, LONG, DASH_DOT_DOT = (0, (5, 1.4, 1, 1.4)), (0, (8, 2)), (0, (4, 1.2, 1, 1.2, 1, 1.2))


class Style(NamedTuple):
    colour: str
    marker: Any
    dashes: Any
    hollow: bool = False

    def line(self) -> dict[str, Any]:
        return {"color": self.colour, "linestyle": self.dashes, "linewidth": 1.1} | self.point()

    def point(self) -> dict[str, Any]:
        return {
            "marker": self.marker,
            "markersize": 5.5 if self.marker == "*" else 3.8,
            "markeredgewidth": 0.7,
            "markeredgecolor": self.colour,
            "markerfacecolor": "white" if self.hollow else self.colour,
        }


REFERENCE = Style("#000000", "", DOTTED)
REFERENCES = (REFERENCE, Style("#777777", "", LONG), Style("#777777", "", DASH_DOT))
# The colours are from Okabe and Ito's and Paul Tol's palettes for colour-blind readers.
BUILT_IN = {
    "designer": {
        "amuse": Style("#0072B2", "o", SOLID),
        "amuse_sound": Style("#56B4E9", "o", DASHED, hollow=True),
        "pca": Style("#E69F00", "s", DASHED),
        "gaussian": Style("#555555", "^", DASH_DOT),
        "minimax": Style("#D55E00", "D", SOLID),
        "minimax_regularised": Style("#882255", "D", LONG, hollow=True),
        "numax": Style("#009E73", "v", DASH_DOT_DOT),
        "sdp": Style("#000000", "x", LONG),
        "adagio": Style("#CC79A7", "P", LONG),
        "bernoulli": Style("#999999", "<", DASHED),
        "orthonormal": Style("#332288", ">", DASH_DOT_DOT),
        "elad": Style("#999933", "p", DASH_DOT),
        "duarte_sapiro": Style("#44AA99", "X", DASHED),
        "least_error": Style("#117733", "h", SOLID),
        "water_filling": Style("#0099BB", "d", DASHED),
        "qr_sensors": Style("#AA4499", "*", DASH_DOT),
    },
    "decoder": {
        "bpdn": Style("#332288", "s", SOLID, hollow=True),
        "bpdn_fast": Style("#0072B2", "d", SOLID),
        "lmmse": Style("#D55E00", "v", DASHED, hollow=True),
        "least_squares": Style("#555555", "+", DASH_DOT),
        "omp": Style("#009E73", "^", LONG, hollow=True),
        "tv": Style("#CC79A7", "h", DASH_DOT_DOT),
        "mixture": Style("#117733", "o", SOLID),
        "muse": Style("#E69F00", "*", DASH_DOT, hollow=True),
    },
}
_SPARE_COLOURS = ("#117733", "#CC3311", "#7B3294", "#8C510A", "#EE3377", "#004488", "#0099BB")
_SPARE_MARKERS = ("p", "<", ">", "P", "X", "d", "h", "s", "^", "v", "*", "o", "D")
_SPARE_DASHES = (SOLID, DASHED, DASH_DOT, LONG, DASH_DOT_DOT)


def styles(study: Study, role: str) -> dict[str, Style]:
    """A built-in method keeps its style under any label. Other labels choose theirs by a hash."""
    known, chosen = BUILT_IN[role], dict[str, Style]()
    labels = sorted(study.levels[role], key=lambda label: (label not in known, label))
    for label in labels:
        style = known.get(study.config_names.get(label, label))
        if style and style not in chosen.values():
            chosen[label] = style
    others = [label for label in labels if label not in chosen]
    hollow = {style.marker for style in chosen.values() if style.hollow}
    colours, markers = (
        _spread(others, _SPARE_COLOURS, set()),
        _spread(others, _SPARE_MARKERS, hollow),
    )
    for label in others:
        dashes = _from_hash(label, _SPARE_DASHES)
        fitting = [Style(colours[label], markers[label], option, True) for option in dashes]
        chosen[label] = next((s for s in fitting if s not in chosen.values()), fitting[0])
    return chosen


def in_order(levels: list[Any]) -> dict[Any, Style]:
    """Styles for the values of a key that is no method."""
    looks = zip(*map(itertools.cycle, (_SPARE_COLOURS, "os^vDP", _SPARE_DASHES)), strict=False)
    return {level: Style(*look) for level, look in zip(levels, looks, strict=False)}


def _from_hash(label: str, options: tuple[Any, ...]) -> tuple[Any, ...]:
    start = zlib.crc32(label.encode()) % len(options)
    return options[start:] + options[:start]


def _spread(labels: list[str], options: tuple[str, ...], used: set[str]) -> dict[str, str]:
    """Each label's own option, or the next free one; options repeat only when all are in use."""
    picked = {}
    for label in labels:
        if used.issuperset(options):
            used = set()
        picked[label] = next(option for option in _from_hash(label, options) if option not in used)
        used = used | {picked[label]}
    return picked
