"""Keys, scores and values as a reader sees them."""

import math
import unicodedata
from collections.abc import Mapping
from typing import Any

MISSING = "–"
PAPER_PROTOCOL = "The paper's protocol: tested on the training signals."
PARTLY_PAPER_PROTOCOL = (
    "Runs with holdout=0 follow the paper's protocol: tested on the training signals."
)
NAMES = {
    "budget": "energy",
    "snr_db": "SNR (dB)",
    "epsilon": "ε",
    "undersampling": "m/n",
    "sparsity_ratio": "k/m",
    "ric": "training RIC",
    "ric_test": "held-out RIC",
    "mse": "MSE",
    "nmse_db": "NMSE (dB)",
    "psnr_db": "mean per-signal PSNR (dB)",
    "exact_rate": "rate of exact recovery",
    "ssim": "SSIM",
    "prd": "PRD (%)",
    "output_snr_db": "SNR of the recovery (dB)",
    "total_bits": "Bits for a signal or block",
    "pair": "designer + decoder",
}


def name(key: str) -> str:
    if key.endswith("_validation"):
        return f"validation {name(key.removesuffix('_validation'))}"
    return NAMES.get(key, key)


def capitalised(text: str) -> str:
    return text[:1].upper() + text[1:]


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def one_line(text: str) -> str:
    """Line breaks and terminal escapes in a label would break every table."""
    return "".join(" " if unicodedata.category(c) in ("Cc", "Cs", "Zl", "Zp") else c for c in text)


def level(value: Any) -> str:
    """A value of a key, in full."""
    if isinstance(value, str):
        return one_line(value)
    return f"{value:.12g}".replace("inf", "∞")


def setting(place: Mapping[str, Any]) -> str:
    return ", ".join(_phrase(key, value) for key, value in place.items())


def _phrase(key: str, value: Any) -> str:
    if key == "rows":
        return counted(int(value), "row")
    if key == "snr_db":
        return "no noise" if value == math.inf else f"SNR {level(value)} dB"
    if key == "bits":
        return "no converter" if value == math.inf else counted(int(value), "bit")
    if key == "ratio":
        return f"ratio {level(value)}"
    if key == "photons":
        return f"{level(value)} photons"
    if key == "budget":
        return {"free": "free energy", "rows": "energy = rows", "search": "searched energy"}.get(
            value, f"energy {level(value)}"
        )
    if key in ("designer", "decoder", "pair", "run", "data"):
        return level(value)
    return f"{name(key)} = {level(value)}"


def number(
    value: float, half_width: float = math.nan, signed: bool = False, decimals: int = 5
) -> str:
    """Three significant digits, in at most `decimals` places; the half-width to the same place."""
    if not math.isfinite(value):
        return MISSING if math.isnan(value) else level(value)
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
    """Cut in the middle, since labels often differ only at their ends."""
    if len(text) <= length:
        return text
    return f"{text[: length // 2]}…{text[len(text) - (length - 1) // 2 :]}"
