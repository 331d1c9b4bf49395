"""Few long signals: memory stays small, and the short cuts change no answer."""

import tracemalloc

import numpy as np
import pytest
from literal_amuse import secant_columns

from csbench import InputError, Secants, designers
from csbench.designers import elad, pca


def walks(count, length):
    return np.random.default_rng(0).standard_normal((count, length)).cumsum(axis=1)


@pytest.mark.parametrize("name", ["Pca", "Adagio", "QrSensors", "Amuse", "WaterFilling"])
def test_memory_stays_near_that_of_the_signals(name):
    signals = walks(12, 20_000)
    tracemalloc.start()
    matrix = getattr(designers, name)().design(Secants(signals), 4, 4.0).matrix
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert matrix.shape == (4, 20_000)
    assert peak < 50 * signals.nbytes  # An n × n array is 1,667 times as large.


def test_pca_in_the_span_finds_the_secants_singular_vectors():
    secants = Secants(walks(12, pca.LONG + 1))
    expected = np.linalg.svd(secant_columns(secants), full_matrices=False)[0][:, :4]
    matrix = designers.Pca().design(secants, 4, 4.0).matrix
    np.testing.assert_allclose(np.abs(matrix @ expected), np.eye(4), atol=1e-9)


@pytest.mark.parametrize(
    "basis", ["dct", "wavelet", np.random.default_rng(1).normal(size=(64, 80))]
)
def test_elad_by_lanczos_equals_elad_by_full_decompositions(monkeypatch, basis):
    secants, designer = Secants(walks(5, 64)), designers.Elad(basis, iterations=10)
    expected = designer.design(secants, 6).matrix
    monkeypatch.setattr(elad, "MANY_ATOMS", 8)
    np.testing.assert_allclose(designer.design(secants, 6).matrix, expected, atol=1e-8)


def test_elad_refuses_too_many_atoms():
    with pytest.raises(InputError, match="at most 8,192 atoms"):
        designers.Elad(np.ones((8, 9000))).design(Secants(walks(5, 8)), 2)
    with pytest.raises(InputError, match="at most 8,192 values"):
        designers.Elad().design(Secants(walks(5, 50_000)), 2)


def test_elad_measures_only_the_span_of_many_equal_atoms():
    designer = designers.Elad(np.ones((16, 1040)), iterations=2)
    matrix = designer.design(Secants(walks(5, 16)), 1, 1.0).matrix
    np.testing.assert_allclose(np.abs(matrix), 0.25)
