"""The harness keeps a pattern and its gain apart, holds constraints, and shares nested designs."""

import io
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

import csbench
from csbench import Design
from csbench.cli.main import main
from csbench.core.layout import Layout
from csbench.data import Digits
from csbench.designers import Minimax, WaterFilling
from csbench.exports.images import as_images

SIGNALS = np.random.default_rng(0).standard_normal((60, 4, 4)).cumsum(axis=2)
QUICK = {"data": SIGNALS, "rows": 6, "trials": 1}


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@given(st.integers(0, 999), st.integers(1, 16), st.floats(-200, 200))
def test_integers_come_back_from_any_multiple_of_them(seed, bits, exponent):
    rng = np.random.default_rng(seed)
    pattern = rng.integers(-(2 ** (bits - 1)), 2 ** (bits - 1) + 1, (5, 12))
    pattern[0, :2] = 2 ** (bits - 1), 2 ** (bits - 1) - 1  # They share no factor.
    design = Design(pattern * 10**exponent)
    np.testing.assert_array_equal(design.pattern, pattern, strict=True)
    assert design.gain == pytest.approx(10**exponent)
    real = Design(rng.standard_normal((5, 12)))
    assert (real.pattern is real.matrix, real.gain) == (True, 1)


def test_a_users_pattern_is_exported_as_it_came():
    pattern = np.random.default_rng(0).integers(0, 2, (6, 16))
    np.save("mask.npy", pattern)
    designers = {"file": {"path": "mask.npy"}, "pca": {}}
    results = csbench.run("ric", **QUICK, designers=designers, energy=3)
    np.testing.assert_allclose(results.trials["gain"][0] * pattern, results.matrix(0))
    assert np.array_equal(results.pattern(0), pattern)
    results.report("o")
    for name in ("phi.csv", "rows/phi.png"):
        assert main(["export", "o", name, "designer=file"]) == 0
    assert Path("phi.csv").read_text().split() == [",".join(map(str, row)) for row in pattern]
    images = [np.asarray(Image.open(path)) for path in sorted(Path("rows").iterdir())]
    assert np.array_equal(images, 255 * pattern.reshape(6, 4, 4))
    assert main(["export", "o", "rows/phi.png", "row=1"]) == 2


@dataclass(frozen=True)
class Within:
    """Entries of at most 0.1, which no gain may enlarge."""

    max_gain = 1.0

    def holds(self, pattern):
        return np.abs(pattern).max() <= 0.1


@dataclass
class Clipped:
    limit: float = 0.1
    constraint = Within()

    def design(self, secants, rows, energy, seed):
        pattern = secants.signals[:rows].clip(-self.limit, self.limit)
        return Design(pattern / 2, {"pattern": pattern, "gain": 0.5})


@pytest.mark.parametrize("rule", ["exact", "at_most"])
def test_no_energy_rule_scales_a_matrix_out_of_its_constraint(rule):
    energies = [0.01, 50, None]
    results = csbench.run("ric", **QUICK, designers=[Clipped()], energy=energies, energy_rule=rule)
    peaks = [np.abs(results.matrix(row)).max() for row in range(3)]
    assert peaks[0] < 0.02
    assert peaks[1:] == [0.1, 0.05 if rule == "exact" else 0.1]


def test_a_matrix_held_below_the_budget_meets_the_same_noise():
    methods = {"designers": [Clipped(), "pca"], "decoders": ["lmmse"]}
    rows = csbench.run("recovery", **QUICK, **methods, snr_db=20).trials
    assert rows["energy_used"][0] < 1 < rows["energy_used"][1]
    assert rows["sigma"][0] == pytest.approx(rows["sigma"][1])


def test_a_subclass_keeps_a_named_constraint_and_the_summary_names_it():
    class Mine(WaterFilling):
        pass

    designers = {"mine": Mine("bounded:0.02"), "water_filling": {"constraint": "sign"}}
    results = csbench.run("ric", **QUICK, designers=designers, energy=6)
    assert np.abs(results.matrix(0)).max() <= 0.02
    assert "water_filling (sign)" in " ".join(str(results).split())


@pytest.mark.parametrize("levels", [(10, 200), (0.05, 0.9), (0, 2, 4), (-96, 0, 127), (-1, 0.3, 2)])
def test_images_and_their_key_give_the_pattern_back(levels):
    pattern = np.resize(levels, (3, 8))
    images, key = as_images(pattern, Layout.of(None, 8), pattern)
    black, white = (float(part.split()[-1]) for part in key.rstrip(".").split(","))
    pixels = np.vstack([Image.open(io.BytesIO(image)) for image in images])
    shares = pixels / np.iinfo(pixels.dtype).max
    np.testing.assert_allclose(black + shares * (white - black), pattern, atol=1e-4)


def test_a_prefix_of_minimax_is_designed_for_the_energy_that_it_gets():
    nested, digits = Minimax(effort=0.1, prefixes=(16, 32)), Digits().load().signals[:100]
    settings = {"rows": [16, 32], "holdout": 0, "energy": "rows", "trials": 1, "floor_trials": 0}
    results = csbench.run("ric", data=digits, **settings, designers=[nested])
    secants = csbench.Secants(digits)
    rich = nested.design(secants, 32, 32.0).matrix[:16]
    assert results.trials["ric"][0] < secants.ric(4 * rich / np.linalg.norm(rich)) - 0.05


def test_a_broken_constraint_fails_its_row():
    with pytest.warns(UserWarning, match=r"breaks its constraint, Within\(\)"):
        csbench.run("ric", **QUICK, designers=[Clipped(0.11)])


def test_a_run_over_several_row_counts_makes_a_nested_design_once():
    calls = []

    class Nested:
        prefixes = (2, 8)

        def design(self, secants, rows, energy, seed):
            calls.append((rows, energy))
            return Design(secants.signals[:rows])

    settings = QUICK | {"rows": [2, 4], "designers": [Nested()], "decoders": ["lmmse"]}
    results = csbench.run("recovery", **settings, snr_db=[0, 20])
    assert calls == [(8, 8.0)]
    short, long = results.matrix(0), results.matrix(2)
    np.testing.assert_allclose(short, long[:2] * np.sqrt(2) / np.linalg.norm(long[:2]))
