"""The names of columns, as people vary them."""

import re
from functools import lru_cache

from designs.tables.units import unit_sizes

# The last pair of brackets, which may hold another pair, as in `k [W/(m K)]`.
_IN_BRACKETS = re.compile(r"(?P<name>.+?)[(\[（](?P<unit>(?:[^()\[\]（）]|\([^()]*\))*)[)\]）]")
_SUFFIX = re.compile(r"(?P<name>.+?)[\s_,/](?:\s?in\s)?\s?(?P<unit>[^\s_,]+)")
_ORDINARY_SUFFIXES = ("g", "n", "s", "t", "in")  # Units, but more often part of a name such as `T_in`.
_LONGEST_NAME = 200


def fold(name: str) -> str:
    """A name without its letter case, spaces and underscores."""
    return "".join(name.casefold().replace("_", " ").split())


def split_unit(header: str) -> tuple[str, str]:
    """The name and the unit in a header such as `x (mm)`, `x [mm]` or `x_mm`. The unit is empty if it has none."""
    if len(header) > _LONGEST_NAME:
        return header, ""
    if found := _IN_BRACKETS.fullmatch(header):
        return found["name"].strip(), found["unit"].strip()
    if header.endswith("%"):
        return header.removesuffix("%").rstrip(" _,/"), "%"
    found = _SUFFIX.fullmatch(header)
    if found and found["unit"].casefold() not in _ORDINARY_SUFFIXES and unit_sizes(found["unit"]):
        return found["name"].strip(), found["unit"]
    return header, ""


@lru_cache(maxsize=4096)
def bare(header: str) -> str:
    """A header's letters and digits, without its unit and its letter case."""
    name, _ = split_unit(header)
    return re.sub(r"[\W_]", "", name.casefold())


def matching(name: str, headers: list[str]) -> list[str]:
    """The headers that `name` may mean: itself, or else whatever its case and spacing, or else with a unit added."""
    if name in headers:
        return [name]
    alike = [header for header in headers if fold(header) == fold(name)]
    _, unit = split_unit(name)
    if alike or unit or not bare(name):
        return alike
    return [header for header in headers if bare(header) == bare(name)]
