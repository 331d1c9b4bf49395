"""One colour, marker and line style for each method. Markers tell them apart in greyscale."""

import itertools
import zlib
from typing import Any, NamedTuple

from csbench.report.formatting import Level
from csbench.report.study import Study

# Keywords of a matplotlib line, and a pattern of dashes.
Look = dict[str, Any]
Dashes = str | tuple[float, tuple[float, ...]]

SOLID, DASHED, DOTTED = "-", (0, (4, 1.6)), (0, (1, 1.3))
DASH_DOT, LONG, DASH_DOT_DOT = (0, (5, 1.4, 1, 1.4)), (0, (8, 2)), (0, (4, 1.2, 1, 1.2, 1, 1.2))


class Style(NamedTuple):
    colour: str
    marker: str
    dashes: Dashes
    hollow: bool = False

    def line(self, **changes: object) -> Look:
        return {
            "color": self.colour,
            "linestyle": self.dashes,
            "linewidth": 1.1,
            "marker": self.marker,
            "markersize": 5.5 if self.marker == "*" else 3.8,
            "markeredgewidth": 0.7,
            "markerfacecolor": "white" if self.hollow else self.colour,
        } | changes


REFERENCE = Style("#000000", "", DOTTED)
REFERENCES = (REFERENCE, Style("#777777", "", LONG))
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
        "supervised": Style("#CC3311", "H", SOLID),
        "lda": Style("#004488", "1", LONG),
        "pls": Style("#117733", "+", DASH_DOT_DOT),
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
_SPARE_DASHES: tuple[Dashes, ...] = (SOLID, DASHED, DASH_DOT, LONG, DASH_DOT_DOT)


def styles(study: Study, role: str) -> dict[str, Style]:
    """A built-in method keeps its style under any label. Other labels choose theirs by a hash,
    and move on to the next colour or marker only if fewer methods have that one."""
    known, chosen = BUILT_IN.get(role, {}), dict[str, Style]()
    built_in = {
        label: known.get(study.config_names.get(label, label)) for label in study.levels[role]
    }
    for label in sorted(built_in, key=lambda name: (not built_in[name], name not in known, name)):
        if (style := built_in[label]) is None or style in chosen.values():
            start, others = zlib.crc32(label.encode()), chosen.values()
            colour = _rarest(_SPARE_COLOURS, start, [other.colour for other in others])
            marker = _rarest(
                _SPARE_MARKERS, start, [other.marker for other in others if other.hollow]
            )
            style = Style(colour, marker, _SPARE_DASHES[start % len(_SPARE_DASHES)], hollow=True)
        chosen[label] = style
    return chosen


def _rarest(options: tuple[str, ...], start: int, used: list[str]) -> str:
    start %= len(options)
    return min(options[start:] + options[:start], key=used.count)


def in_order(levels: list[Level]) -> dict[Level, Style]:
    """Styles for the values of a key that is no method."""
    looks = zip(*map(itertools.cycle, (_SPARE_COLOURS, "os^vDP", _SPARE_DASHES)), strict=False)
    return {level: Style(*look) for level, look in zip(levels, looks, strict=False)}
