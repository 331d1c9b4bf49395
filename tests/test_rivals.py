"""Each of the short designers, tested for the property that defines it."""

import numpy as np
import pytest
import scipy.stats
from literal_amuse import secant_columns

from csbench import Secants, designers
from csbench.priors import bases


@pytest.fixture(scope="module")
def secants():
    rng = np.random.default_rng(0)
    return Secants(rng.standard_normal((80, 32)) * 0.85 ** np.arange(32) + 5, 500)


def projector(matrix):
    return np.linalg.pinv(matrix) @ matrix


def signal_axes(secants):
    return np.linalg.svd(secants.signals - secants.signals.mean(axis=0))[2]


def test_gaussian_entries_are_normal(secants):
    matrix = designers.Gaussian().design(secants, 100).matrix
    assert scipy.stats.kstest(matrix.ravel() * 10, "norm").pvalue > 0.01


def test_bernoulli_entries_have_one_size_and_both_signs(secants):
    matrix = designers.Bernoulli().design(secants, 20, 10.0).matrix
    np.testing.assert_allclose(np.abs(matrix), np.sqrt(10 / matrix.size))
    assert abs(np.sign(matrix).mean()) < 0.15


def test_orthonormal_rows_are_orthogonal_and_equally_long(secants):
    matrix = designers.Orthonormal().design(secants, 8, 16.0).matrix
    np.testing.assert_allclose(matrix @ matrix.T, 2 * np.eye(8), atol=1e-12)


def test_pca_spans_the_leading_singular_vectors(secants):
    of_secants = np.linalg.svd(secant_columns(secants).T)[2]
    for of, axes in (("secants", of_secants), ("signals", signal_axes(secants))):
        matrix = designers.Pca(of=of).design(secants, 6).matrix
        np.testing.assert_allclose(matrix.T @ matrix, projector(axes[:6]), atol=1e-9)


def test_pca_spends_no_energy_outside_the_span(squares):
    secants = Secants(squares)
    matrix = designers.Pca().design(secants, 160, 25.0).matrix
    np.testing.assert_allclose(secants.gains(matrix), 25 / 80)


def test_adagio_keeps_the_principal_part_and_the_rest_on_average(secants):
    matrices = [designers.Adagio().design(secants, 10, seed=seed).matrix for seed in range(300)]
    axes = signal_axes(secants)[:5]
    np.testing.assert_allclose(np.linalg.norm(matrices[0] @ axes.T, axis=0), 1)
    np.testing.assert_allclose(np.mean([m.T @ m for m in matrices], axis=0), np.eye(32), atol=0.12)


def test_qr_sensors_read_single_samples_in_greedy_volume_order(secants):
    matrix = designers.QrSensors().design(secants, 6).matrix
    remaining = signal_axes(secants)[:6]
    for row in matrix:
        best = np.linalg.norm(remaining, axis=0).argmax()
        assert np.array_equal(row, np.eye(32)[best])
        remaining = remaining - projector(remaining[:, [best]].T) @ remaining


def test_elad_lowers_the_largest_coherences_of_its_gaussian_start(secants):
    atoms = bases.basis_matrix("dct", 32)

    def coherence(designer):
        sensed = designer.design(secants, 12).matrix @ atoms
        sensed /= np.linalg.norm(sensed, axis=0)
        sizes = np.sort(np.abs(sensed.T @ sensed)[np.triu_indices(32, 1)])
        return sizes[-len(sizes) // 5 :].mean()

    assert coherence(designers.Elad()) < 0.85 * coherence(designers.Gaussian())


@pytest.mark.parametrize("basis", ["dct", "dictionary"])
def test_duarte_sapiro_reaches_the_least_distance_from_the_identity(secants, basis):
    atoms = bases.basis_matrix(basis, 32, None, secants.signals)
    sensed = designers.DuarteSapiro(basis).design(secants, 12).matrix @ atoms
    # By Eckart-Young, no Gram matrix of rank 12 comes closer.
    distance = np.linalg.norm(sensed.T @ sensed - np.eye(atoms.shape[1]))
    assert distance**2 == pytest.approx(atoms.shape[1] - 12)


def test_qr_sensors_go_on_past_the_datas_rank():
    rng = np.random.default_rng(0)
    flat = Secants(rng.normal(size=(30, 3)) @ rng.normal(size=(3, 12)))
    matrix = designers.QrSensors().design(flat, 10).matrix
    assert np.linalg.matrix_rank(matrix) == np.count_nonzero(matrix) == 10
