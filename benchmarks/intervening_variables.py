"""Accuracy, throughput and scaling of InterveningVariables, in CPU seconds on one thread.

python benchmarks/intervening_variables.py paper | defaults | others | throughput | scaling

`throughput` needs pyoperon.
"""

import sys
import time

import numpy as np
from engineering_functions import ENGINEERING
from threadpoolctl import threadpool_limits

from designs import latin_hypercube, paper_problem
from surrogates import InterveningVariables, Polynomial, PowerVariables, error_measures

NO_WAVES = ("+", "-", "*", "/", "exp")
ON_THE_BOOM = ("f4", "f5")
SEEDS = range(15)


def timed_fit(model, X, y):
    """Fit the model, and return the CPU seconds that it took."""
    start = time.process_time()
    model.fit(X, y)
    return time.process_time() - start


def report(name, values, seconds):
    """Print the median and range of some errors, and the median time."""
    low, middle, high = np.percentile(values, [0, 50, 100])
    print(f"{name:14s} median {middle:.3g}, from {low:.3g} to {high:.3g}; {np.median(seconds):.2f} s a fit")


def study(name, make, **settings):
    """The test MSE; for the boom, over that of linear regression."""
    problem = paper_problem(name)
    fresh = problem.test_points()
    truth = problem(fresh)
    values = []
    seconds = []
    for seed in SEEDS:
        X = problem.training_points(seed)
        y = problem(X)
        model = make(random_state=seed, **settings)
        seconds.append(timed_fit(model, X, y))
        error = error_measures(truth, model.predict(fresh)).mse
        if name in ON_THE_BOOM:
            linear = PowerVariables(1).fit(X, y)
            error /= error_measures(truth, linear.predict(fresh)).mse
        values.append(error)
    report(name, values, seconds)


def paper():
    """The paper's algorithm on its three functions."""
    study("f1", InterveningVariables.paper, operators=NO_WAVES, population_size=10_000)
    study("f2", InterveningVariables.paper, operators=NO_WAVES)
    study("f3", InterveningVariables.paper, fitness="loo")


def defaults():
    """The default settings on the paper's five problems."""
    for name in ("f1", "f2"):
        study(name, InterveningVariables, operators=NO_WAVES)
    for name in ("f3", "f4", "f5"):
        study(name, InterveningVariables)
    print("Without the fallback:")
    study("f4", InterveningVariables, fallback=False)


def others():
    """Test MSE over test variance, from ten rows an input, beside a quadratic's."""
    for name, (function, *limits) in ENGINEERING.items():
        low, high = np.array(limits, float)
        fresh = np.random.default_rng(0).uniform(low, high, (5000, len(low)))
        values = []
        quadratic = []
        seconds = []
        for seed in range(3):
            X = low + (high - low) * latin_hypercube(10 * len(low), len(low), seed=seed)
            y = function(*X.T)
            model = InterveningVariables(random_state=seed)
            seconds.append(timed_fit(model, X, y))
            values.append(1 - model.score(fresh, function(*fresh.T)))
            quadratic.append(1 - Polynomial(2).fit(X, y).score(fresh, function(*fresh.T)))
        report(name, values, seconds)
        print(f"{'  quadratic':14s} median {np.median(quadratic):.3g}")


def throughput():
    """Whole fits to f5's 120 × 4 table, with the same operators and the same longest program."""
    from pyoperon.sklearn import SymbolicRegressor

    problem = paper_problem("f5")
    X = problem.training_points()
    y = problem(X)
    symbols = "add,sub,mul,div,exp,sin,cos"
    cases = {
        "constants left alone": (InterveningVariables.paper(), symbols, 25, 0),
        "constants tuned": (InterveningVariables(), symbols + ",log,sqrt,pow", 15, 6),
    }
    for name, (ours, allowed, longest, steps) in cases.items():
        rates = []
        for seed in range(5):
            seconds = timed_fit(ours.set_params(random_state=seed), X, y)
            peer = SymbolicRegressor(
                allowed_symbols=allowed + ",constant,variable",
                max_length=longest,
                optimizer_iterations=steps,
                local_search_probability=1 / 30,  # The share that InterveningVariables tunes.
                generations=100,
                max_evaluations=10**7,
                n_threads=1,
                random_state=seed,
            )
            peer_seconds = timed_fit(peer, X, y)
            rates.append((ours.candidates_ / seconds, peer.stats_["evaluation_count"] / peer_seconds))
        mine, theirs = np.median(rates, axis=0)
        print(f"{name}: {mine:,.0f} candidates a second, pyoperon {theirs:,.0f}: {mine / theirs:.1f} times")


def scaling():
    """Three sweeps from one start, on a noisy sum of waves with a chain of products."""

    def seconds_and_candidates(rows, inputs):
        times = []
        for seed in range(3):
            rng = np.random.default_rng(seed)
            X = rng.random((rows, inputs))
            y = np.sin(X * rng.uniform(3, 9, inputs)).sum(axis=1) + (X[:, 1:] * X[:, :-1]).sum(axis=1)
            model = InterveningVariables(sweeps=3, starts=1, response="none", random_state=seed)
            times.append((timed_fit(model, X, y + rng.normal(0, 0.1, rows)), model.candidates_))
        return np.median(times, axis=0)

    for small, large in [
        ((120, 4), (1200, 4)),
        ((1200, 4), (12_000, 4)),
        ((400, 4), (400, 40)),
        ((1000, 10), (1000, 100)),
    ]:
        seconds, candidates = seconds_and_candidates(*small)
        slower, more = seconds_and_candidates(*large) / (seconds, candidates)
        print(f"{small} to {large}, from {seconds:.2f} s: time × {slower:.1f}, candidates × {more:.1f}")


PARTS = {"paper": paper, "defaults": defaults, "others": others, "throughput": throughput, "scaling": scaling}


if __name__ == "__main__":
    with threadpool_limits(1):
        InterveningVariables(sweeps=1).fit(np.arange(9.0)[:, None], np.cos(np.arange(9)))  # Loads the kernels.
        PARTS[sys.argv[1]]()
