"""A whole model: a frame, what to measure on it, and what a design may change."""

from collections.abc import Iterable, Mapping
from functools import cached_property
from typing import TYPE_CHECKING, Annotated, Any, Literal, Self, TypeVar

import numpy as np
from numpy.typing import ArrayLike
from pydantic import BeforeValidator, Field, model_validator

from designs.frames.constraints import Limit
from designs.frames.keys import Count, Whole
from designs.frames.quantities import Quantity
from designs.frames.results import Output
from designs.frames.variables import DesignMap, Variables
from truss.errors import ModelError, unknown, within
from truss.model.frame import Frame
from truss.model.table import NonNegative, Number, Table

if TYPE_CHECKING:
    from designs.problems.problem import Problem

Named = TypeVar("Named", bound=Quantity)


def _statistic(value: Any) -> Any:
    if value == "mean" or (type(value) in (int, float) and 1 <= value <= 100):
        return value
    raise ModelError(f'expected "mean" or a percentile from 1 to 100, such as 95; got {value!r}')


class Tolerance(Table):
    """Half-widths of independent, uniform build errors.

    `joints` is a length, on every coordinate of each joint that a design moves: by default 1 % of the
    median member. `values` is a fraction of each value that a design sets. With `robust`, the search
    minimises that statistic of `samples` builds.
    """

    joints: NonNegative | None = None
    values: Annotated[Number, Field(ge=0, lt=1)] = 0.01
    robust: Annotated[Literal["mean"] | float, BeforeValidator(_statistic)] | None = None
    samples: Annotated[Count, Field(ge=2, le=100_000)] = 32


class Pareto(Quantity):
    """A second objective, and how many `designs` to seek along the trade-off."""

    designs: Annotated[Count, Field(ge=2, le=1000)] = 8


class Settings(Table):
    """How `quietframe optimize` searches, unless its options say otherwise."""

    method: str = "auto"
    budget: Count | None = None
    seed: Whole = 0
    batch_size: Count = 1


class Model(Table):
    """A frame with the design tables of a model file, as dictionaries or as objects."""

    title: str | None = None
    frame: Frame
    objective: Quantity | None = None
    results: tuple[Output, ...] = ()
    variables: tuple[Variables, ...] = ()
    constraints: tuple[Limit, ...] = ()
    tolerance: Tolerance = Tolerance()
    pareto: Pareto | None = None
    study: Settings = Settings()

    @classmethod
    def from_tables(cls, tables: Mapping[str, Any]) -> Self:
        """The model that a file's tables state, with the frame's tables at the top level."""
        own = [key for key in cls.model_fields if key != "frame"]
        fields = Frame.model_fields | {key: cls.model_fields[key] for key in own}
        for key, table in tables.items():
            if key not in fields:
                raise unknown("key", key, fields)
            if isinstance(table, Mapping) and fields[key].default == ():
                raise ModelError(f"{key} is a list of tables: in TOML, head each with [[{key}]]")
            if isinstance(table, list) and fields[key].default != ():
                raise ModelError(f"{key} is given once and is not a list: in TOML, never [[{key}]]")
        frame = Frame(**{key: table for key, table in tables.items() if key not in own})
        return cls(frame=frame, **{key: table for key, table in tables.items() if key in own})

    def to_tables(self) -> dict[str, Any]:
        tables = self.to_dict()
        return tables.pop("frame") | tables

    def problem(self) -> "Problem":
        """The problem for `minimize`: a `FrameProblem`, made robust if the tolerance asks for that."""
        from designs.frames.problem import FrameProblem

        problem, tolerance = FrameProblem(self), self.tolerance
        return problem if tolerance.robust is None else problem.robust(tolerance.robust, tolerance.samples)

    def frame_at(self, x: ArrayLike) -> Frame:
        """The frame of a design."""
        design = np.asarray(x, float)
        if design.shape != self.design_map.start.shape:
            raise ModelError(f"a design has {len(self.design_map.start)} values; got shape {design.shape}")
        return self.frame.moved(self.design_map.coordinates(design), self.design_map.values(design))

    def at(self, x: ArrayLike) -> Self:
        """The model of a design. Its variables and constraints allow the same frames as this one's."""
        return self.replace(
            frame=self.frame_at(x),
            variables=self.design_map.seen_from(np.asarray(x, float)),
            constraints=[limit.absolute(self.design_map) for limit in self.constraints],
            tolerance=self.tolerance.replace(joints=self.joint_tolerance),
        )

    @cached_property
    def design_map(self) -> DesignMap:
        return DesignMap(self.frame, self.variables)

    @property
    def joint_tolerance(self) -> float:
        if self.tolerance.joints is not None:
            return self.tolerance.joints
        return float(f"{np.median(self.frame.lengths) / 100:.2g}") if self.frame.members else 0.0

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        quantities = {"objective": self.objective, "pareto": self.pareto}
        for table in ("results", "constraints"):
            quantities |= {f"{table}[{index}]": entry for index, entry in enumerate(getattr(self, table))}
        for place, quantity in quantities.items():
            if quantity is not None:
                with within(place):
                    quantity.check_names(self.frame)
        _ = self.design_map
        return self


def by_name(quantities: Iterable[Named]) -> dict[str, Named]:
    """Under their labels, numbered where those repeat."""
    named: dict[str, Named] = {}
    for quantity in quantities:
        name, count = quantity.label, 1
        while name in named:
            count += 1
            name = f"{quantity.label} {count}"
        named[name] = quantity
    return named
