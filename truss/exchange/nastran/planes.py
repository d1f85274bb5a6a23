"""Nastran has only space frames. One that is held in the x–y plane at every grid is read as a plane frame."""

from typing import Any

import numpy as np

from truss.model.frame import ATTACHMENT_TABLES, LOAD_TABLES, Frame
from truss.model.sections import SIZES
from truss.model.shapes import SHAPES
from truss.model.table import DOFS

OUT_OF_PLANE = ("uz", "rx", "ry")
FLAT = 1e-9


def flattened(frame: Frame, grids: set[str]) -> Frame:
    """The plane frame that `frame` stands for, or else `frame`. Its other joints are ends of rigid arms."""
    normals = np.abs(frame.axes[:, 1:, 2])  # How far each member's local y and z point out of the plane.
    if (
        np.abs(frame.xy[:, 2]).max() > FLAT * np.ptp(frame.xy, axis=0).max()
        or not all(set(OUT_OF_PLANE) <= set(frame.held(joint)) for joint in grids)
        or all(len(frame.held(joint)) == len(DOFS[3]) for joint in grids)  # Clamps imply no plane.
        or np.any(normals.min(axis=1) > FLAT)
        or any(any(load.components[2:5]) for load in frame.loads)
        or any(load.acceleration[2] for load in frame.gravity)
    ):
        return frame

    tables = frame.to_dict()
    tables["joints"] = {name: point[:2] for name, point in frame.joints.items()}
    tables["supports"] = {joint: held for joint in frame.supports if (held := _in_plane(frame.held(joint)))}
    sections, tables["sections"] = tables.get("sections", {}), {}
    for member, turned in zip(tables.get("members", {}).values(), normals[:, 0] > FLAT, strict=True):
        member.pop("y_axis", None)
        swap = {"uy": "uz", "uz": "uy", "ry": "rz", "rz": "ry"} if turned else {}
        for end in ("release_start", "release_end"):
            member[end] = _in_plane([swap.get(dof, dof) for dof in member.get(end, ())])
        section = sections[member["section"]]
        if turned:
            member["section"] += " turned"
            section = _turned(section)
        tables["sections"][member["section"]] = section
    for table in ATTACHMENT_TABLES + LOAD_TABLES:
        tables[table] = [part for part in map(_projected, tables.get(table, ())) if part]
    return Frame(**tables)


def _in_plane(dofs: Any) -> list[str]:
    return [dof for dof in dofs if dof in DOFS[2]]


def _turned(section: dict[str, Any]) -> dict[str, Any]:
    """The section with its local y and z exchanged."""
    if section.get("shape") == "I":
        section = {key: value for key, value in section.items() if key not in SIZES} | _moments(section)
    swap = {"Iy": "Iz", "Iz": "Iy", "EI": "EIy", "EIy": "EI", "width": "height", "height": "width"}
    return {swap.get(key, key): value[::-1] if isinstance(value, list) else value for key, value in section.items()}


def _moments(section: dict[str, Any]) -> dict[str, Any]:
    formula, sizes = SHAPES[section["shape"]]
    A, Iy, Iz, J, shear, fibres = formula(0.0, *(section[size] for size in sizes))
    return {
        "shape": None,
        "A": A,
        "Iy": Iy,
        "Iz": Iz,
        "J": J,
        "shear_coefficient": [*shear],
        "extreme_fibre": [*fibres],
    }


def _projected(part: dict[str, Any]) -> dict[str, Any] | None:
    """What an attachment or load does in the plane, if anything."""
    for key in ("offset", "acceleration"):
        if key in part:
            part[key] = part[key][:2]
    if "direction" in part:
        share = np.sum(np.square(part["direction"][:2])) / np.sum(np.square(part["direction"]))
        constant = "stiffness" if "stiffness" in part else "coefficient"
        return part | {"direction": part["direction"][:2], constant: share * part[constant]} if share else None
    if "dofs" in part:
        part["dofs"] = _in_plane(part["dofs"])
    return None if part.get("dof") in OUT_OF_PLANE or part.get("dofs") == [] else part
