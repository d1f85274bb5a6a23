"""The external program of external_solver.py: reads design.json, prints a structure's peak magnification."""

import json

MASS_RATIO = 0.05

with open("design.json", encoding="utf-8") as file:
    design = json.load(file)


def magnification(frequency):
    """Of an undamped structure with an absorber, at a multiple of its own natural frequency."""
    tuning = design["frequency_ratio"]
    link = tuning**2 + 2j * design["damping_ratio"] * frequency
    absorber = link - frequency**2
    return abs(absorber / ((1 - frequency**2) * absorber - MASS_RATIO * frequency**2 * link))


print(max(magnification(0.5 + step / 2000) for step in range(2001)))
