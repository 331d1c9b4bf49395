"""Any text as LaTeX that prints it literally, with no package but booktabs."""

import re
import textwrap
import unicodedata

from csbench.report.formatting import Bold, one_line

WRAPPED_FROM = 32  # characters in a column
_GREEK = (
    "αalpha βbeta γgamma δdelta εvarepsilon ζzeta ηeta θtheta ιiota κkappa λlambda μmu νnu ξxi πpi "
    "ρrho σsigma τtau υupsilon φphi χchi ψpsi ωomega ΓGamma ΔDelta ΘTheta ΛLambda ΞXi ΠPi ΣSigma "
    "ΦPhi ΨPsi ΩOmega"
)
_SIGNS = "±pm ×times ∞infty ≤leq ≥geq ℓell"
_COMMANDS = (
    {pair[0]: f"$\\{pair[1:]}$" for pair in f"{_GREEK} {_SIGNS}".split()}
    | {character: f"\\{character}" for character in "&%$#_{}"}
    # After a line's end, LaTeX would read these as an option of the line break.
    | {character: f"{{{character}}}" for character in "[*"}
    | {
        "\\": r"\textbackslash{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        '"': r"\texttt{\char34}",
        "`": r"\textasciigrave{}",
        "'": r"\textquotesingle{}",
        "-": "-{}",
        "–": "--{}",
        "−": "$-$",
        "…": r"\dots{}",
    }
)
_LATIN = (
    "ÀÁÂÃÄÅÆÇÈÉÊËÌÍÎÏÑÒÓÔÕÖØÙÚÛÜÝßàáâãäåæçèéêëìíîïñòóôõöøùúûüýÿĆćČčĚěĞğŁłŃńŇňŐőŒœŘřŚśŞşŠšŰűŹźŻżŽž"
)
_NUMBER = re.compile(r"\(?([-+]?[\d.]+(?: ± [\d.]+)?)\)?(?:e(-?\d+))?")


def escape(text: str) -> str:
    return "".join(map(_character, unicodedata.normalize("NFC", one_line(text))))


def _character(character: str) -> str:
    if character in _COMMANDS:
        return _COMMANDS[character]
    if character.isascii() or character in _LATIN:
        return character
    # pdfLaTeX stops at other scripts, so it gets the code point; XeLaTeX and LuaLaTeX, the letter.
    return rf"\ifdefined\Umathchar {character}\else[U+{ord(character):04X}]\fi{{}}"


def _cell(text: str, alignment: str) -> str:
    if isinstance(text, Bold):
        return rf"{{\bfseries\boldmath {_cell(str(text), alignment)}}}"
    match = _NUMBER.fullmatch(text) if alignment == "r" else None
    if not match:
        return escape(text)
    value = match[1].replace("±", r"\pm")
    if match[2]:
        value = rf"{f'({value})' if '±' in text else value} \times 10^{{{match[2]}}}"
    return f"${value}$"


def tabular(
    headings: list[str], lines: list[list[str]], is_text: list[bool], caption: str, omitted: str
) -> str:
    """A bare tabular, for the user's own table environment. The caption is a comment above it."""
    alignments = [
        "p{9em}" if max(map(len, cells)) > WRAPPED_FROM else "l" if text else "r"
        for text, *cells in zip(is_text, headings, *lines, strict=True)
    ]
    body = [" & ".join(map(_cell, line, alignments)) + r" \\" for line in lines]
    if omitted:
        body.append(rf"\multicolumn{{{len(headings)}}}{{l}}{{{escape(omitted)}}} \\")
    comment = textwrap.wrap(one_line(f"Needs \\usepackage{{booktabs}}. {caption}"), 98)
    top = [rf"\begin{{tabular}}{{{''.join(alignments)}}}", r"\toprule"]
    top += [" & ".join(map(escape, headings)) + r" \\", r"\midrule"]
    return "\n".join([*(f"% {c}" for c in comment), *top, *body, "\\bottomrule\n\\end{tabular}\n"])
