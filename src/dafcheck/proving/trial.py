"""Verifying a program again with edits to its text, in a copy that is never written out."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from weakref import WeakSet

from dafcheck.dafny.program import Program
from dafcheck.dafny.source import Edit, Source
from dafcheck.dafny.verification import RESOURCE_LIMIT, Batch, Verification
from dafcheck.proving import memory
from dafcheck.proving.ending import Ending, are_repeatable
from dafcheck.proving.excerpt import excerpt
from dafcheck.storage.cache import digest

type Edits = Mapping[Source, Iterable[Edit]]

_WORTH_EMPTYING = 0.8
"""The share of a project's files. Where modules are taken out anyway, it saves only parsing."""

_tried_unrepeatably: WeakSet[Program] = WeakSet()


@dataclass(frozen=True)
class Trial:
    """What Dafny said of an edited program."""

    verification: Verification

    @property
    def ending(self) -> Ending:
        """The ending of all that was verified, taken as one proof."""
        if self.verification.early_errors:
            return Ending.UNRESOLVED
        return Ending.of(self.verification.batches)

    def ending_of(self, name: str) -> Ending:
        """The ending of one declaration. One that has nothing to prove counts as proved."""
        if self.verification.early_errors:
            return Ending.UNRESOLVED
        return Ending.of(self.batches.get(name, ()))

    @cached_property
    def batches(self) -> Mapping[str, Sequence[Batch]]:
        """The batches of each declaration that has any."""
        found = defaultdict(list)
        for batch in self.verification.batches:
            found[batch.declaration].append(batch)
        return dict(found)


def try_edited(
    program: Program,
    edits: Edits,
    names: Iterable[str] | None = None,
    *,
    resources: int = RESOURCE_LIMIT,
    seconds: float = 0,
    flags: Sequence[str] = (),
    errors: int = 1,
    as_probe: bool = False,
) -> Trial:
    """Verify these declarations after the edits, or all that `dafny verify` would.

    `resources` and `seconds` limit each batch, and 0 leaves a limit to the project. `errors` is the
    most that one batch reports. `as_probe` is as for `Program.verify`.
    """
    project = program.project
    names = None if names is None else list(names)
    # A name with `#` is numbered among its namesakes, which may lie in any module.
    only = names if names and (as_probe or not any("#" in name for name in names)) else None
    if names is not None:
        homes = (program.index[name].file for name in names if name in program.index)
        needed = [*homes, *(source.name for source in edits)]
        project = excerpt(program, needed, _WORTH_EMPTYING if only else 0)
    for source, changes in edits.items():
        project = project.with_text(source.name, source.edited(changes))
    copy = Program(replace(project, flags=(*project.flags, *flags)), program.stored)
    # After a parse error, the later ones may be anywhere.
    if unread := copy.errors[:1] or (() if copy.resolve(only, as_probe=as_probe) else copy.errors):
        return Trial(Verification((), unread))
    verification = copy.verify(
        names,
        resource_limit=resources,
        seconds=seconds,
        error_limit=errors,
        as_probe=as_probe,
    )
    if not are_repeatable(verification.batches):
        _tried_unrepeatably.add(program)
    return Trial(verification)


@dataclass(frozen=True, eq=False)
class Question:
    """How the proofs of some declarations end after some edits."""

    names: Sequence[str]
    edits: Edits


def ask_together(
    program: Program, questions: Iterable[Question], resources: int
) -> dict[Question, Ending]:
    """The ending of each. One trial serves them all, so no one's edits may help another's proof."""

    def key(question: Question) -> str | None:
        modules = [program.key_around(name, with_proofs=True) for name in question.names]
        edits = [
            (memory.hash_of_text(program, source.name), source.name, list(changes))
            for source, changes in question.edits.items()
        ]
        has_keys = modules and all(modules)
        return digest("trial", modules, question.names, edits, resources) if has_keys else None

    def tried(asked: Sequence[Question]) -> dict[Question, Ending]:
        edits: dict[Source, dict[Edit, None]] = defaultdict(dict)
        for question in asked:
            for source, changes in question.edits.items():
                edits[source] |= dict.fromkeys(changes)
        names = dict.fromkeys(name for question in asked for name in question.names)
        trial = try_edited(program, edits, names, resources=resources)
        if len(asked) == 1:
            return {asked[0]: trial.ending}
        if trial.ending is Ending.UNRESOLVED or not trial.batches.keys() <= names.keys():
            middle = len(asked) // 2
            return tried(asked[:middle]) | tried(asked[middle:])
        return {
            question: Ending.of(b for name in question.names for b in trial.batches.get(name, ()))
            for question in asked
        }

    return endings_recalled(program, questions, key, tried)


def endings_recalled[Q](
    program: Program,
    questions: Iterable[Q],
    key: Callable[[Q], str | None],
    find: Callable[[Sequence[Q]], Mapping[Q, Ending]],
) -> dict[Q, Ending]:
    """The ending of each question: the one that is kept under its key, or else from `find`."""
    has_memory = memory.is_worth_asking(program)
    keys = {question: key(question) if has_memory else None for question in questions}
    kept = {question: memory.recall(program, key) for question, key in keys.items() if key}
    endings = {question: Ending(ending) for question, ending in kept.items() if ending}
    if not all(ending.is_repeatable for ending in endings.values()):
        _tried_unrepeatably.add(program)
    unknown = [question for question in keys if question not in endings]
    for question, ending in (find(unknown) if unknown else {}).items():
        endings[question] = ending
        if place := keys[question]:
            memory.keep(program, place, ending, is_repeatable=ending.is_repeatable)
    return endings


def trials_were_repeatable(program: Program) -> bool:
    """Whether what was concluded from the trials of this program so far may be stored.

    It is kept here so that no caller of `try_edited` can forget to pass a time-out on.
    """
    return program not in _tried_unrepeatably
