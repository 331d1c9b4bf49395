"""Designs under constraints and nested designs, against enumeration and closed forms."""

import functools
import itertools
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import csbench
from csbench import InputError, Secants
from csbench.cli.main import main
from csbench.constraints import Bits, Bounded, PerColumn, PerRow, Sign, UnitModulus, resolve
from csbench.core.complex import standard_noise
from csbench.core.linalg import with_energy
from csbench.data import Digits, Steering
from csbench.designers import LeastError, Minimax, WaterFilling
from csbench.designers.minimax.penalty import unseen_distortion
from csbench.fitting import soft_ric
from csbench.fitting.constrained import Fitter
from csbench.fitting.frame import Frame
from csbench.fitting.goal import Goal, Prefix
from csbench.fitting.worst_pairs import Search
from csbench.priors.gaussian import learn_gaussian, principal_axes
from csbench.priors.linear_error import LinearError
from csbench.secants import pair_set


def walks(count, length, is_complex=False):
    return standard_noise(np.random.default_rng(0), (count, length), is_complex).cumsum(axis=1)


SIGNALS, COMPLEX = walks(40, 10), walks(40, 10, True)
QUICK = {"data": SIGNALS, "rows": 4, "trials": 1}
DESIGNERS = {
    "minimax": functools.partial(Minimax, effort=0.03),
    "water_filling": WaterFilling,
    "least_error": functools.partial(LeastError, components=2, mixtures=1, steps=5),
}
real_and_complex = pytest.mark.parametrize("signals", [SIGNALS, COMPLEX], ids=["real", "complex"])


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def few_steps(monkeypatch):
    """For tests of what must hold however short the search is."""
    monkeypatch.setattr("csbench.designers.error_fit.MOST_STEPS", 40)


def best_ric(secants, matrix):
    gains = secants.gains(matrix)
    return np.ptp(gains) / (gains.max() + gains.min())


def linear_error(signals, matrix, sigma):
    covariance = np.cov(signals.T)
    cross = matrix @ covariance
    gram = cross @ matrix.conj().T + sigma**2 * np.eye(len(matrix))
    return np.trace(covariance - cross.conj().T @ np.linalg.solve(gram, cross)).real


def among(pattern, *levels):
    return pattern.dtype.kind == "i" and set(pattern.flat) <= set(levels)


def counts(pattern, axis):
    return set(np.count_nonzero(pattern, axis=axis))


class Ternary:
    def __repr__(self):
        return "Ternary()"

    def project(self, matrix):
        return np.rint(matrix, out=matrix).clip(-1, 1)

    def holds(self, pattern):
        return np.isin(pattern, (-1, 0, 1)).all()


# Each constraint's definition, written without its own `holds`.
DEFINITIONS = [
    ("sign", lambda p: among(p, -1, 1)),
    ("binary", lambda p: among(p, 0, 1)),
    ("nonnegative", lambda p: p.min() >= 0),
    ("bounded:0.2", lambda p: abs(p).max() <= 0.2),
    ("bits:3", lambda p: among(p, *range(-4, 4))),
    (Bits(2, signed=False), lambda p: among(p, 0, 1, 2, 3)),
    ("per_column:2", lambda p: counts(p, 0) == {2}),
    ("ones_per_column:1", lambda p: counts(p, 0) == {1} and among(p, 0, 1)),
    (PerRow(3, "signs"), lambda p: counts(p, 1) == {3} and among(p, -1, 0, 1)),
    (PerRow(2, excluded=(0, 9)), lambda p: counts(p, 1) == {2} and not p[:, [0, 9]].any()),
    ("sensors", lambda p: np.array_equal(p @ p.T, np.eye(len(p))) and among(p, 0, 1)),
    (Ternary(), lambda p: among(p, -1, 0, 1)),
]


