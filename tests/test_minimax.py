import tracemalloc

import numpy as np
import pytest
import threadpoolctl
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import approx_fprime
from scipy.spatial.distance import pdist

import csbench
from csbench import InputError, Secants
from csbench.core import progress
from csbench.core.linalg import single_thread
from csbench.designers import Minimax, NuMax, Sdp
from csbench.designers.minimax.penalty import unseen_distortion
from csbench.fitting import frame, working_set, worst_pairs
from csbench.fitting.ric_fit import water_level
from csbench.secants import pair_set


def distortions(signals, matrix):
    return np.abs(pdist(signals @ matrix.T, "sqeuclidean") / pdist(signals, "sqeuclidean") - 1)


def decaying(count, length, seed=0):
    return np.random.default_rng(seed).standard_normal((count, length)) / np.arange(1, length + 1)


@pytest.mark.parametrize(("rows", "energy", "target"), [(10, None, 0.15), (10, 25.0, 0.176)])
def test_it_reaches_the_known_ric_on_the_squares(squares, rows, energy, target):
    design = Minimax().design(Secants(squares), rows, energy)
    ric = distortions(squares, design.matrix).max()
    assert ric <= target
    assert design.info["ric"] == pytest.approx(ric, abs=1e-9)
    assert design.info["status"] == "converged"


def test_one_row_on_a_triangle_has_a_closed_form():
    # On an equilateral triangle the best row has gains c·(1, 1/4, 1/4), so the RIC is 3/5.
    triangle = np.array([[0, 0], [1, 0], [0.5, 0.75**0.5]])
    assert Minimax().design(Secants(triangle), 1).info["ric"] == pytest.approx(0.6, abs=1e-4)


@pytest.mark.parametrize("energy", [1e-6, 0.5, 3.0])
def test_a_simplex_spreads_the_energy_evenly(energy):
    design = Minimax(effort=0.5).design(Secants(np.eye(6)), 5, energy)
    assert 1 - design.info["ric"] == pytest.approx(energy / 5, rel=1e-3)


DESIGNERS = [Minimax(0.1), Minimax(0.1, regularise=True), NuMax(iterations=50), Sdp()]


@pytest.mark.parametrize("designer", DESIGNERS, ids=["minimax", "regularised", "numax", "sdp"])
@given(
    seed=st.integers(0, 999),
    size=st.integers(2, 9),
    length=st.integers(1, 6),
    rows=st.integers(1, 8),
    count=st.none() | st.integers(1, 20),
    energy=st.sampled_from([None, 1e-12, 0.7, 2.5, 1e12]),
    scale=st.sampled_from([1e-200, 1.0, 1e200]),
    offset=st.sampled_from([0.0, 1e6]),
    gap=st.sampled_from([1.0, 1e-8]),
)
def test_any_request_gets_its_shape_budget_and_true_ric(
    designer, seed, size, length, rows, count, energy, scale, offset, gap
):
    signals = np.random.default_rng(seed).standard_normal((size, length))
    signals[1] = signals[0] + gap * (1 + signals[1] ** 2)
    secants = Secants((signals + offset) * scale, count, seed)
    with np.errstate(over="raise", invalid="raise", divide="raise"):
        design = designer.design(secants, rows, energy, seed)
    assert design.matrix.shape == (rows, length)
    assert 0 < np.sum(design.matrix**2) <= (energy or np.inf)
    assert design.info["ric"] == pytest.approx(secants.ric(design.matrix), abs=1e-8)
    assert design.info["ric"] <= 1
    assert design.info["ric"] >= csbench.lower_bound(secants, energy, iterations=50)


@pytest.mark.parametrize("way", ["tiles", "pool", "double", "pieces", "compiled"])
def test_every_way_of_searching_finds_the_same_optimum(monkeypatch, way):
    signals = decaying(150, 8)
    signals[1] = signals[0] + 1e-7 * np.eye(8)[-1]  # Close, and in the faintest direction.
    secants = Secants(signals)
    floor = csbench.lower_bound(secants, 5.0)
    monkeypatch.setattr(frame, "SAMPLE", 500)
    monkeypatch.setattr(frame, "SINGLE_FROM", np.inf if way == "double" else 0)
    monkeypatch.setattr(worst_pairs, "TILE", 64)
    monkeypatch.setattr(worst_pairs, "PIECE", 3000)
    if way != "pieces":
        monkeypatch.setattr(worst_pairs, "LISTED_UP_TO", 0)
    if way == "compiled":
        monkeypatch.setattr(working_set, "COMPILED_FROM", 0)
    if way in ("pool", "compiled"):
        monkeypatch.setattr(worst_pairs, "CACHE_BYTES", 30_000)
        monkeypatch.setattr(worst_pairs, "POOL", 2000)
    design = Minimax(effort=0.4).design(secants, 8, 5.0)
    assert 0.1 < floor <= design.info["ric"] <= floor + 0.005


def test_a_pooled_search_needs_less_memory_than_one_number_a_pair(monkeypatch):
    monkeypatch.setattr(worst_pairs, "CACHE_BYTES", 10_000_000)
    monkeypatch.setattr(worst_pairs, "POOL", 50_000)
    secants = Secants(decaying(4000, 6))
    tracemalloc.start()
    Minimax(effort=0.05).design(secants, 4)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 4 * len(secants)


