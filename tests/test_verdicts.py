"""What a report says first, how it qualifies its numbers, and the table that papers print."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from report_folders import load, terminal_summary, write_multirun, write_report, write_run

import csbench
from csbench import InputError
from csbench.report import View, pictures
from csbench.report.comparison_table import comparison_tables

SIGNALS = 5 + np.random.default_rng(0).standard_normal((80, 16)).cumsum(axis=1)
QUICK = {"data": SIGNALS, "rows": 4, "snr_db": 20, "trials": 2}


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def said(results):
    return " ".join(str(results).split())


def test_losing_to_the_mean_is_said_first_with_what_to_try():
    results = csbench.run("recovery", **QUICK, designers=["gaussian"], decoders=["least_squares"])
    assert said(results).startswith("Every method loses to guessing the training mean")
    page = results.report("o").read_text()
    assert (
        page.index("Every method loses") < page.index("experiment=recommend") < page.index("<table")
    )
    both = csbench.run(
        "recovery", **QUICK, designers=["gaussian"], decoders=["least_squares", "lmmse"]
    )
    assert said(both).startswith(
        "Some methods lose to guessing the training mean: gaussian + least_squares."
    )
    assert "lose" not in said(
        csbench.run("recovery", **QUICK, designers=["pca"], decoders=["lmmse"])
    )


def test_low_ranks_and_unused_test_signals_are_named():
    settings = QUICK | {"designers": ["pca", "gaussian"], "decoders": ["lmmse"]}
    flat = SIGNALS[:, :3] @ SIGNALS[:3]
    text = said(csbench.run("recovery", **settings | {"data": flat}, test_signals=5))
    assert "row count: pca has rank 3 at 4 rows; gaussian" not in text
    assert "row count: pca has rank 3 at 4 rows." in text
    assert "Only 5 of 20 test signals" in text
    text = said(csbench.run("recovery", **settings, test_signals=20))
    assert "row count" not in text
    assert "Only" not in text


def test_a_floor_stands_beside_the_same_trials_only():
    settings = {"data": SIGNALS, "designers": ["pca"], "rows": [3, 4], "energy": 3, "trials": 3}
    for floor_trials in (1, 3):
        results = csbench.run("ric", **settings, floor_trials=floor_trials)
        drawn = [text.get_text() for text in results.figures["ric"].texts]
        assert ("lower bound" in drawn) == ("RIC there" not in said(results)) == (floor_trials == 3)
        if floor_trials == 1:
            first = results.trials.query("trial == 0")
            assert list(results.summary["ric_in_floor_trials"]) == list(first["ric"])


def test_decode_says_what_it_assumed():
    text = said(
        csbench.run("decode", matrix=SIGNALS[:4], measurements=np.ones(4), decoders=["omp"])
    )
    assert "no noise (sigma=0)" in text
    assert "sparse in pixels" in text
    assert "A small residual proves nothing" in text


@pytest.mark.parametrize(("key", "is_said"), [("decoders.lmmse.k", True), ("secants", False)])
def test_a_sweep_of_a_methods_setting_is_called_picking_on_test_data(tmp_path, key, is_said):
    folder = write_multirun(tmp_path / "sweep", key, [1, 2], 2, kind="recovery")
    assert (
        "picking on test data" in " ".join(terminal_summary([folder], View()).split())
    ) == is_said


def test_the_best_pair_is_named_and_set_in_bold(tmp_path):
    means = {("a", "x"): 0.3, ("a", "y"): 0.4, ("b", "x"): 0.5, ("b", "y"): 0.1}

    def score(row):
        if (row["designer"], row["decoder"], row["snr_db"], row["trial"]) == ("b", "x", 0, 1):
            return "error"
        return (
            means[row["designer"], row["decoder"]] / (1 + row["snr_db"]) * (0.9 + row["trial"] / 10)
        )

    grid = {"designer": ["a", "b"], "decoder": ["x", "y"], "rows": [10], "snr_db": [0.0, 9.0]}
    folder = write_run(tmp_path / "run", "recovery", score, **grid)
    assert "Best pair by MSE: b + y ranks first. It beats a + x" in terminal_summary(
        [folder], View()
    )
    write_report([folder], folder, View())
    assert (folder / "tables/comparison.md").read_text().splitlines()[:6] == [
        "| designer | decoder | SNR 0 dB | SNR 9 dB |",
        "| :-- | :-- | --: | --: |",
        "| a | x | 0.300 | 0.0300 |",
        "| b | x | failed | 0.0500 |",
        "| a | y | 0.400 | 0.0400 |",
        "| b | y | **0.100** | **0.0100** |",
    ]
    assert r"{\bfseries\boldmath $0.0100$}" in (folder / "tables/comparison.tex").read_text()
    assert (folder / "report.html").read_text().count("<strong>") == 2


def test_the_chosen_score_ranks_and_is_plotted_in_its_own_direction():
    class Loudness:
        higher_is_better = True

        def score(self, signals, recovered):
            return np.abs(recovered - signals).mean(axis=1)

    settings = QUICK | {"designers": ["gaussian"], "decoders": ["least_squares", "lmmse"]}
    results = csbench.run("recovery", **settings, score=Loudness())
    assert "Best pair by Loudness: gaussian + least_squares" in said(results)
    assert "Loudness_snr" in results.figures
    results.report("o")
    each = csbench.load_results("o", per_signal=True).groupby(["decoder", "trial"])["Loudness"]
    np.testing.assert_allclose(each.mean(), results.trials["Loudness"])

    (study,) = load([Path("o")], View(score="psnr_db")).studies
    assert "psnr_db_snr" in [picture.name for picture in pictures(study)]
    (table,) = comparison_tables(study)
    assert table.columns[-1].bold == table.lines()[1][-1]
    assert pd.notna(table.frame.iloc[1, -1])
    assert "gaussian + lmmse ranks first" in terminal_summary([Path("o")], View(score="psnr_db"))


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"score": "ssim"}, "score must be one of mse, nmse_db"),
        ({"choose_by": "ric"}, "choose_by must be one of"),
        ({"scores": {"mse": np.subtract}}, "cannot be one"),
        ({"scores": {"../x": np.subtract}}, "cannot be one"),
    ],
)
def test_a_wrong_score_is_refused(settings, words):
    with pytest.raises(InputError, match=words):
        csbench.run("recovery", **QUICK, **settings)


def test_a_score_that_is_no_number_for_each_signal_fails_its_row():
    settings = QUICK | {"designers": ["pca"], "decoders": ["lmmse"], "trials": 1}
    for score, words in ((np.subtract, "each signal"), (lambda x, _: x[:, 0] * np.nan, "finite")):
        with pytest.warns(UserWarning, match=words):
            csbench.run("recovery", **settings, scores={"own": score})
