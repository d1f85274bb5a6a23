"""Pictures of fitted surrogates. Labels hold users' names, so matplotlib must not read them as mathematics."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from numpy.typing import ArrayLike

from surrogates.evolution.front import Tradeoff
from surrogates.evolution.regressor import FormulaRegressor
from surrogates.formulas.formula import Formula
from surrogates.formulas.numeric import apply_power
from surrogates.measures import error_measures
from surrogates.numerics import default_float_errors
from surrogates.options import check_choice, check_whole

_CURVE_POINTS = 201
_MAP_POINTS = 61  # Along each side.
_MAP_LEVELS = 15


@default_float_errors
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
    """Draw one intervening variable over the range of the training data.

    A variable of one input is a curve. One of several inputs is a map over its first two, with the rest in the
    middle of their ranges.

    Parameters
    ----------
    model : InterveningVariables, PowerVariables, SymbolicRegression or Formula
        Fitted.
    variable : str or int
        An input's name, or a place in `Formula.variables`.
    X : array (rows, inputs), optional
    y : array (rows,), optional
        Data to draw beside a curve, as dots: the response less all the other variables.
    ax : matplotlib.axes.Axes, optional
        Where to draw; by default a new figure.
    input_unit, response_unit : str
        For the labels.

    Returns
    -------
    matplotlib.axes.Axes

    Raises
    ------
    ValueError
        If there is no such variable, or only one of X and y is given.
    """
    formula = model if isinstance(model, Formula) else model.formula_
    index = _variable_index(formula, variable)
    if (X is None) != (y is None):
        raise ValueError("Give both X and y, or neither.")
    ax = _axes(ax)
    shown = list(formula.variables[index][:2])
    input_labels = [_with_unit(formula.names[column], input_unit) for column in shown]
    variable_label = _variable_label(formula, response_unit)
    ax.set_xlabel(input_labels[0], parse_math=False)

    if len(shown) == 2:
        grid, values = _on_grid(formula, index, shown, _MAP_POINTS)
        ax.set_ylabel(input_labels[1], parse_math=False)
        colour_bar = ax.figure.colorbar(ax.contourf(*grid, values, _MAP_LEVELS), ax=ax)
        colour_bar.set_label(variable_label, parse_math=False)
        return ax
    grid, values = _on_grid(formula, index, shown, _CURVE_POINTS)
    ax.set_ylabel(variable_label, parse_math=False)
    ax.plot(*grid, values)
    if X is not None:
        rows = formula.rows(X)
        variables = formula.transform(rows)
        residual = apply_power(np.asarray(y, float), formula.power) - variables.sum(axis=1) - formula.intercept
        ax.plot(rows[:, shown[0]], variables[:, index] + residual, "k.")
    return ax


@default_float_errors
def plot_predictions(true: ArrayLike, predicted: ArrayLike, ax: Axes | None = None, *, label: str = "y") -> Axes:
    """Draw any surrogate's predictions against the true values, with their RMS error in the legend.

    Parameters
    ----------
    true, predicted : array (rows,)
    ax : matplotlib.axes.Axes, optional
        Where to draw; by default a new figure.
    label : str
        The response's name and unit.

    Returns
    -------
    matplotlib.axes.Axes
    """
    rms_error = error_measures(true, predicted).mse ** 0.5
    middle = np.asarray(true).mean()
    ax = _axes(ax)
    ax.plot(np.asarray(true), np.asarray(predicted), ".", label=f"RMS error {rms_error:.3g}")
    ax.axline((middle, middle), slope=1, color="0.5", linewidth=1)
    ax.set_xlabel(f"True {label}", parse_math=False)
    ax.set_ylabel(f"Predicted {label}", parse_math=False)
    ax.legend()
    return ax


@default_float_errors
def plot_tradeoffs(front: Sequence[Tradeoff], ax: Axes | None = None, *, label: str = "y") -> Axes:
    """Draw the error of the best formulas against their size.

    Parameters
    ----------
    front : list of Tradeoff
        The `front_` of a fitted `InterveningVariables`.
    ax : matplotlib.axes.Axes, optional
        Where to draw; by default a new figure.
    label : str
        The response's name and unit.

    Returns
    -------
    matplotlib.axes.Axes
    """
    sizes = [entry.size for entry in front]
    errors = [entry.held_out_mse**0.5 for entry in front]
    ax = _axes(ax)
    ax.step(sizes, errors, "o-", where="post")
    ax.set(xlabel="Size of the formula (nodes)", yscale="log" if min(errors) > 0 else "linear")
    ax.set_ylabel(f"Held-out RMS error of {label}", parse_math=False)
    return ax


def _variable_index(formula: Formula, variable: int | str) -> int:
    if isinstance(variable, str):
        check_choice("variable", variable, formula.names)
        return formula.names.index(variable)
    check_whole("variable", variable, least=0, most=len(formula.variables) - 1)
    return variable


def _on_grid(formula: Formula, index: int, shown: list[int], steps: int) -> tuple[Sequence[np.ndarray], np.ndarray]:
    """A mesh over the `shown` inputs, and one variable's values on it."""
    grid = np.meshgrid(*(np.linspace(low, high, steps) for low, high in formula.training_box[shown]))
    points = np.tile(formula.training_box.mean(axis=1), (grid[0].size, 1))
    points[:, shown] = np.column_stack([axis.ravel() for axis in grid])
    return grid, formula.transform(points)[:, index].reshape(grid[0].shape)


def _variable_label(formula: Formula, response_unit: str) -> str:
    response = _with_unit(formula.target, response_unit)
    if formula.power == 1:
        return f"Part of {response}"
    if formula.power == 0:
        return f"Part of log [{response}]"
    return f"Part of [{response}]^{formula.power:g}"


def _with_unit(name: str, unit: str) -> str:
    return f"{name} ({unit})" if unit else name


def _axes(ax: Axes | None) -> Axes:
    if ax is not None:
        return ax
    from matplotlib import pyplot  # Only here, since it chooses a window system.

    _, ax = pyplot.subplots(layout="constrained")
    return ax
