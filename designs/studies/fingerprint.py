"""Tells one objective from another without evaluating either."""

import hashlib
import inspect
import os
import sys
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from enum import Enum
from functools import cached_property, partial
from pathlib import PurePath
from types import CodeType, FunctionType, MethodType, ModuleType
from typing import Any

import numpy as np
import pandas as pd
import scipy.sparse

from designs.problems.problem import Problem
from designs.studies.reads import Chain, reads

_OURS = {"designs", "surrogates", "truss"}
_PLAIN_OBJECTS = {"argparse", "types", "truss"}


def fingerprint_of(*functions: Callable[..., Any]) -> str:
    """A digest of the functions' code, and of the variables and functions that their values depend on."""
    text = repr([list(_traits(function, {})) for function in functions])
    return hashlib.sha256(text.encode()).hexdigest()[:16]


def _traits(item: Any, seen: dict[Any, Any]) -> Iterator[Any]:
    if isinstance(item, int | float | complex | str | bytes | range | Enum | None):
        yield item
    elif isinstance(item, np.ndarray | np.generic) and item.dtype.kind != "O":
        yield hashlib.sha256(item.tobytes()).hexdigest()
    elif isinstance(item, set | frozenset):
        yield sorted(repr(list(_traits(member, {}))) for member in item)
    elif isinstance(item, PurePath):
        yield item.name if item.suffix else "folder"
    elif isinstance(item, Problem):
        yield item.fingerprint
    elif (key := item if isinstance(item, MethodType) else id(item)) not in seen and item is not os.environ:
        # Functions are visited once; holding them keeps their ids from being reused.
        inner = seen if callable(item) else seen.copy()
        inner[key] = item
        for part in _parts(item):
            yield from _traits(part, inner)


def _parts(item: Any) -> list[Any]:
    if isinstance(item, list | tuple | np.ndarray):
        return list(item.flat if isinstance(item, np.ndarray) else item)
    if isinstance(item, Mapping):
        return sorted(item.items(), key=lambda pair: pair[0] if isinstance(pair[0], str) else "")
    if isinstance(item, pd.DataFrame | pd.Series):
        return [item.to_numpy()]
    if scipy.sparse.issparse(item):
        return list(scipy.sparse.find(item))
    if isinstance(item, CodeType):
        return [item.co_code, item.co_names, item.co_consts]
    if isinstance(item, partial):
        return _call(item.func, item.args, item.keywords)
    if isinstance(item, ModuleType):
        return [item.__name__]
    if isinstance(item, type) and not _is_library(item.__module__):
        return [each for each in vars(item).values() if _is_parameter(each)]
    if callable(item):
        return _call(item, (), {})
    return _attributes(item)


def _call(function: Any, arguments: tuple[Any, ...], keywords: dict[str, Any]) -> list[Any]:
    if isinstance(function, MethodType):
        function, arguments = function.__func__, (function.__self__, *arguments)
    elif isinstance(call := type(function).__call__, FunctionType) and not hasattr(function, "__wrapped__"):
        function, arguments = call, (function, *arguments)
    if not isinstance(function, FunctionType) or _is_library(function.__module__):
        name = getattr(function, "__name__", type(function).__name__)
        owned = [_attributes(each) if callable(each) and not _is_parameter(each) else each for each in arguments]
        wrapped = getattr(function, "__wrapped__", None)
        captured = [value for value in _captured(function).values() if _is_parameter(value)]
        return [name, owned, keywords, captured, wrapped]
    given = inspect.signature(function, follow_wrapped=False).bind_partial(*arguments, **keywords)
    given.apply_defaults()
    code = function.__code__
    local = {*code.co_varnames, *code.co_cellvars}
    variables = {name: value for name, value in function.__globals__.items() if name not in local}
    variables |= _captured(function) | given.arguments
    parts: list[Any] = [code]
    for chain, flows in sorted(reads(function).items(), key=repr):
        if chain[0] in variables:
            value = _follow(variables[chain[0]], chain[1:])
            parts += [value] if flows or _is_parameter(value) else []
    return parts


def _captured(function: Any) -> dict[str, Any]:
    values = {}
    if isinstance(function, FunctionType):
        for name, cell in zip(function.__code__.co_freevars, function.__closure__ or (), strict=True):
            with suppress(ValueError):  # Not assigned yet.
                values[name] = cell.cell_contents
    return values


def _follow(value: Any, keys: Chain) -> Any:
    """As far along `keys` as can be gone without running a property."""
    for key in keys:
        if isinstance(value, Mapping) and key in value:
            value = value[key]
        elif isinstance(value, ModuleType):
            value = getattr(value, str(key), None)
        elif isinstance(value, Problem | pd.DataFrame | pd.Series) or scipy.sparse.issparse(value):
            break
        elif isinstance(found := inspect.getattr_static(value, str(key), None), property | cached_property):
            getter = found.fget if isinstance(found, property) else found.func
            return getter and MethodType(getter, value)
        elif hasattr(value, "__dict__") or hasattr(value, "__slots__"):
            value = getattr(value, str(key), None)
        else:
            break
    return value


def _attributes(item: Any) -> list[Any]:
    """The public ones. Of another library's object only the floating-point ones: the rest are its state."""
    kind = type(item)
    whole = not _is_library(kind.__module__) or kind.__module__.partition(".")[0] in _PLAIN_OBJECTS
    return [
        value
        for name, value in sorted(getattr(item, "__dict__", {}).items())
        if not name.startswith("_")
        and not isinstance(getattr(kind, name, None), cached_property)
        and (whole or _is_parameter(value))
    ]


def _is_parameter(value: Any) -> bool:
    return (
        isinstance(value, float | partial | Problem)
        or (isinstance(value, FunctionType | MethodType) and not _is_library(value.__module__))
        or (isinstance(value, tuple) and all(isinstance(item, float) for item in value))
        or (isinstance(value, np.ndarray) and value.dtype.kind in "fc")
    )


def _is_library(module: str | None) -> bool:
    """Such code keeps caches in its globals, and an upgrade of it should not end a study."""
    package = (module or "").partition(".")[0]
    folders = PurePath(getattr(sys.modules.get(package), "__file__", None) or "").parts
    installed = package != "__main__" and bool({"site-packages", "dist-packages"}.intersection(folders))
    return installed or package in _OURS or package in sys.stdlib_module_names
