"""Frames of least coherence, against closed forms."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import csbench
from csbench import InputError, Secants
from csbench.core.coherence import coherence, welch_bound
from csbench.designers import Gaussian, Grassmannian, Orthonormal
from csbench.pipeline.distortion import coherence_scores


def secants(length, kind=float):
    return Secants(np.eye(2, length) * (1j if kind is complex else 1))


def cosines(matrix):
    unit = matrix / np.linalg.norm(matrix, axis=0)
    return abs(unit.conj().T @ unit)[np.triu_indices(matrix.shape[1], 1)]


@pytest.mark.parametrize(
    ("rows", "length", "kind"),
    [
        *((rows, length, float) for rows, length in [(2, 3), (3, 6), (5, 10), (6, 16), (7, 28)]),
        *((rows, length, complex) for rows, length in [(2, 4), (3, 7), (4, 13), (4, 16), (5, 11)]),
    ],
)
def test_equiangular_frames_meet_the_welch_bound(rows, length, kind):
    matrix = Grassmannian().design(secants(length, kind), rows).matrix
    assert matrix.dtype == kind
    np.testing.assert_allclose(np.linalg.norm(matrix, axis=0), 1)
    np.testing.assert_allclose(cosines(matrix), welch_bound(rows, length), rtol=2e-5)


@pytest.mark.parametrize(
    ("rows", "length", "kind", "best"),
    [(2, 7, float, np.cos(np.pi / 7)), (3, 7, float, 3**-0.5), (3, 12, complex, 3**-0.5)],
)
def test_it_finds_the_proved_optima_above_the_bound(rows, length, kind, best):
    matrix = Grassmannian(effort=0.05).design(secants(length, kind), rows).matrix
    assert cosines(matrix).max() == pytest.approx(best, rel=1e-4)


def test_a_seed_fixes_the_design_and_it_beats_random_ones():
    first, again, other = (
        Grassmannian(effort=0.005).design(secants(40), 8, 5.0, seed).matrix for seed in (0, 0, 1)
    )
    np.testing.assert_array_equal(first, again)
    assert not np.allclose(first, other)
    assert (first**2).sum() == pytest.approx(5)
    for rival in (Gaussian(), Orthonormal()):
        assert coherence(first) < 0.7 * coherence(rival.design(secants(40), 8).matrix)


def test_the_smallest_and_largest_requests():
    assert coherence(Grassmannian().design(secants(5), 1).matrix) == 1
    assert coherence(Grassmannian().design(secants(5), 7).matrix) == 0
    with pytest.raises(InputError, match="at most 2,048"):
        Grassmannian().design(secants(2049), 4)
    with pytest.raises(InputError, match="effort"):
        Grassmannian(effort=0)


@given(st.integers(0, 999), st.integers(1, 6), st.sampled_from([2, 9, 400]), st.booleans())
def test_coherence_is_the_largest_cosine_and_above_the_bound(seed, rows, length, is_complex):
    real, imaginary = np.random.default_rng(seed).normal(size=(2, rows, length))
    matrix = real + 1j * imaginary if is_complex else real
    assert coherence(1e-200 * matrix) == pytest.approx(cosines(matrix).max())
    assert coherence(matrix) >= welch_bound(rows, length) - 1e-12


def test_an_unseen_column_scores_1_and_long_signals_have_no_score():
    assert coherence(np.eye(3, 4)) == 1
    assert set(coherence_scores(np.ones((2, 50_000))).values()) == {None}


def test_a_run_scores_every_design():
    signals = np.random.default_rng(0).normal(size=(20, 6))
    designers = ["grassmannian", "pca"]
    results = csbench.run("ric", data=signals, designers=designers, rows=3, trials=1, report=False)
    rows = results.trials.set_index("designer")
    np.testing.assert_allclose(rows["welch_bound"], 5**-0.5)
    assert rows["coherence"]["grassmannian"] == pytest.approx(5**-0.5, rel=1e-5)
    assert rows["coherence"]["pca"] == pytest.approx(cosines(results.matrix(1)).max())
