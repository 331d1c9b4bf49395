"""Predictors: `fit(y, targets)` and `predict(y)`, as scikit-learn's estimators have them."""

from csbench.predictors.perceptron import Perceptron

__all__ = ["Perceptron"]
