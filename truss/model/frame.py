"""A frame: the physical tables of a model file."""

from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from typing import Annotated, Any, Literal, NamedTuple, Self, get_args

import numpy as np
from numpy.typing import ArrayLike, NDArray
from pydantic import Field, field_validator, model_validator

from truss.errors import ModelError, unknown, within
from truss.model.attachments import Attachment, Dashpot, Equality, Mass, Spring, Tie
from truss.model.damping import Damping
from truss.model.loads import (
    DEFAULT_CASE,
    BaseMotion,
    DistributedLoad,
    Force,
    Gravity,
    Load,
    SpectralDensity,
    Unbalance,
)
from truss.model.lumps import Lump
from truss.model.members import Member, check_oriented
from truss.model.memo import TableWithMemo
from truss.model.parts import Parameter, Part, check_directions, check_joints, dofs_or
from truss.model.placement import Placement
from truss.model.restraint import Hold, Restraints, rotation_axes
from truss.model.sections import Section
from truss.model.skeleton import Skeleton
from truss.model.table import DOFS, Dof, FrozenDict, Named, Vector
from truss.model.units import UNIT_SYSTEMS, Units, UnitSystem

MAX_MEMBERS = 100_000
UNDAMPED = Damping()

Support = Annotated[Literal["clamped", "pinned"] | tuple[Dof, ...], dofs_or("clamped", "pinned")]


class Attached(NamedTuple):
    """An attachment, with the name of its table and its number there."""

    table: str
    entry: int
    part: Attachment


