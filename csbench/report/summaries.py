"""The tables that describe a study's scores. The first is the summary."""

from collections.abc import Sequence

import pandas as pd

from csbench.report import statistics, words
from csbench.report.protocol import PAPER_PROTOCOL, PARTLY_PAPER_PROTOCOL
from csbench.report.study import METHODS, Study
from csbench.report.table import Column, Table, count, number, text
from csbench.report.transition import fitted_transition

INTERVALS = "Means over trials, ± half the 95% interval."
FINISHED = ("ok", "converged")
_BOUNDS = {
    "ric_floor": "floor",
    "theorem_1": "Theorem 1",
    "corollary_1": "Corollary 1",
    "regret_bound": "regret bound",
}
_PERTURBED = {
    "unperturbed": "unperturbed",
    "perturbed_random": "random",
    "perturbed_worst": "worst found",
    "proposition_1": "Proposition 1",
    "perturbation_bound": "sound bound",
}
_QUANTILES = {
    f"distortion_{level}{suffix}": f"{side}{heading}"
    for suffix, side in (("", ""), ("_test", "held-out "))
    for level, heading in (("median", "median"), ("p90", "90%"), ("p99", "99%"))
} | {
    f"centred_{level}{suffix}": f"{side}centred {heading}"
    for suffix, side in (("", ""), ("_test", "held-out "))
    for level, heading in (("median", "median"), ("p99", "99%"))
}
_RECOVERY = {
    "nmse_db": "NMSE (dB)",
    "psnr_db": "PSNR (dB)",
    "exact_rate": "exact",
    "measured_snr_db": "measured SNR (dB)",
    "mse_mean_guess": "mean guess MSE",
}
PROBLEMS = ("failed", "pending", "unconverged", "unsolved", "fallbacks")


def keyed(
    study: Study, name: str, title: str, caption: str, frame: pd.DataFrame, columns: list[Column]
) -> Table:
    """A table led by the keys that vary. Those that do not are named once, in the caption."""
    keys = [key for key in study.keys if key in frame]
    shown = [key for key in keys if key in (*study.varying(), study.role)]
    fixed = {key: study.levels[key][0] for key in keys if key not in shown and key != "run"}
    on_training = [source.tests_on_training_signals for source in study.sources]
    notes = [f"Setting: {words.setting(fixed)}." if fixed else "", caption]
    if any(on_training):
        notes.append(PAPER_PROTOCOL if all(on_training) else PARTLY_PAPER_PROTOCOL)
    lead = [text(key, is_text=key in METHODS or _has_text(study, key)) for key in shown]
    return Table(name, title, " ".join(filter(None, notes)), frame, lead + columns)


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


def _numbers(frame: pd.DataFrame, headings: dict[str, str], bare: bool = False) -> list[Column]:
    """`bare` leaves the intervals to the CSV file, where a table would be too wide with them."""

    def mean_alone(name: str) -> Column:
        return Column(headings[name], lambda line: words.number(line[name], decimals=3))

    present = [name for name in headings if name in frame]
    return [
        mean_alone(name) if bare else number(name, headings[name], is_mse=name.startswith("mse"))
        for name in present
    ]


def _counts(rows: pd.DataFrame, keys: Sequence[str]) -> pd.DataFrame:
    status = rows["status"]
    flags = {"trials_ok": status == "ok", "failed": ~status.isin(["ok", "pending"])}
    flags["pending"] = status == "pending"
    if "designer_status" in rows:
        flags["unconverged"] = ~rows["designer_status"].fillna("ok").isin(FINISHED)
    flags |= {name: rows[name] for name in ("signals", "unsolved", "fallbacks") if name in rows}
    totals = pd.DataFrame(flags).groupby([rows[key] for key in keys], sort=False).sum()
    return totals.astype(int).reset_index(drop=True)


def _problem_columns(frame: pd.DataFrame) -> list[Column]:
    return [count(name) for name in PROBLEMS if name in frame and frame[name].any()]


def design_rows(study: Study) -> tuple[pd.DataFrame, list[str]]:
    """One row for each matrix, and the keys that place it."""
    keys = study.without("decoder", "snr_db", "epsilon", "sparsity_ratio")
    return study.rows.drop_duplicates([*keys, "trial"]), keys


def summary(study: Study) -> Table:
    rows, keys = design_rows(study) if study.kind == "theory" else (study.rows, study.keys)
    if study.kind == "phase_transition":
        return _transition(study)
    scores = {
        "ric": ["ric", "ric_test", "ric_floor"],
        "recovery": ["mse", "mse_mean_guess"],
        "theory": ["ric", *_BOUNDS],
        "decode": ["residual"],
    }[study.kind]
    frame = means(rows, keys, scores).join(_counts(rows, keys))
    main = {name: words.name(name) for name in ("ric", "ric_test", "mse", "residual")}
    columns = _numbers(frame, main) + _numbers(frame, _BOUNDS, bare=True)
    caption = INTERVALS if rows["trial"].nunique() > 1 else "One trial, so no intervals."
    if study.kind == "decode":
        frame = frame.drop(columns=["residual_low", "residual_high"], errors="ignore")
        columns += [count("signals")] if "signals" in frame else []
        caption = "The residual is the mean over signals of the norm of the misfit."
    if study.kind in ("ric", "recovery") and len(found := _main_differences(study)):
        frame = frame.merge(found, on=keys, how="left")
        heading, is_mse = f"minus {study.baseline}", study.kind == "recovery"
        columns += [number("difference", heading, signed=True, is_mse=is_mse), text("verdict")]
        caption += f" The difference is in {_main_score(study)}, paired by trial."
    return keyed(study, "summary", "Summary", caption, frame, columns + _problem_columns(frame))


