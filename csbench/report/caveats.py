"""Sentences that say how far a study's numbers can be trusted, and what to try next."""

import re

import pandas as pd

from csbench.report import words
from csbench.report.study import METHODS, Study
from csbench.report.summaries import design_rows

NAMED = 4


def losses_to_the_mean(study: Study) -> list[str]:
    """Where measuring is worse than answering with the training mean, no ranking is a result."""
    if not study.has("mse") or not study.has("mse_mean_guess"):
        return []
    scores = study.rows.groupby(study.keys, sort=False)[["mse", "mse_mean_guess"]].mean().dropna()
    scores = scores.reset_index().assign(ratio=lambda f: f["mse"] / f["mse_mean_guess"])
    scores["pair"] = scores["designer"] + " + " + scores["decoder"]
    if (losing := scores[scores["ratio"] > 1]).empty:
        return []
    if len(losing) == len(scores):
        best = scores.loc[scores["ratio"].idxmin()]
        found = (
            f"Every method loses to guessing the training mean. The nearest, {best['pair']}, has "
            f"an MSE of {words.number(best['mse'])}; guessing, with no measurement at all, gives "
            f"{words.number(best['mse_mean_guess'])}."
        )
    else:
        settings = scores["pair"].value_counts()
        counts = losing["pair"].value_counts(sort=False)
        named = [
            pair + (f" at {count} of {settings[pair]} settings" if settings[pair] > 1 else "")
            for pair, count in counts.items()
        ]
        found = f"Some methods lose to guessing the training mean: {_listed(named)}."
    if {"mixture", "lmmse"} & {study.config_names.get(label) for label in losing["decoder"]}:
        return [f"{found} Try more training signals, more rows or less noise."]
    return [
        f"{found} Try decoders that learn from the data, 'decoders=[mixture,lmmse]', or let "
        "experiment=recommend choose. A sparse decoder needs a basis that suits the signals, and "
        "often subtract_mean=true."
    ]


def low_ranks(study: Study) -> list[str]:
    if not study.has("rank"):
        return []
    designs = design_rows(study)[0]
    low = designs[designs["rank"] < designs["rows"]]
    named = [
        f"{designer} has rank {_span(part.loc[part['rows'] == part['rows'].max(), 'rank'])} at "
        f"{part['rows'].max()} rows"
        for designer, part in low.groupby("designer", sort=False)
    ]
    found = f"Some matrices have a lower rank than their row count: {_listed(named)}."
    return [f"{found} Their other rows see nothing new of a signal."] if named else []


def doubled_rows(study: Study) -> list[str]:
    if not study.has("complex_matrix") or study.is_complex:
        return []
    names = study.rows.loc[study.rows["complex_matrix"].eq(True), "designer"].unique()
    return [
        "A complex row measures two numbers of a real signal, so at equal rows "
        f"{_listed(list(names))} gets up to twice as many as a real matrix does."
    ]


def constrained(study: Study) -> list[str]:
    nodes = [each for s in study.sources for each in (s.config.get("designers") or {}).items()]
    named = [
        f"{node.get('label') or name} ({kept if isinstance(kept, str) else 'as configured'})"
        for name, node in nodes
        if isinstance(node, dict) and (kept := node.get("constraint"))
    ]
    listed = _listed([words.one_line(each) for each in dict.fromkeys(named)])
    return [f"Designed under a constraint: {listed}."] if named else []


def picking_on_test_data(study: Study) -> list[str]:
    swept = [
        key for key in study.varying(study.outer) if key.startswith(("designers.", "decoders."))
    ]
    # From Python, one class with several settings gets labels such as "omp (basis=dct)".
    labels = [str(label) for role in METHODS for label in study.levels.get(role, [])]
    stems = [match[1] for label in labels if (match := re.fullmatch(r"(\w+) \(\w+=.*\)", label))]
    if stems and study.scores and not study.has("chosen"):
        return [
            f"Picking the best {stems[0]} here is picking on test data, and flatters it. "
            "To choose on validation signals, give the objects as one list under one label."
        ]
    if not swept or not study.scores:
        return []
    return [
        f"Picking the best {swept[0]} from this sweep is picking on test data, and flatters it. To "
        f"choose on validation signals, write '{swept[0]}={{candidates:[...]}}'."
    ]


def _span(values: pd.Series) -> str:
    return " to ".join(dict.fromkeys(f"{end:.0f}" for end in (values.min(), values.max())))


def _listed(items: list[str]) -> str:
    more = f"; and {len(items) - NAMED} more" if len(items) > NAMED else ""
    return "; ".join(words.shortened(item, 120) for item in items[:NAMED]) + more
