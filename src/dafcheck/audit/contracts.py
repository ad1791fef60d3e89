"""What can be read off a declaration with no proof: its heading, contract and warnings."""

import bisect
from collections import defaultdict
from collections.abc import Mapping, Sequence

from dafcheck.audit.examination import (
    Depth,
    Examination,
    Heading,
)
from dafcheck.audit.lookup import Lookup
from dafcheck.dafny.contract import (
    PLACEHOLDER,
    Contract,
    contract_of,
    unresolved_statement,
)
from dafcheck.dafny.declaration import Declaration
from dafcheck.dafny.program import Program, scan
from dafcheck.dafny.project import Project
from dafcheck.dafny.verification import Diagnostic
from dafcheck.reading import reading_of


def heading_of(lookup: Lookup, declaration: Declaration) -> Heading:
    return Heading(
        declaration.name.partition("#")[0],
        lookup.shortest_name(declaration),
        declaration.noun,
        declaration.location,
        declaration.node.source.line_at(declaration.name_token),
        declaration.doc or _comment_above(declaration),
    )


def _comment_above(declaration: Declaration) -> str:
    """Dafny takes only `/** */` above a declaration as its doc comment, but people write `//`."""
    node = declaration.node
    lines = node.source.gap(node.first).split("\n")[1 if node.first else 0 : -1]
    comment: list[str] = []
    while lines and lines[-1].lstrip().startswith("//"):
        comment.insert(0, lines.pop().strip().lstrip("/").strip())
    return "\n".join(comment).strip()


def unproved_examination(
    program: Program,
    lookup: Lookup,
    declaration: Declaration,
    depth: Depth,
    warnings: Mapping[str, Sequence[Diagnostic]],
) -> Examination:
    """Its heading, contract and reading. `warnings` is what `warnings_by_file` gives."""
    contract, reading = contract_of(program, declaration), reading_of(program, declaration)
    node = declaration.node
    first, last = node.source.lines[node.first], node.source.lines[node.last]
    in_file = warnings.get(node.source.name, ())
    start, end = (bisect.bisect_left(in_file, n, key=_line_number) for n in (first, last + 1))
    heading = heading_of(lookup, declaration)
    return Examination(heading, contract, reading, depth, warnings=tuple(in_file[start:end]))


def warnings_by_file(program: Program) -> Mapping[str, Sequence[Diagnostic]]:
    """Dafny's warnings about each file, in order of line."""
    warnings = defaultdict(list)
    for warning in sorted(program.warnings, key=_line_number):
        warnings[warning.location.file].append(warning)
    return warnings


def _line_number(diagnostic: Diagnostic) -> int:
    return diagnostic.location.line


def unresolved_contract(code: str, name: str) -> Contract:
    """For inline code that does not resolve alone. If it does not even parse, only comments go."""
    name = name.rpartition(".")[2]
    program = Program(Project.of_text(code))
    if not program.errors:
        return Contract(unresolved_statement(program.syntax(), name), ())
    source = scan(code)
    named = {(at, at): PLACEHOLDER for at, token in enumerate(source.tokens) if token == name}
    return Contract(source.spell(0, len(source.tokens) - 1, named), ())
