"""Checks on the size of a plan."""

from truss.errors import whole_number

MAX_VALUES = 200_000_000


def count_of(name: str, value: object, least: int = 1) -> int:
    """`value` as an int. Raises a ValueError that names it, unless it is a count that a plan could have."""
    return whole_number(name, value, least, MAX_VALUES)


def check_size(points: int, k: int) -> None:
    """Refuse a plan of so many points and inputs, if it is too large to hold."""
    if points * k > MAX_VALUES:
        raise ValueError(f"a plan of {points:,} points and {k:,} inputs is past the limit of {MAX_VALUES:,} values")
