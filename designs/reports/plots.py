"""Pictures of searches. Each function draws on `ax`, or on a new figure's, and returns it."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from matplotlib import pyplot
from matplotlib.axes import Axes
from numpy.typing import ArrayLike

from designs.problems.checks import Spread
from designs.problems.problem import Problem
from designs.search.outcomes import ESTIMATE
from designs.studies.fronts import Front
from designs.studies.result import Result
from designs.studies.workers import evaluate_designs
from truss.errors import whole_number

_FEW_DOTS = 200
_MOST_DOTS = 5000
_LONG_SEARCH = 2000  # Evaluations, beyond which their axis is logarithmic, if single designs opened the search.
_MOST_GRID_POINTS = 1000
_CONTOURS = 20
_BINS = 50


def plot_convergence(result: Result | pd.DataFrame, ax: Axes | None = None, label: str = "Objective") -> Axes:
    """Plot the feasible evaluations of a search, coloured by stage, and the best so far.

    For a search as built these include its descents, each with the level that it estimated from its own builds.

    Parameters
    ----------
    result
        A `Result`, its `history`, or the table that `load_history` gives.
    ax
        The axes to draw on, which are returned. By default, those of a new figure.
    label
        The objective's name and unit.
    """
    history = result.history if isinstance(result, Result) else result
    counts = history["feasible"] & history["fidelity"].isin(["full", ESTIMATE])
    rows = history[["stage", "value"]].assign(spent=history["cost"].cumsum())[counts]
    ax = _axes(ax, "True evaluations", label)
    stride = len(rows) // _MOST_DOTS + 1
    size = 3 if len(rows) > _FEW_DOTS else 7
    for stage, dots in rows.iloc[::stride].groupby("stage", sort=False):
        ax.plot(dots["spent"], dots["value"], ".", markersize=size, alpha=0.6, label=stage)
    ax.step(rows["spent"], rows["value"].cummin(), "k", where="post", label="best so far")
    if history["cost"].sum() > _LONG_SEARCH and not (history["fidelity"] == ESTIMATE).any():
        ax.set_xscale("log")
    return _with_legend(ax)


def plot_landscape(
    problem: Problem,
    x: ArrayLike | None = None,
    variables: tuple[int | str, int | str] = (0, 1),
    ax: Axes | None = None,
    points: int = 41,
    label: str = "Objective",
    unit: str = "",
) -> Axes:
    """Plot the objective over two variables, with infeasible designs hatched.

    Parameters
    ----------
    problem
        It is evaluated `points` squared times.
    x
        The design (variables,) that is marked, and at which the other variables are held. By default they are
        held in the middle of their ranges.
    variables
        The two that vary, by name or index.
    ax
        The axes to draw on, which are returned. By default, those of a new figure.
    points
        How many values each of the two takes.
    label, unit
        The objective's name, and the unit of the two variables.

    Raises
    ------
    ValueError
        Unless `variables` are two different variables of the problem.
    """
    shown = _two_variables(problem, variables)
    points = whole_number("points", points, 2, _MOST_GRID_POINTS)
    centre = problem.bounds.mean(axis=1) if x is None else np.asarray(x, dtype=float)
    grid = np.meshgrid(*(np.linspace(low, high, points) for low, high in problem.bounds[shown]))
    designs = np.tile(centre, (points**2, 1))
    designs[:, shown] = np.reshape(grid, (2, -1)).T
    outcomes = evaluate_designs(problem, designs)

    suffix = f" ({unit})" if unit else ""
    across, up = (problem.names[index] + suffix for index in shown)
    ax = _axes(ax, across, up)
    filled = ax.contourf(*grid, outcomes.values.reshape(points, points), _CONTOURS)
    ax.figure.colorbar(filled, ax=ax).set_label(label, parse_math=False)
    if problem.constraints:
        worst = outcomes.constraints.max(axis=1).reshape(points, points)
        ax.contourf(*grid, worst, [0, np.inf], colors="none", hatches=["//"])
    if x is not None:
        ax.plot(*centre[shown], "o", color="white", markeredgecolor="black", clip_on=False)
    return ax


def plot_front(front: Front, ax: Axes | None = None, labels: tuple[str, str] | None = None) -> Axes:
    """Plot the first objective against the second. The steps show what the designs found are sure to achieve.

    Parameters
    ----------
    front
        What `pareto_front` returns.
    ax
        The axes to draw on, which are returned. By default, those of a new figure.
    labels
        Of the first objective and of the second. By default, the front's names.
    """
    first_label, second_label = labels or front.names
    first, second = front.values.T
    ax = _axes(ax, second_label, first_label)
    ax.step(second, first, "o-", where="post")
    return ax


def plot_spread(spreads: Spread | Mapping[str, Spread], ax: Axes | None = None, label: str = "Objective") -> Axes:
    """Plot a histogram of each design's builds, with its value as drawn and its 95th percentile.

    Parameters
    ----------
    spreads
        What `tolerance_spread` returns, or several of those by name.
    ax
        The axes to draw on, which are returned. By default, those of a new figure.
    label
        The objective's name and unit.
    """
    named = spreads if isinstance(spreads, Mapping) else {"builds": spreads}
    ax = _axes(ax, label, "Share of builds (%)")
    edges = np.histogram_bin_edges(np.concatenate([spread.values for spread in named.values()]), _BINS)
    for index, (name, spread) in enumerate(named.items()):
        colour = f"C{index}"
        counts, _ = np.histogram(spread.values, edges)
        ax.stairs(100 * counts / len(spread.values), edges, fill=True, alpha=0.5, color=colour, label=name)
        ax.axvline(spread.nominal, color=colour)
        ax.axvline(spread.percentile(95), color=colour, ls="--")
    ax.plot([], "k-", label="as drawn")
    ax.plot([], "k--", label="95th percentile")
    return _with_legend(ax)


def _two_variables(problem: Problem, variables: tuple[int | str, int | str]) -> list[int]:
    indices = [problem.names.index(each) if each in problem.names else each for each in variables]
    if len(set(indices)) != 2 or not set(indices) <= set(range(len(problem.names))):
        raise ValueError(f"give two different variables of the problem, by name or index; got {variables}")
    return [int(index) for index in indices]


def _axes(ax: Axes | None, x_label: str, y_label: str) -> Axes:
    if ax is None:
        _, ax = pyplot.subplots(layout="constrained")
    ax.set_xlabel(x_label, parse_math=False)
    ax.set_ylabel(y_label, parse_math=False)
    return ax


def _with_legend(ax: Axes) -> Axes:
    for text in ax.legend().get_texts():
        text.set_parse_math(False)
    return ax
