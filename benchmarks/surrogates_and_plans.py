"""Kriging and Latin hypercubes beside their peers, in CPU seconds on one thread.

python benchmarks/surrogates_and_plans.py [truss] [engineering] [others] [plans]

SMT's columns need `pip install smt`. Figures are medians over nine plans, unless they say otherwise.
"""

import sys
import time
from importlib.util import find_spec

import numpy as np
from engineering_functions import ENGINEERING
from scipy.spatial.distance import pdist
from threadpoolctl import threadpool_limits

import designs
import surrogates

SEEDS = range(9)
HAS_SMT = find_spec("smt") is not None


class SmtKriging:
    """SMT's kriging, with scikit-learn's calls."""

    def fit(self, X, y):
        """Train it with its default settings."""
        from smt.surrogate_models import KRG

        self.model = KRG(print_global=False)
        self.model.set_training_values(X, y)
        self.model.train()
        return self

    def predict(self, X):
        """The predictions (rows,)."""
        return self.model.predict_values(X)[:, 0]


def timed(function, *arguments):
    """The function's result, and the CPU seconds that it took."""
    start = time.process_time()
    return function(*arguments), time.process_time() - start


def compare(name, plans, test, against_linear=False):
    """Test MSE over the test variance, or over linear regression's MSE, and the time to fit."""
    models = {"InterveningKriging": surrogates.InterveningKriging(random_state=0), "Kriging": surrogates.Kriging()}
    if HAS_SMT:
        models["SMT"] = SmtKriging()
    points, truth = test

    def error(model):
        return np.mean((model.predict(points) - truth) ** 2)

    units = [error(surrogates.Polynomial(1).fit(*plan)) if against_linear else truth.var() for plan in plans]
    for label, model in models.items():
        seconds = np.empty(len(plans))
        errors = np.empty(len(plans))
        for index, plan in enumerate(plans):
            fitted, seconds[index] = timed(model.fit, *plan)
            errors[index] = error(fitted) / units[index]
        print(
            f"{name:14} {label:19} {np.median(errors):9.3g} ({errors.min():.2g} to {errors.max():.2g})"
            f" {np.median(seconds):6.2f} s",
            flush=True,
        )


def compare_on(name, function, low, high, rows, noise=0.0):
    """Compare the models on a function of inputs between `low` and `high`, with noise of that deviation."""

    def scaled(unit):
        X = low + unit * np.subtract(high, low)
        return X, function(*X.T)

    rng = np.random.default_rng(0)
    test = scaled(rng.random((5000, len(low))))
    plans = [scaled(designs.latin_hypercube(rows, len(low), seed)) for seed in SEEDS]
    compare(name, [(X, y + noise * rng.normal(size=rows)) for X, y in plans], test)


def on_truss():
    """The paper's boom. With only 16 rows, f4's median swings from one set of nine plans to the next."""
    for name, count in (("f4", 9), ("f4", 45), ("f5", 9)):
        problem = designs.paper_problem(name)
        points = [*map(problem.training_points, range(count)), problem.test_points()]
        *plans, test = [(X, problem(X)) for X in points]
        compare(f"{name}, {count} plans", plans, test, against_linear=True)


def on_engineering():
    """The usual test functions, with ten rows for each input."""
    for name, (function, low, high) in ENGINEERING.items():
        compare_on(name, function, low, high, rows=10 * len(low))


def on_others():
    """Functions that played no part in choosing the defaults."""

    def welded_stress(h, length, t):
        direct = 6000 / (2**0.5 * h * length)
        radius = np.hypot(length, h + t) / 2
        twist = 6000 * (14 + length / 2) * radius / (2**0.5 * h * length * (length**2 / 12 + (h + t) ** 2 / 4))
        return np.sqrt(direct**2 + twist**2 + direct * twist * length / radius)

    def camel(a, b):
        return (4 - 2.1 * a**2 + a**4 / 3) * a**2 + a * b + 4 * (b**2 - 1) * b**2

    def currin(a, b):
        return (1 - np.exp(-0.5 / b)) * np.polyval([2300, 1900, 2092, 60], a) / np.polyval([100, 500, 4, 20], a)

    def kinked(*x):
        return np.prod([(abs(4 * v - 2) + i) / (1 + i) for i, v in enumerate(x, 1)], axis=0)

    def impedance(R, omega, L, C):
        return np.hypot(R, omega * L - 1 / (omega * C))

    compare_on("welded beam", welded_stress, [0.125, 5, 5], [1, 10, 10], 30)
    compare_on("six-hump camel", camel, [-2, -1], [2, 1], 30)
    compare_on("Currin", currin, [0, 0], [1, 1], 20)
    compare_on("Sobol' g", kinked, [0] * 4, [1] * 4, 60)
    compare_on("noisy RLC", impedance, [0, 125, 0.01, 1e-6], [100, 1760, 1, 1.1e-5], 60, noise=20)


def on_plans():
    """How far apart the closest two points of a Latin hypercube lie."""

    def ese(n, k, seed):
        from smt.sampling_methods import LHS

        return LHS(xlimits=np.tile([0.0, 1.0], (k, 1)), criterion="ese", seed=seed)(n)

    planners = [designs.latin_hypercube, ese] if HAS_SMT else [designs.latin_hypercube]
    for n, k in ((16, 2), (120, 4), (360, 36)):
        for plan in planners:
            runs = [timed(plan, n, k, seed) for seed in SEEDS]
            distance, seconds = np.median([(pdist(X).min(), spent) for X, spent in runs], axis=0)
            print(f"{n} x {k} {plan.__name__:16} smallest distance {distance:.3f} in {seconds:.4f} s")


PARTS = {
    "truss": on_truss,
    "engineering": on_engineering,
    "others": on_others,
    "plans": on_plans,
}

if __name__ == "__main__":
    for part in sys.argv[1:] or PARTS:
        with threadpool_limits(1):
            PARTS[part]()
