"""The warnings of Dafny that an edit brought. By default one of them fails `dafny verify`."""

import re
from collections import Counter
from collections.abc import Sequence

from dafcheck.dafny.program import Program
from dafcheck.dafny.verification import Diagnostic
from dafcheck.guard.resolved import ResolvedEdit


def new_warnings(
    edit: ResolvedEdit, earlier: Program, verified: Sequence[str] | None
) -> list[Diagnostic]:
    """Those that the program did not have before. `verified` names what has been translated."""
    program = edit.program
    if not program.warnings:
        return []
    if not earlier.resolve():
        lines = program.source().lines
        written = {lines[token] for change in edit.changes for token in change.additions}
        here = (warning for warning in program.warnings if warning.location.file == edit.file)
        return [warning for warning in here if warning.location.line in written]
    if _surplus(program, earlier):
        # Dafny gives some warnings only when it translates a declaration.
        earlier.queries(None if verified is None else [n for n in verified if n in earlier.index])
    return _surplus(program, earlier)


def _surplus(program: Program, earlier: Program) -> list[Diagnostic]:
    """Lines move, so warnings are paired by their words: first those on a line that was kept."""
    unpaired = Counter(_words(warning) for warning in earlier.warnings)
    old_lines = {(_words(warning), _line(earlier, warning)) for warning in earlier.warnings}
    surplus = []
    for warning in sorted(
        program.warnings, key=lambda found: (_words(found), _line(program, found)) not in old_lines
    ):
        unpaired[_words(warning)] -= 1
        if unpaired[_words(warning)] < 0:
            surplus.append(warning)
    return surplus


def _words(warning: Diagnostic) -> str:
    return re.sub(r"\d+", "", warning.message)


def _line(program: Program, warning: Diagnostic) -> str:
    if warning.location.file not in program.files:
        return ""
    lines = program.source(warning.location.file).text.split("\n")
    return "".join("".join(lines[warning.location.line - 1 : warning.location.line]).split())
