"""The fast backend: hard matrices, its proofs, its fallback and its compilation."""

import errno
import subprocess
import sys

import numpy as np
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

import csbench
from csbench.core.compiled import compiled
from csbench.decoders import BasisPursuit
from csbench.designers import Amuse
from csbench.solvers import lasso_path, optimality


def ill_conditioned(matrix, rng):
    left, values, right = np.linalg.svd(matrix, full_matrices=False)
    return left * np.logspace(0, -7, len(values)) @ right


def duplicate_and_zero_columns(matrix, rng):
    count = matrix.shape[1]
    return matrix[:, rng.integers(count, size=count)] * rng.choice([-1, 0, 1, 1], count)


HARD_MATRICES = {
    "gaussian": lambda matrix, rng: matrix,
    "binary": lambda matrix, rng: (matrix > 0.5).astype(np.uint8),
    "rank-deficient": lambda matrix, rng: rng.normal(size=(len(matrix), 2)) @ matrix[:2],
    "ill-conditioned": ill_conditioned,
    "duplicate and zero columns": duplicate_and_zero_columns,
}


def assert_backends_agree(matrix, y, radius, train=None, **options):
    """Returns the fast backend's statuses."""
    fast, conic = (
        BasisPursuit(radius, backend, **options).decode(matrix, y, train=train)
        for backend in ("fast", "cvxpy")
    )
    assert [status.replace("fallback", "ok") for status in fast.status] == list(conic.status)
    mean = train.mean(axis=0) if options.get("subtract_mean") else np.zeros(matrix.shape[1])
    sizes = [np.abs(recovery.signals - mean).sum(axis=1) for recovery in (fast, conic)]
    np.testing.assert_allclose(*sizes, rtol=1e-5, atol=1e-7)
    for recovery in (fast, conic):
        excess = np.linalg.norm(recovery.signals @ matrix.T - y, axis=1) - radius
        feasible = excess <= 1e-6 * np.linalg.norm(y - matrix @ mean, axis=1) + 1e-12
        assert list(conic.status) == ["ok" if fits else "infeasible" for fits in feasible]
    return fast.status


@pytest.mark.parametrize("kind", HARD_MATRICES)
@settings(max_examples=40)
@given(
    shape=st.tuples(st.integers(2, 24), st.integers(1, 36)),
    noise=st.sampled_from([0, 1e-4, 0.1, 2]),
    nonnegative=st.booleans(),
    subtract_mean=st.booleans(),
    seed=st.integers(0, 10_000),
)
def test_backends_agree_on_hard_matrices(kind, shape, noise, nonnegative, subtract_mean, seed):
    rng = np.random.default_rng(seed)
    matrix = HARD_MATRICES[kind](rng.normal(size=shape), rng)
    signals = np.array([rng.random(shape[1]) < 0.3, rng.normal(size=shape[1])])
    y = signals @ matrix.T
    radius = noise * np.linalg.norm(y[0])
    y += radius * rng.normal(size=y.shape) / np.sqrt(shape[0])
    # Within the solvers' tolerance of the radius, either status is right.
    excess = np.linalg.norm(y.T - matrix @ np.linalg.lstsq(matrix, y.T)[0], axis=0) - radius
    shares = excess / (np.linalg.norm(y, axis=1) + 1e-300)
    assume(not ((shares > 1e-8) & (shares < 1e-5)).any())
    train = rng.normal(0.3, 1, size=(3, shape[1]))
    assert_backends_agree(
        matrix, y, radius, train, nonnegative=nonnegative, subtract_mean=subtract_mean
    )


@pytest.mark.parametrize("radius", [0, 0.3])
@pytest.mark.parametrize("nonnegative", [False, True])
def test_ties_of_a_learned_matrix_need_no_fallback(squares, radius, nonnegative):
    secants = csbench.Secants(squares, count=2000, seed=0)
    matrix = Amuse().design(secants, rows=50, energy=40.0, seed=0).matrix
    y = squares @ matrix.T
    assert_backends_agree(matrix, y[::20], radius, nonnegative=nonnegative)
    decoder = BasisPursuit(radius, "fast", nonnegative=nonnegative)
    assert set(decoder.decode(matrix, y).status) == {"ok"}


