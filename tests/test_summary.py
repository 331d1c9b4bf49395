"""The report's statistics, and what it will and will not average or pair."""

import json
import math
import re
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
import scipy
from hypothesis import given
from hypothesis import strategies as st
from report_folders import load, noisy, terminal_summary, write_multirun, write_run

from csbench.cli.main import main
from csbench.core.errors import InputError
from csbench.report import formatting, statistics, targets
from csbench.report.transition import half_success
from csbench.report.view import View

KEYS = ["rows", "designer"]


def frame(**scores):
    """Each designer's scores, with a line for each row count and a column for each trial."""
    return pd.DataFrame(
        {"designer": name, "rows": 10 * (line + 1), "trial": trial, "ric": value}
        for name, values in scores.items()
        for (line, trial), value in np.ndenumerate(np.atleast_2d(values))
    )


def summary_of(study):
    return study.presentation.summary(study)[0]


def study_of(*folders, **view):
    (study,) = load(folders, View(**view)).studies
    return study


@given(st.integers(2, 40), st.integers(0, 1000))
def test_intervals_and_paired_differences_match_scipy(trials, seed):
    first, second = np.random.default_rng(seed).random((2, trials))
    rows = frame(a=first, b=second).sample(frac=1, random_state=seed)
    found = statistics.intervals(rows, KEYS, "ric").set_index("designer").loc["a"]
    expected = scipy.stats.ttest_1samp(first, 0).confidence_interval()
    assert (found["low"], found["high"]) == pytest.approx(tuple(expected))
    assert found["median"] == pytest.approx(np.median(first))

    paired = statistics.paired_differences(rows, KEYS, "ric", {"designer": "b"}).iloc[0]
    test = scipy.stats.ttest_rel(first, second)
    assert (paired["low"], paired["high"]) == pytest.approx(tuple(test.confidence_interval()))
    assert (paired["verdict"] != "within spread") == (test.pvalue < 0.05)


@pytest.mark.parametrize(
    ("scores", "verdict", "pairs"),
    [
        ([0.09, 0.49, 0.889], "better", 3),  # Far less than the spread between trials, but paired.
        ([0.11, 0.51, 0.911], "worse", 3),
        ([0.2, 0.4, 0.9], "within spread", 3),
        ([0.1 + 1e-15, 0.5 + 1e-15, 0.9 + 1e-15], "equal", 3),
        ([np.nan, 0.2, np.nan], "one trial", 1),
    ],
)
def test_verdicts(scores, verdict, pairs):
    found = statistics.paired_differences(
        frame(a=scores, b=[0.1, 0.5, 0.9]), KEYS, "ric", {"designer": "b"}
    )
    assert found[["verdict", "count"]].to_numpy().tolist() == [[verdict, pairs]]


def test_ranking_leaves_out_settings_that_a_method_failed():
    rows = frame(a=[[1], [1], [np.nan]], b=[[2], [1], [0]], broken=[[np.nan]] * 3)
    found = statistics.ranking(rows, KEYS, "ric")
    assert found.to_numpy().tolist() == [["a", 1.25, 2, 2, 1], ["b", 1.75, 1, 2, 2]]


def test_fewest_rows(tmp_path):
    reach = {"amuse": {10: 0.3, 20: 0.2, 40: 0.05}, "gaussian": {10: 0.9, 20: 0.8, 40: 0.21}}
    folder = write_run(
        tmp_path / "run",
        rows=[40, 10, 20],
        trial=[0],
        score=lambda r: reach[r["designer"]][r["rows"]],
    )
    (table,) = targets.target_table(study_of(folder))
    assert table.lines() == [["amuse", "20", "40"], ["gaussian", "not reached", "not reached"]]


def test_half_success_is_the_maximum_likelihood_fit():
    from sklearn.linear_model import LogisticRegression

    ratios, attempts = np.linspace(0.1, 0.9, 9), np.full(9, 20.0)
    successes = np.array([20, 20, 17, 15, 6, 4, 0, 1, 0.0])
    model = LogisticRegression(C=1e9, tol=1e-10).fit(
        np.tile(ratios, 2)[:, None], np.repeat([1, 0], 9), np.append(successes, 20 - successes)
    )
    expected = -model.intercept_[0] / model.coef_[0, 0]
    assert half_success(ratios, successes, attempts) == pytest.approx(expected, abs=1e-4)
    assert half_success(ratios, 20.0 * (ratios < 0.35), attempts) == pytest.approx(0.35, abs=1e-3)
    for outside in (attempts, 0 * attempts, 20 - 4 * ratios):
        assert math.isnan(half_success(ratios, outside, attempts))


def test_settings_are_never_averaged_together(tmp_path):
    folder = write_multirun(tmp_path / "sweep", "secants", [100, 200], 2, budget=["5", "search"])
    summary = summary_of(study_of(folder)).frame
    assert len(summary) == 2 * 2 * 2 * 2
    assert set(summary["trials_ok"]) == {3}


def test_runs_that_differ_only_in_methods_are_paired(tmp_path):
    first = write_run(tmp_path / "a")
    second = write_run(tmp_path / "b", designer=["mine", "gaussian"])
    summary = summary_of(study_of(first, second)).frame
    assert set(summary["run"]) == {"a + b"}
    assert set(summary["trials_ok"]) == {3}  # The repeated Gaussian counts once.
    assert summary.query("designer == 'mine'")["difference"].notna().all()


