"""Variables that move joints."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal, Self

from pydantic import Field, model_validator

from designs.frames.keys import Names
from designs.frames.variables.mirrors import JointFinder
from designs.frames.variables.variable import Coordinate, DesignVariable, Range, VariableEntry, label_of
from truss.errors import ModelError
from truss.model.parts import check_joints
from truss.model.table import Number

AXES = "xyz"
#: The key of the move along each axis.
MOVES = ("dx", "dy", "dz")


@dataclass(frozen=True)
class JointMove(DesignVariable):
    """The move under `key` of the `listed` joints, which their mirror images follow."""

    key: str
    listed: tuple[str, ...]
    factors: Mapping[Coordinate, float]

    @property
    def moves(self) -> Mapping[Coordinate, float]:
        """How far each coordinate moves for a unit of the variable."""
        return self.factors


class JointMoves(VariableEntry):
    """Lets `joints` move by `dx`, `dy` and `dz` from where they are written.

    With `mirror = {x = 5}`, each joint's image in the plane x = 5 follows it. Joints that go `together` may each
    move by a multiple, their `factors`.
    """

    KIND = "joints"

    joints: Names
    dx: Range | None = None
    dy: Range | None = None
    dz: Range | None = None
    together: bool = False
    factors: tuple[Number, ...] | None = None
    mirror: dict[Literal["x", "y", "z"], Number] = Field(default={})

    def variables(self, finder: JointFinder) -> list[JointMove]:
        """One for each move of each joint, or of all the joints together."""
        check_joints(finder.frame, *self.joints)
        unit = finder.frame.unit_system.length
        groups = [self.joints] if self.together else [(joint,) for joint in self.joints]
        variables = []
        taken: set[Coordinate] = set()
        for joints in groups:
            for key in self.given(*MOVES):
                factors = self._factors(finder, joints, MOVES.index(key))
                if taken.issuperset(factors):  # The mirror holds it, or it is the image of an earlier joint.
                    continue
                taken.update(factors)
                name = f"{key}_{label_of(joints)}"
                variables.append(JointMove(name, getattr(self, key), 0.0, unit, key, joints, factors))
        if not variables:
            raise ModelError("nothing can move: these joints lie in the mirror")
        return variables

    def seen_from(self, before: JointFinder, after: JointFinder, x: Sequence[float]) -> list["JointMoves"]:
        """An entry for each joint or group, with its ranges shifted by the moves that it has made."""
        variables = self.variables(before)
        shifted = [
            {variable.key: (variable.bounds[0] - moved, variable.bounds[1] - moved)}
            for variable, moved in zip(variables, x, strict=True)
        ]
        if not self._has_the_same_images(variables, after):
            return [_without_mirror(variable, ranges) for variable, ranges in zip(variables, shifted, strict=True)]
        entries: dict[tuple[str, ...], JointMoves] = {}
        for variable, ranges in zip(variables, shifted, strict=True):
            so_far = entries.get(variable.listed, self)
            entries[variable.listed] = so_far.replace(joints=variable.listed, **ranges)
        return list(entries.values())

    def _has_the_same_images(self, variables: list[JointMove], after: JointFinder) -> bool:
        """Whether the mirror pairs the same joints in the new frame, whose symmetry other entries may have broken."""
        try:
            there = self.variables(after)
        except ModelError:
            return False
        return [variable.moves for variable in there] == [variable.moves for variable in variables]

    def _factors(self, finder: JointFinder, joints: Sequence[str], axis: int) -> dict[Coordinate, float]:
        planes = {AXES.index(name): position for name, position in self.mirror.items()}
        if max([axis, *planes]) >= finder.frame.dimension:
            raise ModelError("z is out of the plane of a 2-D frame")
        factors: dict[str, float] = {}
        for joint, factor in zip(joints, self.factors or [1.0] * len(joints), strict=True):
            if joint in factors:
                continue
            images = [(joint, factor)]
            for normal, position in planes.items():
                flip = -1 if normal == axis else 1
                images += [(finder.mirror_image(name, normal, position), sign * flip) for name, sign in images]
            is_its_own_opposite = len(set(images)) > len(dict(images))
            if not is_its_own_opposite:
                factors.update(images)
        return {Coordinate(joint, axis): factor for joint, factor in factors.items()}

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if not self.given(*MOVES):
            raise ModelError("give a range, such as dx = [low, high]")
        if self.factors is not None and not (self.together and len(self.factors) == len(self.joints)):
            raise ModelError("factors needs together = true, and one number for each of the joints")
        return self


def _without_mirror(variable: JointMove, ranges: Mapping[str, tuple[float, float]]) -> JointMoves:
    """An entry that lists a variable's joints and their images alike."""
    joints = [coordinate.joint for coordinate in variable.moves]
    keys = {"joints": joints, "together": True, "factors": list(variable.moves.values())}
    return JointMoves(**keys, **ranges)
