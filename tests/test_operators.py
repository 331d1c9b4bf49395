"""Every operator against a dense matrix built another way, and the patterns' orders."""

import io
import pickle

import numpy as np
import pylops
import pytest
import scipy.linalg
import scipy.ndimage
import scipy.sparse
from hypothesis import given
from hypothesis import strategies as st
from scipy.sparse.linalg import LinearOperator, aslinearoperator

from csbench import Dataset, InputError, Secants, designers, operators
from csbench.core.contracts import checked_dataset
from csbench.data.given import signals_of
from csbench.data.split import split, without_duplicates
from csbench.decoders import LeastSquares
from csbench.operators import BlockDiagonal, Circulant, PerChannel, Subsampled, base, spectrum
from csbench.priors.bases import basis_matrix
from csbench.results.format import data_hash

shapes = st.tuples(st.integers(1, 40)) | st.tuples(st.integers(1, 9), st.integers(1, 9))
cubes = st.tuples(st.integers(1, 3), st.integers(1, 5), st.integers(1, 6))
STRUCTURED = [
    designers.Hadamard(),
    designers.Dct("random"),
    designers.Fourier(),
    designers.Pixels(),
    designers.Circulant(),
    designers.SparseBinary(2),
]


def dense(operator):
    return operator @ np.eye(operator.shape[1])


def assert_is(operator, matrix):
    """Its products, adjoint, energy and scale are the matrix's, also once it has been stored."""
    rng, close = np.random.default_rng(0), {"atol": 1e-10}
    y, x = (rng.normal(size=side) for side in matrix.shape)
    assert y @ operator.matvec(x) == pytest.approx(np.vdot(operator.rmatvec(y), x))
    np.testing.assert_allclose(operator @ (1j * x), 1j * matrix @ x, **close)
    np.testing.assert_allclose(dense(operator.H), matrix.T.conj(), **close)
    np.testing.assert_allclose(dense(pickle.loads(pickle.dumps(operator))), matrix, **close)
    assert operators.energy(operator) == pytest.approx(np.sum(abs(matrix) ** 2))
    np.testing.assert_allclose(operator.dense(), matrix, **close)
    assert operator.largest_entry() == pytest.approx(abs(matrix).max())
    sizes = operators.scaled(operator, -1).absolute().scaled(2)
    np.testing.assert_allclose(dense(sizes), 2 * abs(matrix), **close)
    np.testing.assert_allclose(dense(sizes.H), 2 * abs(matrix).T, **close)
    assert sizes.energy() == pytest.approx(4 * np.sum(abs(matrix) ** 2))
    file = io.BytesIO()
    np.savez(file, **operators.stored(operators.scaled(operator, -2.5)))
    file.seek(0)
    again = operators.rebuilt(np.load(file, allow_pickle=False))
    assert type(again) is type(operator)
    np.testing.assert_allclose(dense(again), -2.5 * matrix, **close)


def changes(patterns):
    return np.count_nonzero(np.diff(np.sign(patterns)), axis=-1)


def patterns_of(order, shape, train=None):
    operator = designers.Hadamard(order).operator(shape, int(np.prod(shape)), train=train)
    return np.rint(dense(operator)).reshape(-1, *shape)


