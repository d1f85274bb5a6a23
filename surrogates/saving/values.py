"""A model's state as JSON values, and back.

A dataclass becomes an object of its fields. What JSON has no form for becomes an object with a key that starts
with a dollar sign.
"""

import base64
import dataclasses
import math
import zlib
from collections.abc import Collection
from typing import Literal

import numpy as np
from pydantic import BaseModel, ConfigDict, Field, JsonValue, NonNegativeInt, TypeAdapter
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_is_fitted

from surrogates.capabilities import Saveable
from surrogates.formulas import storage
from surrogates.formulas.expression import Expression
from surrogates.formulas.formula import Formula
from surrogates.numerics import default_float_errors, one_thread
from surrogates.saving.models import SAVEABLE, class_named
from surrogates.validation import column_labels

# By NumPy's kind of number. They are little-endian, and of one size, on every machine.
_TYPES = {"f": "<f8", "c": "<c16", "i": "<i8", "u": "<i8", "b": "|b1"}
_MOST_INPUTS = 100_000


class _SavedArray(BaseModel, extra="forbid"):
    dtype: Literal["<f8", "<c16", "<i8", "|b1"] = Field(alias="$array")
    shape: list[NonNegativeInt]
    crc32: int
    base64: str

    def array(self) -> np.ndarray:
        content = base64.b64decode(self.base64, validate=True)
        if zlib.crc32(content) != self.crc32:
            raise ValueError("an array is damaged: it does not match its checksum")
        return np.frombuffer(content, self.dtype).reshape(self.shape).copy()


class _SavedModel(BaseModel, extra="forbid"):
    name: str = Field(alias="$model")
    settings: dict[str, object]
    inputs: int = Field(ge=1, le=_MOST_INPUTS)
    input_names: list[str] | None
    state: object

    @default_float_errors
    def model(self) -> Saveable:
        model_class = class_named(self.name)
        model = model_class(**self.settings)
        fitted: dict[str, object] = {"n_features_in_": self.inputs}
        if self.input_names is not None:
            if len(self.input_names) != self.inputs:
                raise ValueError(f"it names {len(self.input_names)} of {self.inputs} inputs")
            fitted["feature_names_in_"] = np.array(self.input_names, object)
        vars(model).update(fitted)
        [state] = _validator(model_class.STATE).validate_python([self.state])
        with one_thread():
            model.restore(state)
        return model


def encoded(value: object) -> JsonValue:
    """A value as `json` can write it. Raises a TypeError for one that has no saved form."""
    if isinstance(value, np.generic):
        return encoded(value.item())
    if isinstance(value, float) and not math.isfinite(value):
        return {"$float": str(value)}
    if value is None or isinstance(value, bool | int | float | str):
        return value
    if isinstance(value, Formula):
        return {"$formula": storage.to_text(value)}
    if isinstance(value, Expression):
        return {"$expression": storage.expression_to_json(value)}
    if isinstance(value, BaseEstimator):
        return _encoded_model(value)
    if dataclasses.is_dataclass(value):
        return {field.name: encoded(getattr(value, field.name)) for field in dataclasses.fields(value)}
    if isinstance(value, list | tuple | set | frozenset | range):
        return [encoded(item) for item in value]
    return _encoded_array(np.asarray(value))


def decoded(fields: dict[str, JsonValue]) -> object:
    """What one JSON object stands for, once its parts are decoded: an `object_hook` for `json`."""
    if "$array" in fields:
        return _SavedArray.model_validate(fields).array()
    if "$model" in fields:
        return _SavedModel.model_validate(fields).model()
    if "$formula" in fields:
        formula, _ = storage.from_text(str(fields["$formula"]), Formula, "a formula in it")
        return formula
    if "$expression" in fields:
        return storage.expression_from_json(fields["$expression"])
    if "$float" in fields:
        return float(str(fields["$float"]))
    return fields


def _encoded_array(array: np.ndarray) -> JsonValue:
    if array.dtype.kind not in _TYPES:
        raise TypeError(f"{array!r:.80} cannot be saved.")
    dtype = _TYPES[array.dtype.kind]
    content = array.astype(dtype).tobytes()
    text = base64.b64encode(content).decode()
    return {"$array": dtype, "shape": list(array.shape), "crc32": zlib.crc32(content), "base64": text}


def _encoded_model(model: BaseEstimator) -> JsonValue:
    name = type(model).__name__
    is_saveable = name in SAVEABLE and type(model) is class_named(name)
    if not is_saveable:
        raise TypeError(f"A {name} cannot be saved. Formulas can, and so can: {', '.join(SAVEABLE)}.")
    check_is_fitted(model)
    labels = column_labels(model)
    return {
        "$model": name,
        "settings": {key: _encoded_setting(value) for key, value in model.get_params(deep=False).items()},
        "inputs": model.n_features_in_,
        "input_names": None if labels is None else [str(label) for label in labels],
        "state": encoded(model.saved_state()),
    }


def _encoded_setting(value: object) -> JsonValue:
    """A random generator's state is not kept: the fitted model does not depend on it."""
    is_generator = isinstance(value, np.random.Generator | np.random.RandomState)
    return None if is_generator else encoded(value)


def _validator(state_class: type) -> TypeAdapter[Collection[object]]:
    """It takes a state within a tuple, since pydantic lets no settings be given for a bare dataclass."""
    config = ConfigDict(arbitrary_types_allowed=True, extra="forbid")
    return TypeAdapter(tuple[state_class], config=config)  # type: ignore[valid-type]
