"""Keeps the caller's `numpy.seterr` from reaching the solvers."""

import numpy as np

#: Decorates a public call so that it runs with NumPy's defaults. Series and complex steps underflow by design.
default_arithmetic = np.errstate(divide="warn", over="warn", invalid="warn", under="ignore")
