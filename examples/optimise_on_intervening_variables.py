"""Sample the boom, evolve intervening variables and optimise on them: once by hand, then in a loop."""

import numpy as np

import designs
import surrogates


def main(samples=360, budget=1000):
    """Print each step, and return the best sample's change in dB and the search's result."""
    """Return the best level in dB among the samples, and the result of the search in a loop."""
    problem = designs.boom_problem()
    low, high = problem.bounds.T
    X = low + (high - low) * designs.latin_hypercube(samples, len(low), seed=0)
    y = problem(X)
    print(f"Mean of {samples} samples: {np.mean(y):.1f} dB; best: {np.min(y):.1f} dB")

    model = surrogates.InterveningVariables.quick(bounds=problem.bounds, sweeps=3, random_state=0)
    formula = model.fit(X, y).formula_.renamed(problem.names)
    print("dB =", formula.text(digits=3))

    def predicted(x):
        [value], [gradient] = formula.value_and_gradient([x])
        return value, gradient

    guess = designs.minimize(predicted, problem.bounds, gradient=True, method="gradient")
    print(f"The formula promises {guess.fun:.1f} dB, and the solver finds {problem(guess.x):.1f} dB")

    result = designs.minimize(problem, method="intervening", budget=budget, seed=0)
    print(f"Refitted in a trust region, {result.nfev} evaluations: {result.fun:.1f} dB")
    return np.min(y), result


if __name__ == "__main__":
    main()
