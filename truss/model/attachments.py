"""What is fixed to the joints besides members: masses, springs, dashpots and ties."""

from typing import Annotated, Any, Self

import numpy as np
from numpy.typing import NDArray
from pydantic import BeforeValidator, Field, model_validator

from truss.errors import ModelError
from truss.model.table import DOFS, Dof, NonNegative, Table, Vector


def _as_sequence(value: Any) -> Any:
    return (value,) if np.isscalar(value) else value


class Mass(Table):
    """A rigid body on a joint, with its centre at `offset` from it.

    `inertia` is about that centre, in global axes: one number for every axis, `[Ixx, Iyy, Izz]`, or the
    tensor's six entries `[Ixx, Iyy, Izz, Ixy, Ixz, Iyz]`.
    """

    joint: str
    mass: NonNegative
    inertia: Annotated[Vector, BeforeValidator(_as_sequence)] = (0.0,)
    offset: Vector | None = None

    @model_validator(mode="before")
    @classmethod
    def _name_the_joint(cls, keys: Any) -> Any:
        if isinstance(keys, dict) and isinstance(keys.get("mass"), int | float) and not keys["mass"] >= 0:
            raise ModelError(f"the mass on joint {keys.get('joint')!r} is {keys['mass']}; it must be 0 or more")
        return keys

    @model_validator(mode="after")
    def _physical_inertia(self) -> Self:
        if len(self.inertia) not in (1, 3, 6):
            raise ModelError(f"the inertia on joint {self.joint!r} needs 1, 3 or 6 numbers")
        moments = np.linalg.eigvalsh(self.inertia_tensor)
        if moments[0] < -1e-12 * abs(moments[-1]):
            raise ModelError(f"the inertia on joint {self.joint!r} is negative about some axis")
        return self

    @property
    def inertia_tensor(self) -> NDArray:
        xx, yy, zz, xy, xz, yz = (*self.inertia * (3 if len(self.inertia) == 1 else 1), 0, 0, 0)[:6]
        return np.array([[xx, xy, xz], [xy, yy, yz], [xz, yz, zz]])


class Link(Table):
    """Joins a `joint` to the ground, or two `joints`, in one global `dof` or along a fixed `direction`."""

    joint: str | None = None
    joints: tuple[str, str] | None = None
    dof: Dof | None = None
    direction: Vector | None = None

    @model_validator(mode="after")
    def _placed(self) -> Self:
        self.one_of("joint", "joints")
        self.one_of("dof", "direction")
        if self.joints and self.joints[0] == self.joints[1]:
            raise ModelError(f"both ends are on joint {self.joints[0]!r}")
        if self.direction is not None and not any(self.direction):
            raise ModelError("direction is zero")
        return self

    @property
    def ends(self) -> tuple[str, ...]:
        return self.joints or (str(self.joint),)

    @property
    def unit_vector(self) -> NDArray:
        """The link's direction over the six degrees of freedom."""
        if self.direction is None:
            return np.array([float(dof == self.dof) for dof in DOFS[3]])
        return np.pad(self.direction, (0, 6 - len(self.direction))) / np.linalg.norm(self.direction)


class Spring(Link):
    stiffness: NonNegative
    loss_factor: NonNegative | None = None


class Dashpot(Link):
    coefficient: NonNegative


class Tie(Table):
    """Makes some global degrees of freedom of several joints equal."""

    joints: Annotated[tuple[str, ...], Field(min_length=2)]
    dofs: Annotated[tuple[Dof, ...], BeforeValidator(_as_sequence), Field(min_length=1)]