@pytest.mark.parametrize(("constraint", "is_met"), DEFINITIONS, ids=range(len(DEFINITIONS)))
def test_a_constraint_holds_exactly_after_a_whole_run(constraint, is_met, few_steps):
    designers = {name: make(constraint=constraint) for name, make in DESIGNERS.items()}
    results = csbench.run("recovery", **QUICK, designers=designers, decoders=["lmmse"], snr_db=20)
    assert list(results.trials["status"]) == ["ok"] * 3
    for row, gain in enumerate(results.trials["gain"]):
        pattern, matrix = results.pattern(row), results.matrix(row)
        assert is_met(pattern)
        np.testing.assert_allclose(matrix, gain * pattern, rtol=1e-14)
        if constraint == "bounded:0.2":
            assert is_met(matrix)
        else:
            assert np.sum(matrix**2) == pytest.approx(4)


def test_phase_shifters_and_real_patterns_on_complex_signals(few_steps):
    designers = [
        DESIGNERS[name](constraint=constraint)
        for name in ("minimax", "water_filling")
        for constraint in ("unit_modulus", "sensors")
    ]
    labelled = {f"design_{number}": each for number, each in enumerate(designers)}
    settings = QUICK | {"data": COMPLEX, "designers": labelled, "out": "run", "report": False}
    results = csbench.run("ric", **settings)
    for row in (0, 2):
        assert main(["export", "run", f"{row}.npy", f"row={row}"]) == 0
        np.testing.assert_allclose(abs(phases := np.load(f"{row}.npy")), 1, rtol=1e-15)
        assert abs(phases.imag).max() > 0.5
        assert among(results.pattern(row + 1), 0, 1)


def test_the_command_line_designs_one_nested_pattern_and_exports_its_integers(capsys):
    np.save("signals.npy", SIGNALS)
    command = "experiment=ric data=file data.path=signals.npy designers=[minimax] rows=[2,3,5]"
    settings = ("effort=0.03", "constraint=bits:2", "prefixes=[2,5]")
    options = [f"designers.minimax.{setting}" for setting in settings]
    assert main([*command.split(), *options, "trials=1", "report=false", "out=run"]) == 0
    assert "(1 nested design, 3 design)" in capsys.readouterr().out
    for rows in (2, 5):
        assert main(["export", "run", f"{rows}.csv", f"rows={rows}"]) == 0
    short, whole = (Path(f"{rows}.csv").read_text().splitlines() for rows in (2, 5))
    assert short == whole[:2]
    assert set(",".join(whole).split(",")) <= {"-2", "-1", "0", "1"}


@functools.cache
def small_patterns(levels):
    return np.array(list(itertools.product(levels, repeat=6))).reshape(-1, 2, 3)


@pytest.mark.parametrize(
    ("constraint", "levels", "total"),
    [
        ("sign", (-1, 0, 1), 2**6),
        ("bits:1", (-1, 0, 1), 2**6),
        ("binary", (-1, 0, 1), 2**6),
        ("bits:2", (-2, -1, 0, 1), 4**6),
        ("ones_per_column:1", (-1, 0, 1), 2**3),
        (PerColumn(1, "signs"), (-1, 0, 1), 4**3),
        ("ones_per_row:2", (-1, 0, 1), 3**2),
        ("sensors", (-1, 0, 1), 3 * 2),
        (PerRow(1, "signs", excluded=(1,)), (-1, 0, 1), 4 * 2),
    ],
)
def test_a_projection_is_the_nearest_of_all_the_allowed_patterns(constraint, levels, total):
    constraint = resolve(constraint)
    allowed = np.array([each for each in small_patterns(levels) if constraint.holds(each)])
    assert len(allowed) == total
    for matrix in 1.5 * np.random.default_rng(0).standard_normal((20, 2, 3)):
        nearest = allowed[((allowed - matrix) ** 2).sum(axis=(1, 2)).argmin()]
        np.testing.assert_array_equal(constraint.project(matrix), nearest)


