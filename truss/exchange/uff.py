"""Modes and transfer functions in the Universal File Format of modal testing."""

import os
from collections.abc import Iterator, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from truss.backends.classical.modal import modal_response
from truss.backends.classical.solvers import checked_frequencies
from truss.errors import ModelError, unknown
from truss.exchange.wireframe import Wireframe, in_space, optional, wireframe
from truss.model.frame import LOAD_TABLES, Frame
from truss.model.loads import BaseMotion, Force, Load, Unbalance
from truss.model.table import DOFS, FORCES
from truss.responses.response import harmonic_response, natural_modes

# The format's codes for what an axis holds, and the most that one trace line may list.
DISPLACEMENT, FORCE, FREQUENCY = 8, 13, 18
TRACE_ENTRIES = 250
MAX_VALUES = 20_000_000


def write_uff(
    frame: Frame,
    path: str | os.PathLike[str],
    *,
    modes: int = 10,
    frequencies_hz: ArrayLike | None = None,
    joints: Sequence[str] | None = None,
) -> None:
    """Write the geometry, the lowest `modes` modes, and transfer functions at `frequencies_hz`.

    Those run from each place and direction of the frame's forces, unbalances and base motions to every
    degree of freedom of `joints`, by default all. They are per unit of the load, whatever its size.
    Nodes 1, 2, … are the joints.
    """
    pyuff = optional("pyuff")
    found = natural_modes(frame, modes) if modes else None
    wires = wireframe(found or frame)
    nodes, functions = list(wires.points), []
    if frequencies_hz is not None:
        functions = list(_transfer_functions(frame, checked_frequencies(frequencies_hz), joints, nodes))
    numbers = np.arange(1, len(nodes) + 1)
    zeros, (x, y, z) = np.zeros_like(numbers), np.transpose(nodes)
    sets = [
        {"type": 15, "node_nums": numbers, "def_cs": zeros, "disp_cs": zeros, "color": zeros, "x": x, "y": y, "z": z}
    ]
    sets += [*_trace_lines(wires), *(_modes(wires, found.frequencies_hz) if found else ()), *functions]

    # The library scans its whole file after each set that it adds, so each set is written alone.
    with TemporaryDirectory() as folder, Path(path).open("wb") as file:
        for number, data in enumerate(sets):
            part = Path(folder, f"{number}.uff")
            pyuff.UFF(str(part)).write_sets(data, mode="overwrite")
            file.write(part.read_bytes())
            part.unlink()


def _trace_lines(wires: Wireframe) -> Iterator[dict[str, Any]]:
    """A zero lifts the pen, and a line that is cut goes on from its last node."""
    entries = np.pad(wires.members + 1, ((0, 0), (0, 1))).ravel()[:-1]
    for number, start in enumerate(range(0, len(entries) - 1, TRACE_ENTRIES - 1), 1):
        yield {"type": 82, "trace_num": number, "nodes": entries[start : start + TRACE_ENTRIES]}


def _modes(wires: Wireframe, frequencies_hz: NDArray) -> Iterator[dict[str, Any]]:
    kind = {
        "type": 55,
        "analysis_type": 2,
        "data_ch": 3,
        "spec_data_type": DISPLACEMENT,
        "load_case": 1,
        "modal_m": 1.0,
    }
    for number, (hertz, motion) in enumerate(zip(frequencies_hz, wires.motions, strict=True), 1):
        shape = {f"r{n}": _writable(column) for n, column in enumerate(motion.T, 1)}
        nodes = np.arange(1, len(motion) + 1)
        yield kind | shape | {"id1": f"Mode {number}", "mode_n": number, "freq": hertz, "node_nums": nodes}


def _writable(values: NDArray) -> NDArray:
    """A three-digit exponent would run into the field before it."""
    return np.where(np.abs(values) < 1e-99, 0, values)


def _unit_loads(frame: Frame) -> dict[Load, int]:
    """Each distinct excitation at unit size, with the index of its direction."""
    units: dict[Load, int] = {}
    for load in frame.loads:
        if isinstance(load, BaseMotion):
            units[BaseMotion(dof=load.dof, displacement=1, joints=load.joints)] = DOFS[3].index(load.dof)
        elif isinstance(load, Force | Unbalance):
            for index in sorted(load.amplitudes) if isinstance(load, Unbalance) else np.flatnonzero(load.components):
                units[Force(joint=load.joint, member=load.member, at=load.at, **{FORCES[index]: 1})] = int(index)
    if not units:
        raise ModelError("transfer functions need a force, an unbalance or a base motion to start from")
    return units


def _transfer_functions(
    frame: Frame, hertz: NDArray, joints: Sequence[str] | None, nodes: list[NDArray]
) -> Iterator[dict[str, Any]]:
    """A load on a member gets a node of its own, which is added to `nodes`."""
    numbers = {name: number for number, name in enumerate(frame.joints, 1)}
    joints, units = list(frame.joints if joints is None else joints), _unit_loads(frame)
    for joint in joints:
        if joint not in numbers:
            raise unknown("joint", joint, numbers)
    if len(hertz) < 2 or np.any(np.diff(hertz) <= 0):
        raise ModelError("a transfer function needs two or more frequencies, in rising order")
    if (total := len(units) * len(joints) * len(frame.dofs) * len(hertz)) > MAX_VALUES:
        raise ModelError(f"{total:,} values are more than the limit of {MAX_VALUES:,}: name fewer joints")
    unloaded = frame.replace(**dict.fromkeys(LOAD_TABLES, ()), spectral_densities=())
    solve = modal_response if frame.damping.modal_ratio else harmonic_response

    for load, direction in units.items():
        if isinstance(load, Force):
            response = solve(unloaded.replace(forces=[load]), hertz)
            if load.member is not None:
                ends = np.array([frame.joints[joint] for joint in frame.members[load.member].joints])
                nodes.append(np.array([1 - (load.at or 0), load.at]) @ in_space(ends))
            node, code, label = (numbers.get(load.joint or "", len(nodes)), FORCE, ("Force", "Moment")[direction > 2])
        else:
            response = solve(unloaded.replace(base_motions=[load]), hertz)
            grounded = [*frame.supports, *(link.joint for link in frame.springs + frame.dashpots if link.joint)]
            node, code, label = (numbers[(dict(load)["joints"] or grounded)[0]], DISPLACEMENT, "Base displacement")
        common = {"type": 58, "func_type": 4, "x": hertz, "ref_node": node, "ref_dir": direction + 1}
        common |= {"abscissa_spacing": int(np.allclose(np.diff(hertz, 2), 0, atol=1e-12 * hertz[-1]))}
        common |= {
            "abscissa_spec_data_type": FREQUENCY,
            "abscissa_axis_lab": "Frequency",
            "abscissa_axis_units_lab": "Hz",
        }
        common |= {"ordinate_spec_data_type": DISPLACEMENT, "orddenom_spec_data_type": code, "orddenom_axis_lab": label}
        for joint in joints:
            for dof, values in zip(frame.dofs, response.displacement(joint).T, strict=True):
                yield common | {
                    "id1": f"{dof} of joint {joint!a}"[:80],
                    "rsp_node": numbers[joint],
                    "rsp_dir": DOFS[3].index(dof) + 1,
                    "ordinate_axis_lab": "Displacement" if dof[0] == "u" else "Rotation",
                    "data": _writable(values),
                }
