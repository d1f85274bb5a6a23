"""Polynomial response surfaces."""

import math
from typing import Any

import numpy as np
from scipy.sparse.linalg import lsqr
from sklearn.preprocessing import PolynomialFeatures

from surrogates.base import Surrogate, blocks, check_option, check_whole
from surrogates.ridge import centred, ridge_fit

MAX_VALUES = 200_000_000


class Polynomial(Surrogate):
    """A polynomial with every term up to `degree`.

    Parameters
    ----------
    solver : "least_squares" solves directly; with fewer rows than terms it adds the ridge penalty that
        predicts left-out rows best. "gradient" descends the squared error by conjugate gradients, which
        factorises nothing and so suits many terms.

    Attributes
    ----------
    expression_ : the polynomial in the raw inputs, as a SymPy expression
    """

    def __init__(self, degree: int = 2, solver: str = "least_squares") -> None:
        self.degree = degree
        self.solver = solver

    def _fit(self, X: np.ndarray, y: np.ndarray, weights: np.ndarray) -> None:
        check_whole("degree", self.degree)
        check_option("solver", self.solver, ["least_squares", "gradient"])
        count = math.comb(X.shape[1] + self.degree, self.degree)
        if count * max(X.shape) > MAX_VALUES:
            raise ValueError(f"{count:,} terms are too many for data of shape {X.shape}; lower the degree")
        # Inputs within ±1/2 make higher terms smaller, so that too few rows go to the lower ones first.
        self._terms = PolynomialFeatures(self.degree, include_bias=False)
        terms = self._terms.fit_transform(self._scaled(X))
        if self.solver == "least_squares":
            self._coefficients, self._intercept, _ = ridge_fit(terms, y, weights, only_if_needed=True)
        else:
            A, b, means, mean = centred(terms, y, weights)
            self._coefficients = lsqr(A, b, atol=1e-12, btol=1e-12, conlim=1e12, iter_lim=20 * count)[0]
            self._intercept = mean - means @ self._coefficients

    def _predict(self, X: np.ndarray) -> np.ndarray:
        parts = blocks(self._scaled(X), len(self._coefficients))
        return self._intercept + np.concatenate([self._terms.transform(U) @ self._coefficients for U in parts])

    @property
    def expression_(self) -> Any:
        import sympy

        names = getattr(self, "feature_names_in_", [f"x{j}" for j in range(self.n_features_in_)])
        scaled = [
            (sympy.Symbol(name) - (low + high) / 2) / (high - low) if high > low else 0
            for name, (low, high) in zip(names, self.box_, strict=True)
        ]
        terms = [math.prod(map(pow, scaled, powers.tolist())) for powers in self._terms.powers_]
        return sympy.Add(self._intercept, *(self._coefficients * terms))
