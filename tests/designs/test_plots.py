import numpy as np
import pytest
from matplotlib.figure import Figure

import designs

NOT_MATHS = r"$\oops$"
PROBLEM = designs.FunctionProblem(
    lambda x: x[0] + 10 * x[2], [(0, 1)] * 3, names=[NOT_MATHS, "b", "c"], constraints=[lambda x: 0.2 - x[0]]
)


@pytest.fixture
def ax():
    figure = Figure()
    yield figure.subplots()
    figure.draw_without_rendering()  # It raises if a name was read as mathematics.


def test_convergence_ends_at_the_answer(ax):
    result = designs.minimize(PROBLEM, budget=20)
    best = designs.plot_convergence(result, ax, NOT_MATHS).lines[-1].get_ydata()
    assert (np.diff(best) <= 0).all()
    assert np.min(best) == result.fun


def test_a_landscape_spans_the_chosen_variables(ax):
    designs.plot_landscape(PROBLEM, [0.5, 0.5, 0.3], (NOT_MATHS, 1), ax, points=5, unit="m")
    assert (ax.collections[0].zmin, ax.collections[0].zmax) == (3, 4)
    assert ax.get_ylabel() == "b (m)"
    with pytest.raises(ValueError, match="two different variables"):
        designs.plot_landscape(PROBLEM, variables=("b", "z"), ax=ax)


def test_a_front_has_the_second_objective_across(ax):
    front = designs.Front(np.zeros((2, 1)), np.array([[5, 1], [3, 2]]), ("dB", NOT_MATHS), ("x",), 0, ())
    assert designs.plot_front(front, ax).lines[0].get_xydata().tolist() == [[1, 5], [2, 3]]


def test_a_spread_marks_its_nominal_value_and_percentile(ax):
    spread = designs.Spread(3.0, np.arange(101.0), np.ones(1))
    assert [line.get_xdata()[0] for line in designs.plot_spread({NOT_MATHS: spread}, ax).lines[:2]] == [3, 95]
    assert ax.patches[0].get_data().values.sum() == pytest.approx(100)
