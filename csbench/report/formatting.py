"""Keys, scores and values as a reader sees them."""

import math
import re
import unicodedata
from collections.abc import Collection, Iterable, Mapping

from csbench.plugins.roles import ROLES

# A value of a key of the grid.
Level = float | str

MISSING = "–"
PAPER_PROTOCOL = "The paper's protocol: tested on the training signals."
MAX_LISTED = 4
_NAMES = {
    "budget": "energy",
    "snr_db": "SNR (dB)",
    "epsilon": "ε",
    "undersampling": "m/n",
    "sparsity_ratio": "k/m",
    "true_ratio": "true ratio",
    "ric": "training RIC",
    "ric_test": "held-out RIC",
    "mse": "MSE",
    "nmse_db": "NMSE (dB)",
    "psnr_db": "mean PSNR (dB)",
    "exact_rate": "rate of exact recovery",
    "ssim": "SSIM",
    "prd": "PRD (%)",
    "output_snr_db": "SNR of the recovery (dB)",
    "measured_snr_db": "measured SNR (dB)",
    "mse_mean_guess": "mean guess MSE",
    "expected_mse": "MSE that the decoder expects",
    "error_rate": "error rate",
    "balanced_error_rate": "mean of the classes' error rates",
    "rmse": "RMSE",
    "relative_rmse": "RMSE over the spread",
    "rows_used": "mean rows",
    "pair": "designer + decoder",
}
_BUDGETS = {"free": "free energy", "rows": "energy = rows", "search": "searched energy"}
_NUMBER_OR_LETTER = re.compile(r"-?\.?\d[\d.]{0,23}(?:e[-+]?\d{1,3})?|.", re.DOTALL)


class Bold(str):
    """A cell of a table that is set in bold."""


def name_of(key: str) -> str:
    if key.startswith("target_") and key != "target_ric":
        return f"target {name_of(key.removeprefix('target_')).removeprefix('mean ')}"
    if key.endswith("_validation"):
        return f"validation {name_of(key.removesuffix('_validation'))}"
    return _NAMES.get(key, key.removeprefix("flaws."))


def capitalised(text: str) -> str:
    return text[:1].upper() + text[1:]


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def joined(*parts: str, by: str = " ") -> str:
    """Those that are not empty."""
    return by.join(filter(None, parts))


def listed(items: Iterable[str]) -> str:
    """The first few, each once."""
    texts = [shortened(one_line(item), 120) for item in dict.fromkeys(items)]
    more = f"; and {len(texts) - MAX_LISTED} more" if len(texts) > MAX_LISTED else ""
    return "; ".join(texts[:MAX_LISTED]) + more


def one_line(text: str) -> str:
    """Line breaks and terminal escapes in a label would break every table."""
    return "".join(" " if unicodedata.category(c) in ("Cc", "Cs", "Zl", "Zp") else c for c in text)


def spelled(value: Level, digits: int = 12) -> str:
    if isinstance(value, int | float):
        return f"{value:.{digits}g}".replace("inf", "∞")
    return one_line(str(value))


def span(values: Collection[float], digits: int = 5) -> str:
    """As in "2 to 5", or "2" if that is all."""
    return " to ".join(dict.fromkeys(spelled(end, digits) for end in (min(values), max(values))))


def setting(place: Mapping[str, Level]) -> str:
    return ", ".join(_phrase(key, spelled(value)) for key, value in place.items())


def _phrase(key: str, value: str) -> str:
    if key == "snr_db":
        return "no noise" if value == "∞" else f"SNR {value} dB"
    if key in ("rows", "bits", "photons"):
        return "no converter" if value == "∞" else f"{value} {key[:-1] if value == '1' else key}"
    if key in ("budget", "ratio", "true_ratio"):
        return _BUDGETS.get(value, f"{name_of(key)} {value}")
    return value if key in (*ROLES, "run", "data") else f"{name_of(key)} = {value}"


def rounded(
    value: float, half_width: float = math.nan, signed: bool = False, decimals: int = 5
) -> str:
    """Three significant digits, in at most `decimals` places; the half-width to the same place."""
    if not math.isfinite(value):
        return MISSING if math.isnan(value) else spelled(value)
    has_interval = math.isfinite(half_width)
    size = max(abs(value), half_width if has_interval else 0)
    exponent = int(f"{size:.2e}".partition("e")[2])
    plain = -3 <= exponent < 6
    unit, places = (
        (1, min(max(0, 2 - exponent), decimals)) if plain else (10.0 ** max(exponent, -307), 2)
    )
    text = f"{value / unit:{'+' if signed and value else ''}.{places}f}"
    if has_interval:
        text = f"{text} ± {half_width / unit:.{places}f}"
    return text if plain else f"({text})e{exponent}" if has_interval else f"{text}e{exponent}"


def shortened(text: str, length: int) -> str:
    """Cut in the middle, since labels often differ only at their ends.

    A number at the cut stays whole, even if the text is then a little longer than `length`.
    """
    head, tail = length // 2, len(text) - (length - 1) // 2
    cuts = [0, *(piece.end() for piece in _NUMBER_OR_LETTER.finditer(text))]
    head = min((cut for cut in cuts if cut >= head), default=len(text))
    tail = max((cut for cut in cuts if cut <= tail), default=0)
    return f"{text[:head]}…{text[tail:]}" if tail - head > 1 else text
