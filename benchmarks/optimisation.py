"""The default optimisers beside their peers. DYCORS needs `pip install pySOT`.

python benchmarks/optimisation.py boom --budget 500 surrogate no-trend no-groups lq-cma-es dycors
python benchmarks/optimisation.py functions surrogate lq-cma-es dycors
"""

import argparse
import time
from functools import partial

import numpy as np
from optimiser_peers import dycors, lq_cma_es, random_search
from standard_functions import FUNCTIONS, moved

import designs

FIRST_SEED = 100  # Lower seeds were used for tuning.
WARM_UP_BUDGET = 80


def ours(method, problem, bounds, budget, seed):
    """The lowest value that one of this project's methods finds."""
    return designs.minimize(problem, bounds, method=method, budget=budget, seed=seed).fun


def without_groups(problem, bounds, budget, seed):
    """As a plain function, the problem has no groups."""
    return ours("surrogate", problem.__call__, bounds, budget, seed)


SEARCHES = {
    **{name: partial(ours, name) for name in ("intervening", "surrogate", "gradient", "auto")},
    "no-trend": partial(ours, designs.SurrogateSearch(trend=False)),
    "no-groups": without_groups,
    "random": random_search,
    "lq-cma-es": lq_cma_es,
    "dycors": dycors,
}


def measure(title, name, case, budget, seeds):
    """Print the median over the seeds. `case(seed)` gives a problem and its bounds."""
    search = SEARCHES[name]
    search(*case(0), WARM_UP_BUDGET, 0)  # So that the times include no compilation.
    cpu_began = time.process_time()
    wall_began = time.perf_counter()
    values = [search(*case(seed), budget, seed) for seed in seeds]
    cpu = (time.process_time() - cpu_began) / len(seeds)
    wall = (time.perf_counter() - wall_began) / len(seeds)
    print(
        f"{title:16} {name:12} median {np.median(values):9.3g}  from {min(values):9.3g} to {max(values):9.3g}"
        f"  {cpu:5.1f} CPU s and {wall:5.1f} s a run",
        flush=True,
    )


def unchecked_boom():
    """The boom without the Monte Carlo after the search, which the peers do not pay for."""
    problem = designs.boom_problem()
    problem.check = lambda x, executor=None: {}
    return problem


def main():
    """Run the benchmark that the command line names."""
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("study", choices=["boom", "functions"])
    parser.add_argument("searches", nargs="*", help=", ".join(SEARCHES))
    parser.add_argument("--budget", type=int)
    parser.add_argument("--seeds", type=int)
    parser.add_argument("--first-seed", type=int, default=FIRST_SEED)
    options = parser.parse_intermixed_args()
    count = options.seeds or (15 if options.study == "boom" else 7)
    seeds = range(options.first_seed, options.first_seed + count)
    for name in options.searches:
        if options.study == "boom":
            boom = unchecked_boom()
            budget = options.budget or 500
            measure(f"boom, {budget}", name, lambda seed, boom=boom: (boom, boom.bounds), budget, seeds)
        else:
            for title in FUNCTIONS:
                measure(title, name, partial(moved, title), options.budget or 300, seeds)


if __name__ == "__main__":
    main()
