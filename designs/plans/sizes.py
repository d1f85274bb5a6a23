"""Checks on the size of a plan."""

from numbers import Integral

MAX_VALUES = 200_000_000


def check_count(name: str, value: object, least: int = 1) -> None:
    if not isinstance(value, Integral) or int(value) < least:
        raise ValueError(f"{name} must be a whole number of at least {least}, not {value!r}")


def check_size(points: int, k: int) -> None:
    if int(points) * int(k) > MAX_VALUES:
        raise ValueError(f"a plan of {points:,} points and {k:,} inputs is past the limit of {MAX_VALUES:,} values")
