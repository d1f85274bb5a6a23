"""Pictures of fitted surrogates. Each function draws on `ax`, or on a new figure's, and returns it."""

import numpy as np
from matplotlib.axes import Axes
from numpy.typing import ArrayLike

from surrogates.evolution.front import Tradeoff
from surrogates.evolution.regressor import FormulaRegressor
from surrogates.formulas.formula import Formula
from surrogates.measures import error_measures


def plot_variable(
    model: FormulaRegressor | Formula,
    variable: int | str,
    X: ArrayLike | None = None,
    y: ArrayLike | None = None,
    ax: Axes | None = None,
    *,
    input_unit: str = "",
    response_unit: str = "",
) -> Axes:
    """An intervening variable, named by its input or by its place in `Formula.variables`.

    A variable of one input is a curve; with X and y, the dots are the response less the other variables.
    One of several inputs is a map over its first two, with the rest in the middle of their ranges.
    """
    formula = model if isinstance(model, Formula) else model.formula_
    index = formula.names.index(variable) if variable in formula.names else variable
    if isinstance(index, str) or not 0 <= index < len(formula.variables):
        last = len(formula.variables) - 1
        raise ValueError(f"No variable {variable!r}: give one of {formula.names}, or a number up to {last}.")
    if (X is None) != (y is None):
        raise ValueError("Give both X and y, or neither.")
    ax, shown = _axes(ax), list(formula.variables[index][:2])
    steps = 201 if len(shown) == 1 else 61
    grid = np.meshgrid(*(np.linspace(low, high, steps) for low, high in formula.training_box[shown]))
    points = np.tile(formula.training_box.mean(axis=1), (grid[0].size, 1))
    points[:, shown] = np.column_stack([axis.ravel() for axis in grid])
    values = formula.transform(points)[:, index].reshape(grid[0].shape)
    response = _label(formula.target, response_unit)
    label = "Part of " + {1.0: response, 0.0: f"log [{response}]"}.get(formula.power, f"[{response}]^{formula.power:g}")
    ax.set_xlabel(_label(formula.names[shown[0]], input_unit), parse_math=False)
    if len(shown) == 2:
        ax.set_ylabel(_label(formula.names[shown[1]], input_unit), parse_math=False)
        ax.figure.colorbar(ax.contourf(*grid, values, 15), ax=ax).set_label(label, parse_math=False)
        return ax
    ax.set_ylabel(label, parse_math=False)
    ax.plot(grid[0], values)
    if X is not None:
        rows, true = formula.rows(X), np.asarray(y, float)
        variables = formula.transform(rows)
        miss = (np.log(true) if formula.power == 0 else true**formula.power) - variables.sum(axis=1)
        ax.plot(rows[:, shown[0]], variables[:, index] + miss - formula.intercept, "k.")
    return ax


def plot_predictions(true: ArrayLike, predicted: ArrayLike, ax: Axes | None = None, *, label: str = "y") -> Axes:
    """Predicted against true values, for any surrogate. `label` names the response and its unit."""
    rmse, ax = error_measures(true, predicted).mse ** 0.5, _axes(ax)
    ax.plot(np.asarray(true), np.asarray(predicted), ".", label=f"RMS error {rmse:.3g}")
    ax.axline((np.asarray(true).mean(),) * 2, slope=1, color="0.5", linewidth=1)
    ax.set_xlabel(f"True {label}", parse_math=False)
    ax.set_ylabel(f"Predicted {label}", parse_math=False)
    ax.legend()
    return ax


def plot_tradeoffs(front: list[Tradeoff], ax: Axes | None = None, *, label: str = "y") -> Axes:
    """Accuracy against size, from `InterveningVariables.front_`."""
    ax = _axes(ax)
    errors = [entry.held_out_mse**0.5 for entry in front]
    ax.step([entry.size for entry in front], errors, "o-", where="post")
    ax.set(xlabel="Size of the formula (nodes)", yscale="log" if min(errors) > 0 else "linear")
    ax.set_ylabel(f"Held-out RMS error of {label}", parse_math=False)
    return ax


def _label(name: str, unit: str) -> str:
    return f"{name} ({unit})" if unit else name


def _axes(ax: Axes | None) -> Axes:
    if ax is not None:
        return ax
    from matplotlib import pyplot

    return pyplot.subplots(layout="constrained")[1]
