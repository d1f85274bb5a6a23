"""What every regressor that fits a `Formula` shares."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.utils.validation import check_is_fitted

from surrogates.evolution.front import FittedTerms
from surrogates.formulas.formula import Formula
from surrogates.validation import input_names, prediction_data

if TYPE_CHECKING:
    import sympy


class FormulaRegressor(RegressorMixin, BaseEstimator):
    """A regressor whose fitted model is a `Formula`, in `formula_`."""

    formula_: Formula

    def predict(self, X: ArrayLike) -> np.ndarray:
        """Evaluate the formula.

        Parameters
        ----------
        X : array or DataFrame (rows, inputs)
            With the columns and units of the training data.

        Returns
        -------
        ndarray (rows,)

        Warns
        -----
        RuntimeWarning
            If the formula is undefined at a row outside its bounds. The nearest point inside is then used.
        """
        inputs = prediction_data(self, X)
        return self.formula_.predict(inputs)

    def gradient(self, X: ArrayLike) -> np.ndarray:
        """The prediction's exact derivatives by the inputs at X (rows, inputs), in the same shape."""
        inputs = prediction_data(self, X)
        _, gradient = self.formula_.value_and_gradient(inputs)
        return gradient

    @property
    def expression_(self) -> sympy.Expr:
        """The SymPy expression that `predict` evaluates, in the columns' names or x0, x1, ..."""
        check_is_fitted(self)
        return self.formula_.expression

    def __sklearn_is_fitted__(self) -> bool:
        return "formula_" in vars(self)

    def _adopt(self, model: FittedTerms) -> None:
        """Take a model's formula and errors as the result of the fit."""
        sample = model.criterion.sample
        self.formula_ = model.formula(input_names(self))
        self.training_mse_ = float(sample.weights @ (self.formula_.predict(sample.X) - sample.y) ** 2)
        self.held_out_mse_ = model.held_out_mse()
