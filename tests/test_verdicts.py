"""What a report says first, how it qualifies its numbers, and the table that papers print."""

import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import scipy
from matplotlib.text import Text
from report_folders import (
    load,
    terminal_summary,
    write_multirun,
    write_report,
    write_run,
    write_signals,
)

import csbench
from csbench import InputError
from csbench.cli.main import main
from csbench.core.layout import Layout
from csbench.report import View, pictures
from csbench.report.comparison_table import comparison_tables
from csbench.report.formatting import Bold

pytestmark = pytest.mark.slow

SIGNALS = 5 + np.random.default_rng(0).standard_normal((80, 16)).cumsum(axis=1)
QUICK = {"data": SIGNALS, "rows": 4, "snr_db": 20, "trials": 2}


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


FLAT = Layout((1, 1, 16))
PHOTOS = {name: np.random.default_rng(n).random((12, 12)) for n, name in enumerate("abc")}
BLOCKS = Layout((1, 4, 4), is_image=True)
TWO = [{"designer": "gaussian", "gain": 0.7}, {"designer": "pca", "gain": 0.9}]


def said(results):
    return " ".join(str(results).split())


def summary_of(*folders, **view):
    return said(terminal_summary(folders, View(**view)))


def tables_of(folder, **view):
    """Every table's Markdown by its name, and the page."""
    write_report([folder], folder, View(**view))
    found = {path.stem: path.read_text() for path in folder.rglob("*.md")}
    return found | {"page": said((folder / "report.html").read_text())}


@pytest.fixture
def no_figures(monkeypatch):
    monkeypatch.setattr("csbench.report.build.pictures", lambda study: [])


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
        drawn = [text.get_text() for text in results.figures["ric"].legends[0].texts]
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
        "| a | x | 0.300 ± 0.075 | 0.0300 ± 0.0075 |",
        "| b | x | failed | 0.0500 ± 0.0124 |",
        "| a | y | 0.400 ± 0.099 | 0.0400 ± 0.0099 |",
        "| b | y | **0.100 ± 0.025** | **0.0100 ± 0.0025** |",
    ]
    latex = (folder / "tables/comparison.tex").read_text()
    assert r"{\bfseries\boldmath $0.0100 \pm 0.0025$}" in latex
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
    assert [isinstance(line[-1], Bold) for line in table.lines()] == [False, True]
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


def test_one_trial_is_paired_over_its_test_signals():
    settings = QUICK | {"designers": ["pca", "gaussian"], "decoders": ["lmmse"], "trials": 1}
    results = csbench.run("recovery", **settings, report=False, out="o")
    each = csbench.load_results("o", per_signal=True).pivot_table("mse", "signal", "designer")
    test, line = scipy.stats.ttest_rel(each["pca"], each["gaussian"]), results.summary.iloc[0]
    interval = (line["difference_low"], line["difference_high"])
    assert interval == pytest.approx(tuple(test.confidence_interval()))
    assert (line["verdict"], test.pvalue < 0.05) == ("better", True)
    assert "paired by test signal" in said(results)
    assert "paired by trial" in said(csbench.run("recovery", **settings | {"trials": 2}))


def test_a_failure_loses_in_a_single_trial_too(tmp_path):
    failed = {"designer": "own", "gain": 0.5, "status": "error", "mse": None, "details": None}
    folder = write_signals(tmp_path / "run", SIGNALS, FLAT, [*TWO, failed])
    for baseline, verdicts in (
        ("gaussian", ["better", "failed"]),
        ("own", ["baseline failed"] * 2),
    ):
        (study,) = load([folder], View(baseline=baseline)).studies
        assert list(study.presentation.summary(study)[0].frame["verdict"].dropna()) == verdicts


def test_a_blank_signal_is_named_and_decides_nothing(tmp_path):
    folders = [
        write_signals(tmp_path / name, signals, BLOCKS, TWO, whole=True)
        for name, signals in (("plain", PHOTOS), ("blank", {"<wall>": np.ones((9, 9))} | PHOTOS))
    ]
    plain, blank = (summary_of(folder) for folder in folders)
    assert (
        blank
        == f"Some test signals are constant, or nearly so, and count in no score: <wall>. {plain}"
    )
    flat = np.vstack([SIGNALS, np.ones((2, 16))])
    assert "2 in a trial" in summary_of(write_signals(tmp_path / "flat", flat, FLAT, TWO))


@pytest.mark.parametrize("whole", [False, True])
def test_every_table_of_psnr_or_ssim_names_the_peak(tmp_path, whole, no_figures):
    signals, layout = (PHOTOS, BLOCKS) if whole else (SIGNALS, FLAT)
    folder = write_signals(tmp_path / "run", signals, layout, TWO, whole=whole)
    tables = tables_of(folder, score="psnr_db")
    scored = {name for name, text in tables.items() if "PSNR" in text or "SSIM" in text}
    assert scored >= {"summary", "comparison", "ranking", "differences", "recovery"}
    assert all("The peak of the scale is 7." in tables[name] for name in scored)
    assert "The peak of the scale is 7." in summary_of(folder, score="psnr_db")


