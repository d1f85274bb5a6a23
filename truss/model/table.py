"""What every table of a model shares: strict keys, finite numbers and errors that name the culprit."""

from collections.abc import Mapping
from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError, model_validator

from truss.errors import ModelError, unknown

Dof = Literal["ux", "uy", "uz", "rx", "ry", "rz"]
DOFS: dict[int, tuple[Dof, ...]] = {2: ("ux", "uy", "rz"), 3: ("ux", "uy", "uz", "rx", "ry", "rz")}
DOF_INDEX: dict[str, int] = {dof: index for index, dof in enumerate(DOFS[3])}
FORCES = ("fx", "fy", "fz", "mx", "my", "mz")
MAX_PROBLEMS_SHOWN = 5


def _not_boolean(value: Any) -> Any:
    if isinstance(value, bool):
        raise ValueError(f"expected a number, not {str(value).lower()}")
    return value


Number = Annotated[float, BeforeValidator(_not_boolean)]
Positive = Annotated[Number, Field(gt=0)]
NonNegative = Annotated[Number, Field(ge=0)]
Fraction = Annotated[Number, Field(ge=0, le=1)]
Vector = tuple[Number, ...]


class Table(BaseModel):
    """A table of a model file. Its keyword arguments are the file's keys."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, coerce_numbers_to_str=True)

    def __init__(self, /, **keys: Any) -> None:
        try:
            super().__init__(**keys)
        except ValidationError as error:
            problems = [_describe(problem) for problem in error.errors()[:MAX_PROBLEMS_SHOWN]]
            raise ModelError("; ".join(problems)) from None

    @model_validator(mode="before")
    @classmethod
    def _known_keys(cls, keys: Any) -> Any:
        if isinstance(keys, Mapping):
            for key in keys:
                if key not in cls.model_fields:
                    raise unknown("key", key, cls.model_fields)
        return keys

    def replace(self, **changes: Any) -> Self:
        """A validated copy with some keys changed."""
        return type(self)(**{key: getattr(self, key) for key in self.model_fields_set} | changes)

    def to_dict(self) -> dict[str, Any]:
        """The keys as plain data, ready to be written as TOML or JSON."""
        return self.model_dump(mode="json", exclude_defaults=True)

    def given(self, *keys: str) -> list[str]:
        """Those of `keys` that have a value."""
        return [key for key in keys if getattr(self, key) is not None]

    def one_of(self, *keys: str) -> str:
        """The one of `keys` that has a value."""
        given = self.given(*keys)
        if len(given) != 1:
            raise ModelError(f"give exactly one of {', '.join(keys)}")
        return given[0]


def _describe(problem: Mapping[str, Any]) -> str:
    place = "".join(f"[{step}]" if isinstance(step, int) else f".{step}" for step in problem["loc"])[1:]
    if problem["type"] == "value_error":
        cause = str(problem["ctx"]["error"])
    elif problem["type"] == "missing":
        cause = "missing"
    else:
        cause = f"{problem['msg'].removeprefix('Input ')}, got {problem['input']!r:.60}"
        cause = cause.replace("valid tuple", "list").replace("valid dictionary", "table")
    return f"{place}: {cause}" if place else cause
