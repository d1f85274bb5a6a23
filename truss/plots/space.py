"""Axes on which a space frame fills its picture, as in a CAD program's view."""

from itertools import product
from math import floor, log10
from typing import Any

import numpy as np
from matplotlib.transforms import Bbox
from mpl_toolkits.mplot3d import Axes3D, proj3d
from numpy.typing import NDArray

# Of the view, in degrees. Members along the axes, or at 30°, 45° or 60° to them, then hide none of the others.
ELEVATION = 22
AZIMUTH = -68
MARGIN = 0.2  # inches; for markers and names
TRIAD_SHARE = 0.12  # Of the drawing's size.
TRIAD_COLOUR = "#777777"


class SpaceAxes(Axes3D):
    """A parallel projection with a triad for scale. Matplotlib's own 3-D axes are square, and mostly box.

    `unit` labels the triad, and `headroom` inches at the top stay free for a legend.
    """

    def __init__(self, *arguments: Any, **keywords: Any) -> None:
        self._shown = np.array(list(product([0.0, 1.0], repeat=3)))
        self.unit = ""
        self.headroom = 0.0
        super().__init__(*arguments, elev=ELEVATION, azim=AZIMUTH, proj_type="ortho", **keywords)
        self.set_axis_off()

    def show(self, points: NDArray) -> None:
        """Fill the axes with `points`, (points, 3), and a triad beside them."""
        self._shown = np.vstack([points, self._draw_triad(points)])

    def apply_aspect(self, position: Bbox | None = None) -> None:
        """Keep the whole rectangle, and choose the part of the projection that it shows. Drawing calls this."""
        across, up, _ = proj3d.proj_transform(*self._shown.T, self.get_proj())
        inches = self.bbox.size / self.figure.dpi
        free = np.maximum(inches - 2 * MARGIN - [0, self.headroom], inches / 2)
        per_inch = max(np.ptp(across) / free[0], np.ptp(up) / free[1])
        middle = np.array([across.min() + across.max(), up.min() + up.max() + per_inch * self.headroom]) / 2
        self.viewLim.set_points(middle + np.outer([-0.5, 0.5], per_inch * inches))

    def _draw_triad(self, points: NDArray) -> NDArray:
        """Three arms of a round length, to the left of all `points`. Returns the places that must be seen."""
        length = _round_below(TRIAD_SHARE * (np.ptp(points, axis=0).max() or 1.0))
        right, _ = _screen_axes()
        origin = points[np.argmin(points @ right)] - 1.8 * length * right
        origin[2] = points[:, 2].min()
        style = {"color": TRIAD_COLOUR, "fontsize": "small", "ha": "center", "parse_math": False}
        for name, arm in zip("xyz", length * np.eye(3), strict=True):
            self.plot(*np.column_stack([origin, origin + arm]), color=TRIAD_COLOUR, linewidth=1, zorder=0)
            self.text(*(origin + 1.3 * arm), name, va="center", **style)
        caption = origin - [0, 0, 0.35 * length]
        self.text(*caption, f"{length:g} {self.unit}", va="top", **style)
        return np.vstack([origin, caption, origin + 1.3 * length * np.eye(3)])


def as_seen(points: NDArray) -> NDArray:
    """Where `points` of shape (points, 3) lie in the picture, across and up: (points, 2)."""
    return points @ _screen_axes().T


def _screen_axes() -> NDArray:
    """The directions in space that point right and up in the picture: (2, 3)."""
    azimuth, elevation = np.radians([AZIMUTH, ELEVATION])
    right = np.array([-np.sin(azimuth), np.cos(azimuth), 0])
    towards = np.array([np.cos(azimuth), np.sin(azimuth), 0])
    return np.array([right, np.cos(elevation) * np.array([0, 0, 1]) - np.sin(elevation) * towards])


def _round_below(length: float) -> float:
    """The greatest of 1, 2 or 5 times a power of ten that does not exceed `length`."""
    power = 10.0 ** floor(log10(length))
    return power * max((step for step in (2, 5) if step * power <= length), default=1)
