"""Settings are checked by their annotations, in built-ins and in users' subclasses of them."""

import dataclasses
from typing import Annotated

import numpy as np
import pytest

from csbench import InputError, Secants, constraints, designers
from csbench.decoders import BasisPursuit
from csbench.designers import Pca

PARTS = [getattr(designers, name)() for name in designers.__all__ if not name.endswith("File")]
PARTS += [constraints.Bits(2), constraints.Bounded(1), constraints.PerRow(2)]


@pytest.mark.parametrize("part", PARTS, ids=repr)
def test_each_bad_setting_is_named(part):
    for field in dataclasses.fields(part):
        for value in ("abc", -1, [-1])[: 2 if field.name in ("always", "never") else 3]:
            with pytest.raises(InputError, match=field.name):
                dataclasses.replace(part, **{field.name: value})


def test_a_subclass_keeps_the_checks_and_may_add_anything():
    @dataclasses.dataclass(frozen=True)
    class Doubled(BasisPursuit):
        backend: str = "fast"
        factor: "Unknown" = 2  # noqa: F821
        note: Annotated[bool, "words"] = None

        def __post_init__(self):
            super().__post_init__()

        def decode(self, matrix, y, sigma=0.0, train=None):
            return super().decode(matrix, self.factor * y, sigma, train)

    found = Doubled(subtract_mean=True).decode(np.eye(2), np.ones(2), 0.0, np.eye(2))
    np.testing.assert_allclose(found.signals, [[2, 2]])
    with pytest.raises(InputError, match="backend must be one of cvxpy, fast"):
        Doubled(backend="slow")


def test_a_subclass_of_a_designer_may_wrap_its_design():
    class Halved(Pca):
        def design(self, secants, rows, energy, seed):
            return super().design(secants, rows, energy / 2, seed)

    assert np.sum(Halved().design(Secants(np.eye(4)), 2, 3.0, 0).matrix ** 2) == pytest.approx(1.5)