def test_compiled_loops_give_the_gains_and_the_moment_of_explicit_secants(monkeypatch):
    monkeypatch.setattr(working_set, "COMPILED_FROM", 0)
    rng, secants = np.random.default_rng(0), Secants(decaying(300, 70), 500)
    space = frame.Frame(pair_set(secants), 0)
    pairs = working_set.WorkingSet(space, working_set.listed_pairs(space, space.sample))
    explicit = np.subtract(*secants.signals[secants.pairs.T]) @ space.basis.T
    explicit /= np.linalg.norm(explicit, axis=1, keepdims=True)
    matrix, weights = (rng.normal(size=size).astype(space.dtype) for size in ((19, 70), 500))
    np.testing.assert_allclose(pairs.gains(matrix), ((explicit @ matrix.T) ** 2).sum(1), rtol=1e-4)
    product = pairs.times_moment(matrix, pairs.images(matrix), weights)
    np.testing.assert_allclose(product, matrix @ explicit.T * weights @ explicit, atol=1e-3)


def test_threads_hold_for_the_design_alone(monkeypatch):
    def count():
        return {
            p["num_threads"] for p in threadpoolctl.threadpool_info() if p["user_api"] == "blas"
        }

    seen = []
    monkeypatch.setattr(progress.Ticker, "update", lambda *_: seen.append(count()))
    with single_thread():
        Minimax(effort=0.05, threads=2).design(Secants(decaying(20, 8)), 2)
        assert (max(seen[-1]), count()) == (2, {1})


def test_little_effort_is_worse_and_says_that_it_gave_up(squares):
    design = Minimax(effort=0.02).design(Secants(squares), 10)
    assert design.info["status"] == "iteration_limit"
    assert design.info["ric"] > 0.15


def test_the_seed_fixes_the_result(squares):
    first, again, other = (
        Minimax(effort=0.1).design(Secants(squares, 500), 6, seed=seed).matrix for seed in (1, 1, 2)
    )
    assert np.array_equal(first, again)
    assert not np.allclose(first, other)


def test_it_shows_progress(squares, monkeypatch):
    lines = []
    monkeypatch.setattr(progress, "QUIET_SECONDS", 0)
    monkeypatch.setattr(progress, "sink", lines.append)
    Minimax(effort=0.05).design(Secants(squares), 5)
    assert any(line.startswith("minimax: round 1 of") for line in lines)


def test_regularising_lowers_the_distortion_of_unseen_signals():
    from sklearn.datasets import load_digits

    digits = np.random.default_rng(0).permutation(load_digits().data)
    secants = Secants(digits[:600], 1000)
    plain, tuned = (Minimax(0.3, flag).design(secants, 20) for flag in (False, True))
    tails = [np.quantile(distortions(digits[600:900], d.matrix), 0.99) for d in (plain, tuned)]
    assert tuned.info["strength"] > 0
    assert plain.info["ric"] < tuned.info["ric"]
    assert tails[1] < 0.9 * tails[0]


def test_the_penalty_is_the_spread_of_gaussian_secants_and_has_that_gradient():
    rng = np.random.default_rng(0)
    spectrum, matrix = rng.random(6), rng.standard_normal((3, 6))
    penalty = unseen_distortion(spectrum, 2.0)
    value, gradient = penalty(matrix)
    covariance = spectrum**0.65 / np.sum(spectrum**0.65)
    bias, variance = (
        statistic(np.sum((draws @ matrix.T) ** 2, axis=1) - np.sum(draws**2, axis=1))
        for statistic, floor in [(np.mean, 0), (np.var, 0.25 / 6)]
        for draws in [rng.standard_normal((200_000, 6)) * np.sqrt(covariance + floor)]
    )
    assert value == pytest.approx(2 * np.sqrt(variance + 1.5 * bias**2), rel=0.02)
    numeric = approx_fprime(matrix.ravel(), lambda flat: penalty(flat.reshape(3, 6))[0])
    np.testing.assert_allclose(gradient.ravel(), numeric, atol=1e-5)


@given(seed=st.integers(0, 999), mass=st.floats(1e-4, 10), guess=st.floats(0, 2))
def test_the_water_level_leaves_the_mass_above_it(seed, mass, guess):
    sizes = np.random.default_rng(seed).random(100)
    assert np.maximum(sizes - water_level(sizes, mass, guess), 0).sum() == pytest.approx(mass, 1e-3)


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: Minimax(effort=0), "effort"),
        (lambda: Minimax(regularise="yes"), "regularise"),
        (lambda: Minimax().design(np.eye(3), 2), "Secants"),
        (lambda: Minimax().design(Secants(np.eye(3)), 0), "rows"),
        (lambda: Minimax().design(Secants(np.eye(3)), 1, -1.0), "energy"),
        (lambda: Minimax().design(Secants(np.eye(3)), 1, seed=-1), "seed"),
    ],
)
def test_bad_input_is_refused_by_name(call, cause):
    with pytest.raises(InputError, match=cause):
        call()
