import tracemalloc

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import csbench
from csbench import InputError, Secants
from csbench.secants import pair_set, scan


def explicit(secants):
    first, second = secants.pairs.T
    differences = secants.signals[first] - secants.signals[second]
    differences /= np.abs(differences).max(axis=1, keepdims=True)
    return differences / np.linalg.norm(differences, axis=1, keepdims=True)


@given(
    seed=st.integers(0, 999),
    size=st.integers(4, 40),
    count=st.none() | st.integers(1, 300),
    scale=st.sampled_from([1e-200, 1.0, 1e200]),
    offset=st.sampled_from([0.0, 1e6]),
    gap=st.sampled_from([1.0, 1e-3, 1e-9]),
)
def test_gains_and_moments_equal_those_of_explicit_secants(seed, size, count, scale, offset, gap):
    rng = np.random.default_rng(seed)
    signals = rng.standard_normal((size, 12))
    signals[1:3] = signals[0] + gap * rng.standard_normal((2, 12))
    matrix = rng.standard_normal((5, 12))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(scan, "TILE", 7)
        secants = Secants((signals + offset) * scale, count, seed)
        vectors = explicit(secants)
        gains = ((vectors @ matrix.T) ** 2).sum(axis=1)
        np.testing.assert_allclose(secants.gains(matrix), gains, rtol=1e-8)
        assert secants.ric(matrix) == pytest.approx(np.abs(gains - 1).max(), rel=1e-8)
        moment = vectors.T @ vectors / len(vectors)
        np.testing.assert_allclose(secants.second_moment(), moment, atol=1e-9)
        reduced, span = pair_set(secants).reduced, pair_set(secants).span
    weights = rng.standard_normal(len(secants))
    moment = (vectors.T * weights) @ vectors
    np.testing.assert_allclose(span.T @ reduced.moment(weights) @ span, moment, atol=1e-8)
    product = reduced.moment_operator(weights)(span @ matrix.T)
    np.testing.assert_allclose(span.T @ product, moment @ matrix.T, atol=1e-7)


def test_the_squares_have_3240_secants_spanning_80_dimensions(squares):
    secants = Secants(squares)
    assert squares.shape == (81, 256)
    assert (len(secants), len(pair_set(secants).span)) == (3240, 80)


def test_a_sample_is_seeded_and_holds_no_pair_twice(squares):
    pairs = Secants(squares, 2000, seed=1).pairs
    assert len(np.unique(pairs, axis=0)) == 2000
    assert (pairs[:, 0] < pairs[:, 1]).all()
    assert np.array_equal(pairs, Secants(squares, 2000, seed=1).pairs)
    assert not np.array_equal(pairs, Secants(squares, 2000, seed=2).pairs)


def test_duplicates_are_dropped_with_a_note():
    with pytest.warns(UserWarning, match="Dropped 2 duplicate"):
        secants = Secants([[0.0, 1], [-0.0, 1], [2, 3], [2, 3], [4, 4]])
    assert len(secants) == 3


def test_unsigned_integers_do_not_wrap_around():
    secants = Secants(np.array([[0, 200], [100, 100]], dtype=np.uint8))
    assert secants.gains([[1, 1]]) == pytest.approx([0])


@pytest.mark.parametrize(
    ("signals", "cause"),
    [
        ([[1, 2], [1, 2]], "two distinct"),
        ([1, 2, 3], "2-D"),
        ([[1, np.nan], [1, 2]], r"entry \[0, 1\]"),
        ([["1", "2"], ["1", "3"]], "real or complex numbers"),
    ],
)
def test_bad_signals_are_refused_with_the_cause(signals, cause):
    with pytest.raises(InputError, match=cause):
        Secants(signals)


def test_the_ric_of_all_pairs_needs_less_memory_than_one_number_a_pair():
    secants = Secants(np.random.default_rng(0).standard_normal((4000, 16)))
    tracemalloc.start()
    secants.ric(np.eye(16)[:4])
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 8 * len(secants) / 3


def test_sub_pixel_squares_are_area_weighted():
    images = csbench.translating_squares(image_size=4, square_size=2, step=0.5)
    assert images.shape == (25, 16)
    np.testing.assert_allclose(images.sum(axis=1), 4)
    np.testing.assert_allclose(images[6].reshape(4, 4), np.outer(*[[0.5, 1, 0.5, 0]] * 2))
