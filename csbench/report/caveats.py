"""Sentences that say how far a study's numbers can be trusted, and what to try next."""

import re
from collections.abc import Iterator

import numpy as np

from csbench.plugins.roles import ROLE_KEYS
from csbench.report.formatting import joined, listed, name_of, setting, span, spelled
from csbench.report.study import Study, off_ratio
from csbench.report.summaries import FINISHED, design_rows, tallies


def remarks(study: Study) -> list[str]:
    """Those that any kind of experiment may need."""
    checks = [_lacking_score, _counts, _baseline, _clipped]
    checks += [_constrained, _notes, _low_ranks, _edges, _picking]
    return [sentence for check in checks for sentence in check(study)]


def losses_to_the_mean(study: Study) -> Iterator[str]:
    """Where measuring is worse than answering with the training mean, no ranking is a result."""
    if not study.has("mse") or not study.has("mse_mean_guess"):
        return
    scores = study.rows.groupby(study.keys, sort=False)[["mse", "mse_mean_guess"]].mean().dropna()
    scores = scores.reset_index().assign(pair=lambda f: f["designer"] + " + " + f["decoder"])
    if (losing := scores[scores["mse"] > scores["mse_mean_guess"]]).empty:
        return
    settings = scores["pair"].value_counts()
    named = listed(
        pair + (f" at {count} of {settings[pair]} settings" if settings[pair] > 1 else "")
        for pair, count in losing["pair"].value_counts(sort=False).items()
    )
    found = f"Some methods lose to guessing the training mean: {named}."
    if len(losing) == len(scores):
        found = "Every method loses to guessing the training mean, which needs no measurement."
    if {"mixture", "lmmse"} & {study.config_names.get(label) for label in losing["decoder"]}:
        yield f"{found} Try more training signals, more rows or less noise."
    else:
        yield (
            f"{found} Try decoders that learn from the data, 'decoders=[mixture,lmmse]', or let "
            "experiment=recommend choose. A sparse decoder needs a basis that suits the signals, "
            "and often subtract_mean=true."
        )


def blank_signals(study: Study) -> Iterator[str]:
    if not study.has("blank") or (rows := study.rows[study.rows["blank"] > 0]).empty:
        return
    names: list[str] = []
    for row in rows.drop_duplicates(["_source", "trial"]).to_dict("records"):
        arrays = study.arrays(row, "details")
        names += arrays["name"][np.isnan(arrays["psnr_db"])].tolist() if "name" in arrays else []
    which = listed(names) or f"{span(rows['blank'])} in a trial"
    yield f"Some {study.side} signals are constant, or nearly so, and count in no score: {which}."


def _lacking_score(study: Study) -> Iterator[str]:
    if study.scores and (score := study.view.score) in {*study.offered_scores} - {*study.scores}:
        yield f"No row has the score {score}, so {name_of(study.scores[0])} stands in for it."


def _counts(study: Study) -> Iterator[str]:
    if len(odd := study.rows[study.rows["_unequal"]]):
        named = listed(
            f"{designer} has a true ratio of {span(ratios, 3)}"
            for designer, ratios in odd.groupby("designer", sort=False)["true_ratio"]
        )
        why = " A complex row measures two numbers of a real signal." * study.has("complex_matrix")
        yield (
            "Methods that measured unequal counts of numbers get no verdict, rank or bold against "
            f"each other. Unlike the others at the same setting, {named}.{why}"
        )
    others = study.rows.drop(odd.index).dropna(subset="true_ratio")
    if len(off := off_ratio(others)):
        named = listed(
            f"{span(ratios, 3)} where {spelled(asked)} was asked for"
            for asked, ratios in others.groupby("ratio")["true_ratio"]
            if asked in set(off["ratio"])
        )
        has_coils = any(source.config.get("coils", {}).get("path") for source in study.sources)
        why = "every coil's numbers" if has_coils else "padding and whole rows"
        yield (
            f"With {why}, the true ratio is {named}. Scores can be compared only at equal true "
            "ratios."
        )


def _baseline(study: Study) -> Iterator[str]:
    if study.has("zero_level") and (levels := set(study.rows["zero_level"].dropna()) - {0}):
        yield (
            f"An offset of {span(levels)} is taken as the baseline: it counts neither as signal "
            "for the SNR nor in any score. zero_level=0 makes it count."
        )


