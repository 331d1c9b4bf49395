import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from csbench import InputError, Secants, lower_bound
from csbench.designers import Minimax, Sdp
from csbench.fitting import certificate
from csbench.secants import pair_set


@pytest.mark.parametrize("energy", [15.0, 20.0, 25.0])
def test_it_is_tight_on_the_squares(squares, energy):
    secants = Secants(squares)
    reached = secants.ric(Minimax().design(secants, 40, energy).matrix)
    assert reached - 0.005 <= lower_bound(secants, energy) <= reached


@given(
    seed=st.integers(0, 999),
    count=st.none() | st.integers(10, 40),
    energy=st.floats(0.1, 6),
    iterations=st.integers(1, 60),
)
def test_it_meets_the_sdp_and_never_passes_it_when_stopped_early(seed, count, energy, iterations):
    secants = Secants(np.random.default_rng(seed).standard_normal((10, 7)), count, seed)
    design = Sdp().design(secants, 7, energy)
    assert 0 <= lower_bound(secants, energy, iterations) <= secants.ric(design.matrix)
    assert lower_bound(secants, energy) == pytest.approx(design.info["optimum"], abs=2e-3)


def test_a_simplex_has_a_closed_form():
    assert lower_bound(Secants(np.eye(11)), 4.0) == pytest.approx(0.6, abs=1e-3)


def test_it_stays_valid_when_the_basis_misses_part_of_the_span():
    secants = Secants(np.random.default_rng(0).standard_normal((12, 6)))
    reached = Minimax().design(secants, 6, 3.0).info["ric"]
    pair_set(secants).span = pair_set(secants).span[:4]
    assert lower_bound(secants, 3.0) <= reached


@pytest.mark.parametrize("count", [None, 300])
def test_a_thinned_set_gives_a_weaker_bound(monkeypatch, count):
    secants = Secants(np.random.default_rng(0).standard_normal((40, 30)), count)
    whole = lower_bound(secants, 4.0)
    monkeypatch.setattr(certificate, "MAX_SPAN", 20)
    assert 0 < lower_bound(secants, 4.0) < whole - 0.01


@pytest.mark.parametrize("energy", [None, 80, 1e300])
def test_it_is_zero_when_an_isometry_is_affordable(squares, energy):
    assert lower_bound(Secants(squares), energy) == 0.0


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [((0,), "energy"), ((np.nan,), "energy"), (("25",), "energy"), ((1.0, 0), "iterations")],
)
def test_bad_arguments_are_refused_by_name(arguments, cause):
    with pytest.raises(InputError, match=cause):
        lower_bound(Secants(np.eye(3)), *arguments)
