"""Polynomials in the centred inputs: where the search starts, and what it must beat.

A few rows can rarely tell which short formula is right, and picking one then predicts badly. A
polynomial with all its terms, the higher ones shrunk harder, makes no such bet.
"""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import reduce
from itertools import combinations, pairwise, product

import numpy as np
from numpy.polynomial import legendre
from scipy.special import logsumexp, softmax

from surrogates.evolution.criterion import Criterion
from surrogates.evolution.model import Model
from surrogates.evolution.population import centred_input
from surrogates.evolution.sample import Sample
from surrogates.formulas.expression import Expression
from surrogates.formulas.formula import Formula

Monomial = tuple[tuple[int, int], ...]  # (input, exponent) pairs.

HIGHEST_DEGREE = 8
MOST_TERMS = 200
PRIORS = 32
NEGLIGIBLE = 0.005  # A share of the squared error.
NOISES = np.logspace(-6, 2, 17)  # The noise's variance over the signal's.


def monomial_layers(inputs: list[int], most: float, interactions: bool) -> Iterator[list[Monomial]]:
    """Monomials by degree, then by how many inputs they join: every whole layer that fits in `most`."""
    widest = len(inputs) if interactions else min(len(inputs), 1)
    for degree in range(1, HIGHEST_DEGREE + 1):
        for width in range(1, min(degree, widest) + 1):
            most -= (count := math.comb(len(inputs), width) * math.comb(degree - 1, width - 1))
            if most < 0:
                most, widest = most + count, width - 1
                break
            splits = [
                [b - a for a, b in pairwise((0, *cuts, degree))] for cuts in combinations(range(1, degree), width - 1)
            ]
            yield [tuple(zip(*pair, strict=True)) for pair in product(combinations(inputs, width), splits)]


def expression_of(monomial: Monomial, sample: Sample) -> Expression:
    factors = [(centred_input(j, *sample.box[j]), exponent) for j, exponent in monomial]
    return reduce(lambda a, b: a.join("*", b), (x if exponent == 1 else x.power(exponent) for x, exponent in factors))


@dataclass(frozen=True)
class ShrunkPolynomial:
    """Bayesian regression on a polynomial, averaged over how smooth and noisy the data may be."""

    criterion: Criterion
    monomials: list[Monomial]
    coefficients: np.ndarray  # The intercept, then each monomial's.
    held_out_residual: np.ndarray
    score: float  # Minus the log of the evidence, on the scale of `Model.score`.

    @classmethod
    def fit(cls, criterion: Criterion, most: int, interactions: bool) -> ShrunkPolynomial | None:
        """None if not even the linear terms fit in `most`, or if the transform cannot safely be undone."""
        sample = criterion.sample
        layers = monomial_layers(sample.varying, min(most, MOST_TERMS), interactions)
        monomials = [m for layer in layers for m in layer]
        if not monomials:
            return None
        to_powers = _legendre_to_powers(monomials, stretch=1 + 1 / len(sample.y))
        columns = np.array([np.ones(len(sample.y)), *(expression_of(m, sample)(sample.X) for m in monomials)])
        columns = to_powers.T @ columns
        means, roots = columns @ sample.weights, np.sqrt(sample.weights)
        columns, target = (columns - means[:, None]) * roots, criterion.response[0] * roots
        gram, moments = columns @ columns.T, columns @ target

        spectra, costs = [], []
        for root in _prior_roots(monomials, sample.varying):
            values, vectors = np.linalg.eigh(root.T @ gram @ root)
            vectors, inverses = root @ vectors, 1 / (values.clip(0) + NOISES[:, None])
            misfit = np.maximum(1 - inverses @ (moments @ vectors) ** 2, 1e-15)
            costs.append((sample.count - 1) * np.log(misfit) - np.log(inverses * NOISES[:, None]).sum(axis=1))
            spectra.append((vectors, inverses))
        evidence = -np.array(costs) / 2
        pairs = zip(softmax(evidence), spectra, strict=True)
        covariance = sum(vectors * (odds @ inverses) @ vectors.T for odds, (vectors, inverses) in pairs)

        weights = covariance @ moments
        slack = (1 - sample.weights - np.einsum("ij,ij->j", covariance @ columns, columns)).clip(1e-9)
        # Leave out the last terms if together they are lost in the error.
        error = np.sum(((target - weights @ columns) / slack) ** 2)
        kept = np.count_nonzero(np.cumsum(weights[::-1] ** 2) > NEGLIGIBLE * error)
        weights[kept:] = 0
        coefficients = (to_powers @ weights)[: kept + 1]
        coefficients[0] -= means @ weights
        score = math.log(evidence.size) - logsumexp(evidence) + criterion.handicap
        fit = cls(criterion, monomials[:kept], coefficients, (target - weights @ columns) / slack, score)
        return fit if fit.formula(("",) * len(sample.box)).is_finite() else None

    @property
    def expressions(self) -> list[Expression]:
        return [expression_of(monomial, self.criterion.sample) for monomial in self.monomials]

    def formula(self, names: tuple[str, ...]) -> Formula:
        return self.criterion.formula(self.expressions, self.coefficients, names)

    def held_out_mse(self) -> float:
        return self.criterion.mse_in_own_units(self.held_out_residual)

    def beats(self, model: Model) -> bool:
        """A formula that was picked from a multitude must lead, by up to six nats."""
        intricacy = sum(term.price for term in model.terms if term.expression.size > 1)
        return self.score < model.score + min(2 * intricacy, 6)


