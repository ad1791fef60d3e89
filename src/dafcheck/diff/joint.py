"""One program that holds both meanings of a contract, so that Dafny can compare them.

It is the side after, with a copy of each old definition that has changed, and a copy of each old
contract that names those copies. Old text may mean something else in its new surroundings, so a
copy is used only if Dafny resolves every name in it to what was intended.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from dafcheck.dafny.declaration import CALLABLES, FUNCTIONS, Declaration
from dafcheck.dafny.logic import bare
from dafcheck.dafny.program import Program
from dafcheck.dafny.source import Edit, Source
from dafcheck.dafny.syntax import Node, walk
from dafcheck.dafny.uses import reach
from dafcheck.dafny.verification import Diagnostic
from dafcheck.dafny.vocabulary import Kind, Role
from dafcheck.dafny.writing import Draft, contract_like, fresh_name, indented, parameter
from dafcheck.diff.matching import Matching, Pair
from dafcheck.diff.statement import Statement, declared_in
from dafcheck.guard.stubs import is_stub
from dafcheck.proving.excerpt import excerpt

BEFORE, AFTER, UNFOLDED = "__before", "__after", "__unfolded"
"""What the name of a copy ends in."""
CONTRACT = "__contract"
"""What stands before that in the name of a contract's copy."""

_MOST_TRIES = 4
"""Dafny stops at the first module that has an error, so each try may find only a few."""
_MARK = "// dafcheck copy "
_COPIED = (Kind.FUNCTION, Kind.PREDICATE, Kind.CONSTANT)
_STATED = (Role.REQUIRES, Role.READS, Role.MODIFIES, Role.ENSURES)


class Incomparable(Exception):
    """The old meaning cannot be stated in the new program. The message is a clause on why."""


@dataclass(frozen=True, eq=False)
class Copy:
    """A new declaration of the joint program."""

    name: str
    """Qualified."""
    text: str
    anchor: Node
    """It is written after this node of the side after."""
    expected: tuple[str, ...] | None = None
    """For old text, what each name in it has to resolve to."""
    skipped: tuple[int, int] = (0, 0)
    """How many `requires` and `ensures` of ours stand in front of the copied ones."""
    draft: Draft | None = None
    """For a contract."""


