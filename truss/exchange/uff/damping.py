"""The damping ratio of each natural mode, from the energy that its undamped shape would lose in a cycle."""

from collections import Counter
from math import ceil

import numpy as np
from numpy.typing import NDArray

from truss.backends.classical.waves import wavenumbers
from truss.model.lumps import Lump
from truss.model.table import DOF_INDEX
from truss.responses.response import Response

GAUSS_NODES, GAUSS_WEIGHTS = np.polynomial.legendre.leggauss(8)
PANEL_RADIANS = 2.0  # Of the shortest wave, over which that rule is exact to rounding.


def damping_ratios(modes: Response) -> NDArray:
    """The viscous ratio (modes,) that takes as much energy at resonance as all the frame's damping does.

    It is exact for proportional damping, and right to first order for dashpots and unequal loss factors.
    A mode at 0 Hz has none.
    """
    frame = modes.frame
    omega = 2 * np.pi * modes.frequencies_hz
    by_mass, by_stiffness = frame.damping.coefficients
    # With unit modal mass, a mode's whole stiffness is ω². So only the parts that differ from the usual loss factor
    # need their own share of it.
    losses = {name: frame.loss_factor(frame.sections[member.section]) for name, member in frame.members.items()}
    [(usual_loss, _)] = Counter(losses.values() or [0.0]).most_common(1)
    hysteretic = usual_loss * omega**2
    viscous = by_mass + by_stiffness * omega**2
    for member, loss in losses.items():
        if loss != usual_loss:
            hysteretic += (loss - usual_loss) * _member_stiffness(modes, member)
    for lumps in frame.lumps().values():
        for lump in lumps:
            if lump.size.stiffness or lump.size.viscosity:
                squared = _stretch(modes, lump) ** 2
                hysteretic += (lump.loss_factor - usual_loss) * lump.size.stiffness * squared
                viscous += lump.size.viscosity * squared

    vibrates = omega > 0
    ratios = np.zeros(len(omega))
    ratios[vibrates] = (viscous * omega + hysteretic)[vibrates] / (2 * omega[vibrates] ** 2)
    ratios[vibrates] += frame.damping.modal_ratio or 0.0
    return np.maximum(ratios, 0)


def _stretch(modes: Response, lump: Lump) -> NDArray:
    """The motion (modes,) that a lump resists."""
    frame = modes.frame
    active = [DOF_INDEX[dof] for dof in frame.dofs]
    return np.sum([modes.displacement(end.joint) @ end.weights(frame.joints)[active] for end in lump.ends], axis=0)


def _member_stiffness(modes: Response, name: str) -> NDArray:
    """A member's part (modes,) of each mode's stiffness: twice its strain energy."""
    frame = modes.frame
    member = frame.members[name]
    section = frame.sections[member.section].properties
    flexibilities = {
        "ux": 1 / section.EA,
        "uy": section.shear_flexibility_y,
        "uz": section.shear_flexibility_z,
        "rx": 1 / section.GJ if section.GJ else 0.0,
        "ry": 1 / section.EIy if section.EIy else 0.0,
        "rz": 1 / section.EIz,
    }
    start, end = (frame.joints[joint] for joint in member.joints)
    length = np.linalg.norm(np.subtract(end, start))
    waves = wavenumbers(section, 2 * np.pi * modes.frequencies_hz.max(initial=0), frame.dimension)
    panels = max(1, ceil(max(waves.rod, waves.bending) * length / PANEL_RADIANS))
    at = (np.arange(panels)[:, None] + (GAUSS_NODES + 1) / 2).ravel() / panels
    weights = np.tile(GAUSS_WEIGHTS, panels) * length / (2 * panels)
    per_length = modes.member_force(name, at) ** 2 @ [flexibilities[dof] for dof in frame.dofs]
    return per_length @ weights
