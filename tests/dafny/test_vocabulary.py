"""The names that the code uses for Dafny's tree are those that Dafny and the bridge use."""

import ast
from pathlib import Path

import pool_jobs

import dafcheck
from dafcheck.dafny.vocabulary import Kind, Role

SOURCE = Path(dafcheck.__file__).parent


def test_each_kind_is_one_of_dafnys_classes_of_node(pool):
    classes, _ = pool.run(pool_jobs.vocabulary)
    assert set(Kind) - classes == {Kind.ATTRIBUTE, Kind.CLAUSE, Kind.FILE}


def test_each_role_is_one_that_the_bridge_gives(pool):
    _, roles = pool.run(pool_jobs.vocabulary)
    assert set(Role) - roles == {Role.MEMBERS, Role.DOMAIN}  # Dafny has no field for these.


def test_no_code_compares_a_kind_or_a_role_with_a_bare_string():
    def is_bare(comparison):
        sides = [comparison.left, *comparison.comparators]
        about_tree = any(getattr(side, "attr", "") in ("kind", "role") for side in sides)
        operands = (part for side in sides for part in getattr(side, "elts", [side]))
        return about_tree and any(isinstance(part, ast.Constant) for part in operands)

    assert not [
        f"{path.relative_to(SOURCE)}:{node.lineno}"
        for path in SOURCE.rglob("*.py")
        for node in ast.walk(ast.parse(path.read_text("utf-8")))
        if isinstance(node, ast.Compare) and is_bare(node)
    ]
