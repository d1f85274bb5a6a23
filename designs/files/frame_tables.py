"""A frame from tables of joints, members, sections and supports."""

import os
import re
from collections import ChainMap
from collections.abc import Sequence
from itertools import count
from pathlib import Path
from typing import Any

import numpy as np
from scipy.spatial import KDTree

from designs.files.sheets import JOINT_NAMES, MEMBER_NAMES, SUPPORTS, Sheet, check_units, name_columns, read_sheets
from truss.errors import ModelError, unknown, within
from truss.exchange.nastran.reading import Imported
from truss.model.attachments import Mass
from truss.model.frame import Frame
from truss.model.members import Member
from truss.model.sections import Section

MEETS = 1e-7  # Ends closer than this share of the frame's extent are one joint.
WORDS = {"fixed": "clamped", "pin": "pinned", "free": "", "none": "", "-": ""}


def read_frame_tables(
    *paths: str | os.PathLike[str], base: Frame | None = None, decimal: str | None = None
) -> Imported:
    """Read CSV files, or all sheets of xlsx workbooks. Their entries add to or replace those of `base`."""
    tables, notes = merge_tables(paths, base.to_dict() if base else {}, decimal)
    with within(", ".join(map(str, paths))):
        return Imported(Frame(**tables), notes)


def merge_tables(
    paths: Sequence[str | os.PathLike[str]], base: dict[str, Any], decimal: str | None
) -> tuple[dict[str, Any], list[str]]:
    """A model file's tables with the files' entries in them, and notes on what was ignored."""
    notes: list[str] = []
    sheets = [sheet for path in paths for sheet in read_sheets(Path(path), decimal, notes)]
    tables: dict[str, Any] = {"sections": {}, "joints": {}, "members": {}, "supports": {}, "masses": []}
    for key, table in tables.items():
        if not isinstance(base.get(key, table), type(table)):
            raise ModelError(f"the model's {key} must be a {'list of tables' if key == 'masses' else 'table'}")
    base = {key: type(table)() for key, table in tables.items()} | base
    tables["masses"] = {}  # By joint, until they join the model's list.
    for kind, read in READERS.items():
        for sheet in (sheet for sheet in sheets if sheet.kind == kind):
            read(sheet, tables, base)
            if sheet.unused:
                notes.append(f"{sheet.source}: ignored the columns {', '.join(map(repr, sheet.unused))}")
    check_units(sheets)

    weighted = tables.pop("masses")
    masses = [*weighted.values()] + [
        mass for mass in base["masses"] if not isinstance(mass, dict) or mass.get("joint") not in weighted
    ]
    merged: dict[str, Any] = base | {key: base[key] | table for key, table in tables.items()} | {"masses": masses}
    merged["supports"] = {joint: support for joint, support in merged["supports"].items() if support}
    if not merged["members"]:
        raise ModelError("; ".join([f"{paths[0]} has no table of members; add its file with --with", *notes]))
    return merged, notes


def _add(table: dict[str, Any], name: str, entry: Any) -> None:
    if not name:
        raise ModelError("the name is empty")
    if table.setdefault(name, entry) != entry:
        raise ModelError(f"{name!r} is listed twice, and differently")


def _dofs(text: str) -> str | list[str]:
    word = WORDS.get(text.casefold(), text.casefold())
    return word if word in ("clamped", "pinned") else re.findall(r"[^\s,;+]+", word)


def _section_keys(sheet: Sheet) -> list[dict[str, Any]]:
    words = {
        key: [text if text == "I" else text.casefold() or None for text in sheet.text(key)]
        for key in ("shape", "theory")
    }
    columns = {key: words.get(key) or sheet.optional(key) for key in Section.model_fields}
    return [
        {key: cells[row] for key, cells in columns.items() if cells[row] is not None} for row in range(len(sheet.table))
    ]


def _read_sections(sheet: Sheet, tables: dict[str, Any], base: dict[str, Any]) -> None:
    for place, name, keys in zip(sheet.places(), sheet.names(["section"]), _section_keys(sheet), strict=True):
        with within(place):
            _add(tables["sections"], name, Section(**keys))


