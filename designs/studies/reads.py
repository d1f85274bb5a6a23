"""Which variables a function's value depends on, as opposed to its counters, logs and stop switches."""

import ast
import linecache
from collections.abc import Iterator
from functools import lru_cache
from types import CodeType, FunctionType
from typing import Any

#: A variable, then the attributes and constant keys taken from it.
Chain = tuple[Any, ...]

_MUTATORS = {"append", "add", "extend", "insert", "update", "setdefault", "pop", "clear", "write", "put"}
_BYSTANDERS = {"print", "sleep"}


def reads(function: FunctionType) -> dict[Chain, bool]:
    """What `function` reads and does not itself change, and whether that flows into what it returns.

    The rest may act through side effects. Without source text, nothing is known to flow.
    """
    code = function.__code__
    nodes = _definitions(code, "".join(linecache.getlines(code.co_filename, function.__globals__)))
    names = {*code.co_varnames, *code.co_freevars, *_names(code)}  # A line may hold other lambdas too.
    if not nodes:
        return {(name,): False for name in names}
    steps = [step for node in nodes for step in _steps(node, set())]
    shared = {name for node in nodes for name in _declared(node)}
    state = {chain for node in nodes for chain in _changed(node) if len(chain) > 1 or chain[0] in shared}
    state |= {chain for node in nodes for chain in _mutated(node)}
    flowing = {chain for step, used in steps if isinstance(step, ast.Return) for chain in used}
    count = 0
    while count < len(flowing):
        count = len(flowing)
        for step, used in steps:
            if any(_overlaps(chain, flowing) for chain in (*_changed(step), *_mutated(step))):
                flowing |= used
    others = {chain for step, _ in steps if not any(_mutated(step)) for chain in _chains(step)}
    return {c: c in flowing for c in flowing | others if c[0] in names and not _overlaps(c, state)}


@lru_cache(maxsize=8)
def _parsed(source: str) -> ast.Module:
    try:
        return ast.parse(source)
    except SyntaxError:  # The file is being edited.
        return ast.parse("")


def _definitions(code: CodeType, source: str) -> list[ast.AST]:
    nodes: list[ast.AST] = []
    for node in ast.walk(_parsed(source)):
        if isinstance(node, ast.Lambda) and (code.co_name, code.co_firstlineno) == ("<lambda>", node.lineno):
            nodes.append(ast.Return(node.body))
        elif isinstance(node, ast.FunctionDef) and node.name == code.co_name:
            first = node.decorator_list[0] if node.decorator_list else node
            nodes += node.body if first.lineno == code.co_firstlineno else []
    return nodes


def _names(code: CodeType) -> list[str]:
    inner = [name for each in code.co_consts if isinstance(each, CodeType) for name in _names(each)]
    return [*code.co_names, *inner]


def _steps(node: ast.AST, conditions: set[Chain]) -> Iterator[tuple[ast.AST, set[Chain]]]:
    """Each simple statement, with what it and the blocks around it read."""
    children = list(ast.iter_child_nodes(node))
    blocks = [child for child in children if isinstance(child, ast.stmt | ast.excepthandler | ast.match_case)]
    if blocks:
        header = {chain for child in children if child not in blocks for chain in _chains(child)}
        for block in blocks:
            yield from _steps(block, conditions | header)
    elif isinstance(node, ast.Break | ast.Continue):
        yield ast.Return(), conditions
    elif not isinstance(node, ast.Raise | ast.Assert):
        called = _chain(node.value.func) if isinstance(node, ast.Expr) and hasattr(node.value, "func") else ()
        if not _BYSTANDERS.intersection(called[-1:]):
            yield node, conditions | set(_chains(node))


def _chain(node: ast.AST) -> Chain:
    match node:
        case ast.Name(name):
            return (name,)
        case ast.Attribute(owner, key) | ast.Subscript(owner, ast.Constant(key)) if start := _chain(owner):
            return (*start, key)
        case ast.Call(ast.Attribute(owner, "get"), [ast.Constant(key), *_]) if start := _chain(owner):
            return (*start, key)
    return ()


def _chains(node: ast.AST) -> Iterator[Chain]:
    if chain := _chain(node):
        yield chain
    else:
        for child in ast.iter_child_nodes(node):
            yield from _chains(child)


def _declared(node: ast.AST) -> list[str]:
    statements = [each for each in ast.walk(node) if isinstance(each, ast.Global | ast.Nonlocal)]
    return [name for statement in statements for name in statement.names]


def _changed(node: ast.AST) -> Iterator[Chain]:
    for each in ast.walk(node):
        if isinstance(each, ast.Name | ast.Attribute) and isinstance(each.ctx, ast.Store) and _chain(each):
            yield _chain(each)


def _mutated(node: ast.AST) -> Iterator[Chain]:
    for each in ast.walk(node):
        match each:
            case ast.Subscript(owner, _, ast.Store()) if chain := _chain(each) or _chain(owner):
                yield chain
            case ast.Call(ast.Attribute(owner, method)) if method in _MUTATORS and _chain(owner):
                yield _chain(owner)


def _overlaps(chain: Chain, others: set[Chain]) -> bool:
    return any(chain[: len(other)] == other[: len(chain)] for other in others)
