"""Standard test functions, each moved so that its optimum is not the centre of its box."""

import numpy as np


def ackley(x):
    """A funnel covered in ripples."""
    return 20 + np.e - 20 * np.exp(-0.2 * np.sqrt(np.mean(x**2))) - np.exp(np.mean(np.cos(2 * np.pi * x)))


def rastrigin(x):
    """A bowl with a deep minimum at every whole number."""
    return np.sum(x**2 + 10 - 10 * np.cos(2 * np.pi * x))


def griewank(x):
    """A wide bowl with shallow ripples."""
    return 1 + x @ x / 4000 - np.prod(np.cos(x / np.sqrt(np.arange(1, len(x) + 1))))


def levy(x):
    """Ripples that grow away from the minimum."""
    w = 1 + (x - 1) / 4
    middle = np.sum((w[:-1] - 1) ** 2 * (1 + 10 * np.sin(np.pi * w[:-1] + 1) ** 2))
    return np.sin(np.pi * w[0]) ** 2 + middle + (w[-1] - 1) ** 2 * (1 + np.sin(2 * np.pi * w[-1]) ** 2)


def rosenbrock(x):
    """A curved valley."""
    return np.sum(100 * (x[1:] - x[:-1] ** 2) ** 2 + (1 - x[:-1]) ** 2)


def ellipsoid(x):
    """A quadratic along the axes."""
    return np.arange(1, len(x) + 1) @ x**2


def styblinski_tang(x):
    """Two wells in each variable."""
    return np.sum(x**4 - 16 * x**2 + 5 * x) / 2 + 39.16616570377142 * len(x)


def zakharov(x):
    """A bowl that is very steep in one slanting direction."""
    weighted = np.arange(1, len(x) + 1) @ x / 2
    return x @ x + weighted**2 + weighted**4


def dixon_price(x):
    """A chain of curved valleys."""
    return (x[0] - 1) ** 2 + np.arange(2, len(x) + 1) @ (2 * x[1:] ** 2 - x[:-1]) ** 2


def schwefel_1_2(x):
    """A quadratic turned from the axes."""
    return np.sum(np.cumsum(x) ** 2)


# Name: function, variables, half-width of the box. Every minimum is zero.
FUNCTIONS = {
    "Ackley": (ackley, 20, 32.768),
    "Rastrigin": (rastrigin, 10, 5.12),
    "Griewank": (griewank, 20, 600.0),
    "Levy": (levy, 15, 10.0),
    "Rosenbrock": (rosenbrock, 10, 2.048),
    "Ellipsoid": (ellipsoid, 30, 5.12),
    "Styblinski-Tang": (styblinski_tang, 20, 5.0),
    "Zakharov": (zakharov, 10, 5.0),
    "Dixon-Price": (dixon_price, 25, 10.0),
    "Schwefel 1.2": (schwefel_1_2, 12, 65.536),
}


def moved(name, seed):
    """The function and its bounds; the seed moves the box by up to 40 % of its half-width."""
    function, size, half_width = FUNCTIONS[name]
    centre = np.random.default_rng([seed, size]).uniform(-0.4, 0.4, size) * half_width
    return function, np.c_[centre - half_width, centre + half_width]