@pytest.mark.parametrize("nonnegative", [False, True])
def test_noiseless_problems_of_any_sparsity_need_no_fallback(nonnegative):
    rng = np.random.default_rng(0)
    matrix = rng.normal(size=(128, 256))
    signals = rng.permuted(np.tri(128, 256), axis=1)
    recovery = BasisPursuit(backend="fast", nonnegative=nonnegative).decode(
        matrix, signals @ matrix.T
    )
    assert set(recovery.status) == {"ok"}
    np.testing.assert_allclose(recovery.signals[:30], signals[:30], atol=1e-9)


@pytest.mark.parametrize("radius", [0, 1e-6])
def test_careful_mode_alone_solves_ill_conditioned_problems(monkeypatch, radius):
    monkeypatch.setattr("csbench.solvers.least_l1.MAX_GRAM_ATOMS", 0)
    rng = np.random.default_rng(0)
    matrix = ill_conditioned(rng.normal(size=(20, 40)), rng)
    statuses = assert_backends_agree(matrix, rng.normal(size=(4, 40)) @ matrix.T, radius)
    assert set(statuses) == {"ok"}


@pytest.mark.parametrize("fault", ["infeasible", "suboptimal", "nan"])
def test_a_wrong_path_is_caught_and_solved_again(monkeypatch, fault):
    follow_path = lasso_path.follow_path

    def faulty(columns, *arguments):
        follow_path(columns, *arguments)
        answer, unseen = arguments[-2], np.linalg.svd(columns.T)[2][-1]
        answer += {"infeasible": -1e-5 * answer, "suboptimal": 1e-4 * unseen, "nan": np.nan}[fault]

    monkeypatch.setattr(lasso_path, "follow_path", faulty)
    rng = np.random.default_rng(0)
    statuses = assert_backends_agree(rng.normal(size=(8, 16)), rng.normal(size=(2, 8)), 0.1)
    assert statuses == ("fallback", "fallback")


@pytest.mark.parametrize("nonnegative", [False, True])
@pytest.mark.parametrize("radius", [0.0, 0.5])
def test_leaps_alone_reach_the_optimum_of_sparse_problems(monkeypatch, radius, nonnegative):
    monkeypatch.setattr("csbench.solvers.least_l1.LEAP_ENTRIES", 0)
    monkeypatch.setattr(lasso_path, "follow_path", None)
    rng = np.random.default_rng(0)
    matrix, signals = rng.normal(size=(60, 150)), np.pad(rng.random((4, 6)) + 1, ((0, 0), (0, 144)))
    y = signals @ matrix.T + radius / 10 * rng.normal(size=(4, 60))
    assert set(assert_backends_agree(matrix, y, radius, nonnegative=nonnegative)) == {"ok"}


def test_only_the_closest_fit_proves_infeasibility():
    targets = np.array([[0.6, -0.8], [0.6, -0.8], [0.6, -0.8], [0.6, 0.8]])
    answers = np.array([[0.6, 0], [0.6, 0], [0.9, 0], [0.6, 0]])
    radii = np.array([0.5, 0.9, 0.5, 0.5])
    proved = optimality.is_infeasible(np.eye(2), targets, radii, np.zeros((4, 2)), answers)
    assert list(proved) == [True, False, False, False]


def test_works_where_no_cache_can_be_written():
    # Like a read-only installation, a function without a source file has nowhere to be cached.
    assert compiled(eval("lambda value: value + 1"))(1) == 2


def test_compiles_once_and_loads_only_what_it_uses():
    BasisPursuit(backend="fast").decode(np.eye(2), [1, 2])
    script = """
import sys
from csbench import decoders
for name in decoders.__all__:
    getattr(decoders, name)()
fast = decoders.BasisPursuit(backend="fast", basis="wavelet")
assert not {"numba", "cvxpy", "sklearn", "pywt", "scipy.linalg"} & set(sys.modules)
fast.decode([[1, 0], [0, 1]], [1, 2])
from csbench.solvers.lasso_path import follow_path
stats = follow_path.__wrapped__.stats
assert stats.cache_hits and not stats.cache_misses
assert "cvxpy" not in sys.modules
"""
    subprocess.run([sys.executable, "-c", script], check=True)


@pytest.mark.parametrize("step", ["load_overload", "save_overload"])
def test_a_cache_on_a_full_or_forbidden_disk_is_done_without(monkeypatch, tmp_path, step):
    def fail(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    def plus_one(value):
        return value + 1

    monkeypatch.setattr("numba.core.config.CACHE_DIR", str(tmp_path))
    monkeypatch.setattr(f"numba.core.caching.Cache.{step}", fail)
    assert compiled(plus_one)(1) == 2
