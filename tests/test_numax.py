import numpy as np
import pytest
from scipy.spatial.distance import pdist

import csbench
from csbench import InputError, Secants
from csbench.designers import NuMax, Sdp


def ric(signals, matrix):
    gains = pdist(signals @ matrix.T, "sqeuclidean") / pdist(signals, "sqeuclidean")
    return np.abs(gains - 1).max()


@pytest.mark.parametrize(("delta", "trace"), [(0.4, 17.17), (0.2, 24.04), (0.1, 27.58)])
def test_it_gives_the_traces_of_its_authors_code(squares, delta, trace):
    design = NuMax().solve(Secants(squares), delta)
    assert np.sum(design.matrix**2) == pytest.approx(trace, rel=0.01)
    assert ric(squares, design.matrix) <= delta + 0.002
    assert len(design.matrix) == np.linalg.matrix_rank(design.matrix) <= 21
    assert design.info["status"] == "converged"


@pytest.mark.parametrize("delta", [0, 0.3, 0.99])
def test_a_simplex_needs_every_direction(delta):
    matrix = NuMax().solve(Secants(np.eye(6)), delta).matrix
    assert len(matrix) == 5
    assert np.sum(matrix**2) == pytest.approx(5 * (1 - delta), rel=0.01)


def test_its_trace_is_the_energy_at_which_the_sdp_reaches_delta():
    secants = Secants(np.random.default_rng(0).standard_normal((14, 9)), count=60)
    trace = np.sum(NuMax().solve(secants, 0.25).matrix ** 2)
    assert Sdp().design(secants, 9, trace).info["optimum"] == pytest.approx(0.25, abs=0.002)


def test_a_row_count_gets_the_least_delta_that_fits(squares):
    secants = Secants(squares)
    design = NuMax().design(secants, 24)
    delta = design.info["delta"]
    assert design.info["status"] == "converged"
    assert ric(squares, design.matrix) <= delta + 0.002
    assert len(NuMax().solve(secants, 0.7 * delta).matrix) > 24


def test_a_budget_that_binds_is_spent_at_the_lower_bound(squares):
    secants = Secants(squares)
    design = NuMax().design(secants, 30, 20.0)
    assert np.sum(design.matrix**2) == pytest.approx(20, rel=1e-3)
    assert ric(squares, design.matrix) <= csbench.lower_bound(secants, 20.0) + 0.003


def test_rows_that_no_delta_fits_are_marked_as_truncated():
    design = NuMax().design(Secants(np.eye(6)), 3)
    assert (design.info["status"], design.info["rank"]) == ("truncated", 5)
    assert design.matrix.shape == (3, 6)


def test_too_few_iterations_are_reported(squares):
    assert NuMax(iterations=5).solve(Secants(squares), 0.1).info["status"] == "iteration_limit"


@pytest.mark.parametrize("delta", [-0.1, 1, "small", None])
def test_a_bad_delta_is_refused(delta):
    with pytest.raises(InputError, match="delta"):
        NuMax().solve(Secants(np.eye(3)), delta)