def _prior_roots(monomials: list[Monomial], inputs: list[int]) -> Iterator[np.ndarray]:
    """Cholesky factors of the covariance of a Matérn 5/2 process's Legendre coefficients.

    Its lengths run from a fifth of an input's range to beyond the whole, and differ between inputs.
    """
    nodes, weights = legendre.leggauss(24)
    project = legendre.legvander(nodes, HIGHEST_DEGREE).T * weights
    project *= np.sqrt(2 * np.arange(HIGHEST_DEGREE + 1) + 1)[:, None]
    degrees = np.array([[dict(monomial).get(j, 0) for monomial in monomials] for j in inputs])
    strata = np.tile(np.linspace(0, 1, PRIORS)[:, None], len(inputs) + 1)
    for common, *own in np.random.default_rng(0).permuted(strata, axis=0):
        covariance = np.ones((len(monomials), len(monomials)))
        for degree, share in zip(degrees, own, strict=True):
            d = 5**0.5 * np.abs(nodes[:, None] - nodes) / (0.4 * 8**common * 3 ** (share - 0.5))
            one = project @ ((1 + d + d * d / 3) * np.exp(-d)) @ project.T
            covariance *= (one / one[0, 0])[degree][:, degree]
        yield np.linalg.cholesky(covariance / covariance.trace() + 1e-14 * np.eye(len(monomials)))


def _legendre_to_powers(monomials: list[Monomial], stretch: float) -> np.ndarray:
    """Columns: products of normalised Legendre polynomials on ±stretch. Rows: one, then the monomials."""
    series = [
        legendre.leg2poly([0] * degree + [math.sqrt(2 * degree + 1)]) / stretch ** np.arange(degree + 1)
        for degree in range(HIGHEST_DEGREE + 1)
    ]
    place = {monomial: i for i, monomial in enumerate([(), *monomials])}
    matrix = np.zeros((len(place), len(monomials)))
    for column, monomial in enumerate(monomials):
        for powers in product(*(range(degree % 2, degree + 1, 2) for _, degree in monomial)):
            parts = list(zip(monomial, powers, strict=True))
            row = place[tuple((j, power) for (j, _), power in parts if power)]
            matrix[row, column] = math.prod(series[degree][power] for (_, degree), power in parts)
    return matrix
