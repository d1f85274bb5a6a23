"""The shrunk polynomial that an evolved formula must beat.

A few rows can rarely tell which short formula is right, and picking one then predicts badly. A
polynomial with all its terms, the higher ones shrunk harder, makes no such bet.
"""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, product

import numpy as np
from numpy.polynomial import legendre
from scipy.special import logsumexp, softmax

from surrogates.evolution.criterion import Criterion
from surrogates.evolution.model import TermModel
from surrogates.evolution.monomials import HIGHEST_DEGREE, Monomial, expression_of, monomial_layers
from surrogates.formulas.expression import Expression
from surrogates.formulas.formula import Formula
from surrogates.kernels.scoring import LEAST_SLACK

_MOST_TERMS = 200
_NEGLIGIBLE = 0.005  # A share of the squared error.
_NOISES = np.logspace(-6, 2, 17)  # The noise's variance over the signal's.
_LONGEST_LEAD = 6  # In nats.

# The priors' correlation lengths, where an input spans 2: the shortest, the factor from that to the longest, and
# the factor by which they differ between inputs.
_PRIORS = 32
_SHORTEST_LENGTH = 0.4
_LENGTH_RANGE = 8
_LENGTH_SCATTER = 3
_GAUSS_POINTS = 24


@dataclass(frozen=True)
class ShrunkPolynomial:
    """Bayesian regression on a polynomial, averaged over how smooth and noisy the data may be."""

    criterion: Criterion
    monomials: list[Monomial]
    coefficients: np.ndarray  # The intercept, then each monomial's.
    held_out_residual: np.ndarray
    score: float  # Minus the log of the evidence, on the scale of `TermModel.score`.

    @classmethod
    def fit(cls, criterion: Criterion, most: int, interactions: bool) -> ShrunkPolynomial | None:
        """None if not even the linear terms fit in `most`, or if the transform cannot safely be undone."""
        sample = criterion.sample
        monomials = list(chain.from_iterable(monomial_layers(sample.varying, min(most, _MOST_TERMS), interactions)))
        if not monomials:
            return None

        # The priors are on Legendre polynomials, here centred and weighted, one to a row.
        to_powers = _legendre_to_powers(monomials, stretch=1 + 1 / len(sample.y))
        powers = [expression_of(monomial, sample)(sample.X) for monomial in monomials]
        basis = to_powers.T @ np.array([np.ones(len(sample.y)), *powers])
        means = basis @ sample.weights
        root_weights = np.sqrt(sample.weights)
        basis = (basis - means[:, None]) * root_weights
        target = criterion.response.values * root_weights

        moments = basis @ target
        priors = _prior_roots(monomials, sample.varying)
        covariance, cost = _averaged_posterior(basis @ basis.T, moments, priors, freedom=sample.count - 1)
        weights = covariance @ moments
        slack = (1 - sample.weights - np.einsum("ij,ij->j", covariance @ basis, basis)).clip(LEAST_SLACK)

        # Leave out the last terms if together they are lost in the error.
        error = np.sum(((target - weights @ basis) / slack) ** 2)
        kept = np.count_nonzero(np.cumsum(weights[::-1] ** 2) > _NEGLIGIBLE * error)
        weights[kept:] = 0
        coefficients = (to_powers @ weights)[: kept + 1]
        coefficients[0] -= means @ weights
        held_out_residual = (target - weights @ basis) / slack
        polynomial = cls(criterion, monomials[:kept], coefficients, held_out_residual, cost + criterion.handicap)
        return polynomial if polynomial.formula().is_finite() else None

    @property
    def expressions(self) -> list[Expression]:
        """The monomials as expressions."""
        return [expression_of(monomial, self.criterion.sample) for monomial in self.monomials]

    def formula(self, names: Sequence[str] = ()) -> Formula:
        """The polynomial in the response's own units, with those names for the inputs."""
        return self.criterion.formula(self.expressions, self.coefficients, names)

    def held_out_mse(self) -> float:
        """The leave-one-out error, in the response's own units."""
        return self.criterion.mse_in_own_units(self.held_out_residual)

    def beats(self, model: TermModel) -> bool:
        """A formula that was picked from a multitude must lead, and the more so the more intricate it is."""
        intricacy = sum(term.price for term in model.terms if term.expression.size > 1)
        return self.score < model.score + min(2 * intricacy, _LONGEST_LEAD)


