"""What every regressor that fits a `Formula` shares."""

from __future__ import annotations

from typing import TYPE_CHECKING, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.utils.validation import check_is_fitted

from surrogates.evolution.model import Model
from surrogates.evolution.polynomials import ShrunkPolynomial
from surrogates.formulas.formula import Formula
from surrogates.validation import prediction_data

if TYPE_CHECKING:
    import sympy


class FormulaRegressor(RegressorMixin, BaseEstimator):
    formula_: Formula

    def predict(self, X: ArrayLike) -> np.ndarray:
        inputs = prediction_data(self, X)
        return self.formula_.predict(inputs)

    def gradient(self, X: ArrayLike) -> np.ndarray:
        """The prediction's derivatives by the inputs, (rows, inputs)."""
        inputs = prediction_data(self, X)
        return self.formula_.value_and_gradient(inputs)[1]

    @property
    def expression_(self) -> sympy.Expr:
        """The SymPy expression that `predict` evaluates, in the columns' names or x0, x1, ..."""
        check_is_fitted(self)
        return self.formula_.expression

    def _adopt(self, model: Model | ShrunkPolynomial) -> Self:
        sample = model.criterion.sample
        self.formula_ = model.formula(self._names())
        self.training_mse_ = float(sample.weights @ (self.formula_.predict(sample.X) - sample.y) ** 2)
        self.held_out_mse_ = model.held_out_mse()
        return self

    def _names(self) -> tuple[str, ...]:
        return tuple(getattr(self, "feature_names_in_", [f"x{j}" for j in range(self.n_features_in_)]))