class Frame(TableWithMemo):
    """A plane or space frame with its supports, attachments, damping and loads.

    The arguments are a model file's tables, as dictionaries or as objects. A frame is validated once and never
    changes: `replace` and `moved` make new ones. Arrays of coordinates list the joints in the order of `joints`.

    Parameters
    ----------
    units
        "m-kg-s", "mm-t-s" or "in-lbf-s": what the numbers mean. Nothing is converted.
    sections, members
        A `Section` or a `Member` under each name.
    joints
        Two coordinates under each name, or three.
    supports
        By joint: "clamped", "pinned", or the global degrees of freedom that are held.
    masses, springs, dashpots, ties
        Lists of attachments.
    damping
        A `Damping`.
    forces, distributed_loads, unbalances, base_motions, gravity, spectral_densities
        Lists of loads.

    Raises
    ------
    ModelError
        Names the joint, member or key at fault.
    """

    units: Units = "m-kg-s"
    sections: Named[Section] = Field(default=FrozenDict())
    joints: Annotated[Named[Vector], Field(min_length=1)]
    members: Named[Member] = Field(default=FrozenDict())
    supports: Named[Support] = Field(default=FrozenDict())
    masses: tuple[Mass, ...] = ()
    springs: tuple[Spring, ...] = ()
    dashpots: tuple[Dashpot, ...] = ()
    ties: tuple[Tie, ...] = ()
    damping: Damping = UNDAMPED
    forces: tuple[Force, ...] = ()
    distributed_loads: tuple[DistributedLoad, ...] = ()
    unbalances: tuple[Unbalance, ...] = ()
    base_motions: tuple[BaseMotion, ...] = ()
    gravity: tuple[Gravity, ...] = ()
    spectral_densities: tuple[SpectralDensity, ...] = ()

    @property
    def dimension(self) -> int:
        """2 for a plane frame, and 3 for a space frame."""
        return len(next(iter(self.joints.values())))

    @property
    def dofs(self) -> tuple[Dof, ...]:
        """The names of each joint's degrees of freedom, in the order of every result's last axis."""
        return DOFS[self.dimension]

    @property
    def unit_system(self) -> UnitSystem:
        """The symbols and sizes of its `units`."""
        return UNIT_SYSTEMS[self.units]

    @property
    def xy(self) -> NDArray:
        """The joints' coordinates: (joints, 2 or 3)."""
        return self._placement.xy.copy()

    @property
    def connectivity(self) -> NDArray:
        """The index of each member's two joints: (members, 2)."""
        return self._placement.connectivity.copy()

    @property
    def lengths(self) -> NDArray:
        """Each member's length between its joints: (members,)."""
        return self._placement.lengths.copy()

    @property
    def axes(self) -> NDArray:
        """Each member's local x, y and z as the rows of a matrix: (members, 3, 3)."""
        return self._placement.axes.copy()

    @property
    def structure(self) -> Skeleton:
        """A key that is equal for its moved, resized and otherwise damped copies, which share much preparation."""
        if self._memo.skeleton is None:
            self._memo.skeleton = Skeleton(self)
        return self._memo.skeleton

    @property
    def total_mass(self) -> float:
        """The mass of all members and point masses, supported ones too."""
        per_length = {name: section.properties.mass for name, section in self.sections.items()}
        of_members = self.lengths @ [per_length[member.section] for member in self.members.values()]
        return float(of_members + sum(attached.part.total_mass for attached in self.attachments))

    @property
    def attachments(self) -> list[Attached]:
        """Every mass, spring and other attachment, table by table."""
        return [
            Attached(table, entry, part)
            for table in ATTACHMENT_TABLES
            for entry, part in enumerate(getattr(self, table))
        ]

    @property
    def equalities(self) -> list[Equality]:
        """Every pair of freedoms that an attachment makes equal."""
        return [equality for attached in self.attachments for equality in attached.part.equalities]

    def lumps(self) -> dict[tuple[str, int], list[Lump]]:
        """The elements that stand for the attachments, under each one's table and entry.

        Raises `ModelError` for a link with a moment that no joint can take.
        """
        if self._memo.lumps is None:
            restraints = cache(self.restraints)
            found = {}
            for table, entry, part in self.attachments:
                with within(_place(table, entry)):
                    found[table, entry] = part.shared_lumps(self, restraints)
            self._memo.lumps = found
        return {place: list(lumps) for place, lumps in self._memo.lumps.items()}

    def restraints(self) -> Restraints:
        """What resists the rotation of each joint that has an attachment."""
        restraints = Restraints(self.dimension)
        wanted = set()
        for attached in self.attachments:
            for joint in attached.part.attached_to:
                wanted.add(joint)
                restraints.add(joint, Hold.ATTACHMENT, attached.part.restrained_axes)
        for joint in wanted:
            restraints.add(joint, Hold.SUPPORT, rotation_axes(self.held(joint)))
        for member, axes in zip(self.members.values(), self.axes, strict=True) if wanted else ():
            for end, joint in enumerate(member.joints):
                if joint in wanted:
                    restraints.add(joint, Hold.MEMBER, rotation_axes(member.rigid_dofs(end, self.dimension), axes))
        return restraints

    @property
    def loads(self) -> list[Load]:
        """Every load, of every case."""
        return [load for table in LOAD_TABLES for load in getattr(self, table)]

    @property
    def cases(self) -> list[str]:
        """The names of the load cases."""
        return list(dict.fromkeys(load.case for load in self.loads))

    def case(self, name: str | None = None) -> str:
        """The load case of that name; with no name, the default case or the only one. Else raises `ModelError`."""
        cases = self.cases
        if not cases:
            raise ModelError(f"the frame has no loads: add one of {', '.join(LOAD_TABLES)}")
        if name is None:
            return DEFAULT_CASE if DEFAULT_CASE in cases else self.static_case()
        if name not in cases:
            raise unknown("load case", name, cases)
        return name

    def static_case(self, name: str | None = None) -> str:
        """The load case of a static analysis. Where there are several, `name` must say which."""
        cases = self.cases
        if name is not None or not cases:
            return self.case(name)
        if len(cases) > 1:
            raise ModelError(f"name the load case: one of {', '.join(cases)}")
        return cases[0]

    def vibration_cases(self, names: str | Sequence[str] | None = None) -> list[str]:
        """One load case or several. Weight does not count as vibration unless its case is named."""
        if names is None and self.gravity and len(self.gravity) == len(self.loads):
            raise ModelError("the frame's only load is gravity, which does not vibrate: add a force")
        if names is None or isinstance(names, str):
            return [self.case(names)]
        if not names:
            raise ModelError("name at least one load case")
        return [self.case(name) for name in names]

    def spectral_density(self, case: str) -> SpectralDensity | None:
        """The density that makes a load case random, or None if the case is harmonic."""
        return next((density for density in self.spectral_densities if density.case == case), None)

    def held(self, joint: str) -> tuple[str, ...]:
        """The degrees of freedom that a joint's support holds."""
        support = self.supports.get(joint, ())
        if support == "clamped":
            return self.dofs
        if support == "pinned":
            return self.dofs[: self.dimension]
        return support

    def loss_factor(self, part: Section | Spring) -> float:
        """The loss factor of a section or a spring: its own, or else the frame's."""
        return self.damping.loss_factor if part.loss_factor is None else part.loss_factor

    def moved(self, xy: ArrayLike | None = None, values: Mapping[Parameter, float] | None = None) -> Self:
        """A new frame, with other coordinates or other numbers in its sections and attachments.

        A member in space that has no `y_axis` turns the shortest way to its new direction, and takes its local axes
        along. The new frame states them as a `y_axis` where the default would differ.

        Parameters
        ----------
        xy
            The joints' coordinates: (joints, dimension).
        values
            New numbers, under keys such as `("sections", "tube", "diameter")` or `("masses", 0, "mass")`.
        """
        if xy is not None and np.shape(xy) != (len(self.joints), self.dimension):
            raise ModelError(f"xy must have shape {self.xy.shape}, not {np.shape(xy)}")
        resized = self
        if values:
            tables = self.changed_tables(values).items()
            frozen = {name: FrozenDict(table) if name == "sections" else tuple(table) for name, table in tables}
            resized = self._variant(self._placement, **frozen)
        return resized if xy is None else resized._placed_at(np.asarray(xy))

    def at_rest(self) -> Self:
        """The frame without its `damping` table, which has no effect on static loads or natural modes."""
        return self._variant(self._placement, damping=UNDAMPED)

    def changed_tables(self, values: Mapping[Parameter, complex], *, validate: bool = True) -> dict[str, Any]:
        """The tables that `values` touch, with those values in them. Unvalidated, a value may be complex."""
        by_part: dict[tuple[str, str | int], dict[str, complex]] = {}
        for parameter, value in values.items():
            self.value(parameter)
            table, entry, key = parameter
            by_part.setdefault((table, entry), {})[key] = value

        tables: dict[str, Any] = {}
        for (table, entry), keys in by_part.items():
            if table not in tables:
                tables[table] = dict(self.sections) if table == "sections" else list(getattr(self, table))
            before = tables[table][entry]
            with within(_place(table, entry)):
                tables[table][entry] = before.with_values(keys, validate=validate)
            if validate and table == "sections" and self.dimension == 3 and before.is_isotropic:
                check_oriented(self.members, {str(entry): tables[table][entry]})
        return tables

    def value(self, parameter: Parameter) -> float:
        """The present value of a number that a design may change, such as `("springs", 0, "stiffness")`."""
        if not isinstance(parameter, tuple) or len(parameter) != 3:
            raise ModelError(f"a parameter is like ('sections', 'tube', 'diameter'), not {parameter!r}")
        table, entry, key = parameter
        if table not in VARIABLE_KEYS:
            raise unknown("table of variable values", table, VARIABLE_KEYS)
        entries = getattr(self, table)
        names = entries if table == "sections" else range(len(entries))
        if entry not in names:
            raise unknown(f"entry of {table}", entry, map(str, names))
        with within(_place(table, entry)):
            return entries[entry].value(key)

    @property
    def _placement(self) -> Placement:
        if self._memo.placement is None:
            self._memo.placement = Placement.of(self.joints, self.members)
        return self._memo.placement

    def _variant(self, placement: Placement, **tables: object) -> Self:
        """An unchecked copy that has the same `structure`."""
        variant = self.model_copy(update=tables)
        variant._memo.placement = placement
        variant._memo.skeleton = self.structure
        return variant

    def _placed_at(self, xy: NDArray) -> Self:
        """The frame at other coordinates. It is validated in full only where a quick look leaves a doubt."""
        before = self._placement
        if not (xy.dtype.kind in "fiu" and np.isfinite(xy).all()):
            xy = self.replace(joints=dict(zip(self.joints, xy.tolist(), strict=True))).xy
        placement = Placement(xy.astype(float, order="C"), before.connectivity, self.members)
        joints = FrozenDict(zip(self.joints, map(tuple, placement.xy.tolist()), strict=True))
        if not placement.spans.any(axis=1).all() or (self.dimension == 3 and placement.unoriented()):
            self.replace(joints=joints)  # This raises the error that names the member.
        if self.dimension == 2:
            return self._variant(placement, joints=joints)
        members = FrozenDict(placement.members_turned_from(before))
        return self._variant(Placement(placement.xy, before.connectivity, members), joints=joints, members=members)

    def _numbered_parts(self) -> Iterator[tuple[str, Part]]:
        for table in (*ATTACHMENT_TABLES, *LOAD_TABLES):
            for entry, part in enumerate(getattr(self, table)):
                yield _place(table, entry), part

    @field_validator("members", mode="before")
    @classmethod
    def _within_limit(cls, members: object) -> object:
        if isinstance(members, Mapping) and len(members) > MAX_MEMBERS:
            raise ModelError(f"{len(members):,} members are more than the limit of {MAX_MEMBERS:,}")
        return members

    @field_validator("damping", mode="before")
    @classmethod
    def _named_damping(cls, damping: object) -> object:
        if np.isscalar(damping):
            raise ModelError("a bare number is ambiguous; name it, such as loss_factor or modal_ratio")
        return damping

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        dimension = self.dimension
        for name, coordinates in self.joints.items():
            if len(coordinates) != dimension or dimension not in DOFS:
                raise ModelError(f"joints.{name}: give every joint two coordinates, or every joint three")
        for name in self.supports:
            with within(_place("supports", name)):
                check_joints(self, name)
                check_directions(self, *self.held(name))
        for place, part in self._numbered_parts():
            with within(place):
                part.check_in(self)
        for entry, density in enumerate(self.spectral_densities):
            with within(_place("spectral_densities", entry)):
                if self.spectral_density(self.case(density.case)) is not density:
                    raise ModelError(f"load case {density.case!r} has a spectral density already")
        for name, member in self.members.items():
            with within(_place("members", name)):
                member.check_in(self)
                if member.section not in self.sections:
                    raise unknown("section", member.section, self.sections)
        if dimension == 3:
            self._check_in_space()
        return self

    def _check_in_space(self) -> None:
        for name in dict.fromkeys(member.section for member in self.members.values()):
            with within(_place("sections", name)):
                self.sections[name].require_space()
        check_oriented(self.members, self.sections)
        for name in self._placement.unoriented():
            raise ModelError(f"members.{name}: y_axis lies along the member, so it cannot orient it")


def _tables_of(kind: type[Part]) -> dict[str, type[Part]]:
    """The frame's tables whose entries are of this kind, each with the class of its entries."""
    tables = {}
    for table, field in Frame.model_fields.items():
        for entry in get_args(field.annotation):
            if isinstance(entry, type) and issubclass(entry, kind):
                tables[table] = entry
    return tables


def _place(table: str, entry: str | int) -> str:
    return f"{table}[{entry}]" if isinstance(entry, int) else f"{table}.{entry}"


ATTACHMENT_TABLES = tuple(_tables_of(Attachment))
LOAD_TABLES = tuple(_tables_of(Load))
#: The keys that a design may change, by table.
VARIABLE_KEYS = {table: part.VARIABLE_KEYS for table, part in _tables_of(Part).items() if part.VARIABLE_KEYS}
