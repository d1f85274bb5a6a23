"""Design variables, and the map from a design to a frame's coordinates and values."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from math import log, log10
from typing import Annotated, Any, Literal, Self

import numpy as np
from pydantic import AfterValidator, BeforeValidator, Field, create_model, field_validator, model_validator
from scipy.sparse import csr_array

from designs.frames.keys import Names, Whole, listed
from designs.problems.problem import Array
from truss.errors import ModelError, unknown, within
from truss.model.frame import VARIABLE_KEYS, Frame
from truss.model.parts import Parameter
from truss.model.table import Number, Table

MOVES = ("dx", "dy", "dz")
KEYS = {"joints": MOVES, **VARIABLE_KEYS}
RANGES = tuple(key for keys in KEYS.values() for key in keys)
MIRROR_TOLERANCE = 1e-6  # of the frame's size

Values = dict[Parameter, float]


def _not_a_name(entry: Any) -> Any:
    if isinstance(entry, str) and not entry.isdigit():
        raise ModelError(f"expected the entry's number in its table, counting from 0; got {entry!r}")
    return entry


Indices = Annotated[tuple[Annotated[Whole, BeforeValidator(_not_a_name)], ...], listed, Field(min_length=1)]


def _rising(pair: tuple[float, float]) -> tuple[float, float]:
    if pair[0] >= pair[1]:
        raise ModelError(f"the range {list(pair)} must run from low to high; leave it out to fix the value")
    return pair


Range = Annotated[tuple[Number, Number], AfterValidator(_rising)]


class _Listed(Table):
    joints: Names | None = None
    sections: Names | None = None
    masses: Indices | None = None
    springs: Indices | None = None
    dashpots: Indices | None = None


_RANGE_FIELDS: dict[str, Any] = dict.fromkeys(RANGES, (Range | None, None))
_Ranges: Any = create_model("_Ranges", __base__=_Listed, **_RANGE_FIELDS)


class Variables(_Ranges):
    """Lets `joints` move by `dx`, `dy` and `dz`, or a key of some sections or attachments take a range.

    Each listed item varies by itself unless they go `together`. With `mirror = {x = 5}`, each joint's image
    in the plane x = 5 follows it. Joints that go together may each move by a multiple, their `factors`.
    """

    together: bool = False
    factors: tuple[Number, ...] | None = None
    mirror: dict[Literal["x", "y", "z"], Number] = Field(default={})
    scale: Literal["linear", "log"] = "linear"

    @property
    def table(self) -> str:
        return self.one_of(*KEYS)

    @field_validator(*MOVES, mode="before")
    @classmethod
    def _held(cls, limits: Any) -> Any:
        return None if isinstance(limits, list | tuple) and list(limits) == [0, 0] else limits

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        keys = self.given(*RANGES)
        if not keys:
            raise ModelError(f"give a range, such as {KEYS[self.table][0]} = [low, high]")
        for key in keys:
            if key not in KEYS[self.table]:
                raise ModelError(f"{key} does not go with {self.table}")
            if self.scale == "log" and (self.joints or getattr(self, key)[0] <= 0):
                raise ModelError(f'scale = "log" needs positive values, which {key} has not')
        if self.mirror and not self.joints:
            raise ModelError("mirror is for joints; to link values, list them with together = true")
        if self.factors is not None and not (self.together and len(self.factors) == len(self.joints or ())):
            raise ModelError("factors needs together = true, and one number for each of the joints")
        return self


@dataclass(frozen=True)
class Variable:
    """One number of a design. It moves some coordinates or sets some values, each times its factor."""

    name: str
    bounds: tuple[float, float]
    start: float = 0.0
    moves: Mapping[tuple[str, int], float] = field(default_factory=dict)
    sets: Mapping[Parameter, float] = field(default_factory=dict)
    logarithmic: bool = False

    def values(self, x: float) -> Values:
        scale = 10 ** (x - self.start) if self.logarithmic else x
        return {parameter: factor * scale for parameter, factor in self.sets.items()}

    def slopes(self, x: float) -> Values:
        scale = log(10) * 10 ** (x - self.start) if self.logarithmic else 1.0
        return {parameter: factor * scale for parameter, factor in self.sets.items()}


class DesignMap:
    """The designs that some tables of variables allow."""

    def __init__(self, frame: Frame, tables: Sequence[Variables]) -> None:
        self.frame, self.tables, self.xy = frame, tables, frame.xy
        self._joints = list(frame.joints)
        self.variables: list[Variable] = []
        self._sources: list[tuple[Variables, tuple[Any, ...], str]] = []
        for index, table in enumerate(tables):
            with within(f"variables[{index}]"):
                self._add(table)
        self._refuse_repeats()

        number = {joint: i for i, joint in enumerate(frame.joints)}
        entries = [
            (sign, number[joint] * frame.dimension + axis, column)
            for column, variable in enumerate(self.variables)
            for (joint, axis), sign in variable.moves.items()
        ]
        signs, rows, columns = np.reshape(entries, (-1, 3)).T
        shape = self.xy.size, len(self.variables)
        #: The derivative of the flattened coordinates by the variables.
        self.motion = csr_array((signs, (rows.astype(int), columns.astype(int))), shape=shape)
        self._transposed = self.motion.T.tocsr()
        self._setters = [(i, variable) for i, variable in enumerate(self.variables) if variable.sets]
        self.bounds = np.reshape([variable.bounds for variable in self.variables], (-1, 2))
        self.start = np.array([variable.start for variable in self.variables])
        self.parameters = [parameter for variable in self.variables for parameter in variable.sets]

    def coordinates(self, x: Array) -> Array:
        """The joints of one design, or of each row of an array."""
        return self.xy + (self.motion @ x.T).T.reshape(x.shape[:-1] + self.xy.shape)

    def values(self, x: Array) -> Values:
        return {p: value for i, variable in self._setters for p, value in variable.values(float(x[i])).items()}

    def gradient(self, x: Array, by_coordinate: Array, by_value: Mapping[Parameter, float]) -> Array:
        """The chain rule, from derivatives by coordinates and values to those by the variables."""
        gradient = self._transposed @ by_coordinate.ravel()
        for i, variable in self._setters:
            gradient[i] = sum(slope * by_value[p] for p, slope in variable.slopes(x[i]).items())
        return gradient

    def reach(self) -> tuple[Array, Array]:
        """The lowest and highest value that each coordinate can take."""
        middle = self.coordinates(self.bounds.mean(axis=1))
        radius = (abs(self.motion) @ np.diff(self.bounds)[:, 0] / 2).reshape(self.xy.shape)
        return middle - radius, middle + radius

    def seen_from(self, x: Array) -> list[Variables]:
        """Tables that allow these same designs for a frame whose joints already stand at `x`."""
        shifted: dict[Any, Variables] = {}
        symmetric = self._keeps_its_images(x)
        for variable, (table, items, key), at in zip(self.variables, self._sources, x.tolist(), strict=True):
            limits = {key: (variable.bounds[0] - at, variable.bounds[1] - at)}
            if table.mirror and not symmetric:
                joints, factors = [joint for joint, _ in variable.moves], list(variable.moves.values())
                shifted[variable.name] = Variables(joints=joints, together=True, factors=factors, **limits)
            elif table.joints:
                so_far = shifted.get((id(table), items), table)
                shifted[id(table), items] = so_far.replace(joints=items, **limits)
        return [*shifted.values(), *(table for table in self.tables if not table.joints)]

    def _keeps_its_images(self, x: Array) -> bool:
        """Whether mirrors pair the same joints at `x`, where other tables may have broken the symmetry."""
        try:
            there = DesignMap(self.frame.moved(self.coordinates(x)), self.tables)
        except ModelError:
            return False
        return [v.moves for v in there.variables] == [v.moves for v in self.variables]

    def _add(self, table: Variables) -> None:
        items = getattr(table, table.table)
        taken: set[tuple[str, int]] = set()
        count = len(self.variables)
        for linked in [items] if table.together else [(item,) for item in items]:
            for key in table.given(*RANGES):
                if table.joints:
                    moves = self._moves(table, linked, MOVES.index(key))
                    if taken.issuperset(moves):  # held by the mirror, or an image of an earlier joint
                        continue
                    taken.update(moves)
                    variable = Variable(f"{key}_{_label(linked)}", getattr(table, key), moves=moves)
                else:
                    variable = self._setter(table, linked, key)
                self.variables.append(variable)
                self._sources.append((table, linked, key))
        if len(self.variables) == count:
            raise ModelError("nothing can move: these joints lie in the mirror")

    def _moves(self, table: Variables, joints: Sequence[str], axis: int) -> dict[tuple[str, int], float]:
        planes = {"xyz".index(name): position for name, position in table.mirror.items()}
        if max([axis, *planes]) >= self.frame.dimension:
            raise ModelError("z is out of the plane of a 2-D frame")
        signs: dict[str, float] = {}
        for joint, factor in zip(joints, table.factors or [1.0] * len(joints), strict=True):
            if joint not in self.frame.joints:
                raise unknown("joint", joint, self.frame.joints)
            if joint in signs:
                continue
            images = [(joint, factor)]
            for normal, position in planes.items():
                flip = -1 if normal == axis else 1
                images += [(self._image(j, normal, position), sign * flip) for j, sign in images]
            if len(set(images)) == len(dict(images)):  # else the joint is its own opposite, and stays
                signs.update(images)
        return {(joint, axis): sign for joint, sign in signs.items()}

    @cached_property
    def _tree(self) -> Any:
        from scipy.spatial import KDTree

        return KDTree(self.xy)

    def _image(self, joint: str, normal: int, position: float) -> str:
        point = np.array(self.frame.joints[joint])
        tolerance = MIRROR_TOLERANCE * (self._tree.maxes - self._tree.mins).max()
        if abs(point[normal] - position) <= tolerance / 2:
            return joint
        point[normal] = 2 * position - point[normal]
        found = [self._joints[i] for i in sorted(self._tree.query_ball_point(point, tolerance))]
        if len(found) != 1:
            there = f"there are {', '.join(found)}" if found else "there is none"
            raise ModelError(f"joint {joint!r} needs one mirror image at {point.round(9).tolist()}; {there}")
        return found[0]

    def _setter(self, table: Variables, items: Sequence[Any], key: str) -> Variable:
        present = {(table.table, item, key): self.frame.value((table.table, item, key)) for item in items}
        start, (low, high) = next(iter(present.values())), getattr(table, key)
        name = f"{key}_{'' if table.sections else table.table}{_label(items)}"
        if start == 0 and (table.scale == "log" or any(present.values())):
            raise ModelError(f"{name} is 0 in the frame; give it a value within its range")
        if low < 0 or (low == 0 and table.sections and "mass" not in key):
            raise ModelError(f"{key} cannot be as low as {low:g}")
        if table.scale == "log":
            return Variable(f"log10_{name}", (log10(low), log10(high)), log10(start), {}, present, True)
        ratios = {parameter: value / start if start else 1.0 for parameter, value in present.items()}
        return Variable(name, (low, high), start, {}, ratios)

    def _refuse_repeats(self) -> None:
        seen: set[Any] = set()
        for variable in self.variables:
            for mark, meaning in _marks(variable):
                if mark in seen:
                    raise ModelError(f"variables: {meaning} is listed twice")
                seen.add(mark)


def _marks(variable: Variable) -> Iterator[tuple[Any, str]]:
    yield variable.name, variable.name
    if variable.moves:
        yield frozenset(variable.moves), f"{variable.name}, or its mirror image,"
    for table, entry, key in variable.sets:
        yield (table, entry, key), f"{key} of {table} {entry!r}"


def _label(items: Sequence[Any]) -> str:
    return "_".join(map(str, items)) if len(items) < 4 else f"{items[0]}_to_{items[-1]}"
