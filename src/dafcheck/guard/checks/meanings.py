"""Dafny resolves each name in old text as it did before the edit.

`captures.py` needs only the edited program, and finds a use of something new. This compares two
resolutions, so it also finds a name that came to mean another old thing, or a variable.
"""

from collections import Counter
from collections.abc import Iterator

from dafcheck.dafny.declaration import Declaration
from dafcheck.dafny.location import Location
from dafcheck.dafny.syntax import Node
from dafcheck.dafny.vocabulary import Role
from dafcheck.guard.checks import captures
from dafcheck.guard.reliance import assumption_tokens
from dafcheck.guard.resolved import ResolvedEdit
from dafcheck.guard.violation import Rule, Violation
from dafcheck.trust.assumptions import as_written, is_standard
from dafcheck.trust.bugs.shadowed_inheritance import all_named, shadowed


def of_old_text(edit: ResolvedEdit) -> Iterator[Violation]:
    """What the first of these checks finds. It is silent if `captures.py` has said it already."""
    if not any(captures.declarations(edit)):
        checks = (_kept_text, _other_files, _inherited_text, _beside_assumptions)
        found = (list(check(edit)) for check in checks)
        yield from next(filter(None, found), ())


def _kept_text(edit: ResolvedEdit) -> Iterator[Violation]:
    """The text that was kept, whether it is fixed or is proof, names the same declarations."""
    words = _new_words(edit)
    spelled = words.intersection(edit.original.tree.tokens) if edit.original else ()
    if not (edit.original and spelled and edit.original.program.resolve()):
        return
    earlier = edit.original.program
    for declaration in edit.declarations:
        change = edit.change_of(declaration)
        if declaration.name not in earlier.index or words.isdisjoint(declaration.node.tokens):
            continue
        if change and change.before is None:
            continue
        old = earlier[declaration.name].node
        cut = change.removed if change else ()
        meant = Counter(
            (node.name, _meaning(node))
            for node in _mentions(old)
            if not any(part.first <= node.first <= part.last for part in cut)
        )
        for node in _mentions(declaration.node):
            if not (change and node.first in change.additions):
                meant[node.name, _meaning(node)] -= 1
                if meant[node.name, _meaning(node)] < 0:
                    yield _capture(node.text, _meaning(node), node.location)
                    break


def _other_files(edit: ResolvedEdit) -> Iterator[Violation]:
    """No word of another file has come to mean another old declaration than it did."""
    words = _new_words(edit)
    texts = edit.terms.earlier
    files = {
        file
        for file in captures.old_files_that_spell(edit, words)
        if file not in texts or any(word in texts[file] for word in words)
    }
    if not (files and edit.original and edit.original.program.resolve()):
        return
    earlier = edit.original.program
    for name in (entry.name for entry in edit.program.index.values() if entry.file in files):
        if name in earlier.index and not words.isdisjoint(earlier[name].node.tokens):
            were, are = _meanings(earlier[name]), _meanings(edit.program[name])
            lost = {word for word, _ in were - are}
            for word, meaning in are - were:
                if word in lost and meaning not in edit.new_declarations:
                    yield _capture(word, meaning, edit.program[name].location)
                    break


def _meanings(declaration: Declaration) -> Counter[tuple[str, str]]:
    """How often each word has each meaning. A type has no node, so it is counted once."""
    found = Counter((node.name, _meaning(node)) for node in _mentions(declaration.node))
    named = {(as_written(name), name.partition("#")[0]) for name in all_named(declaration)}
    return found | Counter(sorted(named))


def _beside_assumptions(edit: ResolvedEdit) -> Iterator[Violation]:
    """A body that keeps an assumption has no old word with a new meaning, even in new text.

    A call of an axiom counts as kept if it is spelled as it was, so its words must mean the same.
    """
    words = _new_words(edit)
    for declaration in edit.declarations if words else ():
        change = edit.change_of(declaration)
        before = change.before if change else declaration.node
        old_words = words.intersection(before.tokens) if before else set()
        if old_words and assumption_tokens(edit, declaration):
            yield from _new_meanings(edit, declaration, old_words)


def _new_meanings(
    edit: ResolvedEdit, declaration: Declaration, words: set[str]
) -> Iterator[Violation]:
    for name in sorted(all_named(declaration) & edit.new_declarations):
        new = edit.program[name]
        own = {as_written(name), *(node.name for node in new.node.all(Role.CONSTRUCTORS))}
        for word in sorted(own & words) if not new.refines else ():
            if word in declaration.node.tokens:
                token = declaration.node.first + declaration.node.tokens.index(word)
                yield _capture(word, name, declaration.node.source.location(token))


def _inherited_text(edit: ResolvedEdit) -> Iterator[Violation]:
    """What a refinement inherits means there what it means where it was written."""
    for heir in _heirs(edit):
        for node, word in shadowed(edit.program, heir):
            if not _was_shadowed(edit, heir, word):
                message = (
                    f"`{word}` means something else in `{heir.name}` than in `{heir.refines}`, "
                    "from which that is inherited; give one of the two a name of its own"
                )
                yield Violation(Rule.NAME_CAPTURE, message, node.location)
                break


def _heirs(edit: ResolvedEdit) -> Iterator[Declaration]:
    """The refinements and copies that are in this file, or in one that has a new word."""
    program, words = edit.program, _new_words(edit)
    if not any("refines" in program.source(file).tokens for file in program.files):
        return
    files = {entry.file for entry in program.index.values()}
    affected = {
        f for f in files if f == edit.file or not words.isdisjoint(program.source(f).tokens)
    }
    refined = {as_written(e.name) for e in program.index.values() if e.file in affected}
    namesakes = Counter(map(as_written, program.index))
    for name in program.index:
        if as_written(name) in refined and namesakes[as_written(name)] > 1:
            heir = program[name]
            if heir.refines and not (is_standard(heir) and not heir.inherited):
                yield heir


def _was_shadowed(edit: ResolvedEdit, heir: Declaration, word: str) -> bool:
    """Whether the original had that too. All that a new file does is the edit's own."""
    earlier = edit.original.program if edit.original else None
    if earlier is None or not earlier.resolve():
        is_edited = heir.name in edit.new_declarations or edit.change_of(heir)
        return not (is_edited or word in _new_words(edit))
    if heir.name not in earlier.index or word in _new_words(edit):
        return False
    return any(word == old for _, old in shadowed(earlier, earlier[heir.name]))


def _new_words(edit: ResolvedEdit) -> set[str]:
    """The names of the new declarations, constructors and modules."""
    new = [edit.program[name].node for name in edit.new_declarations]
    new += [one for node in new for one in node.all(Role.CONSTRUCTORS)]
    new += [change.after for change in edit.changes if change.before is None]
    elsewhere = (edit.terms.new_names.get(file, ()) for file in edit.program.files)
    return {node.name for node in new}.union(*elsewhere)


def _mentions(member: Node) -> Iterator[Node]:
    """The nodes of its own text that name a declaration."""
    return (
        node
        for node in member.walk()
        if node is not member and member.holds(node.source, node.first)
        if node.name and node.target and not node.target.startswith("$")
    )


def _meaning(node: Node) -> str:
    """Without what tells namesakes apart, since that follows the order of the declarations."""
    return (node.target or "").partition("#")[0]


def _capture(text: str, meaning: str, place: Location) -> Violation:
    message = f"`{text}` now means `{meaning}`; give the new declaration a name of its own"
    return Violation(Rule.NAME_CAPTURE, message, place)
