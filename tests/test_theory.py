import numpy as np
import pytest
from running import SMALL, rows_of, run

from csbench import theory
from csbench.experiments.theory import perturb, worst_distortion


@pytest.mark.parametrize(
    ("undersampling", "signed", "nonnegative"),
    [(0.1, 0.1894, 0.2410), (0.25, 0.2674, 0.3651), (0.5, 0.3857, 0.5582), (0.75, 0.5337, 0.7659)],
)
def test_donoho_tanner_has_its_known_values(undersampling, signed, nonnegative):
    assert theory.donoho_tanner(undersampling) == pytest.approx(signed, abs=1e-4)
    assert theory.donoho_tanner(undersampling, True) == pytest.approx(nonnegative, abs=1e-4)


def test_corollary_1_says_nothing_below_194_rows_at_2000_secants():
    assert theory.corollary_1(0, 2000, 193) > 1 > theory.corollary_1(0, 2000, 194)


def test_a_counterexample_breaks_proposition_1_but_not_the_sound_bound():
    matrix, cosine = np.diag([1.0, 10.0]), 1 - 0.1**2 / 2
    worst = worst_distortion(matrix, np.array([[1.0, 0.0]]), 0.1)
    assert worst == pytest.approx(np.sqrt(cosine**2 + 100 * (1 - cosine**2)) - 1)
    assert theory.proposition_1(0, 0.1) < worst <= theory.perturbation_bound(0, 0.1, matrix)


def test_the_worst_perturbation_is_as_bad_as_any_of_many_random_ones():
    rng = np.random.default_rng(0)
    matrix, point = rng.standard_normal((2, 3)), np.array([[0.6, 0.0, 0.8]])
    moved = perturb(point.repeat(20_000, axis=0), rng.standard_normal((20_000, 3)), 0.3)
    np.testing.assert_allclose(np.linalg.norm(moved, axis=1), 1)
    np.testing.assert_allclose(np.linalg.norm(moved - point, axis=1), 0.3)
    sampled = np.abs(np.linalg.norm(moved @ matrix.T, axis=1) - 1).max()
    assert worst_distortion(matrix, point, 0.3) == pytest.approx(sampled, abs=1e-3)


def test_the_sound_bounds_hold_in_the_theory_experiment(tmp_path):
    run(tmp_path, "experiment=theory", *SMALL, "rows=[10,40]", "energy=8", "out=o")
    rows = rows_of(tmp_path / "o")
    assert rows.eval("ric_floor <= ric <= regret_bound").all()
    assert rows.eval("perturbed_random <= perturbed_worst <= perturbation_bound").all()


@pytest.mark.parametrize("nonnegative", [False, True])
def test_recovery_turns_to_failure_across_the_donoho_tanner_curve(tmp_path, nonnegative):
    edge = theory.donoho_tanner(0.5, nonnegative)
    grid = ["length=128", "undersampling=0.5", f"sparsity_ratio=[{edge - 0.12},{edge + 0.15}]"]
    run(
        tmp_path,
        "experiment=phase_transition",
        *grid,
        f"nonnegative={nonnegative}",
        "out=o",
        "report=false",
    )
    below, above = rows_of(tmp_path / "o").groupby("sparsity")["exact_rate"].mean()
    assert below > 0.8
    assert above < 0.2
