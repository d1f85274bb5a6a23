"""A beam of one metre, whose frequencies are known in closed form."""

from math import pi, sqrt

import truss

EA = 69.87e6
EI = 12.86e3
MASS = 2.74
PLANE = {"EA": EA, "EI": EI, "mass_per_length": MASS}
ROUND = PLANE | {"EIy": EI, "GJ": EI / 1.3}
CANTILEVER_HZ, PINNED_HZ, FREE_HZ = (root**2 * sqrt(EI / MASS) / (2 * pi) for root in (1.8751040687, pi, 4.7300407449))


def beam(end=(1, 0), section=None, member=None, **tables):
    """From A at the origin to B, and clamped at A unless `supports` says otherwise."""
    beam = {
        "sections": {"s": section or (PLANE if len(end) == 2 else ROUND)},
        "joints": {"A": (0,) * len(end), "B": end},
        "members": {"AB": {"joints": ("A", "B"), "section": "s"} | (member or {})},
        "supports": {"A": "clamped"},
    }
    return truss.Frame(**beam | tables)
