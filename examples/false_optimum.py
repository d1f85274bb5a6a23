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
    return 5 * (x[0] - 0.15) ** 2 + 10 * np.exp(-(((x[0] - 0.4) / 0.03) ** 2))


def main(seed=0, picture="false-optimum.png"):
    algorithm = GeneticAlgorithm(population=SAMPLES)
    free = designs.minimize(response, [(0, 1)], method=NoControl(algorithm=algorithm), budget=17, seed=seed)
    held = designs.minimize(response, [(0, 1)], method=IndividualControl(algorithm=algorithm), budget=60, seed=seed)
    end, predicted = free.history.iloc[-1], free.details["predicted"]
    print(f"No control ends at x = {end.x0:.3f}: predicted {predicted:.3f}, true {end.value:.3f}")
    print(f"Control ends at x = {held.x[0]:.3f}: true {held.fun:.6f}")

    if picture:
        plan, grid = free.history[:SAMPLES], np.linspace(0, 1, 500)[:, None]
        model = surrogates.RadialBasis().fit(plan[["x0"]].to_numpy(), plan["value"])
        figure = Figure(layout="constrained")
        axes = figure.subplots()
        axes.plot(grid, response(grid.T), "k", label="True function")
        axes.plot(grid, model.predict(grid), "k--", label="Surrogate")
        axes.plot(plan["x0"], plan["value"], "k.", label="Samples")
        axes.plot(end.x0, predicted, "X", color="tab:red", label="No control")
        axes.plot(held.x, held.fun, "o", color="tab:green", label="Best individuals controlled")
        axes.set(xlabel="x", ylabel="Response", ylim=(-1.5, 4))
        axes.legend()
        figure.savefig(picture)
    return free, held


if __name__ == "__main__":
    main()
