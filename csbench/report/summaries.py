"""The tables that describe a study's scores. The first is the summary."""

from collections.abc import Iterator, Mapping, Sequence

import pandas as pd

from csbench.report import statistics
from csbench.report.formatting import PAPER_PROTOCOL, joined, name_of, rounded, span
from csbench.report.study import METHODS, Study, described, groups, off_ratio
from csbench.report.table import Column, Table, count, number, text

INTERVALS = "Means over trials, ± half the 95% interval."
FINISHED = ("ok", "converged")
CHOSEN = "the chosen pair"
_DESIGN_HEADINGS = {"ric_median": "median RIC", "ric_test_median": "median held-out RIC"} | {
    f"{kind}_{level}{suffix}": joined(side, kind.removeprefix("distortion"), heading)
    for kind in ("distortion", "centred")
    for suffix, side in (("", ""), ("_test", "held-out"))
    for level, heading in (("median", "median"), ("p90", "90%"), ("p99", "99%"))
}
_DESIGN_HEADINGS |= {"coherence": "coherence", "rank": "rank", "energy_used": "energy used"}
_TIMINGS = {
    "design_seconds": "design (s)",
    "prior_seconds": "learn the prior (s)",
    "fit_seconds": "fit to the matrix (s)",
    "signal_seconds": "decode a signal (s)",
}
PROBLEMS = ("failed", "pending", "unconverged", "unsolved", "fallbacks")


def keyed(
    study: Study, name: str, title: str, caption: str, frame: pd.DataFrame, columns: list[Column]
) -> Table:
    """A table led by the keys that vary. Those that do not are named once, in the caption.

    What its scores need beside them is added: the true ratio, the peak, and any problems.
    """
    rows, keys = study.rows, [key for key in study.keys if key in frame]
    shown = [key for key in keys if key in (*study.varying(), study.role)]
    fixed = {key: study.levels[key][0] for key in keys if key not in shown and key != "run"}
    lead = [text(key, is_text=str in map(type, study.levels[key])) for key in shown]
    peak = peak_note(study, *frame, *frame.get("score", ()))
    for column, applies in (("true_ratio", {"rows", "ratio"} & {*keys}), ("peak", peak)):
        if applies and study.has(column):
            frame = frame.merge(rows.groupby(keys, sort=False)[column].mean(), "left", on=keys)
    if "true_ratio" in frame and (len(off_ratio(rows)) or rows["_unequal"].any()):
        lead.append(count("true_ratio", digits=3))
    lead += columns + [count(c) for c in PROBLEMS if c in frame and frame[c].any()]
    setting = f"Setting: {described(fixed, rows)}." if fixed else ""
    caption = joined(setting, caption, peak, protocol_note(study))
    return Table(name, title, caption, frame, lead)


def peak_note(study: Study, *scores: str) -> str:
    if not any(score.startswith(("psnr_db", "ssim")) for score in scores):
        return ""
    if study.has("peak"):
        return f"The peak of the scale is {span(study.rows['peak'].dropna())}."
    return "The peak of the scale is the range of the training values."


def protocol_note(study: Study) -> str:
    partly = "Runs with holdout=0 follow the paper's protocol: tested on the training signals."
    return {"test": "", "training": PAPER_PROTOCOL}.get(study.side, partly)


def means(rows: pd.DataFrame, keys: Sequence[str], scores: Sequence[str]) -> pd.DataFrame:
    """The keys, and SCORE, SCORE_low and SCORE_high for each score that some row has."""
    frame = rows[list(keys)].drop_duplicates().reset_index(drop=True)
    for score in scores:
        if score in rows and rows[score].notna().any():
            found = statistics.intervals(rows, keys, score)
            frame[[score, f"{score}_low", f"{score}_high"]] = found[["mean", "low", "high"]]
            if score in ("ric", "ric_test"):
                frame[f"{score}_median"] = found["median"]
    return frame


