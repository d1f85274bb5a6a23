"""The default study as built: the level that 95 % of fresh builds reach, and the share that meet every limit.

python benchmarks/as_built.py study boom [--budget N] [--seeds 5] [--as-drawn] [--joints TOLERANCE]
python benchmarks/as_built.py starts [--budget N] [--seeds 30]

`study --as-drawn --save FILE` also runs under an earlier release, and `judge MODEL --load FILE` judges its designs.
"""

import argparse
import time
from pathlib import Path
from unittest.mock import patch

import numpy as np
import unlike_the_boom

import designs

TEMPLATES = Path(designs.__file__).with_name("templates")
MODELS = {
    "boom": designs.boom_model,
    "space-boom": designs.space_boom_model,
    "plane": lambda: designs.load(TEMPLATES / "plane.toml"),
    "space": lambda: designs.load(TEMPLATES / "space.toml"),
    "mast": unlike_the_boom.mast,
    "floor": unlike_the_boom.floor,
}
FIRST_SEED = 101  # Tuning used seeds below 100.
JUDGING_SEED = 12345


def search(problem, budget, seed):
    """The result, without the checks that follow a search, and its CPU seconds."""
    started = time.process_time()
    with patch.object(type(problem), "check", return_value={}):
        result = designs.minimize(problem, budget=budget, seed=seed)
    return result, time.process_time() - started


def formula_r2(problem, formula):
    """The share of the variance that the formula explains, on 1,000 new random designs at full accuracy."""
    low, high = problem.bounds.T
    X = np.random.default_rng(JUDGING_SEED).uniform(low, high, (1000, len(low)))
    values = problem(X)
    return 1 - np.mean((formula.predict(X) - values) ** 2) / values.var()


def judge(problem, found, builds):
    """Print how each design fares when built, and the medians."""
    rows = []
    for x in found:
        spread = problem.spread(x, builds, JUDGING_SEED)
        rows.append([spread.nominal, spread.percentile(95), spread.share_of_all])
        print("as drawn {:.2f}, as built {:.2f}, passing {:.1%}".format(*rows[-1]), flush=True)
    print("MEDIAN as drawn {:.2f}, as built {:.2f}, passing {:.1%}".format(*np.median(rows, axis=0)))


def study(problem, options, seeds):
    """Search once for each seed, and then save the designs or judge them."""
    found = []
    for seed in seeds:
        result, seconds = search(problem if options.as_drawn else problem.robust(95), options.budget, seed)
        found.append(result.x)
        r2 = f", formula's R² {formula_r2(problem, result.formula):.2f}" if options.model == "boom" else ""
        print(f"seed {seed}: {result.fun:.2f} in {result.nfev:,} evaluations, {seconds:.0f} CPU s{r2}", flush=True)
    if options.save:
        np.savetxt(options.save, found)
    else:
        judge(problem, found, options.builds)


def starts(problem, options, seeds):
    """Compare the default with random starts, whose descents also get the Latin hypercube's evaluations."""

    def level(seed):
        result, _ = search(problem.robust(95), options.budget, seed)
        return problem.spread(result.x, options.builds, JUDGING_SEED).percentile(95)

    guided = np.array([level(seed) for seed in seeds])
    with patch("designs.search.default.built.search.survey_size", return_value=0):
        unguided = np.array([level(seed) for seed in seeds])
    for name, levels in ("formula", guided), ("random", unguided):
        error = levels.std(ddof=1) / len(levels) ** 0.5
        print(f"{name}: median {np.median(levels):.1f}, mean {levels.mean():.1f} ± {error:.1f}", levels.round(1))


def main():
    """Run the benchmark that the command line names."""
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("task", choices=["study", "starts", "judge"])
    parser.add_argument("model", nargs="?", choices=MODELS, default="boom")
    parser.add_argument("--budget", type=int, help="by default, the method's own")
    parser.add_argument("--seeds", type=int, default=5)
    parser.add_argument("--first-seed", type=int, default=FIRST_SEED)
    parser.add_argument("--builds", type=int, default=1000, help="that judge each design")
    parser.add_argument("--joints", type=float, help="another tolerance for the joints")
    parser.add_argument("--as-drawn", action="store_true", help="search as with robust = false")
    parser.add_argument("--save", type=Path)
    parser.add_argument("--load", type=Path)
    options = parser.parse_args()

    model = MODELS[options.model]()
    if options.joints is not None:
        model = model.replace(tolerance={"joints": options.joints})
    problem = model.problem()
    if options.task == "judge":
        judge(problem, np.loadtxt(options.load, ndmin=2), options.builds)
    else:
        task = study if options.task == "study" else starts
        task(problem, options, range(options.first_seed, options.first_seed + options.seeds))


if __name__ == "__main__":
    main()
