"""The frame as it is built: members, supports, attachments, loads and the joints' freedom."""

from collections.abc import Collection, Mapping
from itertools import product

import numpy as np
from matplotlib.axes import Axes
from numpy.typing import ArrayLike, NDArray

from truss.errors import unknown
from truss.model.frame import Frame
from truss.model.parts import Place
from truss.plots import canvas
from truss.plots.canvas import BLUE, FAINT, GREEN, INK, ORANGE, RED

MOST_LABELLED_JOINTS = 40


def plot_frame(
    frame: Frame,
    ax: Axes | None = None,
    *,
    freedom: Mapping[str, ArrayLike] | None = None,
    highlight: Collection[str] = (),
    labels: bool | None = None,
    unit: str = "m",
) -> Axes:
    """Draw a frame with its supports, attachments and loads.

    `freedom` gives, by joint, the lowest and highest offset along each axis; `highlight` names the members
    whose energy counts. `labels` writes the joints' names, and by default does so for a small frame.
    """
    ax = canvas.frame_axes(frame, ax, unit)
    ends = dict(zip(frame.members, canvas.segments(frame), strict=True))
    for kind, names, known in (("member", highlight, ends), ("joint", freedom or (), frame.joints)):
        for name in names:
            if name not in known:
                raise unknown(kind, name, known)
    shown = [frame.xy]
    if freedom:
        edges = np.concatenate([_box(frame.joints[joint], offsets) for joint, offsets in freedom.items()])
        canvas.draw_curves(ax, edges, color=GREEN, linewidth=0.8, label="Freedom")
        shown.append(edges.reshape(-1, frame.dimension))
    canvas.draw_curves(ax, canvas.segments(frame), color=INK, linewidth=1.3)
    if highlight:
        canvas.draw_curves(ax, [ends[name] for name in highlight], color=ORANGE, linewidth=3.5, label="Objective")
    draw_supports(ax, frame, labelled=True)
    _draw_attachments(ax, frame)
    shown.append(_draw_loads(ax, frame, ends))
    if labels or (labels is None and len(frame.joints) <= MOST_LABELLED_JOINTS):
        for name, point in frame.joints.items():
            canvas.draw_text(ax, np.add(point, 0.005 * canvas.extent(frame)), name, color=BLUE, va="bottom")
    canvas.fit(ax, np.vstack(shown))
    canvas.add_legend(ax)
    return ax


def plot_change(before: Frame, after: Frame, ax: Axes | None = None, *, unit: str = "m") -> Axes:
    """Draw a new design over the one that it came from."""
    ax = canvas.frame_axes(after, ax, unit)
    canvas.draw_curves(ax, canvas.segments(before), color=FAINT, linewidth=1.2, label="Before")
    canvas.draw_curves(ax, canvas.segments(after), color=BLUE, linewidth=1.8, label="After")
    draw_supports(ax, after)
    canvas.fit(ax, np.vstack([before.xy, after.xy]))
    canvas.add_legend(ax)
    return ax


def draw_supports(ax: Axes, frame: Frame, *, labelled: bool = False) -> None:
    kinds = {frame.dofs: "Clamped", frame.dofs[: frame.dimension]: "Pinned"}
    places: dict[str, list] = {"Clamped": [], "Pinned": [], "Partly held": []}
    for joint in frame.supports:
        if held := tuple(dof for dof in frame.dofs if dof in frame.held(joint)):
            places[kinds.get(held, "Partly held")].append(frame.joints[joint])
    for (kind, points), marker, fill in zip(places.items(), "s^^", (INK, INK, "white"), strict=True):
        label = kind if labelled else None
        canvas.draw_markers(ax, points, marker=marker, markersize=8, color=INK, markerfacecolor=fill, label=label)


def _box(point: ArrayLike, offsets: ArrayLike) -> NDArray:
    """The edges of the box in which a joint may move."""
    limits = np.asarray(point)[:, None] + np.asarray(offsets, float)
    corners = list(product(*limits))
    pairs = [(i, i | 1 << bit) for i in range(len(corners)) for bit in range(len(limits)) if not i & 1 << bit]
    return np.array(corners)[pairs]


def _draw_attachments(ax: Axes, frame: Frame) -> None:
    centres = (np.add(frame.joints[mass.joint], mass.offset or 0) for mass in frame.masses)
    canvas.draw_markers(ax, centres, marker="o", markersize=9, color=BLUE, alpha=0.6, label="Mass")
    for label, marker, links in (("Spring", "D", frame.springs), ("Dashpot", "x", frame.dashpots)):
        ends = np.array([[frame.joints[link.attached_to[0]], frame.joints[link.attached_to[-1]]] for link in links])
        if links:
            canvas.draw_curves(ax, ends, color=GREEN, linestyle=":")
            canvas.draw_markers(ax, ends.mean(axis=1), marker=marker, color=GREEN, fillstyle="none", label=label)


def _draw_loads(ax: Axes, frame: Frame, ends: Mapping[str, NDArray]) -> NDArray:
    """Draw every load case, each arrow at one length. Returns the arrows' tails."""

    def along(member: str, at: float) -> NDArray:
        return np.array([1 - at, at]) @ ends[member]

    def position(place: Place) -> NDArray:
        return along(place.member, place.at or 0.0) if place.member else np.array(frame.joints[str(place.joint)])

    arrows = [(position(force), force.components, 0.07) for force in frame.forces]
    for load in frame.distributed_loads:
        arrows += [(along(load.member, at), load.components, 0.04) for at in np.linspace(0.1, 0.9, 5)]
    arrows = [arrow for arrow in arrows if any(arrow[1][:3])]
    turning = [position(load) for load in frame.forces if any(load.components[3:])]
    canvas.draw_markers(ax, turning, marker=r"$\circlearrowleft$", markersize=14, color=RED, label="Moment")
    rotors = map(position, frame.unbalances)
    canvas.draw_markers(ax, rotors, marker="o", markersize=12, color=RED, fillstyle="left", label="Unbalance")
    grounded = [*frame.supports, *(link.joint for link in frame.springs + frame.dashpots if link.joint)]
    shaken = {joint: frame.joints[joint] for motion in frame.base_motions for joint in motion.joints or grounded}
    canvas.draw_markers(
        ax, shaken.values(), marker="s", markersize=14, color=RED, fillstyle="none", label="Base motion"
    )
    if not arrows:
        return frame.xy
    tips, components, shares = map(np.array, zip(*arrows, strict=True))
    vectors = components[:, : frame.dimension]
    vectors = vectors * (canvas.extent(frame) * shares / np.linalg.norm(vectors, axis=1))[:, None]
    canvas.draw_arrows(ax, tips, vectors, "tip", RED)
    ax.plot(*[[]] * frame.dimension, marker=r"$\rightarrow$", markersize=12, linestyle="none", color=RED, label="Force")
    return tips - vectors