def _clipped(study: Study) -> Iterator[str]:
    if study.has("clipped_share") and (rows := study.rows[study.rows["clipped_share"] > 0]).size:
        keys = ["designer", "bits"] if study.has("bits") else ["designer"]
        named = listed(
            f"{span(100 * shares, 2)}% for {setting(dict(zip(keys, place, strict=True)))}"
            for place, shares in rows.groupby(keys, sort=False)["clipped_share"]
        )
        yield (
            f"The converter clipped some measurements: {named}. Its range comes from the training "
            "signals, and more bits widen it."
        )


def _constrained(study: Study) -> Iterator[str]:
    if named := listed(
        f"{label} ({kept if isinstance(kept, str) else 'as configured'})"
        for source in study.sources
        for label, (_, node) in source.methods("designer").items()
        if (kept := node.get("constraint"))
    ):
        yield f"Designed under a constraint: {named}."


def _notes(study: Study) -> Iterator[str]:
    if study.has("designer_note"):
        keys = study.varying(study.without("designer"))
        for row in study.rows.dropna(subset="designer_note").query("trial == 0").to_dict("records"):
            place = joined(row["designer"], setting({key: row[key] for key in keys}), by=", ")
            yield f"{place}: {row['designer_note']}"


def _low_ranks(study: Study) -> Iterator[str]:
    if not study.has("rank") or not study.has("rows"):
        return
    low = study.rows[study.rows["rank"] < study.rows["rows"]]
    largest = low[low["rows"] == low.groupby("designer")["rows"].transform("max")]
    if named := listed(
        f"{designer} has rank {span(part['rank'])} at {rows:.0f} rows"
        for (designer, rows), part in largest.groupby(["designer", "rows"], sort=False)
    ):
        yield (
            f"Some matrices have a lower rank than their row count: {named}. Their other rows see "
            "nothing new of a signal."
        )


def _edges(study: Study) -> Iterator[str]:
    if study.has("tuned_edge"):
        named = listed(
            f"{row['tuned_edge']} of {' + '.join(row[role] for role in study.roles)}"
            for row in study.rows.dropna(subset="tuned_edge").to_dict("records")
        )
        yield (
            f"The least or the greatest candidate won for {named}. A better value may lie beyond "
            "that edge: add candidates there."
        )


def _picking(study: Study) -> Iterator[str]:
    prefixes = tuple(f"{key}." for key in ROLE_KEYS)
    swept = [key for key in study.varying(study.outer) if key.startswith(prefixes)]
    # From Python, one class with several settings gets labels such as "omp (basis=dct)".
    labels = [str(label) for role in study.roles for label in study.levels[role]]
    stems = [match[1] for label in labels if (match := re.fullmatch(r"(\w+) \(\w+=.*\)", label))]
    fault = f"is picking on {study.side} data, and flatters it. To choose on validation signals,"
    if stems and study.scores and not study.has("chosen"):
        yield f"Picking the best {stems[0]} {fault} give the objects as one list under one label."
    elif swept and study.scores:
        yield f"Picking the best {swept[0]} {fault} write '{swept[0]}={{candidates:[...]}}'."


def problems(study: Study) -> str:
    """What went wrong, or is not done."""
    totals, rows = tallies(study.rows, ["_source"]).sum(), study.rows
    fates = (("failed", "failed"), ("pending", "are not computed yet"))
    said = [f"{totals[key]:,} of {len(rows):,} rows {fate}." for key, fate in fates if totals[key]]
    if said and totals["trials_ok"]:
        said.append("The means leave them out, which may flatter a method.")
        said.append("In rankings and verdicts, a failure loses." if totals["failed"] else "")
        if study.baseline and study.baseline not in set(rows.query("status == 'ok'")[study.role]):
            said.append(f"The baseline, {study.baseline}, has no results: set another.")
    if totals.get("unconverged"):
        designs = design_rows(study)[0].dropna(subset="designer_status")
        stopped = designs[~designs["designer_status"].isin(FINISHED)]
        tally = stopped.groupby(["designer", "designer_status"], sort=False).size()
        named = listed(f"{name}: {status} × {n}" for (name, status), n in tally.items())
        said.append(f"{len(stopped):,} of {len(designs):,} designs did not converge ({named}).")
    for key, fate in (
        ("unsolved", "were not solved; their answers count in the means"),
        ("fallbacks", "were solved again through cvxpy"),
    ):
        if totals.get(key):
            said.append(f"{totals[key]:,} of {totals['signals']:,} signals {fate}.")
    return joined(*said)
