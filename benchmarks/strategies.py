"""Every strategy of the survey against the same algorithm with no surrogate.

python benchmarks/strategies.py boom | rastrigin | noise [--seeds N]
"""

import argparse
import time
from dataclasses import replace

import numpy as np
from standard_functions import moved

import designs
from designs.strategies import CMAES, STRATEGIES, GeneticAlgorithm, InformedOperator

FIRST_SEED = 100  # The defaults were chosen on smaller seeds.
ALGORITHMS = {"ga": GeneticAlgorithm(), "cma-es": CMAES()}


def boom(method, seed):
    return designs.minimize(designs.boom_problem(), method=method, budget=500, seed=seed).fun


def rastrigin(method, seed):
    return designs.minimize(*moved("Rastrigin", seed), method=method, budget=300, seed=seed).fun


def noise(method, seed):
    """The noise-free value of the answer, on a 5-variable sphere with noise of standard deviation 0.2."""
    rng = np.random.default_rng(seed)
    optimum = rng.uniform(-0.5, 0.5, 5)

    def sphere(x):
        return np.sum((x - optimum) ** 2)

    noisy = designs.FunctionProblem(lambda x: sphere(x) + rng.normal(0, 0.2), [(-1, 1)] * 5)
    return sphere(designs.minimize(noisy, method=method, budget=300, seed=seed).x)


def main():
    problems = {function.__name__: function for function in (boom, rastrigin, noise)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("problem", choices=problems)
    parser.add_argument("--seeds", type=int, default=15)
    options = parser.parse_args()
    run, seeds = problems[options.problem], range(FIRST_SEED, FIRST_SEED + options.seeds)

    run("ga", 0)  # Compiles what needs compiling.
    plain = {key: np.array([run(key, seed) for seed in seeds]) for key in ALGORITHMS}
    print("| Method | Over the GA | Wins | Over CMA-ES | Wins | CPU s a run |\n|---|---|---|---|---|---|")
    print(f"| No surrogate | {np.median(plain['ga']):.3g} | | {np.median(plain['cma-es']):.3g} | | |")
    for name in ["noisy"] if run is noise else [name for name in STRATEGIES if name not in ALGORITHMS]:
        strategy, cells, seconds = STRATEGIES[name], [], []
        for key, algorithm in ALGORITHMS.items():
            if isinstance(strategy, InformedOperator) and key != "ga":
                cells += ["", ""]
                continue
            started = time.process_time()
            values = np.array([run(replace(strategy, algorithm=algorithm), seed) for seed in seeds])
            seconds.append((time.process_time() - started) / len(seeds))
            cells += [f"{np.median(values):.3g}", str((values < plain[key]).sum())]
        print(f"| `{name}` | {' | '.join(cells)} | {np.mean(seconds):.1f} |", flush=True)


if __name__ == "__main__":
    main()
