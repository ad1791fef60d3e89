"""What a review is given, and what it knows once the edited file has been compared and resolved."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

from dafcheck.dafny.declaration import LEMMAS, METHODS, Declaration, Use
from dafcheck.dafny.program import Program
from dafcheck.dafny.project import Project
from dafcheck.dafny.syntax import Node
from dafcheck.dafny.vocabulary import Kind, Role
from dafcheck.guard.changes import Change, Removal
from dafcheck.guard.limits import Limits
from dafcheck.guard.naming import named_by
from dafcheck.guard.policy import Rules
from dafcheck.guard.text.code_text import could_be_test_code, is_new_test
from dafcheck.guard.text.comparison import TextComparison
from dafcheck.storage.cache import NO_CACHE, Cache
from dafcheck.trust.assumptions import as_written
from dafcheck.trust.bug import BroughtBy, Hazard
from dafcheck.trust.doubts import Doubts
from dafcheck.trust.hazards import hazards
from dafcheck.trust.trusted import NOTHING_TRUSTED, Trusted

_BINDERS = (Kind.LOCAL_VARIABLE, Kind.BOUND_VARIABLE, Kind.NAME_PATTERN, Kind.FORMAL)


def binders(tree: Node) -> dict[str, Node]:
    """Where each variable is declared, by its target. A pattern may name a constructor instead."""
    named = (node for node in tree.walk() if node.kind in _BINDERS)
    return {node.target: node for node in named if node.target and node.target.startswith("$")}


def uses_in_place(declaration: Declaration) -> list[Use]:
    """Its uses, less the repeats that stand at a `match`, whose cases Dafny copies."""
    uses = declaration.uses
    if not any(use.source.tokens[use.token] == "match" for use in uses):
        return list(uses)
    matches = (n for n in declaration.node.walk() if n.kind in (Kind.MATCH, Kind.MATCH_STATEMENT))
    repeats = {
        (use.name, match.source.name, match.first)
        for match in matches
        for use in uses
        if use.token != match.first and match.holds(use.source, use.token)
    }
    return [use for use in uses if (use.name, use.source.name, use.token) not in repeats]


def lemma_names(program: Program, *trees: Node) -> frozenset[str]:
    """The names that only lemmas have, so that a call of one is known to be proof."""
    named = [(node.name, node.kind) for tree in trees for node in tree.walk()]
    if program.project.includes and program.resolve():
        named += [(entry.name.rpartition(".")[2], entry.kind) for entry in program.index.values()]
    methods = {name for name, kind in named if kind in METHODS}
    return frozenset(name for name, kind in named if kind in LEMMAS) - methods


@dataclass(frozen=True)
class Original:
    """The text before the edit. It parses."""

    project: Project
    tree: Node
    includes: frozenset[str]
    """Under the paths that those files have after the edit."""
    given: Callable[[Node], bool] = field(default=lambda _hint: True)
    """Whether an assert or a `decreases *` has to stay."""

    @cached_property
    def program(self) -> Program:
        return Program(self.project)

    @cached_property
    def variables(self) -> dict[int, Node]:
        """Its variables with their inferred types, by token. This is slow, as it resolves."""
        found = binders(self.program.syntax()) if self.program.resolve() else {}
        return {node.first: node for node in found.values()}


@dataclass(frozen=True)
class Terms:
    """What a file is reviewed under: the policy, the limits, and the rest of the same edit."""

    rules: Rules
    limits: Limits
    resource_limit: int = 0
    """0 leaves it to the project."""
    stop_at_failure: bool = False
    new_files: frozenset[str] = frozenset()
    """The files that the same edit adds. They alone may be newly included."""
    new_names: Mapping[str, frozenset[str]] = field(default_factory=dict)
    """The names of the members that the same edit adds to other files, by file."""
    included: frozenset[str] = frozenset()
    """The files that another file of the same edit includes."""
    earlier: Mapping[str, str] = field(default_factory=dict)
    """The text before the edit of each file that it changed, by path.

    With it, the review of a file sees which functions were rewritten in those that it includes.
    Without it, no function of an included file is free.
    """
    trusted: Trusted = NOTHING_TRUSTED
    """The assumptions that new text may use."""
    implement: frozenset[str] = frozenset()
    """The declarations whose bodies the user has freed with `--implement`."""
    no_stubs_left: bool = False
    """Whether every stub of the file must be implemented, and not only those that are named."""
    verify_changed: bool = False
    """Whether to prove only what the edit changed or newly relies on."""
    changes_first: bool = False
    """Whether to prove first what the edit changed, as that is the likeliest to fail."""
    is_task: bool = False
    """Whether the old contracts are a hidden reference, and a pass earns a reward."""
    stored: Cache = NO_CACHE
    """Where Z3's answers are looked for and kept."""


