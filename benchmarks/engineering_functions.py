"""The four usual engineering test functions of surrogate modelling, with their usual ranges."""

import numpy as np


def borehole(rw, r, Tu, Hu, Tl, Hl, L, Kw):
    """The flow of water through a borehole between two aquifers, in m³ a year."""
    log = np.log(r / rw)
    return 2 * np.pi * Tu * (Hu - Hl) / (log * (1 + 2 * L * Tu / (log * rw**2 * Kw) + Tu / Tl))


def wing_weight(Sw, Wfw, A, sweep, q, taper, tc, Nz, Wdg, Wp):
    """The weight of a light aircraft's wing, in pounds."""
    cos = np.cos(np.radians(sweep))
    planform = Sw**0.758 * (A / cos**2) ** 0.6 * taper**0.04 * (100 * tc / cos) ** -0.3
    return 0.036 * planform * Wfw**0.0035 * q**0.006 * (Nz * Wdg) ** 0.49 + Sw * Wp


def otl_circuit(Rb1, Rb2, Rf, Rc1, Rc2, beta):
    """The midpoint voltage of a push-pull amplifier with no output transformer."""
    base = 12 * Rb2 / (Rb1 + Rb2)
    gain = beta * (Rc2 + 9)
    return ((base + 0.74) * gain + 11.35 * Rf + 0.74 * Rf * gain / Rc1) / (gain + Rf)


def piston(M, S, V0, k, P0, Ta, T0):
    """The time that a piston takes for one cycle, in seconds."""
    A = P0 * S + 19.62 * M - k * V0 / S
    V = S / (2 * k) * (np.sqrt(A**2 + 4 * k * P0 * V0 * Ta / T0) - A)
    return 2 * np.pi * np.sqrt(M / (k + S**2 * P0 * V0 * Ta / (T0 * V**2)))


# Each function with its inputs' lower and upper bounds.
ENGINEERING = {
    "borehole": (
        borehole,
        [0.05, 100, 63070, 990, 63.1, 700, 1120, 9855],
        [0.15, 50000, 115600, 1110, 116, 820, 1680, 12045],
    ),
    "wing weight": (
        wing_weight,
        [150, 220, 6, -10, 16, 0.5, 0.08, 2.5, 1700, 0.025],
        [200, 300, 10, 10, 45, 1, 0.18, 6, 2500, 0.08],
    ),
    "OTL circuit": (otl_circuit, [50, 25, 0.5, 1.2, 0.25, 50], [150, 70, 3, 2.5, 1.2, 300]),
    "piston": (piston, [30, 0.005, 0.002, 1000, 90000, 290, 340], [60, 0.02, 0.01, 5000, 110000, 296, 360]),
}
