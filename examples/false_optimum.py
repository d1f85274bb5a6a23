"""A surrogate's false optimum: with no evolution control the search ends in it; with control it escapes.

An interpolant overshoots on each side of a sharp resonance, and so dips below the true minimum at x = 0.15.
Both searches start from the same 16 samples and the same surrogate.
"""

import numpy as np
from matplotlib.figure import Figure

import designs
import surrogates
from designs.strategies import GeneticAlgorithm, IndividualControl, NoControl

SAMPLES = 16


def response(x):
    """A gentle bowl with a sharp resonance beside its minimum."""
    return 5 * (x[0] - 0.15) ** 2 + 10 * np.exp(-(((x[0] - 0.4) / 0.03) ** 2))


def main(seed=0, picture="false-optimum.png"):
    """Print where the two searches end, and return their results."""
    algorithm = GeneticAlgorithm(population=SAMPLES)
    free = designs.minimize(response, [(0, 1)], method=NoControl(algorithm=algorithm), budget=SAMPLES + 1, seed=seed)
    held = designs.minimize(response, [(0, 1)], method=IndividualControl(algorithm=algorithm), budget=60, seed=seed)
    end = free.history.iloc[-1]
    print(f"No control ends at x = {end.x0:.3f}: predicted {free.details['predicted']:.3f}, true {end.value:.3f}")
    print(f"Control ends at x = {held.x[0]:.3f}: true {held.fun:.6f}")
    if picture:
        draw(free, held).savefig(picture)
    return free, held


def draw(free, held):
    """The function, its first surrogate, and where each search ends."""
    plan = free.history[:SAMPLES]
    model = surrogates.RadialBasis().fit(plan[["x0"]].to_numpy(), plan["value"])
    grid = np.linspace(0, 1, 500)[:, None]
    figure = Figure(layout="constrained")
    axes = figure.subplots()
    axes.plot(grid, response(grid.T), "k", label="True function")
    axes.plot(grid, model.predict(grid), "k--", label="Surrogate")
    axes.plot(plan["x0"], plan["value"], "k.", label="Samples")
    axes.plot(free.history["x0"].iloc[-1], free.details["predicted"], "X", color="tab:red", label="No control")
    axes.plot(held.x, held.fun, "o", color="tab:green", label="Best individuals controlled")
    axes.set(xlabel="x", ylabel="Response", ylim=(-1.5, 4))
    axes.legend()
    return figure


if __name__ == "__main__":
    main()
