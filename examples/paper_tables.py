"""Rebuild Tables 1–3 and Figures 1–6 of Sóbester, Nair and Keane's paper on intervening variables.

Each entry is the median over seeds, with the least and greatest in brackets. The paper does not give its
boom's section, damping or units, so in Table 3 only the ratios to linear regression can be compared.
"""

import sys
from itertools import combinations
from pathlib import Path

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

import truss
from designs import paper_problem, plot_landscape
from surrogates import InterveningVariables, PowerVariables, SymbolicRegression, error_measures

MEASURES = ["training MSE", "test MSE", "mean |error|", "L∞ (overshoot)", "cross-validation"]
RATIO = "test MSE over linear"
# Linear regression, powers, evolved variables and, for f1, symbolic regression.
PUBLISHED = {
    "f1": "0.2647 0.2225 0.4216 0.6859; 0.2587 0.2166 0.4155 0.7019; 0.0422 0.0301 0.1388 0.3024; "
    "0.2730 0.3050 0.4768 0.9159",
    "f2": "0.8052 0.7461 0.7187 1.9427; 0.6019 0.7117 0.6954 1.6303; 0.0798 0.0692 0.2202 0.5724",
    "f3": "1.9332 2.0387 1.1810 2.5551 106.2949; 1.6723 1.5974 1.0225 2.8002 91.5290; "
    "0.3249 0.4260 0.5112 1.1290 18.1316",
    "f4": "0.0949 0.0998 0.2635 0.8354 2.3202; 0.0741 0.0770 0.2176 0.7109 1.6744; 0.0170 0.0271 0.1343 0.5258 0.4430",
    "f5": "0.0189 0.0276 0.1275 0.2156 2.4951; 0.0174 0.0381 0.1426 0.7866 2.3493; 0.0131 0.0239 0.1185 0.4553 1.7841",
}
TABLES = {1: ["f1"], 2: ["f2", "f3"], 3: ["f4", "f5"]}


def regressors(problem, seed, effort):
    """The paper's columns, and then our defaults."""
    wavy = problem.name in ("f1", "f2")
    fitness, bounds = "training" if wavy else "loo", problem.bounds
    search = {"bounds": bounds, "random_state": seed} | ({"operators": [*"+-*/", "exp"]} if wavy else {})
    budget = {"population_size": int(effort * (10_000 if problem.name == "f1" else 2500))}
    models = {
        "linear": PowerVariables(1, bounds=bounds),
        "x^p": PowerVariables(fitness=fitness, bounds=bounds),
        "evolved": InterveningVariables.paper(fitness=fitness, **search, **budget),
    }
    if problem.name == "f1":
        models["symbolic"] = SymbolicRegression(**search, **budget)
    return models | {"default": InterveningVariables(sweeps=round(10 * effort), **search)}


def results(name, seeds, effort):
    problem = paper_problem(name)
    fresh = problem.test_points()[:: round(1 / effort)]
    truth, published = problem(fresh), [column.split() for column in PUBLISHED[name].split(";")]
    for seed in range(seeds):
        X = problem.training_points(seed)
        y, linear = problem(X), None
        for column, (method, model) in enumerate(regressors(problem, seed, effort).items()):
            errors = error_measures(truth, model.fit(X, y).predict(fresh))
            values = [np.mean((model.predict(X) - y) ** 2), errors.mse, errors.mean_absolute, errors.overshoot]
            if len(published[0]) > len(values):
                values.append(len(y) * model.held_out_mse_)
            paper = dict(zip(MEASURES, published[column], strict=False)) if method != "default" else {}
            ours = dict(zip(MEASURES, values, strict=False))
            linear = errors.mse if method == "linear" else linear
            ours[RATIO] = errors.mse / linear
            if paper:
                paper[RATIO] = f"{float(paper['test MSE']) / float(published[0][1]):.2f}"
            for measure, value in ours.items():
                yield name, measure, method, paper.get(measure, ""), value


def spread(values):
    return f"{values.median():.4g} [{values.min():.4g}, {values.max():.4g}]"


def figures(effort):
    panels = [Figure((width, 4.5), layout="constrained") for width in (7, 6, 11, 10, 6, 13)]
    f1 = paper_problem("f1")
    X, fresh = f1.training_points(), f1.test_points()
    models = {name: model.fit(X, f1(X)) for name, model in regressors(f1, 0, effort).items()}
    ax = panels[0].add_subplot(xlabel="x", ylabel="y")
    ax.plot(X, f1(X), "ko", fresh, f1(fresh), "k:")
    for name, model in models.items():
        ax.plot(fresh, model.predict(fresh), label=name)
    ax.legend()
    ax = panels[1].add_subplot(xlabel="Evolved variable", ylabel="y")
    ax.plot(models["evolved"].transform(X), f1(X), "ko")

    points = 2 + int(30 * effort)
    for ax, name in zip(panels[2].subplots(1, 2), TABLES[2], strict=True):
        plot_landscape(paper_problem(name), [0, 0], ax=ax, points=2 * points, label=name)
    both_ways, upright = [(-0.15, 0.15)] * 2, [(0, 0), (-0.15, 0.15)]
    freedoms = {"J11": both_ways}, dict.fromkeys(["J8", "J9", "J12", "J13"], upright)
    for ax, freedom in zip(panels[3].subplots(2), freedoms, strict=True):
        truss.plot_frame(truss.boom(), ax, freedom=freedom, labels=False)
    plot_landscape(paper_problem("f4"), [0.5] * 2, ax=panels[4].add_subplot(), points=points, label="f4 (dB)")
    for ax, pair in zip(panels[5].subplots(2, 3).flat, combinations(range(4), 2), strict=True):
        plot_landscape(paper_problem("f5"), [0.5] * 4, pair, ax=ax, points=points, label="f5 (dB)")
    return panels


def main(out="paper", seeds=9, effort=1.0):
    """`effort` scales the budgets, the test sets and the figures' grids."""
    Path(out).mkdir(exist_ok=True)
    tables = {}
    for number, names in TABLES.items():
        rows = [row for name in names for row in results(name, seeds, effort)]
        runs = pd.DataFrame(rows, columns=["function", "measure", "method", "paper", "ours"])
        runs.to_csv(Path(out, f"table-{number}.csv"), index=False)
        summary = runs.groupby(["function", "measure", "method"], sort=False).agg({"paper": "first", "ours": spread})
        print(f"\nTable {number}\n{summary.sort_index(level=[0, 1], sort_remaining=False).to_string()}")
        tables[number] = runs
    for number, figure in enumerate(figures(effort), 1):
        figure.savefig(Path(out, f"figure-{number}.png"), dpi=20 + 100 * effort)
    return tables


if __name__ == "__main__":
    main(*sys.argv[1:2])