@dataclass(frozen=True)
class ResolvedEdit:
    """An edit to one file that differs only where the policy allows, and that resolves."""

    original: Original | None
    """None for a new file."""
    program: Program
    changes: Sequence[Change]
    terms: Terms
    removals: Sequence[Removal] = ()

    @property
    def file(self) -> str:
        return self.program.project.root

    @cached_property
    def changed(self) -> list[tuple[Declaration, Change]]:
        """Each changed declaration, which comes once more for each module that inherits it."""
        names = defaultdict(list)
        for entry in self.program.index.values():
            if entry.file == self.file:
                names[entry.token].append(entry.name)
        return [(self.program[n], c) for c in self.changes for n in names[c.after.first]]

    @cached_property
    def written(self) -> list[tuple[Declaration, Change]]:
        """The changed declarations, without the copies that modules inherit."""
        return [pair for pair in self.changed if not pair[0].inherited]

    @property
    def amended(self) -> list[tuple[Declaration, Change]]:
        """The changes to proof text. A new file has none, as it has no old text to protect."""
        return [pair for pair in self.written if self.original and not pair[1].is_code]

    @cached_property
    def code(self) -> list[tuple[Declaration, Change]]:
        """The rewritten bodies and the new declarations, where the policy frees code."""
        return [pair for pair in self.written if pair[1].is_code]

    @cached_property
    def test_code(self) -> set[str]:
        """The new tests, and the new methods that they call and that promise nothing either.

        These may use `expect`. A call from any other code is a new use of that assumption.
        """
        helpers = {
            declaration.name
            for declaration, change in self.code
            if could_be_test_code(change) and not (declaration.overrides or declaration.refines)
        }
        found = [declaration.name for declaration, change in self.code if is_new_test(change)]
        for name in found:  # It grows as we go.
            found += helpers.intersection(u.name for u in self.program[name].uses).difference(found)
        return set(found)

    @cached_property
    def declarations(self) -> list[Declaration]:
        """All that are written in this file, in their order there."""
        entries = (entry for entry in self.program.index.values() if entry.file == self.file)
        found = (self.program[e.name] for e in sorted(entries, key=lambda entry: entry.token))
        return [declaration for declaration in found if not declaration.inherited]

    def change_of(self, declaration: Declaration) -> Change | None:
        return self._changes_by_name.get(declaration.name)

    @cached_property
    def _changes_by_name(self) -> dict[str, Change]:
        return {declaration.name: change for declaration, change in self.changed}

    @cached_property
    def new_files(self) -> set[str]:
        """The files that the edit adds, and those that this one includes only through them."""
        if self.original is None:
            return {self.file, *self.terms.new_files}
        old_files = {self.file, *self.program.covered} - self.terms.new_files
        includes = self.program.includes
        for _ in includes:
            old_files |= {one.file for one in includes if one.location.file in old_files}
            old_files -= self.terms.new_files
        return {include.file for include in includes} - old_files | self.terms.new_files

    @cached_property
    def changed_elsewhere(self) -> dict[str, Change]:
        """What the edit did to the declarations of the other old files that this one sees."""
        found: dict[tuple[str, int], Change] = {}
        for file in self._comparable_files:
            texts = (self.terms.earlier[file], self.program.source(file).text)
            alone = replace(self.program.project, root=file, includes=False, config=None)
            before, after = (Program(replace(alone, texts={file: text})) for text in texts)
            if not (before.errors or after.errors):  # Its own review reports those.
                comparison = TextComparison(self.terms.rules, lemma_names(self.program))
                comparison.compare(before.syntax(), after.syntax())
                found |= {(file, change.after.first): change for change in comparison.changes}
        places = ((entry.name, (entry.file, entry.token)) for entry in self.program.index.values())
        return {name: found[place] for name, place in places if place in found}

    @cached_property
    def _comparable_files(self) -> set[str]:
        seen = self.program.files if self.terms.rules.frees_code and self.terms.earlier else ()
        return self.terms.earlier.keys() & set(seen) - {self.file}

    @cached_property
    def new_declarations(self) -> set[str]:
        """Those that the edit adds to this file, and to the files that it sees.

        Where another file's earlier text is not at hand, each namesake of a new member counts.
        """
        changes = {**self.changed_elsewhere, **self._changes_by_name}
        new = {name for name, change in changes.items() if change.before is None}
        if not self.program.project.includes or not (self.original or self.terms.rules.frees_code):
            return new
        return new | {
            entry.name
            for entry in self.program.index.values()
            if entry.file != self.file and entry.file not in self._comparable_files
            if entry.file in self.new_files
            or entry.name.rpartition(".")[2] in self.terms.new_names.get(entry.file, ())
        }

    def is_named(self, declaration: Declaration) -> bool:
        """Whether `--implement` names it, or the declaration of which it is a copy."""
        return (declaration.location.file, declaration.name_token) in self._named_places

    @cached_property
    def named(self) -> list[Declaration]:
        """The declarations that `--implement` names, less those that were removed."""
        removed = {removal.node.name for removal in self.removals}
        names = (name for name in self.terms.implement if as_written(name) not in removed)
        return named_by(self.program, names, self.new_declarations)

    @cached_property
    def _named_places(self) -> set[tuple[str, int]]:
        return {(declaration.location.file, declaration.name_token) for declaration in self.named}

    @cached_property
    def doubts(self) -> Doubts:
        return Doubts(self.program, self.terms.trusted)

    @cached_property
    def brought(self) -> list[Hazard]:
        """The hazards that the edit may have brought, and that its proofs must do without."""
        changed = [declaration for declaration, _ in self.changed]
        return [
            hazard
            for declaration, change in self.changed
            for hazard in hazards(self.program, declaration, changed=changed)
            if hazard.node.source.name == self.file and _brings(change, hazard)
        ]


def _brings(change: Change, hazard: Hazard) -> bool:
    if hazard.bug.brought_by is BroughtBy.NEW_TEXT:
        return hazard.node.first in change.additions
    if hazard.bug.brought_by is BroughtBy.NEW_CONTRACT:
        touched = [*change.removed, *(added.node for added in change.added)]
        steered = any(node.name == "induction" for node in touched)
        is_proved_anew = change.before is None or Role.BODY in change.rewritten
        return is_proved_anew or change.changes_contract or steered
    return True
