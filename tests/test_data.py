"""The built-in data sets, and what `File` does with an array once it is read."""

import dataclasses
import importlib
import itertools
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from omegaconf import OmegaConf

from csbench import InputError, load_signals
from csbench.data import Digits, File, Sparse

CONF = Path(__file__).parents[1] / "conf"
ROWS = np.arange(60.0).reshape(10, 6)


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    folder, numbers = tmp_path_factory.mktemp("arrays"), itertools.count()

    def saved(array):
        path = folder / f"{next(numbers)}.npy"
        np.save(path, array)
        return path

    return saved


def test_digits():
    data = Digits().load()
    assert (data.signals.shape, data.image_shape) == ((1797, 64), (8, 8))
    assert (data.signals.min(), data.signals.max()) == (0, 1)


def test_sparse_signals_have_exactly_k_entries_and_follow_the_seed():
    signals = Sparse(length=30, sparsity=4, count=200).load().signals
    assert signals.shape == (200, 30)
    assert set(np.count_nonzero(signals, axis=1)) == {4}
    assert signals.any(axis=0).all()
    assert signals.min() < 0
    np.testing.assert_array_equal(Sparse(30, 4, 9, True).load().signals, np.abs(signals[:9]))
    assert not np.array_equal(Sparse(30, 4, 200, seed=1).load().signals, signals)


@pytest.mark.parametrize(
    "fields", [{"sparsity": 257}, {"count": 1}, {"count": 10**9}, {"seed": -1}]
)
def test_sparse_checks_its_fields(fields):
    with pytest.raises(InputError, match=next(iter(fields))):
        Sparse(**fields)


@pytest.mark.parametrize("name", ["data/squares", "data/sparse", "data/file", "designers/file"])
def test_configs_hold_every_field_with_its_default(name):
    config = OmegaConf.to_container(OmegaConf.load(CONF / f"{name}.yaml"))
    config = config.get("file", config)
    module, _, class_name = config.pop("_target_").rpartition(".")
    fields = dataclasses.fields(getattr(importlib.import_module(module), class_name))
    assert config == {
        f.name: "???" if f.default is dataclasses.MISSING else f.default for f in fields
    }


@pytest.mark.parametrize(
    "options",
    [
        {"test_path": "absent.npy"},
        {"variable": ["a"]},
        {"sample_axis": "last"},
        {"label_column": 1.5},
        {"header": "yes"},
        {"decimal": ","},
        {"header": 0},
        {"gaps": "fill"},
        {"window": 0},
        {"window": 2, "patch": 2},
        {"patch": [1, 2, 3]},
        {"stride": 2},
        {"count": 1},
        {"offset": -1},
        {"max_gigabytes": "big"},
    ],
)
def test_file_checks_its_fields_at_once(saved, options):
    with pytest.raises(InputError, match=next(iter(options))):
        File(saved(ROWS), **options)


def test_an_unclear_sample_axis_lists_the_choices(saved):
    array = np.arange(120).reshape(4, 5, 6)
    with pytest.raises(InputError, match=r"0 for 4 signals of 5×6, .* 2 for 6 signals of 4×5"):
        load_signals(saved(array))
    data = File(saved(array), sample_axis=-1).load()
    assert data.image_shape == (4, 5)
    np.testing.assert_array_equal(data.signals[2], array[:, :, 2].ravel())
    for shape in ((4, 4, 4), (9, 9, 3)):
        with pytest.raises(InputError, match="Set sample_axis"):
            load_signals(saved(np.ones(shape)))
    with pytest.raises(InputError, match="no axis 3"):
        load_signals(saved(array), sample_axis=3)


def test_columns_labels_and_image_shape_of_an_array(saved):
    np.testing.assert_array_equal(load_signals(saved(ROWS), sample_axis=1), ROWS.T)
    np.testing.assert_array_equal(load_signals(saved(ROWS), label_column=-1), ROWS[:, :-1])
    assert File(saved(ROWS), image_shape=[2, 3]).load().image_shape == (2, 3)
    with pytest.raises(InputError, match="image_shape 2×2"):
        load_signals(saved(ROWS), image_shape=2)


def test_subsets(saved):
    path = saved(ROWS)
    np.testing.assert_array_equal(load_signals(path, count=3), ROWS[:3])
    np.testing.assert_array_equal(load_signals(path, count=3, offset=3), ROWS[3:6])
    halves = [load_signals(path, count=5, offset=at, shuffle_seed=1) for at in (0, 5, 0)]
    assert sorted(np.vstack(halves[:2]).tolist()) == ROWS.tolist()
    assert halves[0].tolist() == halves[2].tolist() != ROWS[:5].tolist()
    with pytest.raises(InputError, match="only 10 signals"):
        load_signals(path, count=8, offset=3)


def test_test_signals_are_read_alike(saved, tmp_path):
    data = File(saved(ROWS), test_path=saved(-ROWS[:3]), label_column=0, count=4).load()
    np.testing.assert_array_equal(data.signals, ROWS[:4, 1:])
    np.testing.assert_array_equal(data.test, -ROWS[:3, 1:])
    np.savez(tmp_path / "both.npz", a=ROWS, b=-ROWS)
    data = File(tmp_path / "both.npz", variable="a", test_variable="b").load()
    np.testing.assert_array_equal(data.test, -ROWS)
    with pytest.raises(InputError, match="6 values, but the test signals have 5"):
        File(saved(ROWS), test_path=saved(ROWS[:, 1:])).load()


