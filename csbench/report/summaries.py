"""The tables that describe a study's scores. The first is the summary."""

from collections.abc import Mapping, Sequence

import pandas as pd

from csbench.report import statistics, words
from csbench.report.study import METHODS, Study
from csbench.report.table import Column, Table, count, number, text

INTERVALS = "Means over trials, ± half the 95% interval."
FINISHED = ("ok", "converged")
_QUANTILES = {
    f"distortion_{level}{suffix}": f"{side}{heading}"
    for suffix, side in (("", ""), ("_test", "held-out "))
    for level, heading in (("median", "median"), ("p90", "90%"), ("p99", "99%"))
} | {
    f"centred_{level}{suffix}": f"{side}centred {heading}"
    for suffix, side in (("", ""), ("_test", "held-out "))
    for level, heading in (("median", "median"), ("p99", "99%"))
}
PROBLEMS = ("failed", "pending", "unconverged", "unsolved", "fallbacks")


def keyed(
    study: Study,
    name: str,
    title: str,
    caption: str,
    frame: pd.DataFrame,
    columns: list[Column],
    across: bool = False,
) -> Table:
    """A table led by the keys that vary. Those that do not are named once, in the caption.

    With `across`, the settings are the table's columns, and only the methods lead it.
    """
    keys = [key for key in study.keys if key in frame or (across and key not in study.varying())]
    shown = [key for key in keys if key in (*study.varying(), study.role)]
    fixed = {key: study.levels[key][0] for key in keys if key not in shown and key != "run"}
    notes = [f"Setting: {words.setting(fixed)}." if fixed else "", caption, protocol_note(study)]
    shown = [key for key in METHODS if key in shown] if across else shown
    lead = [text(key, is_text=key in METHODS or _has_text(study, key)) for key in shown]
    return Table(name, title, " ".join(filter(None, notes)), frame, lead + columns)


def protocol_note(study: Study) -> str:
    on_training = [source.tests_on_training_signals for source in study.sources]
    if not any(on_training):
        return ""
    return words.PAPER_PROTOCOL if all(on_training) else words.PARTLY_PAPER_PROTOCOL


def _has_text(study: Study, key: str) -> bool:
    return any(isinstance(level, str) for level in study.levels[key])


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
        return Column(headings[name], lambda line: words.number(line[name], decimals=3))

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


def problem_columns(frame: pd.DataFrame) -> list[Column]:
    return [count(name) for name in PROBLEMS if name in frame and frame[name].any()]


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
    only_in_csv: Sequence[str] = (),
    counts: Sequence[str] = (),
    of_matrices: bool = False,
    paired: bool = True,
    caption: str = "",
) -> Table:
    """Means of `scores`, the paired difference from the baseline, and what went wrong.

    `references` are headings by column, for values that need no interval.
    """
    rows, keys = design_rows(study) if of_matrices else (study.rows, study.keys)
    frame = means(rows, keys, [*scores, *references, *only_in_csv]).join(tallies(rows, keys))
    columns = numbers(frame, {name: words.name(name) for name in scores})
    if "ric_floor" in frame and not floor_covers_all_trials(rows):
        frame = frame.join(_beside_the_floor(rows, keys))
        references = {**references, "ric_in_floor_trials": "RIC there"}
    columns += numbers(frame, references, bare=True) + [count(c) for c in counts if c in frame]
    if not caption:
        caption = INTERVALS if rows["trial"].nunique() > 1 else "One trial, so no intervals."
    if "ric_in_floor_trials" in frame:
        caption += ' Only some trials have a lower bound; "RIC there" is their training RIC.'
    if paired and study.baseline and study.scores and len(found := _main_differences(study)):
        main, frame = study.scores[0], frame.merge(found, on=keys, how="left")
        heading = f"minus {study.baseline}"
        columns += [number("difference", heading, signed=True, score=main), text("verdict")]
        is_mixed = len(study.scores) > 1 and rows[main].count() < rows[study.scores[1]].count()
        where = " where there is one" if is_mixed else ""
        caption += f" The difference is in {words.name(main)}{where}, paired by trial."
    return keyed(study, "summary", "Summary", caption, frame, columns + problem_columns(frame))


def floor_covers_all_trials(rows: pd.DataFrame) -> bool:
    """If not, its mean bounds no mean of all the trials."""
    if "ric_floor" not in rows or "ric" not in rows:
        return True
    return bool(
        rows.loc[rows["ric"].notna() & (rows["budget"] != "free"), "ric_floor"].notna().all()
    )


def _beside_the_floor(rows: pd.DataFrame, keys: Sequence[str]) -> pd.DataFrame:
    same = rows["ric"].where(rows["ric_floor"].notna())
    found = statistics.intervals(rows.assign(same=same), keys, "same")
    return pd.DataFrame({"floor_trials": found["count"], "ric_in_floor_trials": found["mean"]})


