"""`csbench.Embedding`: any designer as a scikit-learn transformer."""

import functools
from typing import Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils import Tags, check_array, check_consistent_length, check_random_state
from sklearn.utils.validation import check_is_fitted, validate_data

from csbench.api.arguments import request_from
from csbench.api.config import Composer
from csbench.core import validate
from csbench.core.complex import is_complex, on_real_signals
from csbench.core.errors import InputError
from csbench.core.layout import Layout, under
from csbench.core.practice import TRAINED
from csbench.core.seeds import global_generators_kept
from csbench.core.signals import Signals
from csbench.core.targets import typed
from csbench.core.types import Config
from csbench.files.options import Options
from csbench.files.read import blamed_on, read_frame
from csbench.noise.measurement import Measurement, Noise
from csbench.pipeline.designing import asked
from csbench.pipeline.fitted import Fitted, learned
from csbench.pipeline.instrument import Instrument
from csbench.pipeline.task import Task, Trial
from csbench.plugins import adapter
from csbench.plugins.adapter import Plugin
from csbench.plugins.parts import Part
from csbench.secants import Secants
from csbench.secants.cloud import first_occurrences


class Embedding(ClassNamePrefixFeaturesOutMixin, TransformerMixin, BaseEstimator):
    """Learns a matrix Φ from signals, and maps each signal x to its measurements Φx.

    designer: a designer's name, or an object with `design()`.
    rows, energy: as in `design()`; no energy is no limit.
    secants: how many pairs of signals the designer gets; None is all of them.
    decoder: what `inverse_transform` recovers signals with, by name or as an object.
    random_state: the seed of the pairs and of the designer.
    label_column: a DataFrame's columns to leave out, as in `csbench.data.File`.

    After `fit`, `components_` is Φ, and `design_` is the whole `Design`.
    """

    def __init__(
        self,
        designer: Plugin = "minimax",
        rows: int = 20,
        *,
        energy: float | None = None,
        secants: int | None = 20_000,
        decoder: Plugin = "lmmse",
        random_state: int | np.random.RandomState | None = 0,
        label_column: int | str | list[int | str] | None = "auto",
    ) -> None:
        self.designer, self.rows, self.energy, self.secants = designer, rows, energy, secants
        self.decoder, self.random_state, self.label_column = decoder, random_state, label_column

    def fit(self, X: ArrayLike, y: ArrayLike | None = None) -> Self:
        """`y` is the signals' targets, for "supervised" and for methods that learn."""
        if np.ma.is_masked(X):
            raise InputError("X has masked values. Fill them in, or leave out those signals.")
        self._labels = _labels(X, self.label_column)
        vectors = validate.dense(self._checked(X, ensure_min_samples=2))
        check_consistent_length(vectors, y)
        kept, length = first_occurrences(vectors), vectors.shape[1]
        targets = None if y is None else np.asarray(validate.dense(y))[kept]
        signals = Signals(vectors[kept, None, None], Layout.of(None, length), targets=targets)
        seed = self.random_state
        if not isinstance(seed, int | np.integer):
            seed = check_random_state(seed).randint(2**31)
        designer = _method("designers", self.designer, "design", "operator")
        self._decoder = _method("decoders", self.decoder, "decode")
        trial = Trial(
            seed, 0, 0, None, zero_level=0.0 if self._decoder.traits.nonnegative else None
        )
        self._task = Task(trial, signals, None)
        secants = Secants(self._task.dataset.signals, self.secants, seed)
        with global_generators_kept():
            prior = designer.learner and learned(designer.learner, self._task)
            known = typed(targets) if designer.traits.targets and targets is not None else None
            network = self._decoder.build() if self._decoder.traits.trains else None
            offers = {"prior": prior, "targets": known, "decoder": network}
            self.design_ = asked(designer, None, secants, self.rows, self.energy, seed, **offers)
        matrix = self.design_.matrix
        self.components_ = on_real_signals(matrix) if is_complex(matrix) else matrix
        self._n_features_out, self._fitted = len(self.components_), dict[float, Fitted]()
        return self

    def transform(self, X: ArrayLike) -> np.ndarray:
        check_is_fitted(self)
        return self._checked(X, reset=False) @ self.components_.T

    def inverse_transform(self, X: ArrayLike, sigma: float = 0.0) -> np.ndarray:
        """The signals behind these measurements, whose noise has the deviation `sigma`."""
        check_is_fitted(self)
        y = validate.dense(check_array(X, **_INPUT))
        y, task = validate.any_matrix("X", y, len(self.components_)), self._task
        if sigma not in self._fitted:  # Only now, since most callers never recover.
            own = Instrument(
                self.components_, Noise(sigma), task.train.layout, task.zero_level, True
            )
            self._fitted.clear()
            trained = under(TRAINED, self.design_.info) if self._decoder.traits.trains else {}
            self._fitted[sigma] = Fitted.to(own, self._decoder, task, trained or None)
        return self._fitted[sigma].recover(Measurement(self.components_, y, sigma)).signals

    def _checked(self, X: ArrayLike, **options: object) -> np.ndarray:
        if isinstance(X, pd.DataFrame):  # New signals may well come without their labels.
            X = X.drop(columns=self._labels, errors="ignore")
        return validate_data(self, X, **_INPUT, **options)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags


_INPUT: Config = {"accept_sparse": "csr", "dtype": np.float64}


def _labels(X: ArrayLike, label_column: int | str | list[int | str] | None) -> list[object]:
    """The columns of a DataFrame that are not data. Every row is, since `y` goes with them."""
    options = Options(label_column=label_column, header=False, footer=False)
    if not isinstance(X, pd.DataFrame):
        if options.label_columns:
            raise InputError("label_column needs a DataFrame. Delete those columns from the array.")
        return []
    with blamed_on("X", options):
        kept = set(read_frame(X, options).kept)
    return [name for at, name in enumerate(X.columns) if at not in kept]


def _method(role: str, given: Plugin, *verbs: str) -> Part:
    if isinstance(given, str):
        return _named(role, given)
    if isinstance(given, type) or not adapter.can(given, *verbs):
        raise InputError(
            f"{role[:-1]} must be a name, or an object with {verbs[0]}(), not {given!r}."
        )
    return Part.of(given)


@functools.cache
def _named(role: str, name: str) -> Part:
    (node,) = request_from(Composer(None), "recovery", {role: [name]}).config[role].values()
    return Part.from_config(name, {key: value for key, value in node.items() if key != "label"})
