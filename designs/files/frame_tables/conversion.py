"""From the units in the tables' headers to the model's. Where either is in doubt, the tables are refused."""

from math import isclose
from typing import NamedTuple

from designs.files.frame_tables import columns
from designs.files.frame_tables.parts import PartsTable
from designs.files.parsing import Tables
from designs.tables.units import PURE_NUMBER, Dimension, unit_sizes, units_named
from truss.errors import ModelError, unknown
from truss.model.units import UNIT_SYSTEMS, Units

DEFAULT_UNITS: Units = "m-kg-s"
NO_UNIT = ("", "-", "–", "1")
#: The tables of a model that hold no number with a unit.
UNITLESS_TABLES = {"title", "members", "supports", "ties", "study"}


class StatedUnit(NamedTuple):
    """A column that says what its unit is, with the size of that unit in SI."""

    parts: PartsTable
    name: str
    size: float

    def __str__(self) -> str:
        header = self.parts.table.column(self.name)
        return f"{header!r} in {self.parts.table.unit(header)}" if header in self.parts.table.unit_row else repr(header)

    def scale(self, units: Units) -> float:
        """The factor that turns its numbers into these units."""
        return self.size / columns.DIMENSIONS[self.name].size_in(UNIT_SYSTEMS[units])

    def is_in(self, units: Units) -> bool:
        """Whether its numbers need no conversion."""
        return isclose(self.scale(units), 1.0)


class CaptionedUnit(NamedTuple):
    """A unit in a title or a footnote. It is too loosely tied to the columns to convert them by."""

    parts: PartsTable
    text: str
    dimension: Dimension
    size: float

    def is_in(self, units: Units) -> bool:
        """Whether it belongs to this system."""
        return isclose(self.size, self.dimension.size_in(UNIT_SYSTEMS[units]))


def convert_units(tables: list[PartsTable], base: Tables) -> tuple[Units | None, list[str]]:
    """Set each table's `scales`. Returns the model's units, unless nothing states any, and notes."""
    stated = [unit for parts in tables for unit in _stated_units(parts)]
    captioned = [unit for parts in tables for unit in _captioned_units(parts)]
    if not stated and not captioned:
        return None, []
    units = _model_units(stated, captioned, base)
    for caption in captioned:
        if not caption.is_in(units):
            raise ModelError(
                f"{caption.parts.source} says {caption.text!r:.80}, but the model is taken to be in {units}: "
                "state each column's unit in its header, as in x (mm), or the model's own with --units"
            )
    foreign = [unit for unit in stated if not unit.is_in(units)]

    # A table with no units at all is in the model's, but only if the model says which those are.
    if foreign and "units" not in base:
        for parts in tables:
            _require_every_unit(parts, foreign[0], units)
    for unit in foreign:
        _require_every_unit(unit.parts, unit, units)
        unit.parts.scales[unit.name] = unit.scale(units)
    notes = []
    if foreign:
        notes.append(f"converted to {units}: {', '.join(map(str, foreign))}")
    elif "units" not in base and units != DEFAULT_UNITS:
        notes.append(f"the model's units are {units}, as the tables' are")
    return units, notes


def _stated_units(parts: PartsTable) -> list[StatedUnit]:
    stated = []
    for name in parts.measured:
        text = parts.table.unit(name)
        if text in NO_UNIT:
            continue
        dimension = columns.DIMENSIONS[name]
        sizes = unit_sizes(text)
        if dimension not in sizes or dimension == PURE_NUMBER:
            raise ModelError(
                f"{parts.source}, column {parts.table.column(name)!r}: {text!r} is no known unit of {name}"
            )
        stated.append(StatedUnit(parts, name, sizes[dimension]))
    return stated


def _captioned_units(parts: PartsTable) -> list[CaptionedUnit]:
    """The units in a table's captions that could be those of a column which states none."""
    unstated = {columns.DIMENSIONS[name] for name in parts.dimensioned if parts.table.unit(name) in NO_UNIT}
    found = []
    for caption in parts.captions:
        for text in units_named(caption):
            sizes = unit_sizes(text)
            found += [
                CaptionedUnit(parts, caption, dimension, sizes[dimension]) for dimension in sizes.keys() & unstated
            ]
    return found


def _model_units(stated: list[StatedUnit], captioned: list[CaptionedUnit], base: Tables) -> Units:
    """Those that the base states; or else, if the tables hold all the numbers, the ones nearest to theirs."""
    if "units" in base:
        if str(base["units"]) not in UNIT_SYSTEMS:
            raise unknown("system of units", base["units"], UNIT_SYSTEMS)
        return base["units"]
    if base.keys() <= UNITLESS_TABLES:
        named: list[StatedUnit | CaptionedUnit] = [*stated, *captioned]
        return max(UNIT_SYSTEMS, key=lambda units: sum(unit.is_in(units) for unit in named))
    for unit in stated:
        if not unit.is_in(DEFAULT_UNITS):
            raise ModelError(
                f"{unit.parts.source} has the column {unit}, but the model does not state its own units: "
                f'give it units = "m-kg-s", "mm-t-s" or "in-lbf-s" (or --units), and the table is converted to them'
            )
    return DEFAULT_UNITS


def _require_every_unit(parts: PartsTable, foreign: StatedUnit, units: Units) -> None:
    unstated = [parts.table.column(name) for name in parts.dimensioned if parts.table.unit(name) in NO_UNIT]
    if unstated:
        raise ModelError(
            f"{parts.source}: state the units of {', '.join(map(repr, unstated))} too, since {foreign} must be "
            f"converted to {units}; or use one consistent set of units"
        )