@given(st.sampled_from(["pixels", "dct", "wavelet", "haar", "sym5"]), shapes)
def test_a_subsampled_transform_is_rows_of_the_dense_basis(name, shape):
    size = int(np.prod(shape))
    kept = np.random.default_rng(0).permutation(size)[: size // 2 + 1]
    basis = basis_matrix(name, size, shape if len(shape) == 2 else None)
    assert_is(Subsampled(name, shape, kept, 3.0), 3 * basis.T[kept])


@pytest.mark.parametrize("shape", [(1,), (2,), (512,), (8, 32), (4, 1)])
def test_hadamard_is_sylvesters_matrix_by_sequency(shape):
    matrix = np.ones((1, 1))
    for side in shape:
        natural = scipy.linalg.hadamard(side)
        matrix = np.kron(matrix, natural[np.argsort(changes(natural))])
    assert_is(Subsampled("hadamard", shape), matrix / np.sqrt(len(matrix)))


def test_hadamard_at_any_length_has_independent_patterns_of_signs_and_rising_sequency():
    for length in range(3, 70):
        patterns = dense(Subsampled("hadamard", (length,), gain=np.sqrt(length)))
        np.testing.assert_allclose(np.abs(patterns), 1)
        assert np.linalg.cond(patterns) < length
        half = 2 ** (length.bit_length() - 1)
        assert np.array_equal(changes(patterns[:half]), np.arange(half))
        assert np.linalg.cond(patterns[:half]) < 1.42
    down, across = (dense(Subsampled("hadamard", (side,))) for side in (5, 12))
    assert_is(Subsampled("hadamard", (5, 12)), np.kron(down, across))


@given(shapes)
def test_fourier_is_rows_of_the_dft_and_its_real_form_has_their_parts(shape):
    matrix = np.kron(*(scipy.linalg.dft(side, "sqrtn") for side in (1, *shape)[-2:]))
    kept = np.random.default_rng(0).permutation(len(matrix))[: len(matrix) // 2 + 1]
    operator, matrix = Subsampled("fourier", shape, kept, 3.0), 3 * matrix[kept]
    assert_is(operator, matrix)
    for sensor in (operator, matrix, scipy.sparse.csr_array(matrix), aslinearoperator(matrix)):
        real = operators.scaled(operators.on_real_signals(sensor), 2)
        np.testing.assert_allclose(dense(real)[::2] + 1j * dense(real)[1::2], 2 * matrix, atol=1e-9)
        np.testing.assert_allclose(
            real.H @ (1j * np.eye(2 * len(kept))), 1j * dense(real).T, atol=1e-9
        )
        assert real.energy() == pytest.approx(np.sum(dense(real) ** 2))
    assert_is(operators.as_operator(matrix), matrix)
    assert_is(operators.as_operator(scipy.sparse.csr_array(matrix)), matrix)


@pytest.mark.parametrize(("density", "odds"), [("uniform", [1, 1, 1]), ("variable", [16, 4, 1])])
def test_fourier_keeps_the_constant_and_draws_by_its_density(density, odds):
    kept = np.array([designers.Fourier(density).operator((8,), 2, s).kept for s in range(3000)])
    assert not kept[:, 0].any()
    counts = np.bincount(kept[:, 1])[[7, 2, 4]]
    np.testing.assert_allclose(counts / counts.sum(), np.divide(odds, sum(odds)), atol=0.03)


@given(shapes, st.data())
def test_fourier_on_real_signals_gives_as_many_real_numbers_as_rows(shape, data):
    size = int(np.prod(shape))
    rows = data.draw(st.integers(1, size))
    operator = designers.Fourier().operator(shape, rows, 1, [np.ones(shape)])
    waves = np.kron(*(scipy.linalg.dft(side, "sqrtn") for side in (1, *shape)[-2:]))[operator.kept]
    assert_is(operator, waves.real - waves.imag)
    assert operator.dtype == float
    assert np.linalg.matrix_rank(dense(operator)) == rows
    # The mask's complex coefficients say no more, but for a last row whose partner did not fit.
    assert np.linalg.matrix_rank(np.vstack([dense(operator), waves[:-1].imag]), 1e-9) == rows
    assert designers.Fourier().operator(shape, rows, 1, [1j * np.ones(shape)]).dtype == complex


@given(st.sampled_from(["pixels", "dct", "hadamard", "hartley", "haar"]), cubes)
def test_a_transform_acts_on_each_channel(name, shape):
    kept = np.random.default_rng(0).permutation(np.prod(shape))[:7]
    matrix = np.kron(np.eye(shape[0]), dense(Subsampled(name, shape[1:])))
    assert_is(Subsampled(name, shape, kept, -2.0), -2 * matrix[kept])


@pytest.mark.parametrize("designer", STRUCTURED, ids=repr)
@pytest.mark.parametrize("shape", [(24,), (4, 6)])
def test_one_channel_is_as_none(designer, shape):
    full = (1, 1, *shape)[-3:]
    made = [designer.operator(each, 7, 2, [np.ones(each)]) for each in (shape, full)]
    np.testing.assert_array_equal(*map(dense, made))


def test_the_sizes_of_any_operator_come_a_few_rows_at_a_time(monkeypatch):
    monkeypatch.setattr(base, "CHUNK", 50)
    assert_is(Subsampled("db2", (3, 7)), basis_matrix("db2", 21, (3, 7)).T)


@pytest.mark.parametrize("transform", ["dct", "fourier"])
def test_an_operator_for_each_channel_is_block_diagonal_with_an_exact_spectrum(
    transform, monkeypatch
):
    monkeypatch.setattr(spectrum, "SMALL", 0)
    rng = np.random.default_rng(0)
    blocks = BlockDiagonal(rng.normal(size=(2, 4)), (3, 4), (2, 2))
    operator = PerChannel([Subsampled(transform, (3, 4), [0, 1, 3, 6], 2.0), blocks])
    assert_is(operator, scipy.linalg.block_diag(*map(dense, operator.parts)))
    for each in [operator, operators.on_real_signals(operator)][: 1 + (transform == "fourier")]:
        found, matrix = spectrum.spectrum_of(each, each.dtype == complex), dense(each)
        y = rng.normal(size=len(matrix)).astype(each.dtype)
        shortest = found.synthesise(found.split(y)[0] / found.gains)
        np.testing.assert_allclose(shortest, np.linalg.pinv(matrix, rtol=1e-9) @ y, atol=1e-9)
        np.testing.assert_allclose(found.analyse(shortest) * found.gains, found.split(y)[0])
    assert operators.stored(PerChannel([blocks, aslinearoperator(np.eye(12))])) is None


@given(st.integers(1, 30))
def test_circulant_rows_are_shifts(length):
    rng = np.random.default_rng(length)
    pattern, kept = rng.normal(size=length), rng.permutation(length)[:7]
    assert_is(Circulant(pattern, kept), np.array([np.roll(pattern, shift) for shift in kept]))


@given(shapes | cubes, st.tuples(*[st.integers(1, 5)] * 3), st.booleans())
def test_block_diagonal_measures_each_padded_block_in_turn(shape, block, is_sparse):
    block, size = block[: len(shape)], int(np.prod(shape))
    matrix = np.random.default_rng(0).normal(size=(3, np.prod(block)))
    numbers = np.arange(1, size + 1).reshape(shape)
    padded = np.pad(numbers, [(0, -side % step) for side, step in zip(shape, block, strict=True)])
    blocks = [
        padded[tuple(slice(at * n, (at + 1) * n) for at, n in zip(place, block, strict=True))]
        for place in np.ndindex(*np.array(padded.shape) // block)
    ]
    blocks = np.reshape(blocks, (len(blocks), -1))
    assert np.array_equal(operators.to_blocks(numbers, block), blocks)
    assert np.array_equal(operators.from_blocks(blocks, shape, block), numbers)
    expected = np.vstack([matrix @ np.eye(size + 1)[each, 1:] for each in blocks])
    given_matrix = scipy.sparse.coo_matrix(matrix) if is_sparse else matrix
    assert_is(BlockDiagonal(given_matrix, shape, block), expected)


def test_sequency_order_counts_the_changes_of_sign_along_the_flattened_pattern():
    for shape in [(16,), (4, 8)]:
        patterns = patterns_of("sequency", shape)
        assert np.array_equal(changes(patterns.reshape(len(patterns), -1)), range(len(patterns)))


def test_zigzag_order_is_jpegs():
    patterns = patterns_of("zigzag", (4, 4))
    numbers = 4 * changes(patterns[:, :, 0]) + changes(patterns[:, 0])
    assert numbers.tolist() == [0, 1, 4, 8, 5, 2, 3, 6, 9, 12, 13, 10, 7, 11, 14, 15]


def test_cake_cutting_order_counts_connected_pieces():
    patterns = patterns_of("cake_cutting", (8, 16))
    pieces = [sum(scipy.ndimage.label(p == sign)[1] for sign in (1, -1)) for p in patterns]
    assert pieces == sorted(pieces)
    assert len(np.unique(patterns, axis=0)) == 128


@pytest.mark.parametrize("kind", [designers.Hadamard, designers.Dct])
def test_variance_order_falls_on_the_training_signals(kind):
    signals = 7 + np.random.default_rng(0).normal(size=(50, 6, 8)).cumsum(axis=2).reshape(50, 48)
    matrix = kind("variance", (6, 8)).design(Secants(1e-200 * signals), 48).matrix
    assert np.linalg.matrix_rank(matrix) == 48
    assert (np.diff((signals @ matrix.T).var(axis=0)) < 0).all()


def test_variance_order_learns_from_signals_of_other_sizes():
    rng = np.random.default_rng(0)
    stripes = [np.tile(rng.normal(size=width), (height, 1)) for height, width in [(3, 5), (40, 9)]]
    assert not changes(patterns_of("variance", (8, 8), stripes)[:8].swapaxes(1, 2)).any()


@pytest.mark.parametrize("designer", STRUCTURED, ids=repr)
def test_a_design_is_its_operator_and_a_multiple_of_integers(designer, squares):
    secants = Secants(squares[:, 60:93] + np.arange(81)[:, None])
    free, limited = (designer.design(secants, 9, energy, 5).matrix for energy in (None, 2.0))
    assert_is(designer.operator((33,), 9, 5, list(secants.signals)), free)
    np.testing.assert_allclose(limited, free * np.sqrt(2) / np.linalg.norm(free))
    assert np.linalg.matrix_rank(free) == 9
    match type(designer).__name__:
        case "Hadamard" | "Circulant":
            assert set(free.ravel()) == {-1, 1}
        case "Pixels":
            assert np.array_equal(np.sort(free), np.tile(np.eye(33)[-1], (9, 1)))
        case "SparseBinary":
            assert np.array_equal(np.sort(free, axis=0).T, np.tile([0] * 7 + [1, 1], (33, 1)))


def test_sparse_binary_uses_every_set_of_rows_alike():
    matrix = designers.SparseBinary(2).operator((100, 100), 5).matrix.toarray()
    counts = np.unique(matrix, axis=1, return_counts=True)[1]
    np.testing.assert_allclose(counts, [1000] * 10, rtol=0.1)


def test_foreign_operators_work_and_are_not_stored():
    matrix = np.random.default_rng(0).normal(size=(90, 120))
    for foreign in (aslinearoperator(matrix), pylops.MatrixMult(matrix.astype("f4"), dtype="f4")):
        doubled = operators.scaled(foreign, 2)
        assert (doubled @ np.ones(120, "f4")).dtype == float
        np.testing.assert_allclose(dense(doubled.H), 2 * matrix.T, atol=1e-5)
        assert operators.energy(doubled) == pytest.approx(4 * np.sum(matrix**2), rel=0.05)
        assert operators.stored(doubled) is None
    assert operators.energy(aslinearoperator(matrix[:, :9])) == pytest.approx(
        np.sum(matrix[:, :9] ** 2)
    )
    assert_is(operators.as_operator(matrix > 0), 1.0 * (matrix > 0))


RFFT = np.fft.rfft(np.eye(16), axis=0)
# Each with the matrix that it is on real signals.
REAL_LINEAR = [
    (pylops.signalprocessing.FFT(16, real=True), RFFT / 4 * np.sqrt([1, *[2] * 7, 1])[:, None]),
    (LinearOperator((9, 16), np.fft.rfft, lambda y: (y @ RFFT.conj()).real, dtype=complex), RFFT),
    (pylops.Conj(16) @ pylops.Diagonal(1j * np.ones(16), dtype="c16"), -1j * np.eye(16)),
]


@pytest.mark.parametrize(("foreign", "matrix"), REAL_LINEAR)
def test_an_operator_that_is_linear_over_the_reals_serves_real_signals(foreign, matrix):
    x, operator = np.arange(16.0), operators.scaled(foreign, 2)
    np.testing.assert_allclose(operator.dense(), 2 * matrix, atol=1e-12)
    found = LeastSquares().decode(operators.on_real_signals(foreign), (matrix @ x).view(float))
    np.testing.assert_allclose(found.signals[0], x, atol=1e-9)
    for call in (lambda: operator @ (1j * x), lambda: LeastSquares().decode(foreign, matrix @ x)):
        with pytest.raises(InputError, match="linear only over the reals"):
            call()


SPARSE = operators.stored(scipy.sparse.eye_array(3))


@pytest.mark.parametrize(
    ("call", "arguments", "message"),
    [
        (Subsampled, ("fft", (4,)), "transform must"),
        (Subsampled, ("dct", 4), "shape must"),
        (Subsampled, ("dct", (4,), [1, 1]), "distinct"),
        (Subsampled, ("dct", (4,), [4]), "0 to 3"),
        (Subsampled, ("dct", (2,), [True, False]), "flatnonzero"),
        (Circulant, (np.eye(2),), "vector"),
        (BlockDiagonal, (np.eye(4), (8, 8), (4,)), "one side for each"),
        (BlockDiagonal, (np.eye(4), (8, 8), (4, 4)), "16 values"),
        (operators.from_blocks, (np.eye(4), (9,), (4,)), "3 blocks"),
        (operators.as_operator, ("phi",), "an array"),
        (operators.as_operator, (np.nan * scipy.sparse.eye_array(2),), "finite"),
        (
            operators.as_operator,
            (LinearOperator((4, 4), np.fft.fft, np.fft.ifft, dtype=float),),
            "dtype",
        ),
        (operators.as_operator, (LinearOperator((4, 4), np.fft.fft, np.fft.fft),), "not the adj"),
        (designers.Fourier, ("radial",), "density"),
        (operators.as_operator, (LinearOperator((4, 4), np.cumsum),), "no adjoint"),
        (operators.as_operator, (LinearOperator((4, 4), np.cumsum, np.cumsum),), "not the adj"),
        (operators.rebuilt, ({"kind": np.array("os.system")},), "Upgrade"),
        (operators.rebuilt, ({"kind": np.array("blocks")},), "lacks"),
        (operators.rebuilt, (SPARSE | {"indices": np.array([0, 1, 9])},), "damaged"),
        (designers.Hadamard, ("natural",), "order"),
        (designers.Hadamard("variance").operator, ((4,), 2), "pass train"),
        (designers.Dct("variance").operator, ((4,), 2, 0, [np.eye(4)]), "1 axes"),
        (designers.Pixels().operator, ((4,), 5), "rows"),
        (designers.SparseBinary().operator, ((9,), 3), "at most 3"),
    ],
)
def test_bad_input_is_named(call, arguments, message):
    with pytest.raises(InputError, match=message):
        call(*arguments)


def test_whole_sources_travel_with_a_data_set_and_count_in_its_hash():
    signals, sources = np.eye(8)[[0, *range(8)]], {"a": np.arange(9), "b": np.eye(3)}
    data = without_duplicates(signals_of(Dataset(signals, sources=sources)))
    np.testing.assert_equal(split(data, 0.25, 0)[0].sources, sources)
    assert data_hash(data) != data_hash(signals_of(Dataset(data.vectors)))
    with pytest.raises(InputError, match="source b must be finite"):
        checked_dataset(Dataset(signals, sources={"b": np.array([np.nan])}))