def numbers(frame: pd.DataFrame, headings: Mapping[str, str], bare: bool = False) -> list[Column]:
    """`bare` leaves the intervals to the CSV file, where a table would be too wide with them."""

    def mean_alone(name: str) -> Column:
        return Column(headings[name], lambda line: rounded(line[name], decimals=3))

    present = [name for name in headings if name in frame]
    return [mean_alone(name) if bare else number(name, headings[name]) for name in present]


def tallies(rows: pd.DataFrame, keys: Sequence[str]) -> pd.DataFrame:
    status = rows["status"]
    flags = {"trials_ok": status == "ok", "failed": statistics.has_failed(rows)}
    flags["pending"] = status == "pending"
    if "designer_status" in rows:
        flags["unconverged"] = ~rows["designer_status"].fillna("ok").isin(FINISHED)
    flags |= {name: rows[name] for name in ("signals", "unsolved", "fallbacks") if name in rows}
    flags |= {"chosen": rows["chosen"].eq(True)} if "chosen" in rows else {}
    totals = pd.DataFrame(flags).groupby([rows[key] for key in keys], sort=False).sum()
    return totals.astype(int).reset_index(drop=True)


def design_rows(study: Study) -> tuple[pd.DataFrame, list[str]]:
    """One row for each matrix, and the keys that place it."""
    keys = study.without(*study.presentation.sharing_a_matrix)
    # A designer that is told the noise level, or is tuned for a decoder, makes one for each.
    for key in study.varying(study.presentation.sharing_a_matrix) if study.has("matrix") else ():
        files = study.rows["matrix"].str.rpartition("/")[2].where(study.rows["matrix"].notna())
        others = [study.rows[other] for other in (*study.without(key), "trial", "_source")]
        if files.groupby(others).nunique().max() > 1:
            keys = [other for other in study.keys if other in (*keys, key)]
    return study.rows.drop_duplicates([*keys, "trial"]), keys


def summary(
    study: Study,
    scores: Sequence[str],
    *,
    references: Mapping[str, str] = {},
    counts: Sequence[str] = (),
    of_matrices: bool = False,
    caption: str = "",
) -> Table:
    """Means of `scores`, the paired difference from the baseline, and what went wrong.

    `references` are headings by column, for values that need no interval.
    """
    rows, keys = design_rows(study) if of_matrices else (study.rows, study.keys)
    if study.has("ric_floor") and not floor_covers_all_trials(rows):
        rows = rows.assign(ric_in_floor_trials=rows["ric"].where(rows["ric_floor"].notna()))
        references = {**references, "ric_in_floor_trials": "RIC there"}
        caption = 'Only some trials have a lower bound; "RIC there" is their training RIC.'
    frame = means(rows, keys, [*scores, *references, "mse_mean_guess"]).join(tallies(rows, keys))
    columns = numbers(frame, {name: name_of(name) for name in scores})
    columns += numbers(frame, references, bare=True) + [count(c) for c in counts if c in frame]
    caption = joined(INTERVALS if rows["trial"].nunique() > 1 else "Means of one trial.", caption)
    if rival(study) and len(found := differences(study, main := study.scores[0])):
        frame = frame.merge(found.drop(columns="pairs"), "left", on=keys)
        columns += [number("difference", f"minus {rival(study)}", True, main), text("verdict")]
        caption += f" The difference is in {name_of(main)}, paired by {study.unit}"
        caption += "." if study.unit == "trial" else ", ± half the 95% interval."
    return keyed(study, "summary", "Summary", caption, frame, columns)


def floor_covers_all_trials(rows: pd.DataFrame) -> bool:
    """If not, its mean bounds no mean of all the trials."""
    if "ric_floor" not in rows or "ric" not in rows:
        return True
    return rows["ric_floor"][rows["ric"].notna() & (rows["budget"] != "free")].notna().all()


def rival(study: Study) -> str | None:
    """What the methods are compared with; None if there is nothing to compare."""
    if not study.baseline or not study.scores:
        return None
    return CHOSEN if len(study.chosen) and study.view.baseline is None else study.baseline


