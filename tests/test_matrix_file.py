"""A matrix in a file, as a plain array and as a designer."""

import numpy as np
import pytest

from csbench import Design, InputError, Secants
from csbench.designers import MatrixFile
from csbench.files.read import read_matrix

MATRIX = np.random.default_rng(0).standard_normal((3, 6))
SECANTS = Secants(np.eye(6))


@pytest.fixture
def path(tmp_path):
    np.save(tmp_path / "phi.npy", MATRIX)
    return tmp_path / "phi.npy"


@pytest.mark.parametrize("suffix", ["npz", "npy", "mat", "csv"])
def test_every_export_comes_back_exactly(tmp_path, suffix):
    path = tmp_path / f"phi.{suffix}"
    like_a_total = np.vstack([MATRIX, MATRIX.sum(axis=0)])
    like_an_index = np.column_stack([np.arange(3), MATRIX])
    for matrix in (MATRIX, MATRIX[:1], MATRIX[:, :1], np.eye(2)[::-1], like_a_total, like_an_index):
        Design(matrix, {"history": np.ones((9, 9)), "status": "ok"}).save(path)
        np.testing.assert_array_equal(read_matrix(path), matrix, strict=True)


def test_a_vector_is_one_row_and_a_stack_is_refused(path):
    np.save(path, np.arange(4, dtype="u1"))
    np.testing.assert_array_equal(read_matrix(path), np.array([[0.0, 1, 2, 3]]), strict=True)
    np.save(path, np.ones((2, 3, 4)))
    with pytest.raises(InputError, match="2×3×4"):
        read_matrix(path)


def test_the_matrix_is_only_scaled(path):
    np.testing.assert_array_equal(MatrixFile(path).design(SECANTS, 3).matrix, MATRIX)
    scaled = MatrixFile(path).design(SECANTS, 3, energy=4.0).matrix
    np.testing.assert_allclose(scaled, 2 * MATRIX / np.linalg.norm(MATRIX))


def test_leading_rows_are_taken_only_on_request(path):
    with pytest.raises(InputError, match=r"designers\.file\.leading_rows=true"):
        MatrixFile(path).design(SECANTS, 2)
    matrix = MatrixFile(path, leading_rows=True).design(SECANTS, 2, energy=1.0).matrix
    np.testing.assert_allclose(matrix, MATRIX[:2] / np.linalg.norm(MATRIX[:2]))
    with pytest.raises(InputError, match="Set rows to 3"):
        MatrixFile(path, leading_rows=True).design(SECANTS, 4)


def test_a_wrong_width_says_what_to_set(path):
    with pytest.raises(InputError, match="3×6, but the signals have length 5"):
        MatrixFile(path).design(Secants(np.eye(5)), 3)
    np.save(path, MATRIX.T)
    with pytest.raises(InputError, match="Set transpose to true"):
        MatrixFile(path).design(SECANTS, 3)
    transposed = MatrixFile(path, transpose=True).design(SECANTS, 3)
    np.testing.assert_array_equal(transposed.matrix, MATRIX)


def test_a_missing_file_is_refused_at_once(tmp_path):
    with pytest.raises(InputError, match=r"no file .*absent\.mat"):
        MatrixFile(tmp_path / "absent.mat")
