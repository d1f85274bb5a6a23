"""Tune all of a model's constants together."""

import numpy as np

from surrogates.evolution.model import TermModel
from surrogates.formulas.expression import Expression
from surrogates.numerics import TINY

_FIRST_DAMPING = 1e-4
_LEAST_DAMPING = 1e-12
_LEAST_DAMPING_AFTER_FAILURE = 1e-3
_CONVERGED = 0.995  # A step that leaves more than this share of the error is the last.


def tune_constants(model: TermModel, steps: int) -> TermModel:
    """Levenberg–Marquardt on the training error, with the weights projected out (Kaufman's form)."""
    places = [index for index, term in enumerate(model.terms) if len(term.expression.constants)]
    if not places:
        return model
    tunable = [model.terms[index].expression for index in places]
    fixed = model.without(*places)
    current = _extended(fixed, tunable)
    if current is None:
        return model

    damping = _FIRST_DAMPING
    matrix, gradient = _normal_equations(current, tunable)
    for _ in range(steps):
        step = np.linalg.solve(matrix + np.diag(damping * matrix.diagonal() + TINY), gradient)
        moved = _moved(tunable, step)
        trial = _extended(fixed, moved)
        share_left = np.inf if trial is None else _training_error(trial) / _training_error(current)
        if trial is None or not share_left < 1:
            damping = max(damping * 20, _LEAST_DAMPING_AFTER_FAILURE)
            continue
        current = trial
        tunable = moved
        if share_left > _CONVERGED:
            break
        damping = max(damping / 10, _LEAST_DAMPING)
        matrix, gradient = _normal_equations(current, tunable)
    return current


def _moved(expressions: list[Expression], step: np.ndarray) -> list[Expression]:
    """With `step` added to their constants, which it lists end to end."""
    ends = np.cumsum([len(expression.constants) for expression in expressions])
    changes = zip(expressions, np.split(step, ends[:-1]), strict=True)
    return [expression.with_constants(expression.constants + change) for expression, change in changes]


def _extended(model: TermModel, expressions: list[Expression]) -> TermModel | None:
    """With all the expressions added, or None if one cannot be."""
    for expression in expressions:
        larger = model.plus(expression)
        if larger is None:
            return None
        model = larger
    return model


def _training_error(model: TermModel) -> float:
    return float(model.fit.residual @ model.fit.residual) + TINY


def _normal_equations(model: TermModel, last_terms: list[Expression]) -> tuple[np.ndarray, np.ndarray]:
    """The Gauss–Newton matrix and right-hand side for the constants of the model's last terms."""
    fit = model.fit
    X = model.criterion.sample.X
    parts = []
    for expression, weight in zip(last_terms, fit.coefficients[-len(last_terms) :], strict=True):
        _, by_constants = expression.jacobian(X)
        parts.append(weight * by_constants.T)
    jacobian = np.vstack(parts) * fit.root_weights
    # What a change of the weights can do as well is no gain for the constants.
    basis = fit.basis[:, : len(X)]
    jacobian -= jacobian @ basis.T @ basis
    return jacobian @ jacobian.T, jacobian @ fit.residual[: len(X)]
