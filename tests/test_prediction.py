"""Designs and predictors for a class or a quantity."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from running import run
from sklearn.cross_decomposition import PLSRegression
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.linear_model import LinearRegression
from sklearn.neighbors import KNeighborsClassifier

import csbench
from csbench import Dataset, InputError, Secants
from csbench.constraints import Catalogue, Sensors, Smooth
from csbench.core.targets import are_classes, typed
from csbench.data.given import signals_of
from csbench.data.split import split
from csbench.designers import Lda, LeastError, Minimax, Pls, Supervised, WaterFilling
from csbench.predictors import Perceptron
from csbench.priors.labelled import Labelled
from csbench.priors.target_error import LinearTargetError, NetworkError

LENGTH = 12
QUICK = {"predictors": [Perceptron(0.2)], "trials": 1, "full_signal": False}
SHORT = Supervised(effort=0.3)


def hidden(count, seed=0):
    """The class shows only in the last two values, which vary least."""
    signals = np.random.default_rng(seed).normal(size=(count, LENGTH)) * np.linspace(5, 1, LENGTH)
    return signals, np.where(signals[:, -1] + signals[:, -2] > 0, "ripe", "green")


def labelled(count=300):
    (signals, classes), (test, others) = hidden(count), hidden(400, 1)
    return Dataset(signals, test=test, targets=classes, test_targets=others)


def cosines(rows, others):
    rows, others = (x / np.linalg.norm(x, axis=1, keepdims=True) for x in (rows, others))
    return np.abs(np.vecdot(rows, others))


def test_pls_and_lda_are_scikit_learns():
    signals = hidden(4000)[0]
    quantities = signals[:, -3:] @ [[1, 0], [2, 1], [0, -1]] + signals[:, :2] / 5
    ours = Pls().design(Secants(signals), 4, targets=quantities).matrix
    theirs = PLSRegression(4, scale=False, tol=1e-14, max_iter=9999)
    theirs.fit(signals, quantities / quantities.std(axis=0))
    np.testing.assert_allclose(cosines(ours, theirs.x_weights_.T), 1, atol=1e-5)
    classes = quantities.argmax(axis=1) + (quantities.min(axis=1) > 0)
    ours = Lda().design(Secants(signals), 3, targets=classes).matrix
    theirs = LinearDiscriminantAnalysis().fit(signals, classes).scalings_.T
    assert cosines(ours[:2], theirs).min() > 0.999
    np.testing.assert_allclose(ours[:2] @ ours[2], 0, atol=1e-9)


@pytest.mark.parametrize("kind", ["linear", "network"])
def test_the_gradients_are_the_losses_slopes(kind):
    data, rng = Labelled.of(*hidden(200)), np.random.default_rng(0)
    matrix, direction = rng.normal(size=(2, 3, LENGTH))

    def slope(at):
        if kind == "linear":
            loadings = data.crosses / data.deviations[:, None]
            term = LinearTargetError(data.deviations, data.axes, 0.1, loadings, 0.02)
            moved = at.copy()
            moved[1, [4, 7]] = 0, at[1, 4] + at[1, 7]
            assert term.placements(at, 1, 4)[7] == pytest.approx(term.survey(moved))
            return term.slope(at, 0, rng)
        term = NetworkError(data, 3, 0.1, 0.01, data.axes, np.random.default_rng(1))
        for _ in range(30):
            term.slope(matrix, 0, np.random.default_rng(2))
        before = term.slope(matrix, 1.025, np.random.default_rng(3))[0]  # At a rate of zero.
        value, gradient = term.slope(at, 1.025, np.random.default_rng(3))
        return (value - before) / 0.05, gradient  # It reports a running mean.

    above, below = (slope(matrix + step * direction)[0] for step in (3e-3, -3e-3))
    assert (above - below) / 6e-3 == pytest.approx(np.vdot(slope(matrix)[1], direction), rel=0.03)


def test_the_perceptron_nears_the_bayes_error_and_learns_a_curve():
    rng = np.random.default_rng(0)
    classes = rng.integers(2, size=6000)
    y = 1e6 * (rng.normal(size=(6000, 1)) + 2 * classes[:, None]) + 1e8
    model = Perceptron(0.3).fit(y[:1000], classes[:1000])
    # The best rule errs when the noise passes one standard deviation.
    wrong = Perceptron().predict(y[1000:], model) != classes[1000:]
    assert wrong.mean() == pytest.approx(0.1587, abs=0.015)
    y = rng.uniform(-2, 2, (400, 2))
    curve = np.sin(2 * y[:, 0]) + y[:, 1] ** 2
    found = Perceptron().predict(y[300:], Perceptron().fit(y[:300], curve[:300]))
    assert np.std(found - curve[300:]) < 0.1 * curve.std()


def test_designs_that_see_the_labels_find_what_pca_misses():
    designers = {
        "supervised": SHORT,
        "lda": "lda",
        "pca": "pca",
        "signs": Supervised("sign"),
    }
    results = csbench.run(
        "predict", data=labelled(), designers=designers, rows=2, snr_db=40, **QUICK
    )
    errors = results.trials.set_index("designer")["error_rate"]
    assert max(errors["supervised"], errors["lda"]) < 0.1
    assert errors["signs"] < 0.2 < 0.4 < errors["pca"]
    assert set(results.pattern(3).ravel()) == {-1, 1}
    assert np.sum(results.matrix(0) ** 2) == pytest.approx(2)
    assert results.summary.set_index("designer")["verdict"]["pca"] == "worse"


def test_supervised_sees_what_no_linear_regression_does():
    signals = hidden(1200)[0][:, -5:]
    data = Dataset(signals, targets=np.abs(signals[:, -1]) > 0.7)
    settings = {"designers": [Supervised(), "pls"], "rows": 2, "snr_db": 30, **QUICK}
    learned, linear = csbench.run("predict", data=data, **settings).trials["error_rate"]
    assert learned < 0.12 < linear


def test_a_few_dozen_spectra_are_not_overfitted():
    rng, places = np.random.default_rng(0), np.linspace(0, 1, 150)
    bands = np.exp(-(((places - np.linspace(0.2, 0.8, 4)[:, None]) / 0.15) ** 2))
    amounts = rng.normal(size=(330, 4))
    spectra, wanted = amounts @ bands + 0.2 * rng.normal(size=(330, 150)), amounts[:, 1]
    data = Dataset(spectra[:30], test=spectra[30:], targets=wanted[:30], test_targets=wanted[30:])
    settings = {"designers": [SHORT, "pls"], "rows": 4, "snr_db": 60, **QUICK}
    learned, classical = csbench.run("predict", data=data, **settings).trials["rmse"]
    assert learned < 1.15 * classical < 0.3


def test_shuffled_labels_stay_at_chance_and_test_labels_change_no_matrix():
    data, rng = labelled(80), np.random.default_rng(5)
    settings = {"designers": [SHORT, "lda", "pls"], "rows": 3, **QUICK}

    def results(targets, test_targets):
        own = Dataset(data.signals, test=data.test, targets=targets, test_targets=test_targets)
        return csbench.run("predict", data=own, **settings)

    shuffled = rng.permutation(data.targets)
    first, second = (results(shuffled, rng.permutation(data.test_targets)) for _ in range(2))
    assert first.trials["error_rate"].between(0.42, 0.58).all()
    assert all(np.array_equal(first.matrix(row), second.matrix(row)) for row in range(3))


def test_a_linear_estimator_has_the_closed_form_error_for_each_quantity():
    signals = np.random.default_rng(0).normal(size=(4000, 3))
    data = Dataset(signals, targets=signals[:, :2] * (1, 100))
    settings = {"designers": ["orthonormal"], "predictors": [LinearRegression()], "trials": 1}
    results = csbench.run("predict", data=data, rows=3, snr_db=0, **settings)
    row = results.trials.iloc[0]
    assert (row["rmse_0"], row["rmse_1"]) == pytest.approx((0.5**0.5, 100 * 0.5**0.5), rel=0.06)
    assert row["relative_rmse"] == pytest.approx(0.5**0.5, rel=0.05)
    assert row["relative_rmse_guess"] == pytest.approx(1, rel=0.05)
    assert row["rmse_full"] < 1e-9
    assert "relative_rmse" in results.summary


@pytest.mark.parametrize(
    "settings",
    [
        {"designers": {"adaptive": {"rounds": 2}}},
        {"designers": ["water_filling", "hadamard", "qr_sensors", "kspace"]},
        {"designers": [Supervised(prefixes=[2, 4], effort=0.1)], "rows": [2, 4]},
        {"designers": {"pca": {"of": {"candidates": ["secants", "signals"]}}}},
        {"designers": ["pls"], "bits": 6, "flaws.gain": [1, 2]},
        {"designers": ["gaussian"], "noise": "before_sensing"},
    ],
)
def test_every_kind_of_design_and_instrument_takes_part(settings):
    signals = hidden(120)[0]
    data = Dataset(signals + 9, targets=signals[:, 0] + 0.1)
    results = csbench.run("predict", data=data, **{"rows": 4} | QUICK | settings)
    assert (results.trials["status"] == "ok").all()
    assert results.trials["rmse"][0] < 1.2 * results.trials["rmse_guess"][0]
    assert results.codec(0).predict(results.codec(0).measure(signals[:2] + 9)).shape == (2,)


def test_complex_signals_are_predicted_from():
    signals = hidden(200)[0].view(complex)
    data = Dataset(signals, targets=signals[:, 0].imag > 0)
    trials = csbench.run("predict", data=data, designers=["pca"], rows=3, **QUICK).trials
    assert trials["error_rate"][0] < 0.15


@given(st.lists(st.integers(2, 30), min_size=2, max_size=6), st.integers(0, 99), st.integers(1, 3))
def test_a_split_keeps_each_classs_share_and_parts_no_group(sizes, seed, size):
    groups = np.arange(sum(sizes)).repeat(size)
    classes = np.repeat(np.arange(len(sizes)), sizes)[groups]
    vectors = np.random.default_rng(0).normal(size=(len(groups), 3))
    signals = signals_of(Dataset(vectors, targets=classes, groups=groups))
    if round(0.3 * sum(sizes)) * size > 1:
        train, test = split(signals, 0.3, seed, stratified=True)
        assert not set(train.groups) & set(test.groups)
        assert set(train.targets) == set(classes)
        held = np.bincount(test.targets, minlength=len(sizes)) / size
        assert np.abs(held - 0.3 * np.array(sizes)).max() <= 2


@pytest.mark.parametrize(
    ("targets", "is_classes"),
    [
        ([0.0, 1, 1, 0], True),
        (["a", "b", "c"], True),
        (np.arange(90.0) % 26, True),
        (np.arange(20) * 3, False),
        (np.arange(90) % 30 * 7, False),
        ([0.5, 1, 1, 0.5, 1, 1], False),
    ],
)
def test_targets_are_told_apart(targets, is_classes):
    assert are_classes(typed(np.array(targets))) == is_classes


def test_a_codec_gives_the_runs_answers_from_a_table_to_a_file(tmp_path):
    signals, classes = hidden(160)
    pd.DataFrame(signals).add_prefix("band").assign(fruit=classes).to_csv(
        tmp_path / "fruit.csv", index=False
    )
    settings = [
        "experiment=predict",
        "data=file",
        "data.path=fruit.csv",
        "data.target_column=fruit",
    ]
    settings += ["designers=[lda]", "rows=1", "snr_db=inf", "trials=1", "holdout=0", "out=run"]
    run(tmp_path, *settings, "predictors.perceptron.effort=0.1")
    assert (tmp_path / "run/figures/confusion.png").exists()
    run(tmp_path, "export", "run", "codec.npz", "row=0")
    codec, results = (
        csbench.Codec.load(tmp_path / "codec.npz"),
        csbench.load_results(tmp_path / "run"),
    )
    wrong = codec.predict(codec.measure(signals)) != classes
    assert wrong.mean() == results["error_rate"][0] < 0.1
    np.savetxt(tmp_path / "y.csv", codec.measure(signals))
    run(tmp_path, "predict", "codec.npz", "y.csv", "answers.csv")
    assert np.array_equal(pd.read_csv(tmp_path / "answers.csv")["target"] != classes, wrong)
    with pytest.raises(InputError, match=r"codec\.predict"):
        codec.recover(np.zeros(1))


def test_an_estimators_codec_predicts_but_is_not_saved(tmp_path):
    data, settings = labelled(), {"predictors": [KNeighborsClassifier()], "trials": 1}
    results = csbench.run(
        "predict", data=data, designers=["lda"], rows=1, snr_db=np.inf, **settings
    )
    codec = results.codec(0)
    wrong = codec.predict(codec.measure(data.test)) != data.test_targets
    assert wrong.mean() == results.trials["error_rate"][0]
    with pytest.raises(InputError, match="perceptron"):
        codec.save(tmp_path / "codec.npz")


@pytest.mark.parametrize("way", ["variable", "same file", "objects"])
def test_quantities_are_found_beside_their_signals(tmp_path, way):
    signals, path = hidden(60)[0], tmp_path / "both.npz"
    np.savez(path, x=signals, y=signals[:, 0] + 0.5)
    data = {
        "variable": {"path": path, "variable": "x", "target_variable": "y"},
        "same file": {"path": path, "variable": "x", "target_path": path},
        "objects": Dataset(signals, targets=(signals[:, 0] + 0.5).astype(object)),
    }[way]
    settings = {"designers": ["pca"], "predictors": [LinearRegression()], "snr_db": np.inf}
    trials = csbench.run("predict", data=data, rows=LENGTH, trials=1, **settings).trials
    assert "rmse_1" not in trials
    assert trials["rmse"][0] < 1e-9


def test_a_balanced_perceptron_finds_a_rare_class():
    rng = np.random.default_rng(0)
    is_rare = rng.random(3000) < 0.05
    y = rng.normal(size=(3000, 1)) + 1.5 * is_rare[:, None]
    model = Perceptron(0.2, balanced=True).fit(y, is_rare)
    assert Perceptron().predict([[0.3], [1.2]], model).tolist() == [False, True]


def test_embedding_passes_the_labels_on():
    signals, classes = hidden(300)
    (row,) = csbench.Embedding(SHORT, rows=1).fit(signals, classes).components_
    assert cosines(row[None], np.eye(LENGTH)[-2:].sum(axis=0, keepdims=True)) > 0.95
    with pytest.raises(InputError, match="class or quantities"):
        csbench.Embedding("lda", rows=1).fit(signals)


@pytest.mark.parametrize(
    ("experiment", "data", "advice"),
    [
        ("predict", Dataset(hidden(20)[0]), "target_column"),
        ("predict", Dataset(hidden(20)[0], targets=np.ones(20)), "same target"),
        (
            "predict",
            Dataset(hidden(20)[0], test=hidden(5, 1)[0], targets=hidden(20)[1]),
            "test sig",
        ),
        ("recovery", labelled(20), "experiment=predict"),
    ],
)
def test_runs_without_usable_targets_are_refused(experiment, data, advice):
    with pytest.raises(InputError, match=advice):
        csbench.run(experiment, data=data, designers=["lda"], rows=1)


CATALOGUE = np.random.default_rng(0).random((9, LENGTH)) ** 4
SENSORS = Sensors(np.arange(LENGTH), 12, 3)


@pytest.mark.parametrize("constraint", [Smooth(4), Catalogue(CATALOGUE), SENSORS])
@pytest.mark.parametrize("kind", [WaterFilling, LeastError, Minimax, Supervised])
def test_every_designer_keeps_to_the_sensors_constraints(kind, constraint):
    signals, classes = hidden(40)
    quick = {LeastError: {"mixtures": 1, "steps": 5}, WaterFilling: {}}.get(kind, {"effort": 0.03})
    offers = {"targets": classes} if kind is Supervised else {}
    pattern = kind(constraint=constraint, **quick).design(Secants(signals), 2, **offers).pattern
    assert constraint.holds(pattern)
    assert np.linalg.matrix_rank(pattern) == 2


@given(st.integers(0, 999), st.floats(2, 15))
def test_a_smooth_filter_has_no_narrower_peak_than_its_bandwidth(seed, bandwidth):
    (row,) = Smooth(bandwidth).project(np.random.default_rng(seed).normal(size=(1, 80)) + 0.2)
    assert row.min() >= 0
    assert Smooth(bandwidth).holds(row[None])
    assert not Smooth(bandwidth).holds(np.eye(80)[40:41])
    # The logarithm of a sum of bells bends down no more than that of one.
    is_clear = np.convolve(row > 1e-6 * row.max(), np.ones(3), "valid") == 3
    bends = np.diff(np.log(row + 1e-300), 2)[is_clear]
    assert bends.min() >= -8 * np.log(2) / bandwidth**2 - 1e-4


@pytest.mark.parametrize(
    ("constraint", "rows"), [(Catalogue(CATALOGUE), CATALOGUE), (SENSORS, np.eye(LENGTH))]
)
def test_the_choice_is_the_best_of_all_that_are_allowed(constraint, rows):
    signals = hidden(300)[0].cumsum(axis=1)
    covariance = np.cov(signals.T)

    def error(pattern):
        matrix = pattern * np.sqrt(2 / np.sum(pattern**2))
        seen = matrix @ covariance
        return np.trace(covariance - seen.T @ np.linalg.solve(seen @ matrix.T + np.eye(2), seen))

    pairs = (rows[[i, j]] for i in range(len(rows)) for j in range(i))
    found = WaterFilling(constraint).design(Secants(signals), 2, sigma=1).pattern
    assert error(found) == pytest.approx(min(map(error, filter(constraint.holds, pairs))))


def test_sensors_keep_apart_on_a_map_with_holes_and_within_the_budget():
    fields = np.random.default_rng(0).normal(size=(60, 6, 7)).cumsum(axis=1).cumsum(axis=2)
    costs = np.add.outer(np.arange(6.0), np.arange(7))
    fields[:, :2, :2] = costs[:2, :2] = np.nan
    designer = WaterFilling(Sensors(costs, budget=20, spacing=3))
    settings = {
        "designers": [designer],
        "decoders": ["lmmse"],
        "rows": 3,
        "snr_db": 20,
        "trials": 1,
    }
    places = csbench.run("recovery", data=fields, **settings).sensors(0)[["y", "x"]].to_numpy()
    assert places.sum() <= 20
    assert np.linalg.norm(places - np.roll(places, 1, axis=0), axis=1).min() >= 3
    with pytest.raises(InputError, match="only 2 of 3 sensors"):
        Sensors(spacing=7).project(np.ones((3, LENGTH)))
    assert Sensors([1, 0.9, 1], 10, 2).project(np.ones((2, 3))).sum(axis=0).tolist() == [1, 0, 1]
