"""A formula's saved form: JSON that holds numbers and operators' names, never code."""

import json
from pathlib import Path
from typing import Literal, Self, TypeVar

import numpy as np
from pydantic import BaseModel, ConfigDict, Field, JsonValue, ValidationError, field_validator, model_validator

from surrogates.columns import Column, Columns
from surrogates.files import FilePath, write_whole
from surrogates.formulas.expression import Expression
from surrogates.formulas.nodes import OPCODE_NAMES, OPCODES, ProgramNode, pack, unpack
from surrogates.formulas.numeric import NumericFormula
from surrogates.kernels.programs import ARITY, INPUT

VERSION = 2  # It added `columns`. A formula that needs none is still written as version 1.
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


class _SavedExpression(_SavedPart):
    postfix: list[_SavedNode] = Field(min_length=1, max_length=MOST_NODES)

    def expression(self) -> Expression:
        return Expression(pack(saved.node() for saved in self.postfix))

    @model_validator(mode="after")
    def _well_formed(self) -> Self:
        """The kernels trust their programs, so each operator must find its arguments, and one result remain."""
        ops = [OPCODES[node.op] for node in self.postfix]
        results_waiting = np.cumsum(1 - ARITY[ops])
        if results_waiting.min() < 1 or results_waiting[-1] != 1:
            raise ValueError("the nodes do not form one postfix expression")
        return self


class _SavedTerm(_SavedExpression):
    weight: float

    @model_validator(mode="after")
    def _varies(self) -> Self:
        if not any(OPCODES[node.op] == INPUT for node in self.postfix):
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
    columns: Columns | None = None

    @field_validator("version")
    @classmethod
    def _readable(cls, version: int) -> int:
        if not 1 <= version <= VERSION:
            raise ValueError(f"this release reads versions 1 to {VERSION}, not {version}")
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
        if self.columns is not None:
            self.columns.check([len(self.inputs)])
        return self


def save(formula: NumericFormula, path: FilePath) -> None:
    """Write the file whole or not at all."""
    write_whole(path, f"{to_text(formula)}\n".encode())


def load(path: FilePath, formula_class: type[AnyFormula]) -> AnyFormula:
    """Read a file as a `formula_class`."""
    _check_size(Path(path).stat().st_size, path)
    try:
        text = Path(path).read_text(encoding="utf-8-sig")
    except UnicodeDecodeError as error:
        raise ValueError(f"{path} is not a saved formula: it is not UTF-8 text.") from error
    formula, _ = from_text(text, formula_class, path)
    return formula


def to_text(formula: NumericFormula, columns: Columns | None = None) -> str:
    """The formula's JSON, with the `columns` of its table if they say more than its own names do."""
    if columns == _named_columns(formula):
        columns = None
    inputs = zip(formula.names, formula.bounds.tolist(), formula.training_box.tolist(), strict=True)
    terms = zip(formula.terms, formula.weights.tolist(), strict=True)
    saved = _SavedFormula(
        format="quietframe formula",
        version=1 if columns is None else VERSION,
        target=formula.target,
        inputs=[
            _SavedInput(name=name, bounds=tuple(bounds), training_range=tuple(box)) for name, bounds, box in inputs
        ],
        power=formula.power,
        intercept=formula.intercept,
        terms=[_SavedTerm(weight=weight, postfix=_saved_nodes(term)) for term, weight in terms],
        columns=columns,
    )
    return json.dumps(saved.model_dump(exclude_defaults=True), indent=1, ensure_ascii=False)


def from_text(text: str, formula_class: type[AnyFormula], source: FilePath) -> tuple[AnyFormula, Columns]:
    """The inverse of `to_text`. It proves again that the formula is finite within its bounds."""
    _check_size(len(text), source)
    try:
        saved = _SavedFormula.model_validate_json(text)
    except ValidationError as error:
        raise ValueError(f"{source} cannot be read as a saved formula. {main_fault(error)}") from error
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
        raise ValueError(f"The formula in {source} has a pole or an overflow within its own bounds.")
    return formula, saved.columns or _named_columns(formula)


def expression_to_json(expression: Expression) -> JsonValue:
    """One expression, for the saved form of another kind of model."""
    return _SavedExpression(postfix=_saved_nodes(expression)).model_dump(exclude_defaults=True)


def expression_from_json(value: JsonValue) -> Expression:
    """The inverse of `expression_to_json`. Raises a ValidationError unless the kernels can safely run it."""
    return _SavedExpression.model_validate(value).expression()


def _saved_nodes(expression: Expression) -> list[_SavedNode]:
    return [_SavedNode.of(node) for node in unpack(expression.nodes)]


def _named_columns(formula: NumericFormula) -> Columns:
    return Columns(tuple(map(Column, formula.names)), (Column(formula.target),))


def _check_size(size: int, source: FilePath) -> None:
    if size > MOST_BYTES:
        raise ValueError(f"{source} is larger than any saved formula ({MOST_BYTES:,} bytes).")


def main_fault(error: ValidationError) -> str:
    """A wrong format or version explains every other fault, so it is the one to report."""
    faults = error.errors()
    of_header = [fault for fault in faults if fault["loc"] in (("format",), ("version",))]
    fault = (of_header or faults)[0]
    place = ".".join(map(str, fault["loc"])) or "the file"
    reason = fault["msg"].removeprefix("Value error, ")
    return f"In {place}: {reason}."
