"""`csbench.Embedding`: any designer as a scikit-learn transformer."""

import functools
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils import check_array, check_random_state
from sklearn.utils.validation import check_is_fitted, validate_data

from csbench.api.arguments import method_node
from csbench.api.config import Composer
from csbench.cells.parts import Part
from csbench.core import contracts, validate
from csbench.core.errors import InputError
from csbench.secants import Secants
from csbench.secants.cloud import first_occurrences


class Embedding(ClassNamePrefixFeaturesOutMixin, TransformerMixin, BaseEstimator):
    """Learns a matrix Φ from signals, and maps each signal x to its measurements Φx.

    designer: a designer's name, or an object with `design()`.
    rows, energy: as in `design()`; no energy is no limit.
    secants: how many pairs of signals the designer gets; None is all of them.
    decoder: what `inverse_transform` recovers signals with, by name or as an object.
    random_state: the seed of the pairs and of the designer.

    After `fit`, `components_` is Φ, and `design_` is the whole `Design`.
    """

    def __init__(
        self,
        designer: Any = "minimax",
        rows: int = 20,
        *,
        energy: float | None = None,
        secants: int | None = 20_000,
        decoder: Any = "lmmse",
        random_state: Any = 0,
    ) -> None:
        self.designer, self.rows, self.energy, self.secants = designer, rows, energy, secants
        self.decoder, self.random_state = decoder, random_state

    def fit(self, X: ArrayLike, y: Any = None) -> Self:
        signals = validate.dense(validate_data(self, X, **_INPUT, ensure_min_samples=2))
        signals = signals[first_occurrences(signals)]
        seed = self.random_state
        if not isinstance(seed, int | np.integer):
            seed = check_random_state(seed).randint(2**31)
        designer = _method("designers", self.designer, "design")
        self.decoder_ = _method("decoders", self.decoder, "decode")
        secants = Secants(signals, self.secants, seed)
        answer = designer.design(secants, self.rows, self.energy, seed)
        self.design_ = contracts.checked_design(answer, self.rows, signals.shape[1])
        self.components_, self._train = self.design_.matrix, secants.signals
        self._n_features_out = self.rows
        return self

    def transform(self, X: ArrayLike) -> np.ndarray:
        check_is_fitted(self)
        return validate_data(self, X, **_INPUT, reset=False) @ self.components_.T

    def inverse_transform(self, X: ArrayLike, sigma: float = 0.0) -> np.ndarray:
        """The signals behind these measurements, whose noise has the deviation `sigma`."""
        check_is_fitted(self)
        y = validate.dense(check_array(X, **_INPUT))
        answer = self.decoder_.decode(self.components_, y, sigma, self._train)
        return contracts.checked_recovery(answer, len(y), self.n_features_in_).signals

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags


_INPUT: dict[str, Any] = {"accept_sparse": "csr", "dtype": np.float64}


def _method(role: str, given: Any, verb: str) -> Any:
    method = _named(role, given).build() if isinstance(given, str) else given
    if isinstance(method, type) or not callable(getattr(method, verb, None)):
        raise InputError(f"{role[:-1]} must be a name, or an object with {verb}(), not {given!r}.")
    return method


@functools.cache
def _named(role: str, name: str) -> Part:
    node = method_node(Composer(None), role, name)
    return Part.from_config(name, {key: value for key, value in node.items() if key != "label"})
