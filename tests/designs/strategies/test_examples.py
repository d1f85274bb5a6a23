import runpy
from pathlib import Path

import numpy as np
import pytest

from designs import boom_problem, minimize

EXAMPLES = Path(__file__).parents[3] / "examples"


def example(name):
    return runpy.run_path(str(EXAMPLES / f"{name}.py"))["main"]


@pytest.mark.parametrize("seed", range(3))
def test_no_control_ends_in_the_false_optimum_and_control_escapes(seed, tmp_path):
    free, held = example("false_optimum")(seed, picture=None if seed else tmp_path / "picture.png")
    end = free.history.iloc[-1]
    assert free.details["predicted"] < -0.5
    assert end["value"] > 0.1
    assert held.history["x0"][16:].between(0.29, 0.33).any()
    assert held.x[0] == pytest.approx(0.15, abs=0.01)


def test_the_comparison_of_strategies():
    problem = boom_problem()
    random_designs = np.random.default_rng(0).uniform(*problem.bounds.T, (5, 200, len(problem.bounds)))
    chance = np.median([problem(designs).min() for designs in random_designs])

    table = example("compare_strategies")(budget=200, seeds=1)
    assisted = table["with (dB)"]
    assert (assisted.drop("no-control") < chance - 2).all()
    assert assisted["best-individuals"] < min(assisted["no-control"], table.loc["best-individuals", "without (dB)"])
    assert table.loc["inheritance", "without (dB)"] == minimize(problem, method="ga", budget=200).fun
