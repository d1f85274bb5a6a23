"""What is fixed to the joints besides members: masses, springs, dashpots and ties.

The back ends know none of these by name. An attachment hands them lumps, and freedoms to make equal.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from typing import Annotated, NamedTuple, Protocol, Self

import numpy as np
from numpy.typing import NDArray
from pydantic import Field, model_validator

from truss.errors import ModelError
from truss.model.cache import BoundedCache
from truss.model.damping import Damping
from truss.model.lumps import Arm, Lump, LumpEnd, LumpSize, in_space
from truss.model.parts import Layout, Part, check_directions, check_joints, check_vector
from truss.model.restraint import Hold, Restraints, rotation_axes
from truss.model.table import DOFS, Dof, Fraction, NonNegative, Vector, one_or_more

ISOTROPIC, DIAGONAL, FULL = 1, 3, 6  # How many numbers state an inertia tensor.
ROUNDING = 1e-12
IN_LINE = 1e-3  # The sine of the angle within which a link counts as acting along the line between its joints.

_LUMPS_ON_ONE_JOINT: BoundedCache[list[Lump]] = BoundedCache(2_000)


class Host(Layout, Protocol):
    """What an attachment sees of its frame."""

    @property
    def damping(self) -> Damping:
        """The frame's damping."""


class Equality(NamedTuple):
    """Two joints that move alike in one global degree of freedom."""

    joint: str
    other: str
    dof: Dof


class Attachment(Part, ABC):
    """Something fixed to joints. A new kind is a subclass, and a field of `Frame` that holds a tuple of them."""

    @property
    @abstractmethod
    def attached_to(self) -> tuple[str, ...]:
        """The names of its joints."""

    @property
    def sizes(self) -> list[LumpSize]:
        """The size of each of its `lumps`, in plain arithmetic on its keys, so that a complex step passes through."""
        return []

    @property
    def total_mass(self) -> float:
        """What it adds to the frame's mass."""
        return 0.0

    @property
    def equalities(self) -> list[Equality]:
        """The freedoms that it makes equal."""
        return []

    @property
    def restrained_axes(self) -> list[NDArray]:
        """The global axes, each (3,), about which it restrains the rotation of its joints."""
        return []

    def at_unit_values(self) -> Self:
        """A copy with every variable key at 1. A size that is zero there is zero in every design."""
        return self.with_values(dict.fromkeys(self.VARIABLE_KEYS, 1.0), validate=False)

    def lumps(self, frame: Host, restraints: Restraints) -> list[Lump]:
        """The elements that stand for it in `frame`, in the order of `sizes`.

        On one joint, they may depend only on the frame's dimension and damping.
        """
        return []

    def shared_lumps(self, frame: Host, restraints: Callable[[], Restraints]) -> list[Lump]:
        """Its `lumps`. If it is on one joint, they are found once for all the designs of a frame."""
        if len(self.attached_to) > 1:
            return self.lumps(frame, restraints())
        key = self, frame.damping, frame.dimension
        lumps = _LUMPS_ON_ONE_JOINT.find(key)
        if lumps is None:
            lumps = self.lumps(frame, restraints())
            _LUMPS_ON_ONE_JOINT.keep(key, lumps)
        return lumps

    def check_in(self, frame: Layout) -> None:
        """Raise `ModelError` if the frame lacks one of its joints."""
        check_joints(frame, *self.attached_to)