class Copier:
    """Writes the copies that each question needs. Questions share the copy of a definition."""

    def __init__(self, matching: Matching) -> None:
        self._matching = matching
        self._definitions: dict[str, Copy] = {}
        self._stale: dict[str, bool] = {}

    def contracts(self, pair: Pair) -> list[Copy]:
        """The old contract, the new one, one with the clauses of both, and what they need."""
        old, new = pair.old, pair.new
        if new.adding_attributes or new.declaration.kind == Kind.ITERATOR:
            raise Incomparable("Dafny adds clauses to it that are not written")
        if new.declaration.kind in (Kind.LEAST_LEMMA, Kind.GREATEST_LEMMA):
            raise Incomparable("it is a least or greatest lemma")
        loosened = self._loosened_types(old)
        needed = [copy for name in dict.fromkeys(loosened.values()) for copy in self._limits(name)]
        clauses = [clause.node for clause in old.clauses]
        needed += self._needed_by(old, clauses, ignored=loosened.values())
        for statement in (old, new):
            if _calls_itself_elsewhere(statement.declaration):
                raise Incomparable("its contract calls the function itself with other arguments")
        stated = [self._contract(pair, statement, loosened) for statement in (old, new)]
        return [*stated, _with_both(*stated), *needed]

    def definition(self, pair: Pair) -> list[Copy]:
        """The old definition, and then all else that is needed to compare it with the new.

        A recursive function gets a second copy, whose recursive calls go to the new function. If
        the new function equals that, it meets the old equation, which has only one solution.
        """
        name, old = pair.old.declaration.name, pair.old
        if {old.declaration.kind, pair.new.declaration.kind} - {*_COPIED, Kind.SUBSET_TYPE}:
            raise Incomparable("its old and new versions cannot stand in one program")
        if not (old.body and pair.new.body):
            raise Incomparable("only one side defines it")
        if old.declaration.kind == Kind.SUBSET_TYPE:
            return self._limits(name)
        copies = [self._definition(name), *self._needed_by(old, _parts(old.declaration.node))]
        if any(use.name == name for use in old.declaration.uses if _is_in_body(old, use.token)):
            copies.insert(0, self._function(old, UNFOLDED, {name: pair.name}))
        return copies

    def _is_stale(self, name: str) -> bool:
        """Whether the side after has nothing that means what this definition meant."""
        if name not in self._stale:
            matching = self._matching
            statement = matching.before[name]
            self._stale[name] = matching.is_changed(name) or bool(
                statement.is_definition and matching.changed_under(statement.meaning)
            )
        return self._stale[name]

    def _needed_by(
        self, old: Statement, parts: Iterable[Node], ignored: Iterable[str] = ()
    ) -> list[Copy]:
        """A copy of each stale definition that these parts lead to."""
        own, ignored = old.declaration, set(ignored)
        names = [name for name in _named(own, parts) if name != own.name]
        names += [name for name in _named(own, old.formals) if name not in ignored]
        names += [name for name in declared_in(own.node.type) if name not in ignored]
        names += [own.owner] if own.owner else []
        copies: dict[str, Copy] = {}
        for name in names:  # It grows as we go.
            if name in copies or not self._is_stale(name):
                continue
            if name in ignored and name not in _written_types(own, parts):
                continue
            copies[name] = self._definition(name)
            names += [use.name for use in self._matching.before.program[name].uses]
        return list(copies.values())

    def _definition(self, name: str) -> Copy:
        if name not in self._definitions:
            old = self._matching.before[name]
            declaration, pair = old.declaration, self._matching.pair(name)
            is_open = declaration.overridden_by or (pair and pair.new.declaration.overridden_by)
            if declaration.kind not in _COPIED or not old.body or is_open:
                raise Incomparable(self._why_uncopied(old))
            self._definitions[name] = self._function(old, BEFORE, {})
        return self._definitions[name]

    def _why_uncopied(self, old: Statement) -> str:
        """It names what changed, which may lie under the definition that cannot be copied."""
        matching, name = self._matching, old.declaration.name
        cause = name if matching.is_changed(name) else matching.changed_under(old.meaning)[0]
        return (
            f"it depends on `{matching.new_name(cause)}`, which changed, "
            "and its old meaning cannot be stated in the new program"
        )

    def _function(self, old: Statement, suffix: str, special: Mapping[str, str]) -> Copy:
        """A ghost copy of a function or a constant, without its attributes."""
        declaration, node = old.declaration, old.declaration.node
        name = self._matching.new_name(declaration.name) + self._suffix(declaration, suffix)
        targets = self._targets(declaration, special)
        assert old.body_node and node.type

        def spelled(part: Node) -> str:
            return _spelled(part, targets)

        head = f"{'static ' * bool(declaration.owner and declaration.static)}ghost"
        own, body = name.rpartition(".")[2], spelled(old.body_node)
        if node.kind == Kind.CONSTANT:
            text = f"{head} const {own}: {node.type.text} := {body}"
            parts: Sequence[Node] = [old.body_node]
        else:
            generics = ", ".join(generic.text for generic in declaration.generics)
            formals = ", ".join(spelled(f).removeprefix("ghost ") for f in declaration.inputs)
            result = f"({named.text})" if (named := node.get(Role.RESULT)) else node.type.text
            kept = (Role.REQUIRES, Role.READS) if special else (*_STATED, Role.DECREASES)
            clauses = [clause for clause in node.children if clause.role in kept]
            own += f"<{generics}>" if generics else ""
            lines = [f"{head} function {own}({formals}): {result}"]
            lines += [*(indented(spelled(clause)) for clause in clauses), "{", indented(body), "}"]
            text = "\n".join(lines)
            parts = [*declaration.inputs, *clauses, old.body_node]
        expected = _resolution(parts, old.formals, targets)
        return Copy(name, text, self._anchor(name), (*expected, *_types(node, targets)))

    def _loosened_types(self, old: Statement) -> dict[int, str]:
        """The place of each parameter or result whose type is a subset type that has changed."""
        node = old.declaration.node
        typed = [*node.all(Role.INPUTS, Role.OUTPUTS), *([node] if node.type else [])]
        names = (formal.type.declaration if formal.type else None for formal in typed)
        return {
            place: name
            for place, name in enumerate(names)
            if name and self._matching.before[name].declaration.kind == Kind.SUBSET_TYPE
            if self._is_stale(name)
        }

    def _limits(self, name: str) -> list[Copy]:
        """Each side's constraint of a subset type as a predicate, and what the old one needs."""
        pair = self._matching.pair(name)
        base = pair and pair.new.declaration.node.type
        if not (pair and base) or not self._matching.same(pair.old.signature, pair.new.signature):
            raise Incomparable(f"`{name}` is no longer a subset of the same type")
        if any(declared_in(base)) or pair.new.declaration.generics:
            raise Incomparable(f"`{pair.name}` changed, and is not a subset of a built-in type")
        copies = []
        for statement, suffix in ((pair.old, BEFORE), (pair.new, AFTER)):
            declaration, constraint = statement.declaration, statement.body_node
            assert constraint
            targets = self._targets(declaration, {}) if suffix == BEFORE else {}
            variable = declaration.node[Role.VARIABLE]
            head = f"{pair.new.declaration.node.name}{suffix}({variable.name}: {base.text})"
            text = f"ghost predicate {head} {{ {_spelled(constraint, targets)} }}"
            expected = _resolution([variable, constraint], [variable], targets)
            copies.append(Copy(pair.name + suffix, text, self._anchor(pair.name), expected))
        return [*copies, *self._needed_by(pair.old, pair.old.declaration.node.all(Role.CONSTRAINT))]

    def _contract(self, pair: Pair, statement: Statement, loosened: Mapping[int, str]) -> Copy:
        """A contract with the new names of its parameters. A function's becomes a lemma's."""
        new, declaration, is_old = (
            pair.new.declaration,
            statement.declaration,
            statement is pair.old,
        )
        suffix = BEFORE if is_old else AFTER
        draft = contract_like(new)
        if new.kind in FUNCTIONS:
            named = new.node.get(Role.RESULT)
            assert new.node.type
            made_up = f"{fresh_name(new, 'result')}: {new.node.type.text}"
            draft = replace(draft, results=(parameter(named) if named else made_up,))
        formals = [*draft.parameters, *draft.results]
        names = [formal.partition(":")[0].split()[-1] for formal in formals]
        limits: dict[bool, list[str]] = {True: [], False: []}
        for place, type_name in loosened.items():
            declared, _, written = formals[place].partition(": ")
            base = self._matching.before[type_name].declaration.node.type
            assert base
            formals[place] = f"{declared}: {base.text}"
            limits[place < len(draft.parameters)].append(f"{written}{suffix}({names[place]})")
        targets = self._targets(declaration, {}) if is_old else {}
        variables = {formal.target: n for formal, n in zip(statement.formals, names, strict=False)}
        results = dict.fromkeys(_own_results(declaration), names[-1] if names else "")

        def texts(keyword: Role) -> tuple[str, ...]:
            parts = declaration.clauses(keyword)
            return tuple(_spelled(part, targets, variables, results) for part in parts)

        draft = replace(
            draft,
            attributes=("{:axiom}",),
            induction=False,
            parameters=tuple(formals[: len(draft.parameters)]),
            results=tuple(formals[len(draft.parameters) :]),
            requires=(*limits[True], *texts(Role.REQUIRES)),
            reads=texts(Role.READS),
            modifies=texts(Role.MODIFIES),
            ensures=(*limits[False], *texts(Role.ENSURES)),
            body=None,
        )
        own = f"{new.node.name.lstrip('_')}{CONTRACT}{self._suffix(pair.old.declaration, suffix)}"
        # A lemma has no `reads`. Those frames are compared apart, and only resolved here.
        text = replace(draft, reads=()).written(own)
        stated = (Role.REQUIRES, Role.MODIFIES, Role.ENSURES)
        parts = [part for keyword in stated for part in declaration.clauses(keyword)]
        slots = [*statement.formals, *[None] * (len(formals) - len(statement.formals))]
        expected = _resolution(parts, slots, targets, results)
        skipped = (len(limits[True]), len(limits[False]))
        name = draft.name_in_full(own)
        return Copy(name, text, self._anchor(pair.name), expected, skipped, draft)

    def _targets(self, old: Declaration, special: Mapping[str, str]) -> dict[str, str]:
        """The name, in the joint program, of what each use of an old declaration stands for."""
        before = self._matching.before.program
        found = {}
        for name in {use.name for use in old.uses} | {old.name}:
            is_copied = before[name].kind in _COPIED and self._is_stale(name)
            suffix = self._suffix(before[name], BEFORE) if is_copied else ""
            found[name] = self._matching.new_name(name) + suffix
        return found | dict(special)

    def _suffix(self, old: Declaration, suffix: str) -> str:
        """A module inherits the copies in the one that it refines, so its own need other names."""
        if not old.refines:
            return suffix
        return "'" + self._suffix(self._matching.before.program[old.refines], suffix)

    def _anchor(self, name: str) -> Node:
        """A declaration that is written in the same module or type as this name."""
        program, scope = self._matching.after.program, name.rpartition(".")[0]
        siblings = (other for other in program.index if other.rpartition(".")[0] == scope)
        for other in (*([name] if name in program.index else []), *siblings):
            declaration = program[other]
            if not (declaration.inherited or declaration.library or declaration.imported):
                return declaration.node
        raise Incomparable(f"nothing can be written beside `{name}`")


