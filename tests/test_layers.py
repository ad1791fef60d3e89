"""Imports point only down the layers that docs/architecture.md lists, and never in a circle."""

import ast
import graphlib
from pathlib import Path

import dafcheck

SOURCE = Path(dafcheck.__file__).parent

LAYERS = [
    {"__main__", "compat"},
    {"cli"},
    {"mcp"},
    {"tasks"},
    {"audit", "diff"},
    {"guard"},
    {"configuration"},
    {"trust"},
    {"evaluation", "reading"},
    {"proving", "models"},
    {"dafny"},
    {"workers"},
    {"toolchain"},
    {"markdown", "sarif"},
    {"storage"},
    {"errors", "exports", "text", "version"},
]
"""From the top. Two packages of one layer do not import each other."""

HEIGHTS = {package: -depth for depth, layer in enumerate(LAYERS) for package in layer}
MODULES = {
    ".".join(path.relative_to(SOURCE).with_suffix("").parts).removesuffix(".__init__"): path
    for path in SOURCE.rglob("*.py")
    if path != SOURCE / "__init__.py"
}


def imports(path):
    """The modules of dafcheck that a file imports, also inside functions and for types alone."""
    for node in ast.walk(ast.parse(path.read_text("utf-8"))):
        if isinstance(node, ast.Import):
            names = [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            assert node.level == 0, f"{path}:{node.lineno}: write the import in full"
            names = [f"{node.module}.{alias.name}" for alias in node.names]
        else:
            continue
        for name in names:
            if name.startswith("dafcheck."):
                inner = name.removeprefix("dafcheck.")
                yield inner if inner in MODULES else inner.rpartition(".")[0]


GRAPH = {module: set(imports(path)) for module, path in MODULES.items()}


def package_of(module):
    return module.partition(".")[0]


def test_each_package_is_in_a_layer():
    assert {package_of(module) for module in MODULES} <= HEIGHTS.keys()


def test_imports_point_only_down():
    assert not [
        f"{module} imports {imported}"
        for module in GRAPH
        for imported in GRAPH[module]
        if package_of(imported) != package_of(module)
        and HEIGHTS[package_of(imported)] >= HEIGHTS[package_of(module)]
    ]


def test_no_module_imports_itself_by_way_of_others():
    order = list(graphlib.TopologicalSorter(GRAPH).static_order())  # A cycle raises, and is named.
    assert set(order) == MODULES.keys()