class Mass(Attachment):
    """A rigid body on a joint.

    Parameters
    ----------
    joint
        The joint's name.
    mass
        Its mass.
    inertia
        About its centre, in global axes: one number for every axis, `[Ixx, Iyy, Izz]`, or the tensor's six
        entries `[Ixx, Iyy, Izz, Ixy, Ixz, Iyz]`.
    offset
        A rigid arm from the joint to its centre, in global axes.
    """

    VARIABLE_KEYS = ("mass", "inertia")

    joint: str
    mass: NonNegative
    inertia: Annotated[Vector, one_or_more] = (0.0,)
    offset: Vector | None = None

    @property
    def attached_to(self) -> tuple[str, ...]:
        """Its joint."""
        return (self.joint,)

    @property
    def inertia_tensor(self) -> NDArray:
        """The inertia about its centre: (3, 3), in global axes."""
        if len(self.inertia) == ISOTROPIC:
            return np.diag(self.inertia * 3)
        if len(self.inertia) == DIAGONAL:
            return np.diag(self.inertia)
        xx, yy, zz, xy, xz, yz = self.inertia
        return np.array([[xx, xy, xz], [xy, yy, yz], [xz, yz, zz]])

    @property
    def sizes(self) -> list[LumpSize]:
        """Its mass along each global axis, and then its three principal moments of inertia."""
        moments, _ = self._principal_inertia()
        return [LumpSize(mass=size) for size in (self.mass, self.mass, self.mass, *moments)]

    @property
    def total_mass(self) -> float:
        """Its mass."""
        return self.mass

    def lumps(self, frame: Host, restraints: Restraints) -> list[Lump]:
        """One for each translation of its centre, and one for each principal rotation."""
        offset = in_space(self.offset or ())
        _, principal_axes = self._principal_inertia()
        translations = [np.r_[axis, np.cross(offset, axis)] for axis in np.eye(3)]
        rotations = [np.r_[0, 0, 0, axis] for axis in principal_axes]
        motions = zip(translations + rotations, self.sizes, strict=True)
        return [Lump((LumpEnd(self.joint, direction),), size) for direction, size in motions]

    def check_in(self, frame: Layout) -> None:
        """Raise `ModelError` if its joint is unknown, or its offset has the wrong number of components."""
        super().check_in(frame)
        check_vector(frame, "offset", self.offset)

    def value(self, key: str) -> float:
        """Its `mass`, or its `inertia` if that is one number."""
        if key != "inertia":
            return super().value(key)
        if len(self.inertia) != ISOTROPIC:
            raise ModelError("only an inertia given as one number can vary")
        return self.inertia[0]

    def _as_keys(self, values: Mapping[str, complex]) -> dict[str, object]:
        return {key: (value,) if key == "inertia" else value for key, value in values.items()}

    def _principal_inertia(self) -> tuple[NDArray, NDArray]:
        """The principal moments, and their axes as rows."""
        if len(self.inertia) < FULL:
            return self.inertia_tensor.diagonal(), np.eye(3)
        moments, axes = np.linalg.eigh(self.inertia_tensor)
        return np.maximum(moments, 0), axes.T

    @model_validator(mode="before")
    @classmethod
    def _name_the_joint(cls, keys: object) -> object:
        if isinstance(keys, dict) and isinstance(keys.get("mass"), int | float) and not keys["mass"] >= 0:
            raise ModelError(f"the mass on joint {keys.get('joint')!r} is {keys['mass']}; it must be 0 or more")
        return keys

    @model_validator(mode="after")
    def _physical_inertia(self) -> Self:
        if len(self.inertia) not in (ISOTROPIC, DIAGONAL, FULL):
            raise ModelError(f"the inertia on joint {self.joint!r} needs 1, 3 or 6 numbers")
        least, _, most = np.linalg.eigvalsh(self.inertia_tensor)
        if least < -ROUNDING * abs(most):
            raise ModelError(f"the inertia on joint {self.joint!r} is negative about some axis")
        return self


