"""Tune all of a model's constants together."""

import numpy as np

from surrogates.evolution.model import Model
from surrogates.formulas.expression import Expression, run, slopes_of


def tune_constants(model: Model, steps: int) -> Model:
    """Levenberg–Marquardt on the training error, with the weights projected out (Kaufman's form)."""
    fixed = model
    for index in reversed(range(len(model.terms))):
        if len(model.terms[index].expression.constants):
            fixed = fixed.without(index)
    tunable = [expression for expression in model.expressions if len(expression.constants)]
    if not tunable:
        return model
    current, damping = _extended(fixed, tunable), 1e-4
    if current is None:
        return model
    system = _normal_equations(current, tunable)
    for _ in range(steps):
        matrix, gradient = system
        step = np.linalg.solve(matrix + np.diag(damping * matrix.diagonal() + 1e-300), gradient)
        parts = np.split(step, np.cumsum([len(expression.constants) for expression in tunable])[:-1])
        moved = [e.with_constants(e.constants + part) for e, part in zip(tunable, parts, strict=True)]
        trial = _extended(fixed, moved)
        ratio = _training_error(trial) / _training_error(current) if trial else np.inf
        if trial and ratio < 1:
            current, tunable, damping = trial, moved, max(damping / 10, 1e-12)
            if ratio > 0.995:
                break
            system = _normal_equations(current, tunable)
        else:
            damping = max(damping * 20, 1e-3)
    return current


def _extended(model: Model, expressions: list[Expression]) -> Model | None:
    for expression in expressions:
        if (larger := model.plus(expression)) is None:
            return None
        model = larger
    return model


def _training_error(model: Model) -> float:
    return float(model.fit.residual @ model.fit.residual) + 1e-300


def _normal_equations(model: Model, last_terms: list[Expression]) -> tuple[np.ndarray, np.ndarray]:
    fit, X = model.fit, model.criterion.sample.X
    jacobians = [
        weight * slopes_of(expression.nodes, run(expression.nodes, X))[expression.nodes["free"]]
        for expression, weight in zip(last_terms, fit.coefficients[-len(last_terms) :], strict=True)
    ]
    jacobian, basis = np.vstack(jacobians) * fit.root_weights, fit.basis[:, : len(X)]
    jacobian -= jacobian @ basis.T @ basis
    return jacobian @ jacobian.T, jacobian @ fit.residual[: len(X)]
