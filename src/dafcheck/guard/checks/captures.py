"""The text that was kept names what it named: nothing new hides a variable, a name or a label."""

from collections.abc import Collection, Iterable, Iterator
from itertools import pairwise

from dafcheck.dafny.declaration import CALLABLES, FUNCTIONS, Declaration
from dafcheck.dafny.inputs import is_in_standard_library
from dafcheck.dafny.location import Location
from dafcheck.dafny.program import Program
from dafcheck.dafny.project import Project
from dafcheck.dafny.source import Source
from dafcheck.dafny.syntax import Node
from dafcheck.dafny.vocabulary import Kind, Role
from dafcheck.guard.resolved import ResolvedEdit, binders, uses_in_place
from dafcheck.guard.violation import Rule, Violation
from dafcheck.trust.assumptions import as_written


def variables(edit: ResolvedEdit) -> Iterator[Violation]:
    """Nothing but proof may come to mean a new variable."""
    for declaration, change in edit.amended:
        declared = binders(declaration.node).items()
        new = {target: node for target, node in declared if node.first in change.additions}
        for node in declaration.node.walk() if new else ():
            if (binder := new.get(node.target or "")) and not change.is_proof(node.first):
                line = node.location.line
                message = f"the new `{binder.name}` hides the one that line {line} means"
                yield Violation(Rule.NAME_CAPTURE, message, binder.location)


def declarations(edit: ResolvedEdit) -> Iterator[Violation]:
    """Nothing but proof and new code may come to use a declaration that the edit brings."""
    program = edit.program
    new = {name for name in edit.new_declarations if not _completes(edit, program[name])}
    spellings = set(map(as_written, new))
    files = {edit.file, *old_files_that_spell(edit, spellings)}
    reviewed_with = {file: _reviewed_with(edit, file) for file in files}
    for entry in program.index.values() if new else ():
        if entry.name in edit.new_declarations or entry.file not in files:
            continue
        old = program[entry.name]
        for name, place in _fixed_uses(edit, old, files):
            if name in new and program.index[name].file not in reviewed_with[place.file]:
                message = f"this now means the new `{name}`; give that a name of its own"
                yield Violation(Rule.NAME_CAPTURE, message, place)
        if old.node.name in spellings:
            yield from _takeovers(old, new, (old.refines, old.overrides))
    for heir in (program[name] for name in sorted(new)):
        # Under `code`, the closure decides whether a new override is allowed.
        overridden = None if edit.terms.rules.frees_code else heir.overrides
        if heir.kind in CALLABLES or heir.location.file not in edit.new_files:
            old_names = program.index.keys() - edit.new_declarations
            yield from _takeovers(heir, old_names, (heir.refines, overridden))


def _completes(edit: ResolvedEdit, heir: Declaration) -> bool:
    """Whether it is a refinement that gives a body to what had none, as `code` may allow.

    Old text meant it before, as the inherited copy, so it captures no name.
    """
    if not (edit.terms.rules.frees_code and heir.refines and not heir.inherited):
        return False
    base = edit.program[heir.refines]
    is_open = base.kind in CALLABLES and not base.body and base.name not in edit.new_declarations
    is_described = base.kind not in FUNCTIONS or bool(base.ensures)
    return is_open and (is_described or edit.is_named(base) or edit.is_named(heir))


def old_files_that_spell(edit: ResolvedEdit, words: set[str]) -> set[str]:
    """The other old files of the program that have one of these words.

    All files share the outermost module, so even one that this file includes sees its names.
    """
    program = edit.program
    if not (words and edit.original and program.project.includes):
        return set()
    others = {entry.file for entry in program.index.values()} - {edit.file, *edit.new_files}
    own = (file for file in others if not is_in_standard_library(file))
    return {file for file in own if not words.isdisjoint(program.source(file).tokens)}


def _reviewed_with(edit: ResolvedEdit, file: str) -> set[str]:
    """The files whose new names another file's own review sees. An unchanged file has none."""
    program = edit.program
    if file == edit.file or file not in edit.terms.new_names:
        return set()
    seen = {
        file,
        *(edit.terms.included.intersection(program.covered) if program.project.config else ()),
    }
    for _ in program.includes:
        seen |= {one.file for one in program.includes if one.location.file in seen}
    return seen