def as_the_user_wrote(text: str) -> str:
    """Text of the joint program, with the name of its original for the name of each copy."""
    return re.sub(rf"'*({BEFORE}|{AFTER})\b", "", text)


def _with_both(old: Copy, new: Copy) -> Copy:
    """A contract in which the clauses of the two share their variables, for the interpreter."""
    assert old.draft and new.draft
    requires = (*old.draft.requires, *new.draft.requires)
    ensures = (*new.draft.ensures, *old.draft.ensures)
    name = new.name.removesuffix(AFTER)
    draft = replace(new.draft, requires=requires, reads=(), ensures=ensures)
    return Copy(name, draft.written(name.rpartition(".")[2]), new.anchor)


def joint_program(after: Program, copies: Iterable[Copy]) -> tuple[Program | None, set[str]]:
    """The side after with those of the copies that Dafny reads as intended, and their names.

    Each function with no body loses its `ensures`, so that no proof can use them.
    """
    left = {copy.name: copy for copy in copies}
    project = excerpt(after, [copy.anchor.source.name for copy in left.values()])
    stripped = list(_without_axioms(after, left.values()))
    for _ in range(_MOST_TRIES):
        edits: dict[Source, list[Edit]] = defaultdict(list)
        for copy in left.values():
            marked = f"\n{_MARK}{copy.name}\n{copy.text}\n{_MARK}\n"
            edits[copy.anchor.source].append(copy.anchor.followed(marked))
        for source, edit in stripped:
            edits[source].append(edit)
        texts = {source.name: source.edited(changes) for source, changes in edits.items()}
        joint = Program(replace(project, texts={**project.texts, **texts}), after.stored)
        if joint.resolve():
            return joint, {name for name, copy in left.items() if _is_as_intended(joint, copy)}
        guilty = {_copy_at(texts, error) for error in joint.errors} & left.keys()
        # What names a copy that is dropped would fail in its turn.
        words = {name.rpartition(".")[2] for name in guilty}
        left = {n: c for n, c in left.items() if words.isdisjoint(re.findall(r"[\w'?]+", c.text))}
        if not (guilty and left):
            break
    return None, set()


