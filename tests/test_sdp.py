import numpy as np
import pytest

from csbench import InputError, Secants
from csbench.designers import Minimax, Sdp


@pytest.fixture(scope="module")
def secants():
    return Secants(np.random.default_rng(1).standard_normal((12, 20)))


@pytest.mark.parametrize("energy", [1e-3, 2.0, 4.5])
def test_a_simplex_has_a_closed_form(energy):
    design = Sdp().design(Secants(np.eye(6)), 5, energy)
    assert 1 - design.info["optimum"] == pytest.approx(energy / 5, rel=1e-4)
    assert 1 - design.info["ric"] == pytest.approx(energy / 5, rel=1e-4)


def test_with_enough_rows_it_reaches_its_optimum_and_minimax_agrees(secants):
    design = Sdp().design(secants, 11, 6.0)
    assert design.info["status"] == "converged"
    assert secants.ric(design.matrix) == pytest.approx(design.info["optimum"], abs=1e-4)
    reached = Minimax().design(secants, 11, 6.0).info["ric"]
    assert reached == pytest.approx(design.info["optimum"], abs=1e-4)


def test_too_few_rows_keep_the_leading_directions(secants):
    whole, cut = (Sdp().design(secants, rows, 6.0) for rows in (11, 2))
    assert cut.info["status"] == "truncated"
    assert cut.info["ric"] > cut.info["optimum"] + 0.01
    factor = np.linalg.norm(cut.matrix) / np.linalg.norm(whole.matrix[:2])
    np.testing.assert_allclose(cut.matrix, factor * whole.matrix[:2], atol=1e-8)


def test_free_energy_gives_an_isometry(secants):
    design = Sdp().design(secants, 11)
    assert design.info["optimum"] == 0
    assert secants.ric(design.matrix) < 1e-10


@pytest.mark.parametrize(
    ("shape", "count"), [((5000, 3), None), ((300, 200), 500), ((90, 90), None)]
)
def test_large_problems_are_refused_with_the_alternative(shape, count):
    secants = Secants(np.random.default_rng(0).standard_normal(shape), count)
    with pytest.raises(InputError, match=r"small problems.*minimax"):
        Sdp().design(secants, 2, 1.5)
