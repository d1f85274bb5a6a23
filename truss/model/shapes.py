"""Properties of standard cross-sections. `height` lies along local y and `width` along local z.

Only arithmetic touches the sizes, so that a complex step gives exact derivatives.
Shear coefficients are Cowper's for solid and round sections, and the webs' share of the area otherwise.
"""

from collections.abc import Callable
from math import pi
from typing import NamedTuple

import numpy as np


class Shape(NamedTuple):
    """A cross-section's area and moments. Each pair is along local y, then along local z."""

    A: float
    Iy: float
    Iz: float
    J: float
    shear_coefficients: tuple[float, float]
    extreme_fibres: tuple[float, float]


def circle(poisson: float, diameter: float) -> Shape:
    """A solid round bar."""
    return tube(poisson, diameter, diameter / 2)


def tube(poisson: float, diameter: float, thickness: float) -> Shape:
    """A round tube; `diameter` is the outer one."""
    bore = diameter - 2 * thickness
    area = pi * thickness * (diameter - thickness)
    moment = area * (diameter**2 + bore**2) / 16
    hollowness = (bore * diameter / (diameter**2 + bore**2)) ** 2
    shear = 6 * (1 + poisson) / (7 + 6 * poisson + (20 + 12 * poisson) * hollowness)
    return Shape(area, moment, moment, 2 * moment, (shear, shear), (diameter / 2, diameter / 2))


def rectangle(poisson: float, width: float, height: float) -> Shape:
    """A solid rectangle."""
    area = width * height
    long, short = (width, height) if width.real >= height.real else (height, width)
    odd = np.arange(1.0, 2000, 2)  # Saint-Venant's series
    warping = 192 / pi**5 * short / long * np.sum(np.tanh(odd * pi * long / (2 * short)) / odd**5)
    shear = 10 * (1 + poisson) / (12 + 11 * poisson)
    return Shape(
        area,
        area * width**2 / 12,
        area * height**2 / 12,
        long * short**3 / 3 * (1 - warping),
        (shear, shear),
        (height / 2, width / 2),
    )


def box(poisson: float, width: float, height: float, thickness: float) -> Shape:
    """A rectangular tube with sharp corners; `width` and `height` are the outer sizes."""
    inner_width, inner_height = width - 2 * thickness, height - 2 * thickness
    mid_width, mid_height = width - thickness, height - thickness
    area = 2 * thickness * (mid_width + mid_height)
    return Shape(
        area,
        (height * width**3 - inner_height * inner_width**3) / 12,
        (width * height**3 - inner_width * inner_height**3) / 12,
        2 * thickness * (mid_width * mid_height) ** 2 / (mid_width + mid_height),  # Bredt's formula
        (2 * thickness * mid_height / area, 2 * thickness * mid_width / area),
        (height / 2, width / 2),
    )


def i_beam(poisson: float, width: float, height: float, flange_thickness: float, web_thickness: float) -> Shape:
    """A doubly symmetric I with no fillets, its web along local y."""
    web_height = height - 2 * flange_thickness
    flanges = 2 * width * flange_thickness
    area = flanges + web_height * web_thickness
    return Shape(
        area,
        (flanges * width**2 + web_height * web_thickness**3) / 12,
        (width * height**3 - (width - web_thickness) * web_height**3) / 12,
        (flanges * flange_thickness**2 + (height - flange_thickness) * web_thickness**3) / 3,
        ((height - flange_thickness) * web_thickness / area, 5 / 6 * flanges / area),
        (height / 2, width / 2),
    )


SHAPES: dict[str, tuple[Callable[..., Shape], tuple[str, ...]]] = {
    "circle": (circle, ("diameter",)),
    "tube": (tube, ("diameter", "thickness")),
    "rectangle": (rectangle, ("width", "height")),
    "box": (box, ("width", "height", "thickness")),
    "I": (i_beam, ("width", "height", "flange_thickness", "web_thickness")),
}
