"""Polynomial response surfaces."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING

import numpy as np
from scipy.sparse.linalg import lsqr
from sklearn.preprocessing import PolynomialFeatures
from sklearn.utils.validation import check_is_fitted

from surrogates.base import Surrogate
from surrogates.numerics import blocks, varies
from surrogates.options import check_choice, check_whole
from surrogates.regressors.ridge import CentredProblem, ridge_fit
from surrogates.validation import input_names

if TYPE_CHECKING:
    import sympy

MOST_VALUES = 200_000_000  # In the matrix of terms.


class Polynomial(Surrogate):
    """A polynomial with every term up to a degree.

    Parameters
    ----------
    degree : int
    solver : {"least_squares", "gradient"}
        "least_squares" solves directly; with fewer rows than terms it adds the ridge penalty that
        predicts left-out rows best. "gradient" descends the squared error by conjugate gradients, which
        factorises nothing and so suits many terms.

    Attributes
    ----------
    expression_ : sympy.Expr
        The polynomial in the raw inputs.
    """

    def __init__(self, degree: int = 2, solver: str = "least_squares") -> None:
        self.degree = degree
        self.solver = solver

    @property
    def expression_(self) -> sympy.Expr:
        """The SymPy expression that `predict` evaluates, in the columns' names or x0, x1, ..."""
        import sympy

        check_is_fitted(self)
        scaled = []
        for name, (low, high), does_vary in zip(input_names(self), self.box_, varies(self.box_), strict=True):
            scaled.append((sympy.Symbol(name) - (low + high) / 2) / (high - low) if does_vary else 0)
        terms = [math.prod(map(pow, scaled, exponents)) for exponents in self._monomials.powers_.tolist()]
        return sympy.Add(self._intercept, *(self._coefficients * terms))

    def _fit(self, X: np.ndarray, y: np.ndarray, weights: np.ndarray) -> None:
        check_whole("degree", self.degree)
        check_choice("solver", self.solver, ["least_squares", "gradient"])
        count = math.comb(X.shape[1] + self.degree, self.degree)
        if count * max(X.shape) > MOST_VALUES:
            raise ValueError(f"{count:,} terms are too many for data of shape {X.shape}; lower the degree")
        # Inputs within ±1/2 make higher terms smaller, so that too few rows go to the lower ones first.
        self._monomials = PolynomialFeatures(self.degree, include_bias=False)
        terms = self._monomials.fit_transform(self._scaled(X))
        if self.solver == "least_squares":
            fit = ridge_fit(terms, y, weights, only_if_needed=True)
            self._coefficients = fit.coefficients
            self._intercept = fit.intercept
        else:
            problem = CentredProblem.of(terms, y, weights)
            limits = {"atol": 1e-12, "btol": 1e-12, "conlim": 1e12, "iter_lim": 20 * count}
            self._coefficients, *_ = lsqr(problem.matrix, problem.target, **limits)
            self._intercept = problem.intercept(self._coefficients)

    def _predict(self, X: np.ndarray) -> np.ndarray:
        parts = blocks(self._scaled(X), len(self._coefficients))
        return self._intercept + np.concatenate([self._monomials.transform(U) @ self._coefficients for U in parts])
