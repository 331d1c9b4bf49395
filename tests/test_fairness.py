"""No method sees held-out data, and all of them meet the same conditions."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from running import SMALL, rows_of, run
from scipy.spatial.distance import pdist

import csbench
from csbench import Dataset, noise
from csbench.core.seeds import derive_seed
from csbench.core.split import split_indices
from csbench.data.given import signals_of
from csbench.data.split import split, without_duplicates

SPY = """
import numpy as np, csbench
class Spy:
    def decode(self, matrix, y, sigma, train):
        seen = dict(matrix=matrix, y=y, sigma=sigma, train=train)
        np.savez(f"seen_{abs(matrix).sum():.9f}.npz", **seen)
        return csbench.Recovery(np.zeros((len(y), matrix.shape[1])), ("ok",) * len(y))
"""


@pytest.fixture
def signals():
    return np.random.default_rng(0).standard_normal((40, 16)).cumsum(axis=1)


def first_split(signals):
    return split_indices(len(signals), None, 0.25, derive_seed(0, 0, "split"))


def test_changing_the_held_out_signals_changes_no_matrix(tmp_path, signals):
    designers = "designers=[amuse,pca,minimax,minimax_regularised,adagio,duarte_sapiro,qr_sensors]"
    tables = []
    for name in ("a", "b"):
        np.save(tmp_path / f"{name}.npy", signals)
        data = ["data=file", f"data.path={name}.npy"]
        quick = [f"designers.minimax{kind}.effort=0.1" for kind in ("", "_regularised")]
        run(tmp_path, *data, designers, *quick, "rows=4", "trials=1", "report=false", f"out={name}")
        tables.append(rows_of(tmp_path / name))
        signals[first_split(signals)[1]] = np.random.default_rng(1).uniform(0, 99, (10, 16))
    for first, second in zip(tables[0]["matrix"], tables[1]["matrix"], strict=True):
        assert np.array_equal(np.load(tmp_path / "a" / first), np.load(tmp_path / "b" / second))
    assert (tables[0]["ric_test"] != tables[1]["ric_test"]).all()


@pytest.mark.parametrize("rule", ["at_most", "exact"])
def test_the_scores_are_those_of_the_stored_matrix(tmp_path, signals, rule):
    np.save(tmp_path / "x.npy", signals)
    grid = ["rows=4", "energy=[2,60,null]", f"energy_rule={rule}", "trials=1", "report=false"]
    run(tmp_path, "data=file", "data.path=x.npy", *grid, "out=o")
    train, test = (signals[side] for side in first_split(signals))

    def distortion(matrix, points):
        return np.abs((pdist(points @ matrix.T) / pdist(points)) ** 2 - 1)

    for _, row in rows_of(tmp_path / "o").iterrows():
        matrix = np.load(tmp_path / "o" / row["matrix"])
        assert row["ric"] == pytest.approx(distortion(matrix, train).max())
        assert row["ric_test"] == pytest.approx(distortion(matrix, test).max())
        assert row["distortion_p90"] == pytest.approx(np.quantile(distortion(matrix, train), 0.9))
        middle = np.sort(pdist(train @ matrix.T) / pdist(train))[217]
        centred = np.median(distortion(matrix / middle, test))
        assert row["centred_median_test"] == pytest.approx(centred)
        assert row["energy_used"] == pytest.approx((matrix**2).sum())
        if row["budget"] != "free":
            assert row["ric_floor"] <= row["ric"] + 1e-9
            assert row["energy_used"] <= row["energy"] * (1 + 1e-12)
            assert rule == "at_most" or row["energy_used"] == pytest.approx(row["energy"])
        if rule == "at_most":
            for scale in (0.99, 1.01):
                is_allowed = not row["energy_used"] * scale**2 > row["energy"]
                assert (
                    not is_allowed or distortion(scale * matrix, train).max() >= row["ric"] - 1e-9
                )


@pytest.mark.parametrize("energy", ["7", "null", "rows", "search"])
def test_all_designers_get_the_same_energy_signals_and_noise(tmp_path, signals, energy):
    np.save(tmp_path / "x.npy", signals)
    (tmp_path / "spy.py").write_text(SPY)
    spy = ["decoders=[]", "+decoders.spy._target_=spy.Spy", "snr_db=10", "test_signals=all"]
    grid = ["rows=5", f"energy={energy}", "trials=1", "report=false"]
    run(tmp_path, "experiment=recovery", "data=file", "data.path=x.npy", *spy, *grid, "out=o")
    train, test = (signals[side] for side in first_split(signals))
    test = test[np.random.default_rng(derive_seed(0, 0, "test signals")).permutation(10)]
    seen = [dict(np.load(path)) for path in tmp_path.glob("seen_*.npz")]
    draws = [call["y"] - test @ call["matrix"].T for call in seen]
    assert len(seen) == 3
    assert draws[0].std() == pytest.approx(seen[0]["sigma"], rel=0.3)
    for call, draw in zip(seen, draws, strict=True):
        assert np.array_equal(call["train"], train)
        assert call["sigma"] == seen[0]["sigma"]
        assert (call["matrix"] ** 2).sum() == pytest.approx(rows_of(tmp_path / "o")["energy"][0])
        np.testing.assert_allclose(draw, draws[0], atol=1e-10)
    scores = csbench.load_results(tmp_path / "o", per_signal=True).query("designer == 'pca'")
    np.testing.assert_allclose(scores["mse"], (test**2).mean(axis=1))
    np.testing.assert_allclose(scores["nmse_db"], 0, atol=1e-12)
    np.testing.assert_allclose(scores["psnr_db"], 10 * np.log10(np.ptp(train) ** 2 / scores["mse"]))


def test_the_papers_protocol_holds_nothing_out(tmp_path):
    run(tmp_path, "experiment=figure1", *SMALL, "rows=5", "out=o")
    rows = rows_of(tmp_path / "o")
    assert rows["ric_test"].isna().all()
    np.testing.assert_allclose(rows["energy_used"], 25)


def test_no_signal_is_on_both_sides_of_a_split(signals):
    def sides(data):
        return [side.vectors for side in split(without_duplicates(signals_of(data)), 0.3, seed=0)]

    train, test = sides(Dataset(np.vstack([signals, signals[:30]])))
    assert len(np.unique(np.vstack([train, test]), axis=0)) == len(train) + len(test) == 40
    train, test = sides(Dataset(signals[:25], test=signals[20:]))
    assert np.array_equal(train, signals[:25])
    assert np.array_equal(test, signals[25:])


@given(st.integers(0, 999), st.integers(2, 6), st.integers(1, 6), st.integers(1, 2))
def test_overlapping_patches_never_straddle_a_split(seed, size, stride, sources):
    corners = range(0, 40 - size, stride)
    regions = np.array(
        [
            [[source, source + 1], [top, top + size], [left, left + size]]
            for source in range(sources)
            for top in corners
            for left in corners
        ]
    )
    covered = np.zeros((2, sources, 40, 40), dtype=bool)
    train, test = split_indices(len(regions), regions, 0.25, seed)
    for mask, side in zip(covered, (train, test), strict=True):
        for region in regions[side]:
            mask[tuple(slice(*span) for span in region)] = True
    assert not (covered[0] & covered[1]).any()
    assert len(test) == round(len(regions) / 4)
    assert len(train) > len(regions) / 3


def decibels(signal, error):
    return 10 * np.log10((signal**2).sum() / (error**2).sum())


@pytest.mark.parametrize("snr_db", [0.0, 30.0])
def test_the_realised_snr_is_the_one_asked_for(snr_db):
    rng = np.random.default_rng(0)
    signals = 3 * rng.standard_normal((2000, 64))
    gaussian = rng.standard_normal((32, 64))
    weak = np.vstack([np.eye(64)[:20] / 50, np.zeros((12, 64))])
    for convention, matrix in (
        (noise.CommonVariance(), gaussian),
        (noise.OwnSnr(), weak),
        (noise.BeforeSensing(), gaussian),
    ):
        measured = convention.measure(matrix, signals, signals, snr_db, seed=1)
        clean = signals @ measured.matrix.T
        assert decibels(clean, measured.y - clean) == pytest.approx(snr_db, abs=0.15)
        assert (measured.y - clean).std() == pytest.approx(measured.sigma, rel=0.02)


def test_noise_before_sensing_is_whitened_also_for_a_rank_deficient_matrix():
    rng = np.random.default_rng(0)
    matrix = rng.standard_normal((8, 3)) * [1, 10, 1000] @ rng.standard_normal((3, 12))
    signals = rng.standard_normal((20_000, 12))
    measured = noise.BeforeSensing().measure(matrix, signals, signals, 10.0, seed=1)
    errors = (measured.y - signals @ measured.matrix.T) / measured.sigma
    np.testing.assert_allclose(np.cov(errors.T), np.eye(3), atol=0.04)
    np.testing.assert_allclose(matrix @ measured.matrix.T @ measured.matrix, matrix, atol=1e-8)
