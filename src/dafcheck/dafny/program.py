"""A program in Dafny's hands. This works only inside a job that a `Pool` runs."""

import copy
import json
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any
from weakref import WeakKeyDictionary

from dafcheck.dafny.answers import Answer, Answers, Query
from dafcheck.dafny.declaration import Declaration, Use
from dafcheck.dafny.inputs import InputFile, Inputs, Origin, Search
from dafcheck.dafny.location import Location
from dafcheck.dafny.project import Project
from dafcheck.dafny.source import Source
from dafcheck.dafny.syntax import Node, Type
from dafcheck.dafny.translations import Obligation, Translations
from dafcheck.dafny.verification import Batch, BatchOutcome, Diagnostic, Verification
from dafcheck.storage.cache import NO_CACHE, Cache
from dafcheck.workers import runtime

_OUTCOMES = {
    "Valid": BatchOutcome.PROVED,
    "OutOfResource": BatchOutcome.EXHAUSTED,
    "Invalid": BatchOutcome.FAILED,
    "TimeOut": BatchOutcome.TIMED_OUT,
}
_SETTLED = "Settled"
"""The bridge's outcome for a batch that Z3 was not asked about."""

type _BatchRow = tuple[str, str, bool, int, float, list[Any]]


@dataclass(frozen=True, slots=True)
class Entry:
    """What is known of a declaration without fetching its tree."""

    name: str
    kind: str
    file: str
    token: int
    """Its first."""


@dataclass(frozen=True, slots=True)
class Include:
    file: str
    location: Location


def scan(text: str) -> Source:
    """The tokens of any text, even one that does not parse."""
    with runtime.bridge("parse") as session:
        return _source(session.Scan("/program.dfy", _clean(text)))


@dataclass(frozen=True)
class _Lease:
    """Closes a session as soon as no program has it.

    Pythonnet holds on to an object until .NET has collected garbage at least once more, and that
    collection would have to copy the whole of Dafny's tree.
    """

    session: Any

    def __del__(self) -> None:
        self.session.Close()