@given(st.integers(1, 3), st.integers(1, 9), st.integers(1, 9))
def test_windows_and_their_regions(saved, sources, window, stride):
    array = np.arange(sources * 20).reshape(sources, 20)
    data = File(saved(array), window=window, stride=stride).load()
    spans = list(itertools.product(range(sources), range(0, 21 - window, stride)))
    assert data.regions.tolist() == [[[s, s + 1], [at, at + window]] for s, at in spans]
    assert data.signals.tolist() == [array[s, at : at + window].tolist() for s, at in spans]


@given(st.integers(1, 4), st.integers(1, 4), st.integers(1, 4), st.sampled_from([None, 4]))
def test_patches_are_where_their_regions_say(saved, height, width, stride, count):
    images = np.arange(2 * 9 * 11).reshape(2, 9, 11)
    options = {"patch": [height, width], "stride": stride, "count": count, "shuffle_seed": 0}
    data = File(saved(images), sample_axis=0, **options).load()
    every = 2 * len(range(0, 10 - height, stride)) * len(range(0, 12 - width, stride))
    assert (len(data.signals), data.image_shape) == (count or every, (height, width))
    assert (np.diff(data.signals[:, 0]) > 0).all()
    for signal, region in zip(data.signals, data.regions, strict=True):
        np.testing.assert_array_equal(signal, images[tuple(slice(*at) for at in region)].ravel())


def test_pieces_do_not_overlap_by_default(saved):
    assert load_signals(saved(np.arange(7)[:, None]), window=3).tolist() == [[0, 1, 2], [3, 4, 5]]
    assert load_signals(saved(ROWS), patch=5)[:, 0].tolist() == [0, 30]


def test_pieces_count_against_the_limit(saved):
    path = saved(np.arange(100_000))
    with pytest.raises(InputError, match=r"50,001 pieces.*max_gigabytes"):
        load_signals(path, window=50_000, stride=1)
    assert load_signals(path, window=50_000, stride=1, count=2).shape == (2, 50_000)


@pytest.mark.parametrize(
    ("array", "options", "message"),
    [
        (np.arange(9), {}, "one signal.*Set window"),
        (np.arange(9), {"window": 9}, "two distinct"),
        (np.arange(9), {"patch": 2}, "Use window"),
        (ROWS, {"window": 7}, "larger than a signal.*sample_axis"),
        (np.ones((3, 4)), {}, "3 signals, all equal"),
    ],
)
def test_too_few_signals(saved, array, options, message):
    with pytest.raises(InputError, match=message):
        load_signals(saved(array), **options)


def with_gaps(array, *places):
    array = np.array(array, dtype=float)
    for at in places:
        array[at] = np.nan
    return array


def test_gaps_are_refused_or_left_out(saved):
    path = saved(with_gaps(ROWS, (1, 2), (4, 2), (4, 5)))
    with pytest.raises(InputError, match=r"\[1, 2\].*3 in all.*data.gaps=drop_signals"):
        load_signals(path)
    data = File(path, gaps="drop_signals", image_shape=[2, 3], offset=1, count=3).load()
    assert (data.signals.tolist(), data.image_shape) == (ROWS[[2, 3, 5]].tolist(), (2, 3))
    data = File(path, gaps="drop_positions", image_shape=[2, 3]).load()
    assert (data.signals.tolist(), data.image_shape) == (ROWS[:, [0, 1, 3, 4]].tolist(), None)
    for gaps in ("drop_signals", "drop_positions"):
        with pytest.raises(InputError, match="Every"):
            load_signals(saved(with_gaps(ROWS, 0, (slice(None), 0))), gaps=gaps)


def test_test_signals_lose_the_same_positions(saved):
    paths = {"path": saved(with_gaps(ROWS, (0, 1))), "test_path": saved(with_gaps(-ROWS, (2, 4)))}
    data = File(**paths, gaps="drop_positions").load()
    np.testing.assert_array_equal(data.signals, ROWS[:, [0, 2, 3, 5]])
    np.testing.assert_array_equal(data.test, -ROWS[:, [0, 2, 3, 5]])
    data = File(**paths, gaps="drop_signals").load()
    np.testing.assert_array_equal(data.test, np.delete(-ROWS, 2, axis=0))


@given(st.sampled_from([{"window": 5}, {"patch": [2, 3]}]), st.integers(1, 3), st.integers(0, 99))
def test_only_the_pieces_with_gaps_are_left_out(saved, piece, stride, seed):
    rng = np.random.default_rng(seed)
    array = rng.random((2, 40) if "window" in piece else (2, 9, 11))
    array.flat[rng.choice(array.size, 3)] = -1
    options = {"sample_axis": 0, "stride": stride, **piece}
    every = File(saved(array), **options).load()
    data = File(saved(np.where(array < 0, np.nan, array)), gaps="drop_signals", **options).load()
    is_whole = (every.signals >= 0).all(axis=1)
    np.testing.assert_array_equal(data.signals, every.signals[is_whole])
    np.testing.assert_array_equal(data.regions, every.regions[is_whole])
