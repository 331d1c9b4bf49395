"""Fonts, and fitting text into a width."""

import functools
import textwrap

import matplotlib
from matplotlib import font_manager, ft2font
from matplotlib.textpath import text_to_path

from csbench.report import words

FONT = "DejaVu Sans"
SIZE = 7.5
SMALL = 6.5
LINE = 0.135  # inches from one line of text to the next


def families(text: str) -> list[str]:
    """The font that comes with matplotlib, then installed ones for the letters that it lacks."""
    found = [FONT]
    missing = _lacking(font_manager.findfont(FONT), set(words.one_line(text)))
    for font in sorted(font_manager.fontManager.ttflist, key=lambda font: (font.name, font.fname)):
        usable = font.fname.lower().endswith(".ttf") and "last resort" not in font.name.lower()
        if missing and usable and font.style == "normal" and font.weight in (400, "normal"):
            still = _lacking(font.fname, missing)
            found += [font.name] if still != missing else []
            missing = still
    return found


def _lacking(path: str, letters: set[str]) -> set[str]:
    try:
        font = ft2font.FT2Font(path)
    except (OSError, RuntimeError):  # matplotlib's list of fonts may be out of date.
        return letters
    return {letter for letter in letters if not font.get_char_index(ord(letter))}


def width(text: str, size: float = SIZE) -> float:
    """In inches."""
    fonts = tuple(matplotlib.rcParams["font.family"])
    return size * max(sum(_advance(c, fonts) for c in line) for line in text.split("\n"))


@functools.cache
def _advance(letter: str, fonts: tuple[str, ...]) -> float:
    font = font_manager.FontProperties(family=list(fonts), size=100)
    framed, frame = (
        text_to_path.get_text_width_height_descent(text, font, ismath=False)[0]
        for text in (f"|{letter}|", "||")
    )
    return (framed - frame) / 100 / 72


def fitted(text: str, inches: float, lines: int = 2, size: float = SIZE) -> str:
    """Wrapped to the width, and cut in the middle if it needs more lines than allowed."""
    text = words.shortened(words.one_line(text), 400)
    while width(text, size) > inches:
        columns = int(len(text) * inches / width(text, size)) + 4
        while columns > 1 and width("\n".join(textwrap.wrap(text, columns)), size) > inches:
            columns -= 1
        wrapped = textwrap.wrap(text, columns)
        if len(wrapped) <= lines or len(text) < 4:
            return "\n".join(wrapped)
        text = words.shortened(text, min(len(text) - 1, lines * columns))
    return text


def height(*texts: str) -> float:
    """Of the tallest, in inches."""
    return LINE * max((text.count("\n") + 1 for text in texts if text), default=0)