@given(st.integers(0, 999), st.sampled_from(["per_column:1", "per_row:1", "per_row:2"]))
def test_a_sparse_projection_keeps_the_best_of_all_the_supports(seed, name):
    constraint, matrix = resolve(name), np.random.default_rng(seed).standard_normal((2, 3))
    kept = [matrix * mask for mask in small_patterns((0, 1)) if constraint.holds(mask)]
    np.testing.assert_array_equal(constraint.project(matrix), max(kept, key=np.linalg.norm))
    assert constraint.holds(constraint.project(0 * matrix))


@pytest.mark.parametrize(
    ("constraint", "allowed"),
    [
        ("nonnegative", np.linspace(0, 5, 501)),
        ("bounded:0.7", np.linspace(-0.7, 0.7, 141)),
        ("unit_modulus", np.exp(2j * np.pi * np.arange(700) / 700)),
    ],
)
def test_a_continuous_projection_is_the_nearest_point_of_a_fine_grid(constraint, allowed):
    constraint, matrix = resolve(constraint), walks(20, 2, np.iscomplexobj(allowed))
    nearest = allowed[abs(matrix[..., None] - allowed).argmin(axis=2)]
    np.testing.assert_allclose(constraint.project(matrix), nearest, atol=0.005)
    assert constraint.holds(nearest)
    assert not constraint.holds(matrix)


def linear_term(signals):
    return LinearError(*principal_axes(learn_gaussian(signals)["factor"]), 0.5)


def ric_term(signals, may_grow=True, strength=0):
    frame = Frame(pair_set(Secants(signals[:12])), 0)
    penalty = unseen_distortion(frame.spectrum, strength) if strength else None
    return soft_ric.SoftRic(frame, Search(frame, in_span=True), may_grow, penalty=penalty)


@real_and_complex
@pytest.mark.parametrize(
    ("term", "energy", "max_gain"),
    [
        (linear_term, 2, np.inf),
        (linear_term, 2, 0.01),
        (ric_term, np.inf, np.inf),
        (functools.partial(ric_term, strength=0.5), np.inf, np.inf),
        (functools.partial(ric_term, may_grow=False), 0.3, np.inf),
    ],
)
def test_gradients_agree_with_differences(signals, term, energy, max_gain, monkeypatch):
    monkeypatch.setattr(soft_ric, "SOFTNESS", (1e-6, 1e-6))  # Only the worst pairs count.
    rng = np.random.default_rng(1)
    goal = Goal([Prefix(rows, term(signals), energy) for rows in (2, 4)], max_gain)
    for is_complex in {False, np.iscomplexobj(signals)}:
        pattern, step = standard_noise(rng, (2, 4, 10), is_complex)
        value, gradient = goal.slope(pattern, 1, rng)
        rise = goal.survey(pattern + 1e-6 * step) - goal.survey(pattern - 1e-6 * step)
        assert value == pytest.approx(goal.survey(pattern))
        assert np.vdot(gradient, step).real == pytest.approx(rise / 2e-6, rel=1e-4)


@real_and_complex
def test_the_loss_of_each_placement_is_that_of_the_moved_matrix(signals, monkeypatch):
    monkeypatch.setattr(soft_ric, "SOFTNESS", (1e-6, 1e-6))
    matrix = np.eye(10)[[1, 4, 8]] + 0.5 * np.eye(10)[[0, 9, 3]]
    moved = [matrix + np.outer([0, 1, 0], place - np.eye(10)[4]) for place in np.eye(10)]
    errors = [linear_error(signals, each, 0.5) for each in moved]
    np.testing.assert_allclose(linear_term(signals).placements(matrix, 1, 4), errors)
    rics = [best_ric(Secants(signals[:12]), each) + soft_ric.OFFSET for each in moved]
    np.testing.assert_allclose(ric_term(signals).placements(matrix, 1, 4), rics, atol=1e-4)


@real_and_complex
def test_learned_sensors_are_the_best_of_all_placements(signals):
    secants, placements = Secants(signals), np.eye(10)[list(itertools.combinations(range(10), 3))]
    for designer, told, loss in (
        (WaterFilling("sensors"), {"sigma": 0.5}, lambda each: linear_error(signals, each, 0.5)),
        (Minimax(0.2, constraint="sensors"), {}, functools.partial(best_ric, secants)),
    ):
        pattern = designer.design(secants, 3, **told).pattern
        assert loss(pattern) == pytest.approx(min(map(loss, placements)))