def differences(study: Study, score: str) -> pd.DataFrame:
    """From the `rival`. Each job of a multirun has chosen a pair of its own."""
    cases, settings = [(study.samples, {study.role: str(study.baseline)})], study.without(*METHODS)
    if rival(study) == CHOSEN:
        cases = [
            (study.samples.merge(chosen[settings]), chosen[study.roles].iloc[0].to_dict())
            for _, chosen in groups(study.chosen, settings)
        ]
    found = pd.concat(
        statistics.paired_differences(rows, study.keys, score, base, study.higher_is_better(score))
        for rows, base in cases
    )
    names = {"mean": "difference", "low": "difference_low", "high": "difference_high"}
    return found.drop(columns="median").rename(columns=names | {"count": "pairs"})


def means_table(study: Study, name: str, title: str, headings: Mapping[str, str]) -> list[Table]:
    """The means of some scores, by their `headings`; no table if no row has any of them."""
    frame = means(study.rows, study.keys, list(headings))
    columns = numbers(frame, headings)
    return [keyed(study, name, title, INTERVALS, frame, columns)] if columns else []


def design_table(study: Study) -> Iterator[Table]:
    frame = means(*design_rows(study), ["ric", "ric_test", *_DESIGN_HEADINGS])
    caption = (
        "The RIC's median over trials; then means over trials of the quantiles of |gain − 1|, the "
        "coherence, the rank and the energy. Centred: rescaled to a median training gain of 1."
    )
    if columns := numbers(frame, _DESIGN_HEADINGS, bare=True):
        yield keyed(study, "designs", "Distortion", caption, frame, columns)


def tuning_table(study: Study) -> Iterator[Table]:
    if study.has("tuned"):
        won = study.rows.groupby([*study.keys, "tuned"], sort=False).size().rename("trials")
        caption = "The candidates that won on validation signals, and in how many trials."
        columns = [text("tuned", "winner"), count("trials")]
        yield keyed(study, "tuning", "Tuned settings", caption, won.reset_index(), columns)


def sensor_table(study: Study) -> Iterator[Table]:
    rows, keys = design_rows(study)
    found = [(row, study.sensors(row)) for row in rows.query("trial == 0").to_dict("records")]
    if frames := [pd.DataFrame({key: row[key] for key in keys} | at) for row, at in found if at]:
        frame = pd.concat(frames, ignore_index=True)
        caption = "Where each row of a matrix reads the signal, in trial 0. All count from 0."
        columns = [count(name, name, digits=6) for name in frame.columns.drop(keys)]
        yield keyed(study, "sensors", "Sensors", caption, frame, columns)


def timings(study: Study) -> Iterator[Table]:
    """Apart from the other tables, which are the same bytes in every run."""
    rows, keys, scores = study.rows, study.keys, study.scores[:1]
    if study.has("decode_seconds"):
        rows = rows.assign(signal_seconds=rows["decode_seconds"] / rows["signals"])
    if present := [name for name in _TIMINGS if name in rows]:
        frame = means(rows, keys, scores)
        frame[present] = rows.groupby(keys, sort=False)[present].median().to_numpy()
        columns = numbers(frame, {score: name_of(score) for score in scores} | _TIMINGS)
        caption = "Median wall time inside the method, on one thread unless it was given more."
        if study.has("kept_step"):
            caption += " A network is trained in its fit, or under end_to_end in the design."
        yield keyed(study, "timings", "Error and time", caption, frame, columns)


def failures(study: Study) -> Iterator[Table]:
    keys = [*study.roles, "status", "cause"]
    if len(failed := study.rows[statistics.has_failed(study.rows)].reindex(columns=keys)):
        frame = failed.groupby(keys, sort=False, dropna=False).size().reset_index(name="failed")
        columns = [*map(text, keys), count("failed", "rows")]
        yield Table("failures", "Failures", "The tracebacks are in failures.log.", frame, columns)
