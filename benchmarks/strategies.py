"""Every strategy of the survey against the same algorithm with no surrogate.

python benchmarks/strategies.py boom | rastrigin | noise [--seeds N] [--methods NAME ...] [--own]
"""

import argparse
import time
from dataclasses import replace
from functools import cache

import numpy as np
from standard_functions import moved

import designs
from designs.strategies import CMAES, STRATEGIES, Evolution, GeneticAlgorithm, InformedOperator

FIRST_SEED = 100  # The defaults were chosen on smaller seeds.
ALGORITHMS = {"ga": GeneticAlgorithm(), "cma-es": CMAES()}
boom_problem = cache(designs.boom_problem)


def boom(method, seed):
    """The boom's change in dB after 500 evaluations."""
    return designs.minimize(boom_problem(), method=method, budget=500, seed=seed).fun


def rastrigin(method, seed):
    """The lowest value of Rastrigin's function after 300 evaluations."""
    return designs.minimize(*moved("Rastrigin", seed), method=method, budget=300, seed=seed).fun


def noise(method, seed):
    """The noise-free value of the answer, on a 5-variable sphere with noise of standard deviation 0.2."""
    rng = np.random.default_rng(seed)
    optimum = rng.uniform(-0.5, 0.5, 5)

    def sphere(x):
        return np.sum((x - optimum) ** 2)

    noisy = designs.FunctionProblem(lambda x: sphere(x) + rng.normal(0, 0.2), [(-1, 1)] * 5)
    return sphere(designs.minimize(noisy, method=method, budget=300, seed=seed).x)


def algorithms_for(strategy, own_only):
    """The algorithms to run a strategy on, by name: its own as it is set up, and perhaps the other."""
    algorithms = {}
    for label, default in ALGORITHMS.items():
        if type(default) is type(strategy.algorithm):
            algorithms[label] = strategy.algorithm
        elif not own_only and not isinstance(strategy, InformedOperator):
            algorithms[label] = default
    return algorithms


def main():
    """Print the table for the problem that the command line names."""
    problems = {function.__name__: function for function in (boom, rastrigin, noise)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("problem", choices=problems)
    parser.add_argument("--seeds", type=int, default=15)
    parser.add_argument("--methods", nargs="+", default=[name for name in STRATEGIES if name not in ALGORITHMS])
    parser.add_argument("--own", action="store_true", help="only over each strategy's default algorithm")
    options = parser.parse_args()
    run = problems[options.problem]
    seeds = range(FIRST_SEED, FIRST_SEED + options.seeds)

    @cache
    def plain(algorithm):
        return np.array([run(Evolution(algorithm=algorithm), seed) for seed in seeds])

    print("| Method | Algorithm | With | Without | Wins | CPU s a run |\n|---|---|---|---|---|---|")
    for name in options.methods:
        strategy = STRATEGIES[name]
        for label, algorithm in algorithms_for(strategy, options.own).items():
            without = plain(algorithm)
            started = time.process_time()
            values = np.array([run(replace(strategy, algorithm=algorithm), seed) for seed in seeds])
            seconds = (time.process_time() - started) / len(seeds)
            medians = f"{np.median(values):.3g} | {np.median(without):.3g}"
            print(f"| `{name}` | {label} | {medians} | {(values < without).sum()} | {seconds:.1f} |", flush=True)


if __name__ == "__main__":
    main()