def test_learned_signs_are_the_best_of_all_signs():
    signals = SIGNALS[:, ::2]
    patterns = np.reshape(list(itertools.product((-1, 1), repeat=10)), (-1, 2, 5)) / 5**0.5
    least = min(linear_error(signals, each, 0.5) for each in patterns)
    matrix = WaterFilling("sign").design(Secants(signals), 2, sigma=0.5).matrix
    assert linear_error(signals, matrix, 0.5) == pytest.approx(least)


@pytest.mark.parametrize(
    ("signals", "constraint"),
    [(csbench.translating_squares(), Sign()), (Steering(24, 40).load().signals, UnitModulus())],
)
def test_fitting_is_far_better_than_rounding_the_free_design(signals, constraint):
    secants = Secants(signals)
    rounded = constraint.project(Minimax(0.2).design(secants, 12).matrix)
    design = Minimax(0.2, constraint=constraint).design(secants, 12)
    assert design.info["ric"] == pytest.approx(secants.ric(design.matrix))
    assert design.info["ric"] < 0.6 * best_ric(secants, rounded)


@real_and_complex
def test_each_prefix_is_nearly_as_good_as_a_design_of_its_own(signals):
    secants, designer = Secants(signals[:16]), Minimax(0.4, prefixes=[6, 3])
    design = designer.design(secants, 6)
    for rows, factor, ric in zip(
        *(design.info[key] for key in ("prefixes", "prefix_factors", "prefix_rics")), strict=True
    ):
        assert secants.ric(factor * design.matrix[:rows]) == pytest.approx(ric)
        assert ric < 1.4 * Minimax(0.4).design(secants, rows).info["ric"] + 0.03
    np.testing.assert_array_equal(designer.design(secants, 4).matrix, design.matrix[:4])


def test_each_prefix_of_least_error_nearly_meets_the_linear_optimum():
    secants = Secants(SIGNALS)
    matrix = LeastError(1, 1, prefixes=[2, 5]).design(secants, 5, sigma=0.5).matrix
    for rows in (2, 5):
        optimum = WaterFilling().design(secants, rows, sigma=0.5).info["predicted_mse"] * 10
        assert np.sum(matrix[:rows] ** 2) == pytest.approx(rows)
        assert optimum <= linear_error(SIGNALS, matrix[:rows], 0.5) < 1.02 * optimum


def test_a_first_prefix_of_zeros_and_ones_is_never_left_empty():
    goal = Goal([Prefix(rows, linear_term(SIGNALS), rows) for rows in (1, 2)])
    for seed in range(4):
        fitter = Fitter(goal, resolve("binary"), np.random.default_rng(seed))
        assert fitter.fit(np.outer([-0.1, 1], np.ones(10)), steps=1)[0].any()


# Smooth spectra, of which two directions hold nearly all the variance.
SPECTRA = (walks(60, 12) * 0.25 ** np.arange(12)) @ np.cos(
    np.outer(range(12), np.linspace(0, 3, 20))
)


@pytest.mark.parametrize("designer", DESIGNERS)
@pytest.mark.parametrize("constraint", [each for each, _ in DEFINITIONS], ids=repr)
def test_no_row_is_empty_or_repeats_others_even_in_strong_noise(constraint, designer, few_steps):
    told = {} if designer == "minimax" else {"sigma": 2.0}
    design = DESIGNERS[designer](constraint=constraint).design(Secants(SPECTRA), 6, 6.0, **told)
    sizes = np.linalg.svd(design.matrix, compute_uv=False)
    assert sizes[-1] > 0.005 * sizes[0]
    assert resolve(constraint).holds(design.pattern)


