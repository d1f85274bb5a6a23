"""A formula's saved form: JSON that holds numbers and operators' names, never code."""

import json
from pathlib import Path
from typing import Literal, Self, TypeVar

import numpy as np
from pydantic import BaseModel, ConfigDict, Field, ValidationError, field_validator, model_validator

from surrogates.files import FilePath, write_whole
from surrogates.formulas.expression import Expression
from surrogates.formulas.nodes import OPCODE_NAMES, OPCODES, ProgramNode, pack, unpack
from surrogates.formulas.numeric import NumericFormula
from surrogates.kernels.programs import ARITY, INPUT

VERSION = 1
MOST_BYTES = 20_000_000
MOST_NODES = 200  # In one term.

AnyFormula = TypeVar("AnyFormula", bound=NumericFormula)


class _SavedPart(BaseModel):
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False, strict=True)


class _SavedNode(_SavedPart):
    op: str
    column: int = Field(0, ge=0, lt=2**31)
    value: float = 1.0
    scale: float = 1.0
    free: bool = False

    @classmethod
    def of(cls, node: ProgramNode) -> Self:
        return cls(op=OPCODE_NAMES[node.op], free=node.free, column=node.column, value=node.value, scale=node.scale)

    def node(self) -> ProgramNode:
        return ProgramNode(OPCODES[self.op], self.free, self.column, self.value, self.scale)

    @field_validator("op")
    @classmethod
    def _known(cls, op: str) -> str:
        if op not in OPCODES:
            raise ValueError(f"unknown operator {op!r}")
        return op


class _SavedTerm(_SavedPart):
    weight: float
    postfix: list[_SavedNode] = Field(max_length=MOST_NODES)

    @classmethod
    def of(cls, term: Expression, weight: float) -> Self:
        return cls(weight=weight, postfix=[_SavedNode.of(node) for node in unpack(term.nodes)])

    def expression(self) -> Expression:
        return Expression(pack(saved.node() for saved in self.postfix))

    @model_validator(mode="after")
    def _well_formed(self) -> Self:
        """The kernels trust their programs, so each operator must find its arguments, and one result remain."""
        ops = [OPCODES[node.op] for node in self.postfix]
        results_waiting = np.cumsum(1 - ARITY[ops])
        if INPUT not in ops or results_waiting.min() < 1 or results_waiting[-1] != 1:
            raise ValueError("the nodes do not form one postfix expression of an input")
        return self


class _SavedInput(_SavedPart):
    name: str
    bounds: tuple[float, float]
    training_range: tuple[float, float]


class _SavedFormula(_SavedPart):
    format: Literal["quietframe formula"]
    version: int
    target: str
    inputs: list[_SavedInput] = Field(min_length=1)
    power: float
    intercept: float
    terms: list[_SavedTerm]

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
            low, high = entry.bounds
            if low > high:
                raise ValueError(f"the bounds of {entry.name!r} descend")
        for term in self.terms:
            if any(node.column >= len(self.inputs) for node in term.postfix):
                raise ValueError(f"a term reads a column beyond the {len(self.inputs)} inputs")
        return self


def save(formula: NumericFormula, path: FilePath) -> None:
    """Write the file whole or not at all."""
    inputs = zip(formula.names, formula.bounds.tolist(), formula.training_box.tolist(), strict=True)
    terms = zip(formula.terms, formula.weights.tolist(), strict=True)
    saved = _SavedFormula(
        format="quietframe formula",
        version=VERSION,
        target=formula.target,
        inputs=[
            _SavedInput(name=name, bounds=tuple(bounds), training_range=tuple(box)) for name, bounds, box in inputs
        ],
        power=formula.power,
        intercept=formula.intercept,
        terms=[_SavedTerm.of(term, weight) for term, weight in terms],
    )
    text = json.dumps(saved.model_dump(exclude_defaults=True), indent=1, ensure_ascii=False)
    write_whole(path, f"{text}\n".encode())


def load(path: FilePath, formula_class: type[AnyFormula]) -> AnyFormula:
    """Read a file as a `formula_class`, and prove again that the formula is finite within its bounds."""
    saved = _read(path)
    formula = formula_class(
        terms=tuple(term.expression() for term in saved.terms),
        weights=np.array([term.weight for term in saved.terms]),
        intercept=saved.intercept,
        bounds=np.array([entry.bounds for entry in saved.inputs]),
        training_box=np.array([entry.training_range for entry in saved.inputs]),
        names=tuple(entry.name for entry in saved.inputs),
        power=saved.power,
        target=saved.target,
    )
    if not formula.is_finite():
        raise ValueError(f"The formula in {path} has a pole or an overflow within its own bounds.")
    return formula


def _read(path: FilePath) -> _SavedFormula:
    if Path(path).stat().st_size > MOST_BYTES:
        raise ValueError(f"{path} is larger than any saved formula ({MOST_BYTES:,} bytes).")
    try:
        return _SavedFormula.model_validate_json(Path(path).read_text(encoding="utf-8-sig"))
    except UnicodeDecodeError as error:
        raise ValueError(f"{path} is not a saved formula: it is not UTF-8 text.") from error
    except ValidationError as error:
        raise ValueError(f"{path} cannot be read as a saved formula. {_main_fault(error)}") from error


def _main_fault(error: ValidationError) -> str:
    """A wrong format or version explains every other fault, so it is the one to report."""
    faults = error.errors()
    of_header = [fault for fault in faults if fault["loc"] in (("format",), ("version",))]
    fault = (of_header or faults)[0]
    place = ".".join(map(str, fault["loc"])) or "the file"
    reason = fault["msg"].removeprefix("Value error, ")
    return f"In {place}: {reason}."
