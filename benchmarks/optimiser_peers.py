"""Other optimisers behind one signature: (function, bounds, budget, seed) -> the lowest value found.

DYCORS needs `pip install pySOT`.
"""

import contextlib

import cma
import numpy as np


class _Spent(Exception):
    """The budget is used up."""


def _lowest(run, function, budget):
    """Stop `run(counted)` at the budget, which the peers would overshoot."""
    values = []

    def counted(x):
        if len(values) == budget:
            raise _Spent
        values.append(float(function(np.asarray(x))))
        return values[-1]

    with contextlib.suppress(_Spent):
        run(counted)
    return min(values)


def random_search(function, bounds, budget, seed):
    """Uniformly random designs."""
    return min(map(function, np.random.default_rng(seed).uniform(*bounds.T, (budget, len(bounds)))))


def lq_cma_es(function, bounds, budget, seed):
    """CMA-ES with a linear or quadratic surrogate, from the centre of the box."""
    low, high = bounds.T
    span = high - low
    options = {"bounds": [0, 1], "seed": seed + 1, "verbose": -9}

    def run(counted):
        start = np.full(len(bounds), 0.5)
        cma.fmin_lq_surr2(lambda u: counted(low + span * u), start, 0.2, options, restarts=9)

    return _lowest(run, function, budget)


def dycors(function, bounds, budget, seed):
    """Regis and Shoemaker's dynamic coordinate search, on a cubic radial basis."""
    from poap.controller import SerialController
    from pySOT.experimental_design import SymmetricLatinHypercube
    from pySOT.optimization_problems import OptimizationProblem
    from pySOT.strategy import DYCORSStrategy
    from pySOT.surrogate import CubicKernel, LinearTail, RBFInterpolant

    class Box(OptimizationProblem):
        eval = staticmethod(function)

    size = len(bounds)
    problem = Box()
    problem.dim = size
    problem.lb, problem.ub = bounds.T
    problem.int_var = np.array([], int)
    problem.cont_var = np.arange(size)
    np.random.seed(seed)  # noqa: NPY002 (pySOT draws from the global generator)

    def run(counted):
        controller = SerialController(counted)
        controller.strategy = DYCORSStrategy(
            max_evals=budget,
            opt_prob=problem,
            exp_design=SymmetricLatinHypercube(size, 2 * (size + 1)),
            surrogate=RBFInterpolant(size, problem.lb, problem.ub, kernel=CubicKernel(), tail=LinearTail(size)),
        )
        controller.run()

    return _lowest(run, function, budget)