def test_a_nested_design_repeats_no_row(few_steps):
    matrix = LeastError(1, 1, prefixes=[1, 2, 4]).design(Secants(SPECTRA), 4, sigma=2.0).matrix
    assert np.linalg.cond(matrix) < 200


def test_independent_rows_cost_little_where_a_constraint_leaves_room():
    secants = Secants(SPECTRA)
    free, signs = (WaterFilling(c).design(secants, 6, sigma=2.0).matrix for c in (None, "sign"))
    assert linear_error(SPECTRA, signs, 2.0) < 1.2 * linear_error(SPECTRA, free, 2.0)


@pytest.mark.parametrize("constraint", ["nonnegative", Bits(8, signed=False)], ids=repr)
def test_nonnegative_minimax_beats_a_random_matrix_on_new_digits(constraint):
    digits = np.random.default_rng(1).permutation(Digits().load().signals)
    secants, unseen = Secants(digits[:150]), Secants(digits[150:450])
    random = np.random.default_rng(0).standard_normal((16, 64)).clip(0)
    default, never = (
        Minimax(0.25, constraint=constraint, **choice).design(secants, 16)
        for choice in ({}, {"regularise": "never"})
    )
    assert unseen.ric(default.matrix) < best_ric(unseen, random)
    assert never.info["ric"] < default.info["ric"]
    assert "strength" not in never.info | Minimax(0.02, constraint="binary").design(secants, 4).info


@pytest.mark.parametrize("count", [6, 40])
def test_complex_water_filling_is_the_optimum_that_it_predicts(count):
    signals, rng = COMPLEX[:count], np.random.default_rng(0)
    factor = learn_gaussian(signals)["factor"]
    np.testing.assert_allclose(factor.T @ factor.conj(), np.cov(signals.T), atol=1e-12)
    design = WaterFilling().design(Secants(signals), 3, 2.0, sigma=0.5)
    least = linear_error(signals, design.matrix, 0.5)
    assert least == pytest.approx(10 * design.info["predicted_mse"])
    for step in 1e-3 * standard_noise(rng, (20, 3, 10), True):
        assert linear_error(signals, with_energy(design.matrix + step, 2.0), 0.5) > least


class Broken(Ternary):
    def __init__(self, project):
        self.project = project


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: Minimax(constraint="signs"), "must be one of sign, binary"),
        (lambda: Minimax(constraint="bits"), "with a number for N"),
        (lambda: WaterFilling("bits:2.5"), "bits must be a whole number"),
        (lambda: WaterFilling(Sign), "not its class"),
        (lambda: LeastError(constraint=np.sign), "an object with project"),
        (lambda: WaterFilling(Bounded(0)), "limit"),
        (lambda: WaterFilling("per_column:4"), "need at least 4 rows"),
        (lambda: WaterFilling("per_row:11"), "but 10 are allowed"),
        (lambda: Minimax(constraint=PerRow(1, excluded=range(8))), "3 point sensors need"),
        (lambda: Minimax(constraint=PerRow(1, excluded=[10])), "run from 0 to 9"),
        (lambda: Minimax(constraint="unit_modulus"), r"UnitModulus\(\) needs complex signals"),
        (lambda: Minimax(prefixes=4), "must be a list"),
        (lambda: LeastError(prefixes=[0, 2]), "Each of prefixes"),
        (lambda: Minimax(constraint="per_column:1", prefixes=[2, 3]), "cannot go with"),
        (lambda: Minimax(constraint="per_column:1", prefixes=[2]), "cannot go with"),
        (lambda: WaterFilling(Broken(np.transpose)), "of the matrix's shape"),
        (lambda: WaterFilling(Broken(np.abs)), "its own holds refuses"),
        (lambda: WaterFilling(Broken(lambda matrix: 1j * matrix)), "without is_complex"),
        (lambda: WaterFilling(Broken(np.zeros_like)), "No pattern but zero"),
    ],
)
def test_bad_input_is_refused_with_its_cause(make, message, few_steps):
    with pytest.raises(InputError, match=message):
        make().design(Secants(SIGNALS), 3)