def _without_axioms(after: Program, copies: Iterable[Copy]) -> Iterator[tuple[Source, Edit]]:
    """The edits that leave each function that is a stub with neither `ensures` nor a body."""
    named = {target for copy in copies for target in copy.expected or () if target in after.index}
    for name in reach(after, named):
        function = after[name]
        if function.kind in FUNCTIONS and is_stub(function.node) and not function.library:
            for clause in function.node.all(Role.ENSURES):
                yield clause.source, clause.replaced("")
            if body := function.body:
                source = body.source
                yield source, Edit(source.offsets[body.first - 1], source.end(body.last + 1), "")


def _copy_at(texts: Mapping[str, str], error: Diagnostic) -> str:
    lines = texts.get(error.location.file, "").split("\n")[: error.location.line]
    return next((line[len(_MARK) :] for line in reversed(lines) if line.startswith(_MARK)), "")


def _is_as_intended(joint: Program, copy: Copy) -> bool:
    if copy.name not in joint.index:
        return False
    if copy.expected is None:
        return True
    declaration = joint[copy.name]
    node, formals = declaration.node, declaration.node.all(Role.INPUTS, Role.OUTPUTS, Role.RESULT)
    if copy.draft:
        requires, ensures = copy.skipped
        parts = [*declaration.requires[requires:], *declaration.modifies]
        found = _resolution([*parts, *declaration.ensures[ensures:]], formals, {})
    else:
        found = (*_resolution(_parts(node), formals, {}), *_types(node, {}))
    return found == copy.expected