def _averaged_posterior(
    gram: np.ndarray, moments: np.ndarray, prior_roots: Iterator[np.ndarray], freedom: float
) -> tuple[np.ndarray, float]:
    """The matrix that takes `moments` to the expected weights, and minus the log of the mean evidence.

    Every prior is tried with every noise, and counts by its evidence. One eigendecomposition serves all the noises.
    """
    directions = []
    inverses = []  # For each prior, (noises, directions).
    log_evidence = []
    for root in prior_roots:
        values, vectors = np.linalg.eigh(root.T @ gram @ root)
        direction = root @ vectors
        inverse = 1 / (values.clip(0) + _NOISES[:, None])
        misfit = np.maximum(1 - inverse @ (moments @ direction) ** 2, 1e-15)
        log_shrinkage = np.log(inverse * _NOISES[:, None]).sum(axis=1)
        directions.append(direction)
        inverses.append(inverse)
        log_evidence.append((log_shrinkage - freedom * np.log(misfit)) / 2)

    covariance = np.zeros_like(gram)
    for odds, direction, inverse in zip(softmax(log_evidence), directions, inverses, strict=True):
        covariance += direction * (odds @ inverse) @ direction.T
    return covariance, math.log(np.size(log_evidence)) - logsumexp(log_evidence)


def _prior_roots(monomials: list[Monomial], inputs: list[int]) -> Iterator[np.ndarray]:
    """Cholesky factors of the covariance of a Matérn 5/2 process's Legendre coefficients.

    Its lengths run from a fifth of an input's range to beyond the whole, and differ between inputs.
    """
    points, weights = legendre.leggauss(_GAUSS_POINTS)
    project = legendre.legvander(points, HIGHEST_DEGREE).T * weights
    project *= np.sqrt(2 * np.arange(HIGHEST_DEGREE + 1) + 1)[:, None]
    separations = np.abs(points[:, None] - points)
    exponents = [dict(monomial) for monomial in monomials]
    degrees = {column: np.array([exponent.get(column, 0) for exponent in exponents]) for column in inputs}

    # A Latin hypercube of lengths: one part that is common to all the inputs, and one for each.
    strata = np.tile(np.linspace(0, 1, _PRIORS)[:, None], len(inputs) + 1)
    for common, *own in np.random.default_rng(0).permuted(strata, axis=0):
        covariance = np.ones((len(monomials), len(monomials)))
        for degree, share in zip(degrees.values(), own, strict=True):
            length = _SHORTEST_LENGTH * _LENGTH_RANGE**common * _LENGTH_SCATTER ** (share - 0.5)
            d = 5**0.5 * separations / length
            by_degree = project @ ((1 + d + d * d / 3) * np.exp(-d)) @ project.T
            covariance *= (by_degree / by_degree[0, 0])[degree][:, degree]
        yield np.linalg.cholesky(covariance / covariance.trace() + 1e-14 * np.eye(len(monomials)))


def _legendre_to_powers(monomials: list[Monomial], stretch: float) -> np.ndarray:
    """Columns: products of normalised Legendre polynomials on ±stretch. Rows: one, then the monomials."""
    series = [
        legendre.leg2poly([0] * degree + [math.sqrt(2 * degree + 1)]) / stretch ** np.arange(degree + 1)
        for degree in range(HIGHEST_DEGREE + 1)
    ]
    row_of = {monomial: row for row, monomial in enumerate([(), *monomials])}
    matrix = np.zeros((len(row_of), len(monomials)))
    for index, monomial in enumerate(monomials):
        columns, degrees = zip(*monomial, strict=True)
        # A Legendre polynomial holds every second power up to its degree.
        for powers in product(*(range(degree % 2, degree + 1, 2) for degree in degrees)):
            part = tuple((column, power) for column, power in zip(columns, powers, strict=True) if power)
            factors = (series[degree][power] for degree, power in zip(degrees, powers, strict=True))
            matrix[row_of[part], index] = math.prod(factors)
    return matrix
