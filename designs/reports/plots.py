"""Pictures of searches. Each function draws on `ax`, or on a new figure's, and returns it."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from matplotlib import pyplot
from matplotlib.axes import Axes
from numpy.typing import ArrayLike

from designs.problems.problem import Problem
from designs.problems.robust import Spread
from designs.studies.fronts import Front
from designs.studies.result import Result
from designs.studies.workers import evaluate_designs

_MOST_DOTS = 5000


def plot_convergence(result: Result | pd.DataFrame, ax: Axes | None = None, label: str = "Objective") -> Axes:
    """The feasible evaluations of a result or its history, coloured by stage, and the best so far."""
    history = result.history if isinstance(result, Result) else result
    rows = history[["stage", "value"]].assign(spent=history["cost"].cumsum())
    rows = rows[history["feasible"] & (history["fidelity"] == "full")]
    ax = _axes(ax, "True evaluations", label)
    for stage, dots in rows.iloc[:: len(rows) // _MOST_DOTS + 1].groupby("stage", sort=False):
        ax.plot(dots["spent"], dots["value"], ".", markersize=3, alpha=0.6, label=stage)
    ax.step(rows["spent"], rows["value"].cummin(), "k", where="post", label="best so far")
    if history["cost"].sum() > 2000:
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
    """The objective over two variables, with the rest held at `x`. Infeasible designs are hatched.

    It takes `points` squared true evaluations. `unit` is that of the variables.
    """
    pair = [problem.names.index(each) if each in problem.names else each for each in variables]
    if len(set(pair)) != 2 or not set(pair) <= set(range(len(problem.names))):
        raise ValueError(f"give two different variables of the problem, by name or index; got {variables}")
    shown = [int(each) for each in pair]
    centre = problem.bounds.mean(axis=1) if x is None else np.asarray(x, dtype=float)
    grid = np.meshgrid(*(np.linspace(low, high, points) for low, high in problem.bounds[shown]))
    designs = np.tile(centre, (points**2, 1))
    designs[:, shown] = np.reshape(grid, (2, -1)).T
    outcomes = evaluate_designs(problem, designs)

    ax = _axes(ax, *(f"{problem.names[i]} ({unit})" if unit else problem.names[i] for i in shown))
    filled = ax.contourf(*grid, outcomes.values.reshape(points, points), 20)
    ax.figure.colorbar(filled, ax=ax).set_label(label, parse_math=False)
    if problem.constraints:
        worst = outcomes.constraints.max(axis=1).reshape(points, points)
        ax.contourf(*grid, worst, [0, np.inf], colors="none", hatches=["//"])
    if x is not None:
        ax.plot(*centre[shown], "o", color="white", markeredgecolor="black", clip_on=False)
    return ax


def plot_front(front: Front, ax: Axes | None = None, labels: tuple[str, str] | None = None) -> Axes:
    """The first objective against the second. The steps show what the designs found are sure to achieve."""
    first, second = labels or front.names
    ax = _axes(ax, second, first)
    ax.step(front.values[:, 1], front.values[:, 0], "o-", where="post")
    return ax


def plot_spread(spreads: Spread | Mapping[str, Spread], ax: Axes | None = None, label: str = "Objective") -> Axes:
    """Histograms of one design's builds or of several, with each nominal value and 95th percentile."""
    named = spreads if isinstance(spreads, Mapping) else {"builds": spreads}
    ax = _axes(ax, label, "Share of builds (%)")
    edges = np.histogram_bin_edges(np.concatenate([spread.values for spread in named.values()]), 50)
    for index, (name, spread) in enumerate(named.items()):
        shares, colour = np.histogram(spread.values, edges)[0] * 100 / len(spread.values), f"C{index}"
        ax.stairs(shares, edges, fill=True, alpha=0.5, color=colour, label=name)
        ax.axvline(spread.nominal, color=colour)
        ax.axvline(spread.percentile(95), color=colour, ls="--")
    ax.plot([], "k-", label="as drawn")
    ax.plot([], "k--", label="95th percentile")
    return _with_legend(ax)


def _axes(ax: Axes | None, x_label: str, y_label: str) -> Axes:
    ax = ax or pyplot.subplots(layout="constrained")[1]
    ax.set_xlabel(x_label, parse_math=False)
    ax.set_ylabel(y_label, parse_math=False)
    return ax


def _with_legend(ax: Axes) -> Axes:
    for text in ax.legend().get_texts():
        text.set_parse_math(False)
    return ax
