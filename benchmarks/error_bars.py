"""How often kriging's 95 % intervals hold the truth, on functions that played no part in calibrating them.

python benchmarks/error_bars.py

Each function has ten rows an input, clean and with noise of 5 % of its deviation. Figures are medians over nine plans.
"""

import numpy as np
from numpy import cos, exp, log, pi, sin, sqrt
from threadpoolctl import threadpool_limits

import designs
import surrogates

SEEDS = range(200, 209)
NOISES = (0, 0.05)
TEST_POINTS = 1000
MODELS = {"InterveningKriging": surrogates.InterveningKriging(random_state=0), "Kriging": surrogates.Kriging()}


def helical_spring(wire, coil, force):
    """The shear stress, with Wahl's factor."""
    index = coil / wire
    return ((4 * index - 1) / (4 * index - 4) + 0.615 / index) * 8 * force * coil / (pi * wire**3)


def heat_exchanger(units, ratio):
    """The effectiveness in cross flow."""
    return 1 - exp(units**0.22 / ratio * (exp(-ratio * units**0.78) - 1))


def column_strength(length, radius, strength):
    """The lesser of the stresses that yield and buckle a steel column, so it has a kink."""
    return np.minimum(strength, pi**2 * 210e3 * (radius / length) ** 2)


def oscillator(mass, stiffness, second_stiffness, limit, force, duration):
    """The margin of an undamped oscillator under a pulse."""
    total = stiffness + second_stiffness
    return 3 * limit - abs(2 * force / total * sin(sqrt(total / mass) * duration / 2))


def absorber(frequency, tuning, damping):
    """The amplitude in dB of a mass that carries an absorber of a fifth of its own mass."""
    spring = tuning**2 + 2j * damping * tuning * frequency
    own = spring - frequency**2
    return 20 * np.log10(abs(own / ((1 + 0.1j * frequency - frequency**2) * own - 0.2 * frequency**2 * spring)))


def goldstein_price(a, b):
    """Its logarithm."""
    first = 1 + (a + b + 1) ** 2 * (19 - 14 * a + 3 * a**2 - 14 * b + 6 * a * b + 3 * b**2)
    second = 30 + (2 * a - 3 * b) ** 2 * (18 - 32 * a + 12 * a**2 + 48 * b - 36 * a * b + 27 * b**2)
    return log(first * second)


# Each function with its inputs' lower and upper bounds.
FUNCTIONS = {
    "Helical spring": (helical_spring, [2, 20, 100], [5, 50, 500]),
    "Heat exchanger": (heat_exchanger, [0.2, 0.1], [5, 1]),
    "Column, with a kink": (column_strength, [1000, 15, 235], [5000, 50, 460]),
    "Oscillator": (oscillator, [0.8, 0.7, 0.07, 0.35, 0.4, 0.4], [1.2, 1.3, 0.13, 0.65, 1.6, 1.6]),
    "Absorber": (absorber, [0.5, 0.6, 0.1], [1.5, 1.1, 0.4]),
    "Goldstein–Price": (goldstein_price, [-2, -2], [2, 2]),
    "Lim": (lambda a, b: (30 + 5 * a * sin(5 * a)) * (4 + exp(-5 * b)), [0, 0], [1, 1]),
    "Gramacy–Lee": (lambda a, b, c, d: exp(sin((0.9 * (a + 0.48)) ** 10)) + b * c + d, [0] * 4, [1] * 4),
    "Oscillatory": (lambda a, b, c, d, e: cos(1 + 2 * a + 1.5 * b + c + 0.8 * d + 0.4 * e), [0] * 5, [1] * 5),
    "Styblinski–Tang": (lambda *x: sum(v**4 - 16 * v**2 + 5 * v for v in x), [-5] * 3, [5] * 3),
}


def measured(model, function, low, high, noise):
    """The intervals' coverage, and the noise found over the function's deviation."""
    span = np.subtract(high, low)
    fresh = low + span * np.random.default_rng(0).random((TEST_POINTS, len(low)))
    truth = function(*fresh.T)
    results = []
    for seed in SEEDS:
        X = low + span * designs.latin_hypercube(10 * len(low), len(low), seed)
        y = function(*X.T) + noise * truth.std() * np.random.default_rng(seed).normal(size=len(X))
        mean, std = model.fit(X, y).predict(fresh, return_std=True)
        results.append((np.mean(abs(mean - truth) <= 1.96 * std), model.noise_std_ / truth.std()))
    return np.median(results, axis=0)


if __name__ == "__main__":
    with threadpool_limits(1):
        for label, model in MODELS.items():
            for noise in NOISES:
                shares = []
                for name, case in FUNCTIONS.items():
                    share, found = measured(model, *case, noise)
                    shares.append(share)
                    print(f"  {name:20} covers {share:.1%}, and finds a noise of {found:.1%}", flush=True)
                print(f"{label}, noise {noise:.0%}: {np.mean(shares):.1%} on average, {min(shares):.1%} at worst")
