"""results/README.md."""

import shlex
from collections.abc import Callable, Iterator

import pandas as pd

from csbench.report.formatting import spelled
from paper import beyond
from paper.claims import judge
from paper.publish import Publication

_INTRODUCTION = """\
# Results

`./reproduce.sh` writes this folder, and computes every verdict and number on this page from the
tables in it. "Better" and "worse" mean that the 95% interval of the difference, paired by trial,
excludes zero. The paper prints no values, so only its orderings can be tested.

## The paper's claims

These runs follow the paper's protocol: they test on the training signals, with every matrix at a
trace of exactly b, except that the bounds are tested on AMUSE's own scale."""

_QUICK = "> A quick look: with so few trials the bands are wide, and some settings undecided."

_PAPER = {
    "figure1": "Figure 1",
    "energy_map": "Where AMUSE beats PCA",
    "figure2": "Figure 2",
    "figure2_regimes": "Figure 2 at fixed energies",
    "theory": "Theorem 1 and Corollary 1",
    "proposition": "Proposition 1",
    "fountain": "Nested rows",
}
_BEYOND: dict[str, tuple[str, Callable[[pd.DataFrame], str]]] = {
    "prefixes": ("The fountain: one matrix for every row count", beyond.prefixes),
    "stopping": ("The fountain: stopping when there is enough", beyond.stopping),
    "fair_ric_squares": ("Figure 1 on held-out sub-pixel squares", beyond.fair_ric),
    "fair_ric_digits": ("Figure 1 on held-out digits", beyond.fair_ric),
    "fair_recovery_squares": ("Figure 2 on held-out sub-pixel squares", beyond.fair_recovery),
    "fair_recovery_digits": ("Figure 2 on held-out digits", beyond.fair_recovery),
    "learned_squares": ("Figure 2 with a learned prior, on held-out squares", beyond.decoders),
    "learned_subpixel": ("The same on held-out sub-pixel squares", beyond.decoders),
    "photos": ("A photograph from a tenth as many numbers", beyond.photos),
    "designers_squares": ("All designers on the squares", beyond.designers),
    "designers_digits": ("All designers on the digits", beyond.designers),
    "trade_off": ("Rows, energy and RIC on the squares", beyond.trade_off),
    "decoders_squares": ("Designers × decoders on the squares", beyond.decoders),
    "decoders_digits": ("Designers × decoders on the digits", beyond.decoders),
    "transition_signed": ("Phase transition, signed", beyond.transition),
    "transition_nonnegative": ("Phase transition, non-negative", beyond.transition),
}


def markdown(publication: Publication, is_quick: bool) -> str:
    notice = [_QUICK] if is_quick else []
    return "\n\n".join([*notice, *_paragraphs(publication)]) + "\n"


def _paragraphs(publication: Publication) -> Iterator[str]:
    yield _INTRODUCTION
    claims = [(c.text, f"**{c.verdict}**", c.evidence) for c in judge(publication.tables)]
    yield beyond.markdown(
        pd.DataFrame(claims, columns=["claim", "verdict", "evidence"]).set_index("claim")
    )
    yield "### Settings that the paper leaves open"
    yield beyond.markdown(_settings(publication))
    for name, title in _PAPER.items():
        yield from _section(publication, name, title)
    present = [name for name in _BEYOND if name in publication.tables]
    if present:
        yield "## Beyond the paper"
    for name in present:
        title, describe = _BEYOND[name]
        table = f"{name} summary" if describe is beyond.transition else name
        yield from _section(publication, name, title, describe(publication.tables[table]))


def _section(publication: Publication, name: str, title: str, *text: str) -> Iterator[str]:
    yield f"### {title}"
    yield from text
    for picture in publication.figures[name]:
        yield f'<img src="{name}/{picture.name}.png" alt="{title}" width="{_width(picture.png)}">'
    # Of a key that was given twice, the last value counts.
    arguments = {
        a.partition("=")[0]: a for a in shlex.split(publication.manifests[name]["command"])
    }
    command = shlex.join(a for key, a in arguments.items() if key not in ("out", "jobs", "report"))
    yield f"[Summary]({name}/summary.md), [all trials]({name}/trials.csv). `{command}`"


def _width(png: bytes) -> int:
    """A size on screen at which all the figures' text is equally large."""
    return int.from_bytes(png[16:20]) * 2 // 5


def _settings(publication: Publication) -> pd.DataFrame:
    first, second = (publication.manifests[name]["config"] for name in ("figure1", "figure2"))
    data, decoder = first["data"], second["decoders"]["bpdn"]

    def listed(values: list[float]) -> str:
        return ", ".join(map(spelled, values))

    chosen = {
        "images": f"a square of side {data['square_size']} in steps of {data['step']}: "
        f"{publication.manifests['figure1']['data']['signals']} images",
        "Figure 1": f"energy {first['energy']}; {listed(first['rows'])} rows; "
        f"{first['trials']} trials",
        "PCA": f"of the {first['designers']['pca']['of']}, with equally long rows",
        "AMUSE": f"the {first['designers']['amuse']['loss_bound']} L_max; ties, zero steps and "
        "the energy search as in docs/method.md",
        "Figure 2": f"{second['rows']} rows; {listed(second['snr_db'])} dB; "
        f"{second['trials']} trials of {second['test_signals']} images",
        "noise": "after sensing, with the one variance that gives a Gaussian matrix the stated SNR",
        "BPDN": f"in {decoder['basis']}, with the radius at the χ² quantile {decoder['quantile']}",
    }
    return pd.Series(chosen, name="our choice").rename_axis("setting").to_frame()