def _fixed_uses(
    edit: ResolvedEdit, old: Declaration, files: Collection[str]
) -> Iterator[tuple[str, Location]]:
    """What the text of an old declaration names, outside its proof text and its new code."""

    def is_fixed(source: Source, token: int) -> bool:
        is_free = source.name == edit.file and any(c.is_proof(token) for c in edit.changes)
        return source.name in files and not is_free

    new = edit.new_declarations
    for use in uses_in_place(old) if any(use.name in new for use in old.uses) else ():
        if use.name in new and is_fixed(use.source, use.token):
            yield use.name, use.source.location(use.token)
    # A type that is only a type argument or a bound has no `Use`, so it is found by its spelling.
    for name in new.intersection([*old.implied, *(argument for _, argument in old.type_arguments)]):
        for token, word in enumerate(old.node.tokens, old.node.first):
            if word == as_written(name) and is_fixed(old.node.source, token):
                yield name, old.node.source.location(token)


def _takeovers(
    heir: Declaration, others: Collection[str], bases: Iterable[str | None]
) -> Iterator[Violation]:
    """A member takes clauses from the one that it refines, and gives it a body."""
    for other in bases:
        if other in others:
            message = f"`{heir.name}` now refines or overrides `{other}`; use a name of its own"
            yield Violation(Rule.NAME_CAPTURE, message, heir.location)


def modules(edit: ResolvedEdit) -> Iterator[Violation]:
    """A new file's module may not take a name that qualifies others in the original."""
    if edit.original is None or not edit.terms.new_files:
        return
    qualifiers = {word for word, after in pairwise(edit.original.tree.tokens) if after == "."}
    for file in sorted(edit.terms.new_files.intersection(edit.program.files)):
        alone = Program(Project(file, {file: edit.program.source(file).text}, includes=False))
        for module in () if alone.errors else alone.syntax().all(Role.MEMBERS):
            if module.kind == Kind.MODULE and module.name in qualifiers:
                message = f"another file already uses the name `{module.name}`; choose another"
                yield Violation(Rule.NAME_CAPTURE, message, module.location)


def names_in_old_contracts(edit: ResolvedEdit) -> Iterator[Violation]:
    """An old contract is compared in the new program, where its names must mean the same."""
    rewritten = (change for change in edit.changes if change.changes_contract)
    clauses = (node for change in rewritten for node in change.removed if node.kind == Kind.CLAUSE)
    words = {word for clause in clauses for word in clause.tokens}
    for change in edit.changes:
        for new in (change.after, *change.after.all(Role.CONSTRUCTORS)):
            if change.before is None and new.name in words:
                message = f"`{new.name}` is a name that an old contract uses; choose another"
                yield Violation(Rule.NAME_CAPTURE, message, new.location)


def labels(edit: ResolvedEdit) -> Iterator[Violation]:
    """A label that `old@L` names outside proof text must stay where it was."""
    for _, change in edit.amended:
        member, words = change.after, change.after.source.tokens
        named = {
            words[token + 1]
            for token in range(member.first, member.last)
            if words[token] == "@" and not change.is_proof(token)
        }
        if change.before is None or not named:
            continue
        were = {(name, token) for name, tokens in _labels(change.before) for token in tokens}
        for name, tokens in _labels(member):
            if name in named and not any((name, change.origins.get(t)) in were for t in tokens):
                message = f"the label `{name}` was moved, which changes what `@{name}` means"
                yield Violation(Rule.NAME_CAPTURE, message, member.source.location(tokens[0]))


def _labels(member: Node) -> Iterator[tuple[str, range]]:
    """Each with the tokens that fix its place."""
    for node in member.walk():
        if node.kind == Kind.ASSERT and node.name:
            yield node.name, range(node.first, node.last + 1)
    for token, word in enumerate(member.tokens, member.first):
        if word == "label":
            yield member.source.tokens[token + 1], range(token, token + 2)
