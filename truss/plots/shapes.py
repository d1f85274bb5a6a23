"""Mode shapes, operating shapes and static deflections, with the true curve inside each member."""

from typing import Any

import numpy as np
from matplotlib.animation import FuncAnimation
from matplotlib.axes import Axes
from numpy.typing import NDArray

from truss.plots import canvas
from truss.plots.layout import draw_supports
from truss.responses import curves as results
from truss.responses.curves import Result

DRAWN_SHARE = 0.06  # The largest motion drawn, as a share of the frame's extent.


def plot_shape(
    result: Result, index: int = 0, ax: Axes | None = None, *, scale: float | None = None, unit: str = "m"
) -> Axes:
    """Draw mode or frequency number `index`, counted from 0, with its motion multiplied by `scale`.

    An operating shape is drawn at the instant of the cycle when it is largest.
    """
    return _Shape(result, index, ax, scale, unit).ax


def animate_shape(
    result: Result,
    index: int = 0,
    ax: Axes | None = None,
    *,
    scale: float | None = None,
    unit: str = "m",
    steps: int = 30,
) -> FuncAnimation:
    """One cycle of `plot_shape`, in `steps` pictures. Keep the animation, and `save` or show it."""
    shape = _Shape(result, index, ax, scale, unit)
    phases = np.linspace(0, 2 * np.pi, steps, endpoint=False)
    figure: Any = shape.ax.figure
    return FuncAnimation(figure, shape.turn, phases, interval=1500 / steps)


class _Shape:
    def __init__(self, result: Result, index: int, ax: Axes | None, scale: float | None, unit: str) -> None:
        frame, index = result.frame, results.checked_index(result, index)
        points, motions = results.curves(result, index)
        joints = result.joint_displacements.reshape(-1, len(frame.joints), len(frame.dofs))[index]
        # Joints come first, as curves of one repeated point, because a joint need not be on any member.
        count = points.shape[1]
        self._points = np.concatenate([np.repeat(frame.xy[:, None], count, axis=1), points])
        motion = np.concatenate([np.repeat(joints[:, None], count, axis=1), motions[0]])[..., : frame.dimension]
        motion = motion * np.exp(-0.5j * np.angle(np.sum(motion**2)))
        largest = np.linalg.norm(motion, axis=-1).max()
        # In pure twist the translations are rounding error, which must not be magnified.
        moves = largest > 1e-9 * canvas.extent(frame) * np.abs(motions).max(initial=0)
        if scale is None:
            scale = DRAWN_SHARE * canvas.extent(frame) / largest if moves else 1.0
        self._motion, self._joints = scale * motion, len(frame.joints)

        self.ax = ax = canvas.frame_axes(frame, ax, unit)
        canvas.draw_curves(ax, canvas.segments(frame), color=canvas.FAINT, linewidth=1)
        draw_supports(ax, frame)
        self._members = canvas.draw_curves(ax, points, color=canvas.BLUE, linewidth=1.6)
        self._dots = ax.plot(*frame.xy.T, linestyle="none", marker=".", color=canvas.BLUE)[0]
        self.turn(0.0)
        reach = np.abs(self._motion)
        canvas.fit(ax, np.reshape([self._points - reach, self._points + reach], (-1, frame.dimension)))
        frequency = f"{results.hertz(result)[index]:.5g} Hz"
        if results.is_static(result):
            ax.set_title(f"Static deflection, magnified {scale:.3g} times")
        elif results.is_harmonic(result):
            ax.set_title(f"Operating shape at {frequency}, magnified {scale:.3g} times")
        else:
            ax.set_title(f"Mode {index + 1} at {frequency}{'' if moves else ', in twist alone'}")

    def turn(self, phase: float) -> list:
        moved = self._points + (self._motion * np.exp(1j * phase)).real
        _set(self._members, canvas.joined(moved[self._joints :]))
        _set(self._dots, moved[: self._joints, 0].T)
        return [self._members, self._dots]


def _set(line: Any, coordinates: NDArray) -> None:
    (line.set_data if len(coordinates) == 2 else line.set_data_3d)(*coordinates)