class Link(Attachment):
    """Joins a `joint` to the ground, or two `joints`, in one global `dof` or along a fixed `direction`.

    Between two joints it acts at one point, which rigid arms join to both, so that its forces are in balance even
    where the joints are offset across it. That point is `at` a fraction of the way from the first joint. By default
    it is the middle, or the weaker joint where only the other can take a moment. With `carries_moment` false there
    are no arms, as in Nastran's scalar springs, and the moment of an offset is lost.
    """

    joint: str | None = None
    joints: tuple[str, str] | None = None
    dof: Dof | None = None
    direction: Vector | None = None
    at: Fraction | None = None
    carries_moment: bool = True

    @property
    def attached_to(self) -> tuple[str, ...]:
        """Its one joint, or its two."""
        return self.joints or (str(self.joint),)

    @property
    def unit_vector(self) -> NDArray:
        """The link's direction over the six degrees of freedom: (6,)."""
        if self.direction is None:
            return np.array([float(dof == self.dof) for dof in DOFS[3]])
        return np.r_[in_space(self.direction), 0, 0, 0] / np.linalg.norm(self.direction)

    def lumps(self, frame: Host, restraints: Restraints) -> list[Lump]:
        """One, on the link's stretch. Raises `ModelError` if it has a moment that neither joint can take."""
        [size] = self.sizes
        return [Lump(self._ends(frame, restraints), size, self._loss_factor(frame), grounded=self.joint is not None)]

    def is_offset(self, frame: Layout) -> bool:
        """Whether its two joints lie apart across its line of action, so that its force has a moment."""
        if self.joints is None:
            return False
        first, second = (in_space(frame.joints[joint]) for joint in self.joints)
        span = second - first
        return bool(np.linalg.norm(np.cross(span, self.unit_vector[:3])) > IN_LINE * np.linalg.norm(span))

    def point_of_action(self, restraints: Restraints) -> float | None:
        """The fraction of the way from its first joint to its second at which it acts; None if it has no arms."""
        force = self.unit_vector[:3]
        if self.joints is None or not self.carries_moment or not force.any():
            return None
        if self.at is not None:
            return self.at
        first, second = (restraints.moment_hold(joint, force) for joint in self.joints)
        if first != second:
            return 1.0 if first > second else 0.0
        return None if first is Hold.NOTHING else 0.5

    def check_in(self, frame: Layout) -> None:
        """Raise `ModelError` if a joint is unknown, or the direction does not suit the frame's dimension."""
        super().check_in(frame)
        check_vector(frame, "direction", self.direction)
        check_directions(frame, self.dof)

    def _loss_factor(self, frame: Host) -> float:
        return 0.0

    def _ends(self, frame: Layout, restraints: Restraints) -> tuple[LumpEnd, ...]:
        along = self.unit_vector
        if self.joints is None:
            return (LumpEnd(str(self.joint), along),)
        first, second = self.joints
        at = self.point_of_action(restraints)
        if at is None:
            if self.carries_moment and self.is_offset(frame):
                raise ModelError(
                    f"joints {first!r} and {second!r} are offset across this link, and neither can take the moment: "
                    "put them in line with it, or hold the rotation of one"
                )
            return LumpEnd(first, along), LumpEnd(second, -along)
        first_arm = Arm(second, at) if at > 0 else None
        second_arm = Arm(first, 1 - at) if at < 1 else None
        return LumpEnd(first, along, first_arm), LumpEnd(second, -along, second_arm)

    @model_validator(mode="after")
    def _placed(self) -> Self:
        self.one_of("joint", "joints")
        self.one_of("dof", "direction")
        if self.joints and self.joints[0] == self.joints[1]:
            raise ModelError(f"both ends are on joint {self.joints[0]!r}")
        if self.direction is not None and not any(self.direction):
            raise ModelError("direction is zero")
        if self.at is not None and not (self.joints and self.carries_moment):
            raise ModelError("at is for a link that carries the moment between two joints")
        return self


class Spring(Link):
    """A linear spring from a `joint` to the ground, or between two `joints`.

    Parameters
    ----------
    stiffness
        Force per length, or moment per radian.
    loss_factor
        Replaces the frame's own for this spring.
    dof, direction, at, carries_moment
        Where it acts: in one global `dof` or along a `direction`, and `at` a fraction of the way between two
        joints. With `carries_moment` false, the moment of an offset between them is lost.
    """

    VARIABLE_KEYS = ("stiffness",)

    stiffness: NonNegative
    loss_factor: NonNegative | None = None

    @property
    def sizes(self) -> list[LumpSize]:
        """Its stiffness."""
        return [LumpSize(stiffness=self.stiffness)]

    @property
    def restrained_axes(self) -> list[NDArray]:
        """Its axis, if it is a rotational spring."""
        return rotation_axes([self.dof])

    def _loss_factor(self, frame: Host) -> float:
        return frame.damping.loss_factor if self.loss_factor is None else self.loss_factor


class Dashpot(Link):
    """A viscous damper, placed like a `Spring`. `coefficient` is force per velocity, or moment per rad/s."""

    VARIABLE_KEYS = ("coefficient",)

    coefficient: NonNegative

    @property
    def sizes(self) -> list[LumpSize]:
        """Its coefficient."""
        return [LumpSize(viscosity=self.coefficient)]


class Tie(Attachment):
    """Makes some global degrees of freedom, `dofs`, equal among several `joints`."""

    joints: Annotated[tuple[str, ...], Field(min_length=2)]
    dofs: Annotated[tuple[Dof, ...], one_or_more, Field(min_length=1)]

    @property
    def attached_to(self) -> tuple[str, ...]:
        """Its joints."""
        return self.joints

    @property
    def equalities(self) -> list[Equality]:
        """Each of its freedoms, between the first joint and each other."""
        first, *others = self.joints
        return [Equality(first, other, dof) for other in others for dof in self.dofs]

    @property
    def restrained_axes(self) -> list[NDArray]:
        """The axes of the rotations that it ties."""
        return rotation_axes(self.dofs)

    def check_in(self, frame: Layout) -> None:
        """Raise `ModelError` if a joint is unknown, or a freedom is out of a plane frame's plane."""
        super().check_in(frame)
        check_directions(frame, *self.dofs)