def _main_differences(study: Study) -> pd.DataFrame:
    """A row that lacks the main score has the next one in its place."""
    main = study.rows[study.scores].bfill(axis=1).iloc[:, 0]
    rows = study.rows.assign(**{study.scores[0]: main})
    return differences(study, rows, study.scores[0]).drop(columns="pairs")


def differences(study: Study, rows: pd.DataFrame, score: str) -> pd.DataFrame:
    assert study.baseline is not None
    found = statistics.paired_differences(
        rows, study.keys, score, study.baseline, study.role, study.higher_is_better(score)
    )
    names = {"mean": "difference", "low": "difference_low", "high": "difference_high"}
    return found.drop(columns="median").rename(columns=names | {"count": "pairs"})


def means_table(study: Study, name: str, title: str, headings: Mapping[str, str]) -> list[Table]:
    """The means of some scores, by their `headings`; no table if no row has any of them."""
    frame = means(study.rows, study.keys, list(headings))
    columns = numbers(frame, headings)
    return [keyed(study, name, title, INTERVALS, frame, columns)] if columns else []


def design_table(study: Study) -> list[Table]:
    if not study.has("ric"):
        return []
    rows, keys = design_rows(study)
    plain = {"coherence": "coherence", "rank": "rank", "energy_used": "energy used"}
    frame = means(rows, keys, ["ric", "ric_test", *_QUANTILES, *plain])
    headings = {"ric_median": "median RIC", "ric_test_median": "median held-out RIC"}
    headings |= _QUANTILES | plain
    caption = (
        "The RIC's median over trials; then means over trials of the quantiles of "
        "|gain − 1|, the coherence, the rank and the energy. Centred: rescaled to a median "
        "training gain of 1."
    )
    columns = numbers(frame, headings, bare=True)
    return [keyed(study, "designs", "Distortion", caption, frame, columns)]


def tuning_table(study: Study) -> list[Table]:
    if not study.has("tuned"):
        return []
    won = study.rows.groupby([*study.keys, "tuned"], sort=False).size().reset_index(name="trials")
    caption = "The candidates that won on validation signals, and in how many trials."
    columns = [text("tuned", "winner"), count("trials")]
    return [keyed(study, "tuning", "Tuned settings", caption, won, columns)]


def timings(study: Study) -> list[Table]:
    """Apart from the other tables, which are the same bytes in every run."""
    keys = study.without(*(k for k in study.presentation.sharing_a_matrix if k not in METHODS))
    rows = study.rows
    if study.has("decode_seconds"):
        rows = rows.assign(signal_seconds=rows["decode_seconds"] / rows["signals"])
    headings = {
        "design_seconds": "design (s)",
        "prior_seconds": "learn the prior (s)",
        "signal_seconds": "decode a signal (s)",
    }
    if not (present := [name for name in headings if name in rows]):
        return []
    frame = rows.groupby(keys, sort=False)[present].median().reset_index()
    caption = "Median wall time inside the method, on one thread, over all rows at each setting."
    return [keyed(study, "timings", "Timings", caption, frame, numbers(frame, headings))]


def problems(study: Study) -> list[str]:
    """Sentences on what went wrong, or is not done."""
    totals = tallies(study.rows, ["_source"]).sum()
    found = []
    if totals["failed"]:
        found.append(f"{totals['failed']:,} of {len(study.rows):,} rows failed.")
    if totals["pending"]:
        found.append(f"{totals['pending']:,} of {len(study.rows):,} rows are not computed yet.")
    if found and totals["trials_ok"]:
        ranked = " In rankings and verdicts, a failure loses." if totals["failed"] else ""
        found.append(f"The means leave them out, which may flatter a method.{ranked}")
        if study.baseline and study.baseline not in set(
            study.rows.query("status == 'ok'")[study.role]
        ):
            found.append(f"The baseline, {study.baseline}, has no results: set another.")
    if totals.get("unconverged"):
        designs = design_rows(study)[0].dropna(subset="designer_status")
        stopped = designs[~designs["designer_status"].isin(FINISHED)]
        tally = stopped.groupby(["designer", "designer_status"], sort=False).size()
        listed = "; ".join(f"{name}: {status} × {n}" for (name, status), n in tally.items())
        found.append(
            f"{len(stopped):,} of {len(designs):,} designs stopped before converging "
            f"({words.shortened(words.one_line(listed), 300)})."
        )
    for name, fate in (
        ("unsolved", "were not solved; their answers count in the means"),
        ("fallbacks", "were solved again through cvxpy"),
    ):
        if totals.get(name):
            found.append(f"{totals[name]:,} of {totals['signals']:,} signals {fate}.")
    return found


def failures(study: Study) -> list[Table]:
    failed = study.rows[statistics.has_failed(study.rows)]
    if failed.empty:
        return []
    keys = [*(role for role in METHODS if role in study.keys), "status", "cause"]
    failed = failed.reindex(columns=keys).fillna("")
    frame = failed.groupby(keys, sort=False).size().reset_index(name="failed")
    columns = [*map(text, keys), count("failed", "rows")]
    return [Table("failures", "Failures", "The tracebacks are in failures.log.", frame, columns)]
