"""A frame: the physical tables of a model file."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Annotated, Any, Literal, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from pydantic import BeforeValidator, Field, field_validator, model_validator

from truss.errors import ModelError, unknown
from truss.model.attachments import Dashpot, Mass, Spring, Tie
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
from truss.model.sections import Section
from truss.model.table import DOFS, FORCES, Dof, Number, Table, Vector

MAX_MEMBERS = 100_000
PARALLEL = 1e-6  # The sine of the angle below which a y_axis cannot orient its member.
LOAD_TABLES = ("forces", "distributed_loads", "unbalances", "base_motions", "gravity")
ATTACHMENT_TABLES = ("masses", "springs", "dashpots", "ties")

# A number that a design may change, such as ("sections", "tube", "diameter") or ("springs", 0, "stiffness").
Parameter = tuple[str, str | int, str]


def _dofs_or(*words: str) -> BeforeValidator:
    def validate(value: Any) -> Any:
        listed = isinstance(value, list | tuple)
        for name in value if listed else [value]:
            if name not in (DOFS[3] if listed else words):
                kind = "degree of freedom" if listed else "word (or give a list of degrees of freedom)"
                raise unknown(kind, name, DOFS[3] if listed else words)
        return value

    return BeforeValidator(validate)


Support = Annotated[Literal["clamped", "pinned"] | tuple[Dof, ...], _dofs_or("clamped", "pinned")]
Release = Annotated[Literal["pinned"] | tuple[Dof, ...], _dofs_or("pinned")]


class Member(Table):
    """A straight, uniform beam. Local x runs from its first joint to its second, local y towards `y_axis`.

    A release frees an end in local degrees of freedom; "pinned" frees all its rotations.
    """

    joints: tuple[str, str]
    section: str
    y_axis: tuple[Number, Number, Number] | None = None
    release_start: Release = ()
    release_end: Release = ()

    def released(self, dimension: int) -> list[tuple[str, ...]]:
        """The local degrees of freedom that are free at each end."""
        rotations = DOFS[dimension][dimension:]
        return [rotations if end == "pinned" else end for end in (self.release_start, self.release_end)]

    def spins(self, dimension: int) -> bool:
        """Whether both ends are free to twist. It then carries no torsion, and its spin is left out."""
        return all("rx" in end for end in self.released(dimension))


class Frame(Table):
    """A plane or space frame with its supports, attachments, damping and loads.

    The arguments are a model file's tables, as dictionaries or as objects. Arrays of coordinates list the
    joints in the order of `joints`.
    """

    sections: dict[str, Section] = Field(default={})
    joints: Annotated[dict[str, Vector], Field(min_length=1)]
    members: dict[str, Member] = Field(default={})
    supports: dict[str, Support] = Field(default={})
    masses: tuple[Mass, ...] = ()
    springs: tuple[Spring, ...] = ()
    dashpots: tuple[Dashpot, ...] = ()
    ties: tuple[Tie, ...] = ()
    damping: Damping = Damping()
    forces: tuple[Force, ...] = ()
    distributed_loads: tuple[DistributedLoad, ...] = ()
    unbalances: tuple[Unbalance, ...] = ()
    base_motions: tuple[BaseMotion, ...] = ()
    gravity: tuple[Gravity, ...] = ()
    spectral_densities: tuple[SpectralDensity, ...] = ()

    @property
    def dimension(self) -> int:
        return len(next(iter(self.joints.values())))

    @property
    def dofs(self) -> tuple[Dof, ...]:
        return DOFS[self.dimension]

    @property
    def xy(self) -> NDArray:
        """The joints' coordinates: (joints, 2 or 3)."""
        return np.array(list(self.joints.values()), float)

    @property
    def connectivity(self) -> NDArray:
        """The index of each member's two joints: (members, 2)."""
        index = {name: i for i, name in enumerate(self.joints)}
        return np.array([[index[j] for j in m.joints] for m in self.members.values()], int).reshape(-1, 2)

    @property
    def lengths(self) -> NDArray:
        return np.linalg.norm(np.diff(self.xy[self.connectivity], axis=1)[:, 0], axis=1)

    @property
    def axes(self) -> NDArray:
        """Each member's local x, y and z as the rows of a matrix: (members, 3, 3)."""
        x, towards = self._directions()
        y = towards - x * np.sum(x * towards, axis=1, keepdims=True)
        y /= np.linalg.norm(y, axis=1, keepdims=True)
        return np.stack([x, y, np.cross(x, y)], axis=1)

    @property
    def total_mass(self) -> float:
        """The mass of all members and point masses, supported ones too."""
        per_length = {name: section.properties.mass for name, section in self.sections.items()}
        members = self.lengths @ [per_length[member.section] for member in self.members.values()]
        return float(members + sum(mass.mass for mass in self.masses))

    @property
    def loads(self) -> list[Load]:
        return [load for table in LOAD_TABLES for load in getattr(self, table)]

    @property
    def cases(self) -> list[str]:
        return list(dict.fromkeys(load.case for load in self.loads))

    def case(self, name: str | None = None) -> str:
        """The load case of that name. With no name, the default case or the only one."""
        cases = self.cases
        if not cases:
            raise ModelError(f"the frame has no loads: add one of {', '.join(LOAD_TABLES)}")
        if name is None:
            if DEFAULT_CASE not in cases and len(cases) > 1:
                raise ModelError(f"name the load case: one of {', '.join(cases)}")
            return DEFAULT_CASE if DEFAULT_CASE in cases else cases[0]
        if name not in cases:
            raise unknown("load case", name, cases)
        return name

    def vibration_cases(self, names: str | Sequence[str] | None = None) -> list[str]:
        """One load case or several. Weight does not count as vibration unless its case is named."""
        if names is None and self.gravity and len(self.gravity) == len(self.loads):
            raise ModelError("the frame's only load is gravity, which does not vibrate: add a force")
        cases = [self.case(name) for name in ([names] if names is None or isinstance(names, str) else names)]
        if not cases:
            raise ModelError("name at least one load case")
        return cases

    def spectral_density(self, case: str) -> SpectralDensity | None:
        return next((density for density in self.spectral_densities if density.case == case), None)

    def held(self, joint: str) -> tuple[str, ...]:
        """The degrees of freedom that a joint's support holds."""
        support = self.supports.get(joint, ())
        if isinstance(support, str):
            return self.dofs if support == "clamped" else self.dofs[: self.dimension]
        return support

    def loss_factor(self, part: Section | Spring) -> float:
        return self.damping.loss_factor if part.loss_factor is None else part.loss_factor

    def moved(self, xy: ArrayLike | None = None, values: Mapping[Parameter, float] | None = None) -> Self:
        """The frame with its joints at `xy`, and with new `values` for its sections and attachments."""
        changes = self.changed_tables(values or {})
        if xy is not None:
            if np.shape(xy) != (len(self.joints), self.dimension):
                raise ModelError(f"xy must have shape {self.xy.shape}, not {np.shape(xy)}")
            changes["joints"] = dict(zip(self.joints, np.asarray(xy).tolist(), strict=True))
        return self.replace(**changes) if changes else self

    def at_rest(self) -> Self:
        """The frame without its `damping` table, which has no effect on static loads or natural modes."""
        return self.model_copy(update={"damping": Damping()})

    def changed_tables(self, values: Mapping[Parameter, Any], *, validate: bool = True) -> dict[str, Any]:
        """The tables that `values` touch, with those values in them."""
        updates: dict[tuple[str, str | int], dict[str, Any]] = {}
        for parameter, value in values.items():
            self.value(parameter)
            table, entry, key = parameter
            updates.setdefault((table, entry), {})[key] = (value,) if key == "inertia" else value
        tables: dict[str, Any] = {}
        for (table, entry), keys in updates.items():
            entries = tables.setdefault(table, (dict if table == "sections" else list)(getattr(self, table)))
            with _blame(table, entry):
                part = entries[entry]
                entries[entry] = part.replace(**keys) if validate else part.model_copy(update=keys)
            if validate and table == "sections" and self.dimension == 3 and part.is_isotropic:
                self._check_orientation({str(entry): entries[entry]})
        return tables

    def value(self, parameter: Parameter) -> float:
        """The present value of a number that a design may change."""
        if not isinstance(parameter, tuple) or len(parameter) != 3:
            raise ModelError(f"a parameter is like ('sections', 'tube', 'diameter'), not {parameter!r}")
        table, entry, key = parameter
        if table not in VARIABLE_KEYS:
            raise unknown("table of variable values", table, VARIABLE_KEYS)
        entries = getattr(self, table)
        names = entries if table == "sections" else range(len(entries))
        if entry not in names:
            raise unknown(f"entry of {table}", entry, map(str, names))
        with _blame(table, entry):
            if key not in VARIABLE_KEYS[table] or getattr(entries[entry], key) is None:
                raise unknown("variable value", key, entries[entry].given(*VARIABLE_KEYS[table]))
            value = getattr(entries[entry], key)
            if key == "inertia" and len(value) > 1:
                raise ModelError("only an inertia given as one number can vary")
        return value[0] if key == "inertia" else value

    def check_names(self, part: Table) -> None:
        """Refuse a part that names a joint, member or direction that this frame lacks."""
        keys = dict(part)
        for joint in (keys.get("joint"), *(keys.get("joints") or ())):
            if joint is not None and joint not in self.joints:
                raise unknown("joint", joint, self.joints)
        if keys.get("member") is not None and keys["member"] not in self.members:
            raise unknown("member", keys["member"], self.members)
        for key in ("offset", "direction", "acceleration"):
            if isinstance(keys.get(key), tuple) and len(keys[key]) != self.dimension:
                raise ModelError(f"{key} needs {self.dimension} components, like the joints")
        if self.dimension == 2:
            named = [keys.get("dof"), *keys.get("dofs", ()), *(key for key in FORCES if keys.get(key))]
            self._check_plane(*named, *keys.get("release_start", ()), *keys.get("release_end", ()))
            if keys.get("y_axis") or keys.get("axis", "z") != "z":
                raise ModelError(f"a plane frame has no use for this {'axis' if 'axis' in keys else 'y_axis'}")

    def _check_plane(self, *names: str | None) -> None:
        for name in names:
            if self.dimension == 2 and name in ("uz", "rx", "ry", "fz", "mx", "my"):
                raise ModelError(f"{name} is out of the plane of a 2-D frame")

    def _directions(self) -> tuple[NDArray, NDArray]:
        """Unit vectors along each member, and towards its local y."""
        span = np.diff(self.xy[self.connectivity], axis=1)[:, 0]
        x = np.pad(span / self.lengths[:, None], ((0, 0), (0, 3 - self.dimension)))
        if self.dimension == 2:
            return x, np.cross([0, 0, 1], x)
        usual = np.where(np.abs(x[:, 1:2]) > 0.9, [-1.0, 0, 0], [0, 1.0, 0])
        given = [member.y_axis or row for member, row in zip(self.members.values(), usual, strict=True)]
        towards = np.reshape(given, (-1, 3))
        return x, towards / np.maximum(np.linalg.norm(towards, axis=1, keepdims=True), 1e-300)

    @field_validator("members", mode="before")
    @classmethod
    def _within_limit(cls, members: Any) -> Any:
        if isinstance(members, Mapping) and len(members) > MAX_MEMBERS:
            raise ModelError(f"{len(members):,} members are more than the limit of {MAX_MEMBERS:,}")
        return members

    @field_validator("damping", mode="before")
    @classmethod
    def _named_damping(cls, damping: Any) -> Any:
        if np.isscalar(damping):
            raise ModelError("a bare number is ambiguous; name it, such as loss_factor or modal_ratio")
        return damping

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        for name, coordinates in self.joints.items():
            if len(coordinates) != self.dimension or self.dimension not in DOFS:
                raise ModelError(f"joints.{name}: give every joint two coordinates, or every joint three")
        for name in self.supports:
            with _blame("supports", name):
                if name not in self.joints:
                    raise unknown("joint", name, self.joints)
                self._check_plane(*self.held(name))
        for table in ATTACHMENT_TABLES + LOAD_TABLES:
            for index, part in enumerate(getattr(self, table)):
                with _blame(table, index):
                    self.check_names(part)
        for index, density in enumerate(self.spectral_densities):
            with _blame("spectral_densities", index):
                if self.spectral_density(self.case(density.case)) is not density:
                    raise ModelError(f"load case {density.case!r} has a spectral density already")
        self._check_members()
        return self

    def _check_members(self) -> None:
        for name, member in self.members.items():
            with _blame("members", name):
                self.check_names(member)
                if member.section not in self.sections:
                    raise unknown("section", member.section, self.sections)
                if self.joints[member.joints[0]] == self.joints[member.joints[1]]:
                    raise ModelError("zero length: joints {!r} and {!r} coincide".format(*member.joints))
        if self.dimension == 2:
            return
        for name in dict.fromkeys(member.section for member in self.members.values()):
            with _blame("sections", name):
                self.sections[name].require_space()
        self._check_orientation(self.sections)
        sines = np.linalg.norm(np.cross(*self._directions()), axis=1)
        for (name, member), sine in zip(self.members.items(), sines, strict=True):
            if sine < PARALLEL:
                raise ModelError(f"members.{name}: y_axis lies along the member, so it cannot orient it")
            pairs = ({"uy", "uz"}, {"ry", "rz"})
            if not member.y_axis and any(len(p.intersection(end)) == 1 for end in member.released(3) for p in pairs):
                raise ModelError(f"members.{name}: give y_axis, since its releases tell local y from z")

    def _check_orientation(self, sections: Mapping[str, Section]) -> None:
        oriented = {name for name, section in sections.items() if not section.is_isotropic}
        for name, member in self.members.items() if oriented else ():
            if member.section in oriented and not member.y_axis:
                raise ModelError(f"members.{name}: give y_axis, since its section is not the same all round")


VARIABLE_KEYS = {
    "sections": (
        *("EA", "EI", "EIy", "GJ", "kGA", "mass_per_length", "added_mass_per_length"),
        *("E", "density", "G", "A", "Iz", "Iy", "J", "Ip"),
        *("diameter", "width", "height", "thickness", "flange_thickness", "web_thickness"),
    ),
    "masses": ("mass", "inertia"),
    "springs": ("stiffness",),
    "dashpots": ("coefficient",),
}


@contextmanager
def _blame(table: str, entry: str | int) -> Iterator[None]:
    try:
        yield
    except ModelError as error:
        place = f"{table}[{entry}]" if isinstance(entry, int) else f"{table}.{entry}"
        raise ModelError(f"{place}: {error}") from None