@pytest.mark.parametrize(
    "change", [{"data_hash": "b"}, {"config": {"seed": 1}}, {"config": {"holdout": 0.5}}]
)
def test_runs_with_other_data_or_protocols_are_not_paired(tmp_path, change):
    second = write_run(tmp_path / "b", designer=["mine"], **change)
    summary = summary_of(study_of(write_run(tmp_path / "a"), second)).frame
    assert set(summary["run"]) == {"a", "b"}
    assert summary.query("designer == 'mine'")["difference"].isna().all()


def test_methods_that_share_only_a_label_are_told_apart(tmp_path):
    first = write_run(tmp_path / "a")
    edited = write_run(tmp_path / "b", score=lambda row: noisy(row) + (row["designer"] == "amuse"))
    assert study_of(first, edited).levels["designer"] == ["amuse (a)", "gaussian", "amuse (b)"]

    tuned = write_run(tmp_path / "c", rows=[30])
    facts = json.loads((tuned / "manifest.json").read_text())
    facts["config"]["designers"]["amuse"]["eta"] = 2
    (tuned / "manifest.json").write_text(json.dumps(facts))
    assert study_of(first, tuned).levels["designer"] == ["amuse (a)", "gaussian", "amuse (c)"]


def test_one_designer_compares_decoders(tmp_path):
    folder = write_run(tmp_path / "run", "recovery", designer=["pca"], decoder=["omp", "tv"])
    assert (study_of(folder).role, study_of(folder).baseline) == ("decoder", "omp")
    assert study_of(folder, baseline="tv").baseline == "tv"
    assert "24 of 48 signals were not solved" in terminal_summary([folder], View())


def test_failed_and_pending_rows_are_counted(tmp_path):
    def score(row):
        return ["error", "pending", 0.5][row["trial"]] if row["designer"] == "amuse" else 0.7

    folder = write_run(tmp_path / "run", score=score)
    line = summary_of(study_of(folder)).frame.iloc[0]
    assert line[["trials_ok", "failed", "pending", "ric"]].tolist() == [1, 1, 1, 0.5]
    assert "2 of 12 rows failed" in terminal_summary([folder], View())


@pytest.mark.parametrize("key", ["x", "panels", "baseline"])
def test_a_wrong_view_is_refused(tmp_path, key):
    with pytest.raises(InputError, match=f"{key} must be one of"):
        terminal_summary([write_run(tmp_path / "run")], View(**{key: "typo"}))


def test_a_target_ric_is_refused_where_no_table_can_use_it(tmp_path, capsys):
    recovery, ric = write_run(tmp_path / "recovery", "recovery"), write_run(tmp_path / "ric")
    assert main(["report", str(recovery), "target_ric=0.1"]) == 2
    assert "Only experiment=ric has a use for target_ric" in capsys.readouterr().err
    assert terminal_summary([recovery], View(target_ric=0.2))  # Released folders store this.
    assert "RIC ≤ 0.7" in terminal_summary([recovery, ric], View(target_ric=0.7))
    assert "RIC ≤ 0.2" in terminal_summary([ric], View())


def test_the_terminal_summary_is_bounded_and_imports_little(tmp_path):
    labels = ["gaussian", "a long label " * 20, "two\nlines \x1b[31m"]
    folder = write_run(tmp_path / "run", designer=labels, rows=range(1, 200))
    code = (
        "import sys, pathlib; from csbench import experiments, report;"
        "from csbench.results.folders import Folder;"
        "print(report.terminal_summary(experiments.collect([Folder(pathlib.Path(sys.argv[1]))])));"
        "assert not {'matplotlib', 'scipy.stats', 'jinja2', 'cvxpy'} & set(sys.modules)"
    )
    command = [sys.executable, "-X", "utf8", "-c", code, folder]
    text = subprocess.run(command, capture_output=True, encoding="utf-8", check=True).stdout
    assert "more lines" in text
    assert "\x1b" not in text
    assert len(text.splitlines()) < 70
    assert max(map(len, text.splitlines())) <= 100


@pytest.mark.parametrize(
    ("arguments", "text"),
    [
        ((0.12345, 0.0126), "0.123 ± 0.013"),
        ((0.99961,), "1.00"),
        ((1234.5, 20), "1234 ± 20"),
        ((2.14e-7, 4e-9), "(2.14 ± 0.04)e-7"),
        ((0.05, math.nan, True), "+0.0500"),
        ((math.nan,), "–"),
        ((math.inf,), "∞"),
    ],
)
def test_numbers(arguments, text):
    assert formatting.rounded(*arguments) == text


def test_one_measurement_repeated_is_no_test_of_a_difference():
    found = statistics.paired_differences(
        frame(a=[0.3] * 3, b=[0.5] * 3), KEYS, "ric", {"designer": "b"}
    )
    assert list(found["verdict"]) == ["trials identical"]


@given(
    st.integers(1, 40), st.sampled_from(["0.0003", "1e-07", "-12.5", "65535"]), st.integers(4, 30)
)
def test_a_label_is_never_cut_inside_a_number(padding, number, length):
    for label in (f"lam={number}, {'x' * padding}", f"{'x' * padding}, lam={number}, yyy"):
        assert set(re.findall(r"[-\d.][-\d.e]*", formatting.shortened(label, length))) <= {number}
