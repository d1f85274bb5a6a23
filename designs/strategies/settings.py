"""Checks of the strategies' settings, which are frozen dataclasses."""

import math
from dataclasses import fields
from numbers import Real
from typing import TYPE_CHECKING, Literal, get_args, get_origin

from truss.errors import whole_number

if TYPE_CHECKING:
    from _typeshed import DataclassInstance

MOST = 1_000_000  # Of any count.


def require(condition: bool, message: str) -> None:
    """Raise a ValueError with `message`, unless the condition holds."""
    if not condition:
        raise ValueError(message)


def check_count(settings: "DataclassInstance", name: str, least: int = 1) -> None:
    """Refuse a field unless it is a whole number, and make it an int."""
    object.__setattr__(settings, name, whole_number(name, vars(settings)[name], least, MOST))


def check_fields(settings: "DataclassInstance") -> None:
    """Check each field by its type: an int is a count, a float is not negative, and a Literal is one of its own."""
    for setting in fields(settings):
        name = setting.name
        value = vars(settings)[name]
        if name == "share":
            require(isinstance(value, Real) and 0 < float(value) <= 1, f"share must lie in (0, 1], not {value!r}")
        elif setting.type is int:
            check_count(settings, name)
        elif setting.type is float:
            is_size = isinstance(value, Real) and 0 <= float(value) < math.inf
            require(is_size, f"{name} must be zero or more, not {value!r}")
        elif get_origin(setting.type) is Literal:
            choices = get_args(setting.type)
            require(value in choices, f"{name} is one of {', '.join(choices)}, not {value!r}")
