"""Shapes for ParaView and other VTK viewers."""

import os
from pathlib import Path

import numpy as np

from truss.errors import ModelError
from truss.exchange.wireframe import optional, wireframe
from truss.model.frame import Frame
from truss.responses import curves as results


def write_vtk(subject: Frame | results.Result, path: str | os.PathLike[str]) -> None:
    """Write a frame, its modes or a response, with the true curve in each member, to a .vtu or .vtk file.

    Each mode or frequency is a vector field on the points, ready for warping. The cell field `member`
    counts the members from 0.
    """
    meshio = optional("meshio")
    if Path(path).suffix.lower() not in (".vtk", ".vtu"):
        raise ModelError(f"{path}: the name must end in .vtu or .vtk")
    points, members, motions = wireframe(subject)
    fields: dict[str, np.ndarray] = {}
    if not isinstance(subject, Frame):
        static, harmonic = results.is_static(subject), results.is_harmonic(subject)
        for number, (hertz, motion) in enumerate(zip(results.hertz(subject), motions[..., :3], strict=True), 1):
            name = f"{'response' if harmonic else 'mode'}_{number:0{len(str(len(motions)))}}_{hertz:.6g}Hz"
            if harmonic:
                fields |= {f"{name}_real": motion.real, f"{name}_imag": motion.imag}
            else:
                fields["displacement" if static else name] = motion
    if len(members):
        lines = np.stack([members[:, :-1], members[:, 1:]], axis=2).reshape(-1, 2)
        cells, owners = ([("line", lines)], {"member": [np.repeat(np.arange(len(members)), members.shape[1] - 1)]})
    else:
        cells, owners = [("vertex", np.arange(len(points))[:, None])], {}
    meshio.write(path, meshio.Mesh(points, cells, point_data=fields, cell_data=owners))
