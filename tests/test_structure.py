"""Rules of the code's structure that import-linter and ruff cannot state."""

import ast
from collections import Counter
from graphlib import TopologicalSorter
from pathlib import Path

ROOT = Path(__file__).parents[1]
PACKAGES = ("truss", "surrogates", "designs")
MODULES = {
    ".".join(path.relative_to(ROOT).with_suffix("").parts).removesuffix(".__init__"): ast.parse(path.read_bytes())
    for package in PACKAGES
    for path in (ROOT / package).rglob("*.py")
}


def imported_names(tree):
    """Every dotted name that a module imports, inside functions and for type checking too."""
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            assert node.level == 0, "imports are absolute"
            yield from (f"{node.module}.{alias.name}" for alias in node.names)


def test_no_modules_import_each_other_in_a_cycle():
    graph = {
        module: {name if name in MODULES else name.rpartition(".")[0] for name in imported_names(tree)}
        for module, tree in MODULES.items()
    }
    assert set(TopologicalSorter(graph).static_order()) >= MODULES.keys()


def test_no_class_name_is_defined_twice():
    classes = [node.name for tree in MODULES.values() for node in tree.body if isinstance(node, ast.ClassDef)]
    assert [name for name, count in Counter(classes).items() if count > 1] == []


def test_no_private_name_is_imported():
    private = [
        (module, name)
        for module, tree in MODULES.items()
        for name in imported_names(tree)
        if not name.startswith(("designs.cli._", "__future__")) and "._" in name
    ]
    assert private == []
