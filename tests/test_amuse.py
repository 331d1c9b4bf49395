import cvxpy as cp
import numpy as np
import pytest
from literal_amuse import literal_amuse, literal_step, secant_columns

from csbench import Design, InputError, Secants
from csbench.core import linalg
from csbench.designers import Amuse, amuse_game
from csbench.secants import cloud, pair_set


@pytest.fixture(scope="module")
def secants(squares):
    return Secants(squares, 2000, seed=0)


def unit_rows(matrix):
    return matrix / np.linalg.norm(matrix, axis=1, keepdims=True)


@pytest.mark.parametrize("solver", ["dense", "lanczos", "lanczos gives up"])
def test_each_step_equals_the_literal_form_from_the_same_weights(secants, solver, monkeypatch):
    if solver != "dense":
        monkeypatch.setattr(amuse_game, "DENSE_DIMENSIONS", 0)
    if solver == "lanczos gives up":
        monkeypatch.setattr(linalg, "smallest_eigenpair_iterative", lambda *_: None)
    columns = secant_columns(secants)
    start = np.random.default_rng(0).standard_normal(80)
    zero_steps = 0
    for weights in literal_amuse(secants, 20, 25.0)[1]:
        value, expected = literal_step(columns, weights)
        direction = amuse_game.best_response(pair_set(secants).reduced, weights, start)
        if value > -1e-12:
            assert direction is None
            zero_steps += 1
        else:
            assert abs(direction @ pair_set(secants).span @ expected) == pytest.approx(1, abs=1e-6)
    assert zero_steps > 0


def test_a_whole_run_follows_the_literal_form():
    secants = Secants(np.random.default_rng(1).standard_normal((30, 12)), 200)
    expected, _ = literal_amuse(secants, 12, 6.0)
    cosines = (unit_rows(Amuse().design(secants, 12, 6.0).matrix) * expected).sum(axis=1)
    np.testing.assert_allclose(np.abs(cosines), 1, atol=1e-9)


@pytest.mark.parametrize("energy", [2.5, 3.5, 6.0])
def test_it_nears_the_sdp_optimum_within_the_regret_bound_and_never_beats_it(energy):
    secants = Secants(np.random.default_rng(2).standard_normal((7, 5)))
    columns = secant_columns(secants)
    gram = cp.Variable((5, 5), PSD=True)
    gains = cp.sum(cp.multiply(columns, gram @ columns), axis=0)
    problem = cp.Problem(cp.Minimize(cp.norm_inf(gains - 1)), [cp.trace(gram) <= energy])
    optimum = problem.solve(solver="CLARABEL")
    rows = 4000
    ric = secants.ric(Amuse(loss_bound="sound").design(secants, rows, energy).matrix)
    regret = (1 + np.sqrt(2)) * (energy - 1) * np.sqrt(np.log(2 * len(secants)) / rows)
    assert optimum - 1e-6 <= ric <= optimum + regret < 1
    assert ric < optimum + 0.03


@pytest.mark.parametrize(("rows", "target"), [(40, 0.40), (80, 0.30)])
def test_median_ric_on_the_squares(squares, rows, target):
    samples = [Secants(squares, 2000, seed) for seed in range(9)]
    assert np.median([s.ric(Amuse().design(s, rows, 25.0).matrix) for s in samples]) <= target


def test_history_has_the_ric_after_every_round(secants):
    design = Amuse().design(secants, 30, 25.0)
    assert len(design.info["history"]) == 30 + design.info["zero_steps"]
    assert design.info["history"][-1] == pytest.approx(secants.ric(design.matrix))


def test_a_saved_design_extends_as_if_it_had_never_stopped(secants, tmp_path):
    amuse = Amuse(eta=0.4)
    short = amuse.design(secants, 10, 25.0)
    short.save(tmp_path / "short.npz")
    extended = amuse.extend(Design.load(tmp_path / "short.npz"), secants, 60)
    np.testing.assert_allclose(unit_rows(extended.matrix[:10]), unit_rows(short.matrix), atol=1e-14)
    np.testing.assert_allclose(extended.matrix, amuse.design(secants, 60, 25.0).matrix, atol=1e-13)
    with pytest.raises(InputError, match="other secants"):
        amuse.extend(short, Secants(secants.signals, 2000, seed=1), 20)


def test_a_huge_budget_does_not_overflow(secants):
    with np.errstate(over="raise", invalid="raise"):
        design = Amuse().design(secants, 10, 1e9)
    assert np.isfinite(design.matrix).all()
    assert design.info["status"] == "stalled"


def test_the_energy_search_beats_a_poor_guess_on_either_side(secants):
    found = Amuse().design(secants, 60)
    guesses = [secants.ric(Amuse().design(secants, 60, energy).matrix) for energy in (15.0, 70.0)]
    assert secants.ric(found.matrix) < min(guesses)


@pytest.mark.parametrize("seed", range(6))
def test_the_printed_loss_bound_has_the_largest_entry_of_any_secant(seed, monkeypatch):
    monkeypatch.setattr(cloud, "BLOCK_ENTRIES", 1)
    rng = np.random.default_rng(seed)
    signals = (rng.random((40, 60)) < rng.uniform(0.1, 0.9, (40, 1))) * (
        1.0 if seed % 2 else 1j + 1
    )
    secants = Secants(signals + (seed > 3) * 0.1 * rng.random(signals.shape))
    expected = 1 + np.abs(secant_columns(secants)).max() ** 2
    assert Amuse().design(secants, 1, 2.0).info["loss_max"] == pytest.approx(expected, rel=1e-12)
