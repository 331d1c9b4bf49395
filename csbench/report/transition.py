"""Where exact recovery turns from success to failure."""

import math

import numpy as np
import pandas as pd
import scipy

from csbench.report.statistics import half_width
from csbench.report.study import Study, groups
from csbench.report.summaries import keyed, numbers, tallies
from csbench.report.table import Table, number
from csbench.theory import donoho_tanner

JACKKNIFE_GROUPS = 10
# A faint penalty on the slope keeps it finite when success turns to failure in one step.
SLOPE_PENALTY = 1e-5
_FIT = ("half_success", "half_success_low", "half_success_high")


def half_success(ratios: np.ndarray, successes: np.ndarray, attempts: np.ndarray) -> float:
    """The k/m at which a maximum-likelihood logistic curve is ½; NaN outside the grid."""
    if len(ratios) < 2 or not 0 < successes.sum() < attempts.sum():
        return math.nan
    design = np.column_stack([np.ones(len(ratios)), ratios - ratios.mean()])
    penalty = np.diag([1e-12, SLOPE_PENALTY])

    def gradient(weights: np.ndarray) -> np.ndarray:
        expected = attempts * scipy.special.expit(design @ weights)
        return design.T @ (expected - successes) + penalty @ weights

    weights = scipy.optimize.root(gradient, np.zeros(2), method="lm", tol=1e-14).x
    crossing = ratios.mean() - weights[0] / weights[1] if weights[1] < 0 else math.nan
    return float(crossing) if ratios.min() <= crossing <= ratios.max() else math.nan


def fitted_transition(study: Study) -> pd.DataFrame:
    """For each method and m/n: `half_success`, its interval, and `donoho_tanner`.

    Both are taken at the m and k that were used, that is, after rounding: `m_over_n` is that ratio.
    """
    keys = study.without("sparsity_ratio")
    # Ratios that round to one k were given the very same signals.
    scored = study.rows.query("status == 'ok'").drop_duplicates([*keys, "sparsity", "trial"])
    lines = []
    for place, rows in groups(scored, keys):
        config, count = study.source_of(rows).config, int(rows["rows"].iloc[0])
        used = count / config["length"]
        theory = {"donoho_tanner": donoho_tanner(used, config["nonnegative"], config["complex"])}
        lines.append(place | {"rows": count, "m_over_n": used} | _fit(rows) | theory)
    table = pd.DataFrame(lines, columns=[*keys, "rows", "m_over_n", *_FIT, "donoho_tanner"])
    return table.assign(difference=table["half_success"] - table["donoho_tanner"])


def transition_table(study: Study) -> Table:
    keys = study.without("sparsity_ratio")
    places = study.rows[keys].drop_duplicates().reset_index(drop=True)
    fitted = fitted_transition(study)
    frame = places.merge(fitted, on=keys, how="left") if len(fitted) else places
    frame = frame.join(tallies(study.rows, keys).drop(columns="trials_ok"))
    columns = numbers(frame, {"half_success": "k/m at 50%", "donoho_tanner": "Donoho–Tanner"})
    columns += [number("difference", signed=True)] if len(fitted) else []
    caption = (
        "The k/m at which a logistic fit gives 50% exact recovery, ± half the 95% interval; "
        "a dash where that lies outside the grid."
    )
    return keyed(study, "summary", "Summary", caption, frame, columns)


def _fit(rows: pd.DataFrame) -> dict[str, float]:
    """The interval is a jackknife's over trials, as the signals of one trial share a matrix."""
    rows = rows.assign(ratio=rows["sparsity"] / rows["rows"]).eval("exact = exact_rate * signals")

    def estimate(part: pd.DataFrame) -> float:
        totals = part.groupby("ratio")[["exact", "signals"]].sum()
        return half_success(*totals.reset_index().to_numpy().T)

    group, middle = rows["trial"].rank(method="dense") % JACKKNIFE_GROUPS, estimate(rows)
    others = [estimate(rows[group != each]) for each in sorted(set(group))]
    half = float(half_width(np.sqrt((len(others) - 1) * np.var(others)), np.array(len(others))))
    return dict(zip(_FIT, (middle, middle - half, middle + half), strict=True))
