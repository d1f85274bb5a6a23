"""A formula's saved form: JSON that holds numbers and operators' names, never code."""

import json
import tempfile
from os import PathLike
from pathlib import Path
from typing import Literal, Self

import numpy as np
from pydantic import BaseModel, ConfigDict, Field, ValidationError, field_validator, model_validator

from surrogates.formulas.expression import NAMES, OPCODES, Expression
from surrogates.formulas.formula import Formula
from surrogates.kernels.programs import ADD, INPUT, NODE, POWER

VERSION = 1
MOST_BYTES = 20_000_000
MOST_NODES = 200  # In one term.


class _Record(BaseModel):
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False, strict=True)


class _Node(_Record):
    op: str
    column: int = Field(0, ge=0, lt=2**31)
    value: float = 1.0
    scale: float = 1.0
    free: bool = False

    @field_validator("op")
    @classmethod
    def _known(cls, op: str) -> str:
        if op not in OPCODES:
            raise ValueError(f"unknown operator {op!r}")
        return op


class _Term(_Record):
    weight: float
    postfix: list[_Node] = Field(max_length=MOST_NODES)

    @model_validator(mode="after")
    def _well_formed(self) -> Self:
        ops = np.array([OPCODES[node.op] for node in self.postfix])
        depth = np.cumsum(np.select([ops < ADD, ops < POWER], [1, -1]))
        if INPUT not in ops or depth.min() < 1 or depth[-1] != 1:
            raise ValueError("the nodes do not form one postfix expression of an input")
        return self


class _Input(_Record):
    name: str
    bounds: tuple[float, float]
    training_range: tuple[float, float]


class _File(_Record):
    format: Literal["quietframe formula"]
    version: int
    target: str
    inputs: list[_Input] = Field(min_length=1)
    power: float
    intercept: float
    terms: list[_Term]

    @field_validator("version")
    @classmethod
    def _readable(cls, version: int) -> int:
        if version != VERSION:
            raise ValueError(f"this release reads version {VERSION}, not {version}")
        return version

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if len({entry.name for entry in self.inputs}) < len(self.inputs):
            raise ValueError("two inputs have one name")
        for entry in self.inputs:
            if entry.bounds[0] > entry.bounds[1]:
                raise ValueError(f"the bounds of {entry.name!r} descend")
        if any(node.column >= len(self.inputs) for term in self.terms for node in term.postfix):
            raise ValueError(f"a term reads a column beyond the {len(self.inputs)} inputs")
        return self


def save(formula: Formula, path: str | PathLike[str]) -> None:
    record = _File(
        format="quietframe formula",
        version=VERSION,
        target=formula.target,
        inputs=[
            _Input(name=name, bounds=tuple(bounds), training_range=tuple(box))
            for name, bounds, box in zip(
                formula.names, formula.bounds.tolist(), formula.training_box.tolist(), strict=True
            )
        ],
        power=formula.power,
        intercept=formula.intercept,
        terms=[
            _Term(
                weight=weight,
                postfix=[
                    _Node(op=NAMES[op], free=free, column=column, value=value, scale=scale)
                    for op, free, column, value, scale in term.nodes.tolist()
                ],
            )
            for term, weight in zip(formula.terms, formula.weights.tolist(), strict=True)
        ],
    )
    text = json.dumps(record.model_dump(exclude_defaults=True), indent=1, ensure_ascii=False)
    # Written beside the target and moved over it, so that a failed write loses nothing.
    target = Path(path)
    with tempfile.TemporaryDirectory(dir=target.parent) as folder:
        draft = Path(folder, target.name)
        draft.write_text(text + "\n", encoding="utf-8")
        draft.replace(target)


def load(path: str | PathLike[str]) -> Formula:
    if Path(path).stat().st_size > MOST_BYTES:
        raise ValueError(f"{path} is larger than any saved formula ({MOST_BYTES:,} bytes).")
    try:
        record = _File.model_validate_json(Path(path).read_text(encoding="utf-8-sig"))
    except UnicodeDecodeError as error:
        raise ValueError(f"{path} is not a saved formula: it is not UTF-8 text.") from error
    except ValidationError as error:
        fault = min(error.errors(), key=lambda fault: fault["loc"][:1] not in (("format",), ("version",)))
        place = ".".join(map(str, fault["loc"])) or "the file"
        reason = fault["msg"].removeprefix("Value error, ")
        raise ValueError(f"{path} cannot be read as a saved formula. In {place}: {reason}.") from error
    formula = Formula(
        terms=tuple(
            Expression(np.array([(OPCODES[n.op], n.free, n.column, n.value, n.scale) for n in term.postfix], NODE))
            for term in record.terms
        ),
        weights=np.array([term.weight for term in record.terms]),
        intercept=record.intercept,
        bounds=np.array([entry.bounds for entry in record.inputs]),
        training_box=np.array([entry.training_range for entry in record.inputs]),
        names=tuple(entry.name for entry in record.inputs),
        power=record.power,
        target=record.target,
    )
    if not formula.is_finite():
        raise ValueError(f"The formula in {path} has a pole or an overflow within its own bounds.")
    return formula
