"""What a run with a target shows: the fewest rows that meet it, and how often it was met."""

import numpy as np
import pandas as pd

from csbench.pipeline.scores import TARGETS, Target
from csbench.report import statistics
from csbench.report.formatting import name_of
from csbench.report.study import Study, groups
from csbench.report.summaries import keyed
from csbench.report.table import Table, count
from csbench.report.view import TARGET_RIC

NOT_REACHED = "not reached"


def target_table(study: Study) -> list[Table]:
    """The fewest rows at which the mean RIC reaches the view's target."""
    if not study.has("ric"):
        return []
    target, keys = study.view.target_ric or TARGET_RIC, study.without("rows")
    frame, columns = study.rows.dropna(subset="ric")[keys].drop_duplicates(), []
    for score in study.scores[::-1]:
        means = statistics.intervals(study.rows, study.keys, score).dropna(subset="mean")
        means["rows"] = means["rows"].where(means["mean"] <= target)
        fewest = means.groupby(keys, sort=False)["rows"].min().astype("Int64").astype(object)
        frame = frame.merge(fewest.fillna(NOT_REACHED).rename(f"rows_{score}"), "left", on=keys)
        columns.append(count(f"rows_{score}", f"rows for {name_of(score)} ≤ {target:g}"))
    caption = (
        f"The fewest rows, of those tried (up to {study.levels['rows'][-1]}), at which the mean "
        f"RIC is at most {target:g}."
    )
    frame = frame.assign(target_ric=target)
    return [keyed(study, "fewest_rows", "Fewest rows for the target", caption, frame, columns)]


def fewest_rows(study: Study) -> list[Table]:
    if not (key := study.target_key) or not study.has(score := TARGETS[key]):
        return []
    size, lines = study.size_key, []
    rows = study.rows[pd.to_numeric(study.rows[key], "coerce").notna()].dropna(subset=score)
    for place, own in groups(rows, study.without(size)):
        target, line = Target(score, place[key]), {"fewest": NOT_REACHED}
        tried = [part for _, part in groups(own, [size])]
        stops = own.reindex(columns=["rows_used"])["rows_used"].notna().any()
        meeting = [part for part in tried if target.is_met_by(part[score].mean())]
        shown = tried[-1] if stops or not meeting else meeting[0]
        if stops:
            counts = np.concatenate(_each(study, shown, "counts"))
            low, high = np.quantile(counts, [0.1, 0.9], method="nearest")
            line = {"fewest": f"{counts.mean():.1f}", "spread": f"{low} to {high}"}
        elif meeting:
            line = {"fewest": f"{shown[size if shown['rows'].isna().any() else 'rows'].iloc[0]:g}"}
        scores = np.concatenate(_each(study, shown, score))
        met = 100 * target.is_met_by(scores[np.isfinite(scores)]).mean()
        lines.append(place | line | {"reached": shown[score].mean(), "met_percent": met})
    caption = (
        f"The fewest rows, of those tried, at which the mean {name_of(score)} meets the target "
        "(a finer grid may find fewer); "
        "what it is there, or else at the most rows; and how many signals meet the target. An "
        "adaptive design stops by itself, so it has its mean count and that of 80% of the blocks."
    )
    frame: pd.DataFrame = pd.DataFrame(lines)
    columns = [count("fewest", "rows"), *([count("spread")] if "spread" in frame else [])]
    columns += [count("reached", name_of(score), 3), count("met_percent", "signals met (%)", 3)]
    return [keyed(study, "fewest_rows", "Fewest rows for the target", caption, frame, columns)]


def _each(study: Study, rows: pd.DataFrame, name: str) -> list[np.ndarray]:
    found = (study.array(row, "details", name) for row in rows.to_dict("records"))
    return [each for each in found if each is not None] or [np.full(1, np.nan)]
