import numpy as np
import pytest
import pywt
import scipy.fft
from hypothesis import given
from hypothesis import strategies as st

from csbench import InputError
from csbench.decoders import BasisPursuit
from csbench.priors.bases import basis_matrix


@given(
    st.sampled_from(["pixels", "dct", "wavelet", "haar", "sym5", "coif2"]),
    st.integers(1, 9),
    st.integers(1, 13),
)
def test_fixed_bases_are_orthonormal_at_any_shape(name, height, width):
    basis = basis_matrix(name, height * width, [height, width])
    np.testing.assert_allclose(basis.T @ basis, np.eye(height * width), atol=1e-9)


def test_dct_is_scipys():
    image = np.random.default_rng(0).normal(size=(5, 7))
    flat = image.ravel()
    expected = scipy.fft.dctn(image, norm="ortho").ravel()
    np.testing.assert_allclose(flat @ basis_matrix("dct", 35, (5, 7)), expected)
    np.testing.assert_allclose(flat @ basis_matrix("dct", 35), scipy.fft.dct(flat, norm="ortho"))


@pytest.mark.filterwarnings("ignore:Level value")
@pytest.mark.parametrize("name", ["haar", "db4"])
@pytest.mark.parametrize(("shape", "levels"), [((8, 8), 3), ((64,), 6)])
def test_wavelets_are_pywavelets(name, shape, levels):
    signal = np.random.default_rng(0).normal(size=shape)
    expected, _ = pywt.coeffs_to_array(pywt.wavedecn(signal, name, "periodization", levels))
    basis = basis_matrix(name, 64, shape if len(shape) == 2 else None)
    np.testing.assert_allclose(signal.ravel() @ basis, expected.ravel(), atol=1e-12)


def test_dictionary_has_unit_atoms_whatever_the_datas_scale(squares):
    learned = basis_matrix("dictionary", 256, train=squares)
    np.testing.assert_allclose(np.linalg.norm(learned, axis=0), 1)
    for scale in (1e-9, 1e9):
        np.testing.assert_allclose(basis_matrix("dictionary", 256, train=scale * squares), learned)


def test_dictionary_finds_planted_atoms_that_no_signal_shows_alone():
    rng = np.random.default_rng(0)
    atoms = np.linalg.qr(rng.normal(size=(12, 12)))[0]
    codes = rng.permuted(np.pad(rng.choice([-1, 1], (2000, 3)), ((0, 0), (0, 9))), axis=1)
    learned = basis_matrix("dictionary", 12, train=codes @ atoms.T)
    # A training signal's cosine with an atom is at most 0.58.
    assert np.abs(atoms.T @ learned).max(axis=1).mean() > 0.7


def test_dictionary_is_learned_once_and_cannot_be_spoiled(squares, monkeypatch):
    first = basis_matrix("dictionary", 256, train=squares)
    expected = first.copy()
    first[:] = 0
    monkeypatch.setattr("sklearn.decomposition.MiniBatchDictionaryLearning", None)
    np.testing.assert_array_equal(basis_matrix("dictionary", 256, train=squares.copy()), expected)


@pytest.mark.parametrize("name", ["hadamard", "bior2.2", "dmey", "morl", None, ["dct"]])
def test_unknown_and_non_orthogonal_names_are_refused(name):
    with pytest.raises(InputError, match="basis must be"):
        BasisPursuit(basis=name)


@pytest.mark.parametrize(
    ("basis", "length", "shape", "train", "message"),
    [
        ("dct", 12, (3, 5), None, "does not fit"),
        ("dct", 12, 12, None, "height, width"),
        ("dct", 10**6, None, None, "at most"),
        ("dictionary", 4, None, None, "pass train"),
        ("dictionary", 4, None, np.zeros((3, 4)), "all zero"),
    ],
)
def test_bad_requests_are_refused(basis, length, shape, train, message):
    with pytest.raises(InputError, match=message):
        BasisPursuit(basis=basis, image_shape=shape).decode(np.ones((1, length)), [1], 0, train)
