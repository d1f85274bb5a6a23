"""The five test functions of Sóbester, Nair and Keane, with their sampling plans."""

import math
from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike

import truss
from designs.plans.classical import full_factorial
from designs.plans.latin import latin_hypercube
from designs.problems.problem import Problem
from designs.problems.space import Array

MOVEMENT = 0.15  # Metres, either way.
_X = 0
_Y = 1


class PaperProblem(Problem):
    """A function to be approximated from `rows` points. It can be minimised like any other problem."""

    vectorised = True

    def __init__(self, name: str, function: Callable[[Array], Array], bounds: ArrayLike, rows: int) -> None:
        super().__init__(bounds)
        self.name = name
        self.rows = rows
        self._function = function

    @property
    def fingerprint(self) -> str:
        """Its name in the paper."""
        return f"paper {self.name}"

    def evaluate(self, X: Array, fidelity: str | None = None) -> Array:
        """The function at each row of `X`."""
        return self._function(X)

    def training_points(self, seed: int = 0) -> Array:
        """The paper's plan, of shape (rows, inputs): evenly spaced for one input, or an optimal Latin hypercube."""
        inputs = len(self.space)
        if inputs == 1:
            return self.space.from_unit(np.linspace(0, 1, self.rows)[:, None])
        return self.space.from_unit(latin_hypercube(self.rows, inputs, seed=seed))

    def test_points(self) -> Array:
        """Steps of 0.01 for one input, a 40 × 40 grid for two, and 5,000 random points for four. One a row."""
        inputs = len(self.space)
        if inputs == 1:
            [(low, high)] = self.bounds
            return np.arange(low, high, 0.01)[:, None]
        if inputs == 2:
            return self.space.from_unit(full_factorial([40, 40]))
        return self.space.from_unit(np.random.default_rng(0).random((5000, inputs)))


def paper_problem(name: str) -> PaperProblem:
    """One of the paper's five test functions.

    Parameters
    ----------
    name : {"f1", "f2", "f3", "f4", "f5"}
        f1 is sin x, f2 is sin x₁ + cos x₂, and f3 is Ackley's function plus 5.7. f4 and f5 are the boom's band
        energy in dB against the regular boom's, with inputs on [0, 1]: f4 moves joint 11 in x and y, and f5
        moves joints 8, 9, 12 and 13 in y.

    Returns
    -------
    Problem
        Call it on an array of points. `training_points()` and `test_points()` give the paper's plans.

    Raises
    ------
    ValueError
        For any other name.
    """
    match name:
        case "f1":
            return PaperProblem(name, _waves, [(0, 2 * np.pi)], rows=10)
        case "f2":
            return PaperProblem(name, _waves, [(0, 2 * np.pi)] * 2, rows=16)
        case "f3":
            return PaperProblem(name, _ackley, [(-2, 2)] * 2, rows=49)
        case "f4":
            return PaperProblem(name, _BoomLevel(joints=[11, 11], axes=[_X, _Y]), [(0, 1)] * 2, rows=16)
        case "f5":
            return PaperProblem(name, _BoomLevel(joints=[8, 9, 12, 13], axes=[_Y] * 4), [(0, 1)] * 4, rows=120)
    raise ValueError(f"the paper's problems are f1, f2, f3, f4 and f5, not {name!r}")


def _waves(X: Array) -> Array:
    return np.sin(X[:, 0]) + np.cos(X[:, 1:]).sum(axis=1)


def _ackley(X: Array) -> Array:
    cone = 20 * np.exp(-0.2 * np.sqrt(np.mean(X**2, axis=1)))
    ripple = np.exp(np.mean(np.cos(2 * np.pi * X), axis=1))
    return 20 + math.e + 5.7 - cone - ripple


class _BoomLevel:
    """The boom's band energy in dB, where each input moves one of `joints` along its entry of `axes`."""

    def __init__(self, joints: list[int], axes: list[int]) -> None:
        self._joints = joints
        self._axes = axes
        self._energy = truss.boom_energy()

    def __call__(self, X: Array) -> Array:
        xy = np.tile(self._energy.frame.xy, (len(X), 1, 1))
        xy[:, self._joints, self._axes] += MOVEMENT * (2 * X - 1)
        return 10 * np.log10(self._energy(xy) / self._energy())
