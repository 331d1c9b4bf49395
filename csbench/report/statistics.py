"""Means, paired differences and rankings over trials.

Each function takes rows as `load_results` gives them. `keys` must hold every column that varies
apart from `trial`, so that only trials are averaged.
"""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd
import scipy

CONFIDENCE = 0.95
# A difference this small beside the score's scale is rounding.
ROUNDING = 1e-12
BETTER, WORSE, UNCLEAR, EQUAL, UNTESTED = "better", "worse", "within spread", "equal", "one trial"
REPEATED, FAILED, RIVAL_FAILED = "trials identical", "failed", "baseline failed"
UNEQUAL = "unequal counts"
# True ratios within this share of each other are equal: rows are whole numbers.
RATIO_TOLERANCE = 0.005


def half_width(standard_error: np.ndarray, count: np.ndarray) -> np.ndarray:
    """Of Student's interval; NaN for fewer than two trials."""
    freedom = np.where(count > 1, count - 1, np.nan)
    return scipy.special.stdtrit(freedom, (1 + CONFIDENCE) / 2) * standard_error


def intervals(rows: pd.DataFrame, keys: Sequence[str], score: str) -> pd.DataFrame:
    """The keys, then `count`, `mean`, `median`, and the 95% interval from `low` to `high`."""
    grouped = rows.groupby(list(keys), sort=False)[score]
    count, mean = grouped.count(), grouped.mean()
    half = half_width(grouped.std() / np.sqrt(count), count)
    columns = {"count": count, "mean": mean, "median": grouped.median()}
    return pd.DataFrame(columns | {"low": mean - half, "high": mean + half}).reset_index()


def has_failed(rows: pd.DataFrame) -> pd.Series:
    return ~rows.get("status", pd.Series("ok", rows.index)).isin(["ok", "pending"])


def differ(ratios: pd.Series, others: pd.Series) -> pd.Series:
    """False where either is unknown."""
    return (ratios / others - 1).abs() > RATIO_TOLERANCE


def paired_differences(
    rows: pd.DataFrame,
    keys: Sequence[str],
    score: str,
    baseline: Mapping[str, str],
    higher_is_better: bool = False,
) -> pd.DataFrame:
    """`intervals` of score − the baseline's score in the same trial, and a `verdict`.

    `baseline` is a method's labels by key. Rows with a column `signal` are paired by that. Of two
    methods, the one that failed more often loses, whatever its other trials gave. Methods that
    measured unequal counts of numbers are not compared.
    """
    unit = "signal" if "signal" in rows else "trial"
    place = [*(key for key in keys if key not in baseline), unit]
    is_baseline = rows[list(baseline)].eq(pd.Series(baseline)).all(axis=1)
    rows = rows.assign(_failed=has_failed(rows) * 1.0, _ratio=rows.get("true_ratio", np.nan))
    reference = rows.loc[is_baseline, [*place, score, "_failed", "_ratio"]]
    pairs = rows[~is_baseline].merge(reference, "left", on=place, suffixes=("", "__rival"))
    rival = pairs[f"{score}__rival"]
    difference, scale = pairs[score] - rival, np.fmax(rival.abs(), _scale(pairs, score))
    pairs["_difference"] = difference.mask(difference.abs() < ROUNDING * scale, 0.0)
    pairs["_failed"] -= pairs["_failed__rival"]
    pairs["_unequal"] = differ(pairs["_ratio"], pairs["_ratio__rival"])
    table, grouped = intervals(pairs, keys, "_difference"), pairs.groupby(list(keys), sort=False)
    failed, is_unequal = grouped["_failed"].sum().to_numpy(), grouped["_unequal"].any().to_numpy()
    is_lower, is_higher = table["high"] < 0, table["low"] > 0
    # Methods with nothing random, on a fixed split, make one measurement many times over.
    is_repeated = grouped[[score, rival.name]].nunique().max(axis=1).to_numpy() == 1
    cases = {
        UNEQUAL: is_unequal,
        FAILED: failed > 0,
        RIVAL_FAILED: failed < 0,
        UNTESTED: table["count"] < 2,
        EQUAL: (table["low"] == 0) & (table["high"] == 0),
        REPEATED: is_repeated & (unit == "trial"),
        BETTER: is_higher if higher_is_better else is_lower,
        WORSE: is_lower if higher_is_better else is_higher,
    }
    table["verdict"] = np.select(list(cases.values()), list(cases), UNCLEAR)
    table.loc[is_unequal, ["mean", "median", "low", "high"]] = np.nan
    return table[(table["count"] > 0) | (failed != 0)].reset_index(drop=True)


def _scale(rows: pd.DataFrame, score: str) -> pd.Series | float:
    """The score of knowing nothing, beside which two exact answers do not differ."""
    if score == "mse":
        return rows.get("mse_mean_guess", 0.0)
    return float(score.startswith("ric"))


def ranking(
    rows: pd.DataFrame,
    keys: Sequence[str],
    score: str,
    role: str = "designer",
    higher_is_better: bool = False,
) -> pd.DataFrame:
    """The methods by their `mean_rank` over the `settings` at which all of them have run.

    At each setting, fewer failures rank first, and then the better mean. `first` counts the
    settings at which no method ranks before it.
    """
    setting = [key for key in keys if key != role]
    values = rows[score].mask(rows[score].abs() < ROUNDING * _scale(rows, score), 0.0)
    rows = rows.assign(mean=-values if higher_is_better else values, failed=has_failed(rows))
    rows = rows[rows["mean"].notna() | (rows["failed"] & values.notna().any())]
    means = rows.groupby(list(keys), sort=False)[["failed", "mean"]].mean().reset_index()
    methods = means.groupby(setting, sort=False)[role].transform("size")
    means = means[methods == means[role].nunique()]
    means = means.assign(mean=[float(f"{mean:.10g}") for mean in means["mean"]])
    means["order"] = means.groupby(["failed", "mean"], dropna=False).ngroup()
    rivals = means.groupby(setting, sort=False)["order"]
    table = (
        means.assign(rank=rivals.rank(), wins=rivals.rank(method="min") == 1)
        .groupby(role, sort=False)
        .agg(mean_rank=("rank", "mean"), first=("wins", "sum"), settings=("rank", "size"))
        .sort_values("mean_rank", kind="stable")
        .reset_index()
    )
    return table.assign(place=table["mean_rank"].rank(method="min").astype(int))