def _parts(node: Node) -> list[Node]:
    """What is copied of a function or a constant."""
    roles = (Role.INPUTS, *_STATED, Role.DECREASES, Role.BODY, Role.DEFINITION)
    return list(node.all(*roles))


def _resolution(
    parts: Iterable[Node],
    formals: Sequence[Node | None],
    targets: Mapping[str, str],
    results: Iterable[Node] = (),
) -> tuple[str, ...]:
    """What each name in some trees stands for, and the types that they write.

    Variables are numbered, the formals first.
    """
    variables = [formal.target if formal else None for formal in formals]
    found: list[str] = []
    waiting, results = list(parts)[::-1], set(results)
    while waiting:
        node = waiting.pop()
        if node in results:
            found.append(f"${len(formals) - 1}")
            continue
        if node.target and node.target.startswith("$"):
            variables += [] if node.target in variables else [node.target]
            found.append(f"${variables.index(node.target)}")
        elif node.target:
            found.append(targets.get(node.target, node.target))
        if node.kind in (Kind.BOUND_VARIABLE, Kind.FORMAL, Kind.CONVERSION):
            found += _types(node, targets)
        waiting += node.children[::-1]
    return tuple(found)


def _types(node: Node, targets: Mapping[str, str]) -> list[str]:
    return [targets.get(name, name) for name in declared_in(node.type)]


def _spelled(
    part: Node,
    targets: Mapping[str, str],
    variables: Mapping[str | None, str] | None = None,
    results: Mapping[Node, str] | None = None,
) -> str:
    """Old text with the joint program's name for each declaration, parameter and result."""
    ranges = {(call.first, call.last): name for call, name in (results or {}).items()}
    for node in part.walk():
        if node.kind not in (Kind.NAME, Kind.DOT_NAME) or not node.target:
            continue
        name = (variables or {}).get(node.target)
        if node.target.rpartition(".")[2] == node.name and node.target in targets:
            name = targets[node.target].rpartition(".")[2]
        own = (at for at in node.parts() if isinstance(at, int))
        if name and (at := next((t for t in own if node.source.tokens[t] == node.name), None)):
            ranges.setdefault((at, at), name)
    # Dafny leaves the backquote of a frame such as `` `count`` out of its node.
    first = part.first - (part.source.tokens[part.first - 1] == "`")
    return part.source.spell(first, part.last, ranges)


def _named(declaration: Declaration, parts: Iterable[Node]) -> list[str]:
    parts = list(parts)
    return [u.name for u in declaration.uses if any(p.holds(u.source, u.token) for p in parts)]


def _written_types(declaration: Declaration, parts: Iterable[Node]) -> set[str]:
    """The types that some parts name in so many words, and not only as the type of a variable."""
    words = {token for part in parts for token in part.tokens}
    bound = (node for node in walk(parts) if node.kind == Kind.BOUND_VARIABLE)
    named = {use.name for use in declaration.uses if use.name.rpartition(".")[2] in words}
    return named | {name for node in bound for name in declared_in(node.type)}


def _is_in_body(statement: Statement, token: int) -> bool:
    return bool((body := statement.body_node) and body.holds(body.source, token))


def _own_results(function: Declaration) -> list[Node]:
    """The calls in a function's `ensures` that stand for its result."""
    formals = [formal.target for formal in function.inputs]
    earlier = set(walk(node for node in walk(function.ensures) if node.kind == Kind.OLD))
    return [
        call
        for call in walk(function.ensures)
        if call.kind == Kind.CALL and call.target == function.name and ":=" not in call.tokens
        if [bare(argument).target for argument in call.all(Role.ARGUMENTS)] == formals
        if call[Role.HEAD].tokens in ((function.node.name,), ("this", ".", function.node.name))
        if call not in earlier
    ]


def _calls_itself_elsewhere(declaration: Declaration) -> bool:
    if declaration.kind not in CALLABLES:
        return False
    names = (n for n in walk(declaration.ensures) if n.kind in (Kind.NAME, Kind.DOT_NAME))
    return sum(name.target == declaration.name for name in names) > len(_own_results(declaration))
