"""What a small budget buys: a Pareto front, and the answer under noise.

python benchmarks/costly_runs.py
"""

import numpy as np

import designs

SEEDS = range(100, 109)  # Lower seeds were used for tuning.
CORNER = 1.1
NOISE = 0.2

# Hartmann's function of six variables, whose minimum is -3.322.
DEPTHS = np.array([1, 1.2, 3, 3.2])
STEEPNESS = np.array(
    [[10, 3, 17, 3.5, 1.7, 8], [0.05, 10, 17, 0.1, 8, 14], [3, 3.5, 1.7, 10, 17, 8], [17, 8, 0.05, 10, 0.1, 14]]
)
CENTRES = 1e-4 * np.array(
    [
        [1312, 1696, 5569, 124, 8283, 5886],
        [2329, 4135, 8307, 3736, 1004, 9991],
        [2348, 1451, 3522, 2883, 3047, 6650],
        [4047, 8828, 8732, 5743, 1091, 381],
    ]
)


def hartmann(x):
    """Four wells in the unit cube."""
    return -DEPTHS @ np.exp(-(STEEPNESS * (x - CENTRES) ** 2).sum(axis=1))


def zdt1(x):
    """The objective that ZDT1 trades against x[0]."""
    g = 1 + 9 * x[1:].mean()
    return g * (1 - np.sqrt(x[0] / g))


def front_of_zdt1(seed):
    """The calls of both objectives together, the designs returned, and their hypervolume."""
    calls = []

    def counted(function):
        return lambda x: calls.append(x) or function(x)

    problem = designs.FunctionProblem(counted(zdt1), [(0, 1)] * 4)
    front = designs.pareto_front(problem, counted(lambda x: x[0]), budget=100, seed=seed)
    first, second = front.values[(front.values < CORNER).all(axis=1)].T
    return len(calls), len(front.x), np.diff(np.r_[second, CORNER]) @ (CORNER - first)


def noisy_hartmann(seed):
    """The reported and the true value of the answer, and of the lowest draw."""
    noise = np.random.default_rng(seed)
    result = designs.minimize(lambda x: hartmann(x) + NOISE * noise.normal(), [(0, 1)] * 6, budget=120, seed=seed)
    luckiest = result.history.loc[result.history["value"].idxmin()]
    x = luckiest[[f"x{index}" for index in range(6)]].to_numpy(float)
    return result.fun, hartmann(result.x), luckiest["value"], hartmann(x)


def report(experiment, labels):
    """Print the median and the range of each number over the seeds."""
    for label, column in zip(labels, np.transpose([experiment(seed) for seed in SEEDS]), strict=True):
        print(f"{label:28} median {np.median(column):7.3f}  from {column.min():7.3f} to {column.max():7.3f}")


if __name__ == "__main__":
    report(front_of_zdt1, ["ZDT1: calls", "ZDT1: designs", "ZDT1: hypervolume"])
    report(noisy_hartmann, ["answer, as reported", "answer, truly", "lowest draw", "lowest draw, truly"])