class Program:
    """Made by parsing. Declarations and `verify` need `resolve` first."""

    def __init__(self, project: Project, stored: Cache = NO_CACHE) -> None:
        self.project = project
        self.stored = stored
        """Where Z3's answers are looked for and kept, for this program and for its trials.

        Pass `stored_proofs()` to share them with other workers and later runs.
        """
        self._sources: dict[str, Source] = {}
        self._declarations: dict[str, Declaration] = {}
        self._lines: dict[str, list[str]] = {}
        self._resolved = False
        with runtime.bridge("parse") as session:
            self._session = session(
                project.root,
                list(project.texts),
                [_clean(text) for text in project.texts.values()],
                project.config,
                list(project.flags),
                project.includes,
            )
        self._lease = _Lease(self._session)
        self.errors = _diagnostics(json.loads(self._session.Errors()))
        """Those of parsing; after `resolve`, those of resolution."""

    @property
    def warnings(self) -> tuple[Diagnostic, ...]:
        """Those of parsing; after `resolve`, those of resolution too."""
        found = dict.fromkeys(_diagnostics(json.loads(self._session.Warnings())))
        return tuple(replace(warning, is_warning=True) for warning in found)

    @property
    def warnings_are_errors(self) -> bool:
        """Whether any warning makes `dafny verify` fail, under the project's options and flags."""
        return not self._session.AllowsWarnings

    @cached_property
    def covered(self) -> frozenset[str]:
        """The sources that the project file's patterns match. Each is the root of one program."""
        return frozenset(json.loads(self._session.Covered()))

    def seen_from(self, root: str) -> "Program":
        """The same resolved program with another of its files as the root, for finding names."""
        _ = self.index
        view = copy.copy(self)
        view.project = replace(self.project, root=root)
        return view

    def syntax(self) -> Node:
        """The root file's whole tree. It has types and targets if `resolve` has been called."""
        assert not self.errors
        with runtime.bridge("parse"):
            tree, types = json.loads(self._session.Syntax(self._resolved))
            return self._node(tree, self.source(), _types(types))

    @property
    def files(self) -> list[str]:
        """Every source that was parsed."""
        return list(json.loads(self._session.Files()))

    @cached_property
    def inputs(self) -> Inputs:
        """Every input of the project. It does not need `resolve`."""
        with runtime.bridge("parse"):
            files, searches, options = json.loads(self._session.Inputs())
        texts = self.project.texts
        return Inputs(
            tuple(InputFile.of(path, Origin(origin), texts) for path, origin in sorted(files)),
            tuple(Search.of(folder, skipped) for folder, skipped in searches),
            {name: tuple(values) for name, values in sorted(options)},
        )

    @property
    def includes(self) -> list[Include]:
        """Every `include` in those files, followed or not."""
        found = json.loads(self._session.Includes())
        return [Include(file, Location(includer, line)) for file, includer, line in found]

    def source(self, name: str | None = None) -> Source:
        name = name or self.project.root
        if name not in self._sources:
            self._sources[name] = _source(self._session.SourceOf(name))
        return self._sources[name]

    def line_at(self, place: Location) -> str:
        """The text of a line, or nothing for a place that is in no source."""
        if place.file not in self._lines:
            text = self.source(place.file).text if place.file in self.files else ""
            self._lines[place.file] = text.split("\n")
        return "".join(self._lines[place.file][place.line - 1 : place.line])

    def resolve(self, only: Iterable[str] | None = None, *, as_probe: bool = False) -> bool:
        """Resolve names and types, once. Where that fails, or parsing did, `errors` says why.

        With `only`, the modules that those declarations cannot lead to are first taken out. With
        `as_probe` such members go too, which can order a query differently from `dafny verify`.
        """
        if not self.errors and not self._resolved:
            self._resolved = True
            with runtime.bridge("resolve"):
                self._session.Resolve(None if only is None else list(only), not as_probe)
            self.errors = _diagnostics(json.loads(self._session.Errors()))
        return not self.errors

    @cached_property
    def index(self) -> dict[str, Entry]:
        """Every type and member, by name."""
        assert self._resolved and not self.errors
        with runtime.bridge("resolve"):
            return {row[0]: Entry(*row) for row in json.loads(self._session.Index())}

    def __getitem__(self, name: str) -> Declaration:
        """The declaration that `index`, a `Node.target`, a `Type` or a `Use` names."""
        if name not in self._declarations:
            with runtime.bridge("resolve"):
                self._declarations[name] = self._declaration(name, self._session.Describe(name))
        return self._declarations[name]

    def verify(
        self,
        names: Iterable[str] | None = None,
        *,
        resource_limit: int = 0,
        seconds: float = 0,
        error_limit: int = 1,
        stop_at_failure: bool = False,
        first: Iterable[str] = (),
        skip: Iterable[str] = (),
        as_probe: bool = False,
    ) -> Verification:
        """Verify these declarations, wherever they are written, or all that `dafny verify` would.

        The limits are for one batch, `seconds` in Z3's processor time; 0 leaves a limit to the
        project's options. Each call translates whole modules, so ask for much at once.

        The declarations in `first` are taken before the others. A batch whose query is in `skip`,
        as `queries` names it, is left out.

        `as_probe` is for declarations that no user wrote, and saves time in two ways. No other
        proof is translated, which can order a query differently from `dafny verify`. And a failure
        may come from the store as a proof does, in which case it has no errors.
        """
        batches: list[Batch] = []
        unwanted, skipped = frozenset(skip), 0
        answers = Answers(self.stored, failures=as_probe)
        known: Answer | None = None
        earlier_errors = len(json.loads(self._session.Errors()))

        def is_settled(query: Query) -> bool:
            nonlocal known
            known = None if query.name in unwanted else answers.recall(query)
            return known is not None or query.name in unwanted

        def take(query: Query | None, row: _BatchRow) -> bool:
            nonlocal skipped
            name, outcome, well_formed, resources, worked, errors = row
            if outcome != _SETTLED:
                answer = Answer(_OUTCOMES.get(outcome, BatchOutcome.ABANDONED), resources, worked)
                if query:
                    answers.keep(query, answer)
            elif known:
                answer = known
            else:
                skipped += 1
                return True
            found, recalled = _diagnostics(errors), outcome == _SETTLED
            batches.append(
                Batch(name, answer.outcome, well_formed, answer.resources, found, recalled)
            )
            return answer.outcome is BatchOutcome.PROVED or not stop_at_failure

        terms = (resource_limit, seconds, error_limit, as_probe)
        self._ask(names, is_settled, take, list(first), *terms)
        errors = _diagnostics(json.loads(self._session.Errors())[earlier_errors:])
        return Verification(tuple(batches), errors, self.warnings, skipped)

    def queries(self, names: Iterable[str] | None = None) -> Mapping[str, tuple[str, ...]]:
        """For each declaration that has batches, a name for each one's query. Nothing is solved.

        Two batches have the same name if Z3 is asked the same, under the same limits of their own.
        """
        found: dict[str, list[str]] = defaultdict(list)

        def take(query: Query | None, row: _BatchRow) -> bool:
            found[row[0]] += [query.name] if query else []
            return True

        self._ask(names, lambda _: True, take, [])
        return {name: tuple(queries) for name, queries in found.items()}

    def module_keys(self, names: Iterable[str] | None = None) -> Mapping[str, str | None]:
        """For each declaration that `verify` would take, the key of its module, if that has one.

        Under the same key, a declaration has the same to prove. Nothing is translated.
        """
        assert self._resolved and not self.errors
        with runtime.bridge("translate"):
            return dict(json.loads(self._session.Keys(None if names is None else list(names))))

    def key_around(self, name: str, *, with_proofs: bool) -> str | None:
        """The key of a declaration's module, if that has one.

        Without the proofs of the module's lemmas, it holds all that a new proof there rests on.
        """
        with runtime.bridge("translate"):
            key: str | None = self._session.KeyAround(name, with_proofs)
        return key

    @property
    def outward_key(self) -> str | None:
        """A hash of all that a module which imports any of this program's can be proved from.

        That is all but the proofs of the lemmas inside modules. It is None if it cannot be found.
        """
        assert self._resolved and not self.errors
        with runtime.bridge("translate"):
            key: str | None = self._session.OutermostKey
        return key

    def compile(self) -> tuple[Diagnostic, ...]:
        """The errors of translating it to C#, in memory. Nothing is built or run.

        The compiler changes the tree that it is given, so ask nothing else of this program after.
        """
        if not self.resolve():
            return self.errors
        with runtime.bridge("compile"):
            return _diagnostics(json.loads(self._session.Compile()))

    def _ask(
        self,
        names: Iterable[str] | None,
        is_settled: Callable[[Query], bool],
        take: Callable[[Query | None, _BatchRow], bool],
        first: list[str],
        resource_limit: int = 0,
        seconds: float = 0,
        error_limit: int = 1,
        chosen_only: bool = False,
    ) -> None:
        """Go through the batches. Z3 gets each query that is not settled, and `take` each batch."""
        assert self._resolved and not self.errors
        chosen = None if names is None else list(names)
        asked: list[Query] = []
        made: list[tuple[Query | None, bool]] = []
        translations = Translations(self.stored, resource_limit, seconds, chosen_only)

        def on_query(described: str) -> bool:
            asked.append(Query(*json.loads(described)))
            return is_settled(asked[-1])

        def on_batch(described: str) -> bool:
            query, row = asked.pop() if asked else None, json.loads(described)
            made.append((query, row[2]))
            return take(query, row)

        def is_known(described: str) -> bool:
            name, module, declaration = json.loads(described)
            made.clear()
            known = translations.recall(module, declaration)
            if known is None or not all(is_settled(query) for query, _ in known):
                return False
            for query, well_formed in known:
                is_settled(query)
                take(query, (name, _SETTLED, well_formed, 0, 0, []))
            return True

        def keep(described: str) -> bool:
            _, module, declaration = json.loads(described)
            if len(whole := [Obligation(q, flag) for q, flag in made if q]) == len(made):
                translations.keep(module, declaration, whole)
            return True

        with runtime.bridge("translate"):
            callbacks = [*map(runtime.callback, (on_query, on_batch))]
            # A text that stands alone is seldom seen twice, so it is not worth a key.
            is_project = self.project.includes
            callbacks += map(runtime.callback, (is_known, keep)) if is_project else (None, None)
            terms = (resource_limit, seconds, error_limit, chosen_only)
            solving = self._session.Verify(chosen, first, *terms, *callbacks)
        translations.save()
        runtime.seconds_spent["translate"] -= solving
        runtime.seconds_spent["z3"] += solving

    def _declaration(self, name: str, described: str) -> Declaration:
        *facts, attributes, uses, tree, types = json.loads(described)
        facts.append(tuple(attributes))
        facts.append(tuple(Use(used, self.source(file), token) for used, file, token in uses))
        return Declaration(name, self._node(tree, self.source(tree[2]), _types(types)), *facts)

    def _node(self, row: list[Any], around: Source, types: Sequence[Type]) -> Node:
        kind, role, file, first, last, parts, name, operator, *resolved = row
        source = self.source(file) if file else around
        children = tuple([self._node(part, source, types) for part in parts])
        if resolved:
            resolved[0] = types[resolved[0]] if resolved[0] >= 0 else None
        return Node(kind, role, source, first, last, children, name, operator, *resolved)