def _read_joints(sheet: Sheet, tables: dict[str, Any], base: dict[str, Any]) -> None:
    points = zip(*map(sheet.numbers, "xyz"[: 2 + sheet.has("z")]), strict=True)
    for place, name, point, mass in zip(
        sheet.places(), sheet.names(JOINT_NAMES), points, sheet.optional("mass"), strict=True
    ):
        with within(place):
            if mass is not None:
                _add(tables["masses"], name, Mass(joint=name, mass=mass))
            _add(tables["joints"], name, point)
    if sheet.has(*SUPPORTS):
        _read_supports(sheet, tables, base)


def _read_supports(sheet: Sheet, tables: dict[str, Any], base: dict[str, Any]) -> None:
    for place, name, text in zip(sheet.places(), sheet.names(JOINT_NAMES), sheet.text(*SUPPORTS), strict=True):
        with within(place):
            if text:
                Frame(joints={name: (0, 0, 0)}, supports={name: _dofs(text)})  # So that a mistake names its row.
                _add(tables["supports"], name, _dofs(text))


def _read_members(sheet: Sheet, tables: dict[str, Any], base: dict[str, Any]) -> None:
    pairs = list(zip(*map(sheet.text, sheet.ends), strict=True)) if sheet.ends else _joints_at_ends(sheet, tables, base)
    named = sheet.has(*name_columns(MEMBER_NAMES))
    names = sheet.names(MEMBER_NAMES) if named else list(map("-".join, pairs))
    stated = _section_keys(sheet) if sheet.has("E", "EA") else [{}] * len(names)
    axes = zip(*(sheet.optional(f"y_axis_{axis}") for axis in "xyz"), strict=True)
    releases = zip(*(map(_dofs, sheet.text(end)) for end in ("release_start", "release_end")), strict=True)
    joints = {*tables["joints"], *base["joints"]}
    sections = ChainMap(tables["sections"], base["sections"])
    unnamed: dict[Section, str] = {}

    rows = zip(sheet.places(), names, pairs, sheet.text("section", "profile"), stated, axes, releases, strict=True)
    for place, name, pair, section, keys, axis, (start, end) in rows:
        with within(place):
            if not joints:
                raise ModelError("there is no table of joints; add its file with --with")
            for joint in pair:
                if joint not in joints:
                    raise unknown("joint", joint, joints)
            if not named and name in tables["members"]:
                raise ModelError(f"{name!r} is listed twice; to have both, add a column of members' names")
            if keys:
                own = Section(**keys)
                section = section or unnamed.setdefault(own, f"section of {name}")
                _add(tables["sections"], section, own)
            if not sections:
                raise ModelError("no section is defined: add its columns, or a table or model file with --with")
            if not section and len(sections) > 1:
                raise ModelError("name the member's section")
            if section and section not in sections:
                raise unknown("section", section, sections)
            y_axis = [component or 0.0 for component in axis] if any(axis) else None
            member = Member(
                joints=pair,
                section=section or next(iter(sections)),
                y_axis=y_axis,
                release_start=start,
                release_end=end,
            )
            _add(tables["members"], name, member)


def _joints_at_ends(sheet: Sheet, tables: dict[str, Any], base: dict[str, Any]) -> list[tuple[str, ...]]:
    """Name the joints of members given by their ends' coordinates. Ends within rounding meet."""
    known = base["joints"] | tables["joints"]
    axes = "xyz"[: 2 + sheet.has("z1", "z2")]
    ends = np.transpose([[sheet.numbers(axis + end) for axis in axes] for end in "12"], (2, 0, 1)).reshape(
        -1, len(axes)
    )
    if any(len(point) != len(axes) for point in known.values()):
        raise ModelError(f"{sheet.source}: the ends have {len(axes)} coordinates, unlike the joints")
    points, first = np.unique(np.vstack([*known.values(), ends]), axis=0, return_index=True)
    tree, labels = KDTree(points), [*known, *[""] * len(ends)]
    fresh = (name for number in count(1) if (name := f"J{number}") not in known)
    names = []
    for near in tree.query_ball_point(ends, MEETS * np.ptp(points, axis=0).max()):
        if not labels[index := first[near].min()]:
            labels[index] = next(fresh)
            tables["joints"][labels[index]] = tuple(ends[index - len(known)].tolist())
        names.append(labels[index])
    return list(zip(names[::2], names[1::2], strict=True))


READERS = {"sections": _read_sections, "joints": _read_joints, "supports": _read_supports, "members": _read_members}
