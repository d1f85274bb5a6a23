"""Checks on a regressor's settings. Each raises a ValueError that names the setting."""

import math
from collections.abc import Collection
from difflib import get_close_matches
from numbers import Integral, Real

import numpy as np


def check_choice(name: str, value: object, choices: Collection[str]) -> None:
    """Require one of `choices`, and suggest the nearest."""
    if isinstance(value, str) and value in choices:
        return
    nearest = get_close_matches(str(value).lower(), choices, n=1)
    suggestion = f" Did you mean {nearest[0]!r}?" if nearest else ""
    raise ValueError(f"Unknown {name} {value!r}.{suggestion} Choose from {', '.join(map(repr, choices))}.")


def check_whole(name: str, value: object, least: int = 1, most: float = math.inf) -> None:
    """Require an integer from `least` to `most`."""
    if not (isinstance(value, Integral) and least <= int(value) <= most):
        raise ValueError(f"{name} must be a whole number {_range_text(least, most)}, not {value!r}.")


def check_number(name: str, value: object, least: float = 0, most: float = math.inf) -> None:
    """Require a finite number from `least` to `most`."""
    if not (isinstance(value, Real) and math.isfinite(value) and least <= float(value) <= most):
        raise ValueError(f"{name} must be a number {_range_text(least, most)}, not {value!r}.")


def check_flag(name: str, value: object) -> None:
    """Require True or False: the text "no" would otherwise count as true."""
    if not isinstance(value, bool | np.bool_):
        raise ValueError(f"{name} must be True or False, not {value!r}.")


def response_power(response: str | float) -> float | None:
    """The power of y that a `response` setting asks for: 0 is the logarithm, and None leaves it to the fit."""
    if isinstance(response, str):
        powers = {"auto": None, "none": 1.0, "log": 0.0, "reciprocal": -1.0}
        check_choice("response", response, powers)
        return powers[response]
    check_number("response", response, least=-4, most=4)
    return float(response)


def _range_text(least: float, most: float) -> str:
    return f"of at least {least:,}" if most == math.inf else f"from {least:,} to {most:,}"
