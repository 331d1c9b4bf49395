import numpy as np
import pytest
from scipy.stats import multivariate_normal

from csbench.priors.patch_loops import largest
from csbench.priors.wiener import Components, Wiener, denoise


@pytest.mark.parametrize("columns", [1, 2, 5, 256, 257, 1000])
def test_the_largest_columns_are_those_that_sorting_finds(columns):
    rng, count = np.random.default_rng(columns), min(columns, 4)
    sums = np.array([rng.permutation(columns) - shift for shift in (0, columns // 2, columns)])
    constants = rng.integers(9, size=columns).astype(np.float32)
    found = largest(sums.astype(np.float32) - constants, constants, count)
    np.testing.assert_array_equal(found, np.argsort(-sums)[:, :count])


@pytest.mark.parametrize("noises", [[0.01], [30.0], [0.5, 4.0]])
def test_faint_and_strong_points_get_the_likeliest_components_filter(noises):
    rng = np.random.default_rng(0)
    factors = rng.standard_normal((30, 6, 6)) * np.geomspace(0.1, 5, 30)[:, None, None]
    weights, covariances = rng.dirichlet(np.full(30, 5)), factors @ factors.mT
    views = [rng.standard_normal((900, 6)) * np.geomspace(0.01, 20, 900)[:, None] for _ in noises]
    scores = np.log(weights)[:, None] + sum(
        np.array(
            [multivariate_normal(cov=own + noise * np.eye(6)).logpdf(x) for own in covariances]
        )
        for x, noise in zip(views, noises, strict=True)
    )
    filtered, components = [x.astype(np.float32) for x in views], Components(weights, covariances)
    chosen = denoise([Wiener(components, noise) for noise in noises], filtered, 2, 10)
    assert np.mean(chosen == scores.argmax(axis=0)) > 0.99
    own = covariances[chosen]
    expected = own @ np.linalg.solve(own + noises[-1] * np.eye(6), views[-1][..., None])
    np.testing.assert_allclose(filtered[-1], expected[..., 0], atol=1e-3)