def test_a_baseline_and_a_winner_at_the_edge_are_named(tmp_path):
    tuned = "wavelet=sym8, lam=0.0003, levels=4, mode=periodic"
    own = TWO[1] | {"zero_level": 1024.0, "tuned": tuned, "tuned_edge": "lam"}
    text = summary_of(write_signals(tmp_path / "run", SIGNALS, FLAT, [own]))
    assert "An offset of 1024 is taken as the baseline" in text
    assert "The least or the greatest candidate won for lam of pca + lmmse" in text
    assert tuned in text
    plain = summary_of(write_signals(tmp_path / "plain", SIGNALS, FLAT, TWO))
    assert "baseline of" not in plain
    assert "candidate" not in plain


def assert_fourier_is_not_compared(folder):
    tables = tables_of(folder)
    lines = {line.split("|")[1].strip(): line for line in tables["comparison"].splitlines()[2:5]}
    assert [name for name, line in lines.items() if "**" in line] == ["pca"]
    assert "fourier" not in tables["ranking"]
    verdicts = pd.read_csv(folder / "summary.csv").set_index("designer")
    assert list(verdicts.loc[["pca", "fourier"], "verdict"]) == ["better", "unequal counts"]
    assert verdicts["true_ratio"]["fourier"] == 2 * verdicts["true_ratio"]["pca"]
    assert "pca + lmmse ranks first" in tables["page"]
    assert "fourier has a true ratio of" in tables["page"]


def test_unequal_counts_get_no_verdict_rank_or_bold(tmp_path, no_figures):
    fourier = {"designer": "fourier", "gain": 0.99, "true_ratio": 0.5}
    assert_fourier_is_not_compared(write_signals(tmp_path / "new", SIGNALS, FLAT, [*TWO, fourier]))
    two = tables_of(write_signals(tmp_path / "two", SIGNALS, FLAT, [TWO[0], fourier]))
    assert "ranks first" not in two["page"]
    assert "<strong>" not in two["page"]


def test_a_released_complex_matrix_counts_twice_on_real_signals(tmp_path, no_figures):
    fourier = {"designer": "fourier", "gain": 0.99, "complex_matrix": True}
    folder = write_signals(tmp_path / "old", SIGNALS, FLAT, [*TWO, fourier])
    pd.read_csv(folder / "trials.csv").drop(columns="true_ratio").to_csv(
        folder / "trials.csv", index=False
    )
    assert_fourier_is_not_compared(folder)
    assert "A complex row measures two numbers" in summary_of(folder)


def test_a_sweep_of_blocks_shows_what_each_really_measured(no_figures):
    np.save("images.npy", np.random.default_rng(0).random((6, 10, 10)))
    methods = ["designers=[pca,gaussian]", "decoders=[lmmse]", "pieces=100", "secants=50"]
    data = ["data=file", "data.path=images.npy", "block=2,8", "ratio=0.25"]
    assert main(["-m", "experiment=reconstruct", *data, *methods, "report=false", "out=o"]) == 0
    tables = tables_of(Path("o"))
    assert (
        "| block = 2, ratio 0.25 | block = 8, true ratio 0.64 (0.25 asked) |"
        in tables["comparison"]
    )
    assert "| true ratio |" in tables["summary"]
    assert "the true ratio is 0.25 to 0.64 where 0.25 was asked for" in tables["page"]
    assert set(pd.read_csv("o/tables/ranking.csv")["block"]) == {2, 8}
    for path in Path("o").rglob("trials.csv"):  # Releases stored no true ratio.
        pd.read_csv(path, dtype=str).drop(columns="true_ratio").to_csv(path, index=False)
    assert tables_of(Path("o"))["comparison"] == tables["comparison"]


def shortlist(folder, **options):
    """The pair that validation chose is not the best on the test signals."""
    methods = [
        method | {"chosen": method["designer"] == "pca", "prd_validation": validation}
        for method, validation in zip(
            [*TWO, {"designer": "own", "gain": 0.95}], (3, 1, 2), strict=True
        )
    ]
    return write_signals(folder, SIGNALS, FLAT, methods, kind="recommend", **options)


def test_a_recommendation_has_verdicts_but_no_winner_on_test_data(tmp_path, no_figures):
    folder = shortlist(tmp_path / "run")
    for baseline, verdicts in (
        (None, ["worse", "", "better"]),
        ("gaussian", ["", "better", "better"]),
    ):
        tables = tables_of(folder, baseline=baseline)
        assert list(pd.read_csv(folder / "summary.csv")["verdict"].fillna("")) == verdicts
        assert f"minus {baseline or 'the chosen pair'}" in tables["summary"]
        assert "validation PRD" in tables["summary"]
        assert "Deploy pca + lmmse" in tables["page"]
        assert "would be to choose on test data" in tables["summary"]
        assert not {"comparison", "ranking", "pairs"} & set(tables)


def test_an_error_on_the_training_signals_is_never_called_a_test_error(tmp_path):
    config = {"holdout": 0, "test_signals": 5}
    wholes = write_signals(tmp_path / "wholes", PHOTOS, BLOCKS, TWO, whole=True, config=config)
    for folder in (shortlist(tmp_path / "run", config=config), wholes):
        text = re.sub(r"base64,[^\"]*", "", tables_of(folder)["page"]) + summary_of(folder)
        for picture in pictures(load([folder]).studies[0]):
            text += " ".join(each.get_text() for each in picture.figure.findobj(Text))
        assert "training signal" in text
        assert not re.search(r"\btest\b", text, re.IGNORECASE)