def _main_score(study: Study) -> str:
    if study.kind == "recovery":
        return "MSE"
    on_training = {source.tests_on_training_signals for source in study.sources}
    if len(on_training) > 1:
        return "held-out RIC where there is one"
    return words.name("ric" if True in on_training else "ric_test")


def _main_differences(study: Study) -> pd.DataFrame:
    rows, score = study.rows, "mse" if study.kind == "recovery" else "ric"
    if study.baseline is None or not study.has(score):
        return pd.DataFrame()
    if score == "ric" and study.has("ric_test"):
        rows = rows.assign(ric=rows["ric_test"].fillna(rows["ric"]))
    return differences(study, rows, score).drop(columns="pairs")


def differences(study: Study, rows: pd.DataFrame, score: str) -> pd.DataFrame:
    assert study.baseline is not None
    found = statistics.paired_differences(rows, study.keys, score, study.baseline, study.role)
    names = {"mean": "difference", "low": "difference_low", "high": "difference_high"}
    return found.drop(columns="median").rename(columns=names | {"count": "pairs"})


def _transition(study: Study) -> Table:
    keys = study.without("sparsity_ratio")
    places = study.rows[keys].drop_duplicates().reset_index(drop=True)
    fitted = fitted_transition(study)
    frame = places.merge(fitted, on=keys, how="left") if len(fitted) else places
    frame = frame.join(_counts(study.rows, keys).drop(columns="trials_ok"))
    columns = _numbers(frame, {"half_success": "k/m at 50%", "donoho_tanner": "Donoho–Tanner"})
    columns += [number("difference", signed=True)] if len(fitted) else []
    caption = (
        "The k/m at which a logistic fit gives 50% exact recovery, ± half the 95% interval; "
        "a dash where that lies outside the grid."
    )
    return keyed(study, "summary", "Summary", caption, frame, columns + _problem_columns(frame))


def details(study: Study) -> list[Table]:
    tables = []
    if study.has("ric"):
        rows, keys = design_rows(study)
        scores = ["ric", "ric_test", *_QUANTILES, "rank", "energy_used"]
        frame = means(rows, keys, scores)
        headings = {"ric_median": "median RIC", "ric_test_median": "median held-out RIC"}
        headings |= _QUANTILES | {"rank": "rank", "energy_used": "energy used"}
        caption = (
            "The RIC's median over trials; then means over trials of the quantiles of "
            "|gain − 1|, the rank and the energy. Centred: rescaled to a median training gain of 1."
        )
        columns = _numbers(frame, headings, bare=True)
        tables.append(keyed(study, "designs", "Distortion", caption, frame, columns))
    further = {
        "recovery": ("recovery", "Other scores of the recoveries", _RECOVERY),
        "theory": ("perturbations", "Distortion under perturbations", _PERTURBED),
        "phase_transition": ("success", "Rate of exact recovery", {"exact_rate": "exact"}),
    }
    if study.kind in further:
        name, title, headings = further[study.kind]
        frame = means(study.rows, study.keys, list(headings))
        if columns := _numbers(frame, headings):
            tables.append(keyed(study, name, title, INTERVALS, frame, columns))
    return tables


def timings(study: Study) -> list[Table]:
    """Apart from the other tables, which are the same bytes in every run."""
    keys = study.without("snr_db", "epsilon", "sparsity_ratio")
    rows = study.rows
    if study.has("decode_seconds"):
        rows = rows.assign(signal_seconds=rows["decode_seconds"] / rows["signals"])
    headings = {"design_seconds": "design (s)", "signal_seconds": "decode a signal (s)"}
    if not (present := [name for name in headings if name in rows]):
        return []
    frame = rows.groupby(keys, sort=False)[present].median().reset_index()
    caption = "Median wall time inside the method, on one thread, over all rows at each setting."
    return [keyed(study, "timings", "Timings", caption, frame, _numbers(frame, headings))]


def problems(study: Study) -> list[str]:
    """Sentences on what went wrong, or is not done."""
    totals = _counts(study.rows, ["_source"]).sum()
    found = []
    if totals["failed"]:
        found.append(f"{totals['failed']:,} of {len(study.rows):,} rows failed.")
    if totals["pending"]:
        found.append(f"{totals['pending']:,} of {len(study.rows):,} rows are not computed yet.")
    if found and totals["trials_ok"]:
        found.append("The means leave them out, which may flatter a method.")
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
    failed = study.rows[~study.rows["status"].isin(["ok", "pending"])]
    if failed.empty:
        return []
    keys = [*(role for role in METHODS if role in study.keys), "status", "cause"]
    failed = failed.reindex(columns=keys).fillna("")
    frame = failed.groupby(keys, sort=False).size().reset_index(name="failed")
    columns = [*map(text, keys), count("failed", "rows")]
    return [Table("failures", "Failures", "The tracebacks are in failures.log.", frame, columns)]