def remembered[K: Hashable, V](find: Callable[[Program, K], V]) -> Callable[[Program, K], V]:
    """A function that works out each answer once for a program. No answer may hold the program."""
    answers: WeakKeyDictionary[Program, dict[K, V]] = WeakKeyDictionary()

    def recall(program: Program, key: K) -> V:
        known = answers.setdefault(program, {})
        if key not in known:
            known[key] = find(program, key)
        return known[key]

    return recall


def _clean(text: str) -> str:
    """The text that Dafny would read from a file that held this."""
    return text.encode("utf-8", "replace").decode("utf-8-sig")


def _source(described: str) -> Source:
    name, text, tokens, offsets, lines, *flags = json.loads(described)
    return Source(name, text, tuple(tokens), tuple(offsets), tuple(lines), *flags)


def _types(rows: list[Any]) -> list[Type]:
    types: list[Type] = []
    for text, head, declared, arguments, base, is_subset in rows:
        known = tuple(types[number] for number in arguments if number >= 0)
        under = types[base] if base >= 0 else None
        types.append(Type(text, head, declared, known, under, is_subset))
    return types


def _diagnostics(rows: list[Any]) -> tuple[Diagnostic, ...]:
    return tuple(
        Diagnostic(message, Location(file, line), column, _diagnostics(related))
        for message, file, line, column, related in rows
    )
