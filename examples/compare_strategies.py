"""Some of the survey's strategies on the boom, each beside the same algorithm with no surrogate."""

import numpy as np
import pandas as pd

import designs
from designs.strategies import STRATEGIES, Evolution

NAMES = ["no-control", "best-individuals", "trust-region", "informed-mutation", "inheritance"]


def main(budget=300, seeds=3):
    """Print and return each strategy's median change in dB."""
    problem = designs.boom_problem()

    def median(method):
        return np.median([designs.minimize(problem, method=method, budget=budget, seed=s).fun for s in range(seeds)])

    rows = {}
    for name in NAMES:
        plain = Evolution(algorithm=STRATEGIES[name].algorithm)
        rows[name] = median(name), median(plain)
    table = pd.DataFrame.from_dict(rows, orient="index", columns=["with (dB)", "without (dB)"])
    print(table.round(1))
    return table


if __name__ == "__main__":
    main()
