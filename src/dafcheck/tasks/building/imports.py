"""Other people's benchmarks as rows: reading their files, and checking each problem."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath
from typing import Any

from pydantic import BaseModel, Field

from dafcheck.dafny.contract import definitions_of
from dafcheck.dafny.declaration import FUNCTIONS, LEMMAS
from dafcheck.dafny.program import Program
from dafcheck.dafny.syntax import Node, walk
from dafcheck.dafny.uses import named_reach
from dafcheck.dafny.verification import RESOURCE_LIMIT, BatchOutcome
from dafcheck.errors import InputError
from dafcheck.guard.stubs import is_written_elsewhere
from dafcheck.proving.prover import SECONDS
from dafcheck.tasks.building.corpus import Skip, first_message, read_corpus, unusable
from dafcheck.tasks.building.drafts import Exercise
from dafcheck.tasks.building.families import shape
from dafcheck.tasks.building.marks import as_meta, stubs_of, weak_stub
from dafcheck.tasks.building.search import SEARCH_LIMIT, decided_errors
from dafcheck.tasks.fairness import verifier_bug
from dafcheck.tasks.library import own_declarations, program_of
from dafcheck.tasks.records import read_records, validated
from dafcheck.tasks.rows import Id
from dafcheck.tasks.verdict import Mark, Task

MINIF2F_SPLITS = ("valid", "test")
STUB_SECONDS = 10
"""Z3's processor time to prove a lemma unaided. On nonlinear arithmetic it can work for minutes
within its resource limit, and hundreds of lemmas are tried."""

_STUB = "{\n  assume {:axiom} false;\n}"


@dataclass(frozen=True)
class Listing:
    """What a benchmark says of one problem, besides its text."""

    orig_id: str
    description: str = ""
    meta: dict[str, Any] = field(default_factory=dict)
    group: str = ""
    """The benchmark's own name for a group of near copies."""


@dataclass(frozen=True)
class Benchmark:
    name: str
    """As `tasks import` takes it."""
    credit: str
    task: Task
    files: Mapping[str, str | Skip]
    """The text of each problem and of each file that one may include, by its `test_file`."""
    problems: Mapping[str, Listing]


class _Vericoding(BaseModel, frozen=True):
    id: Id = Field(min_length=1)
    language: str = "dafny"
    source: str | None = None
    source_id: Id | None = Field(None, alias="source-id")
    description: str | None = Field(None, alias="vc-description")
    preamble: str | None = Field(None, alias="vc-preamble")
    helpers: str | None = Field(None, alias="vc-helpers")
    spec: str = Field(alias="vc-spec")
    code: str | None = Field(alias="vc-code")
    postamble: str | None = Field(None, alias="vc-postamble")
    group: str | None = Field(None, alias="qa-near-duplicate-group")

    @property
    def text(self) -> str:
        """A few tasks have a placeholder, or even a solution, where the stub should be."""
        code = self.code or ""
        is_method = "method" in self.spec and "ensures" in self.spec
        if is_method and code.lstrip().startswith("{") and "assume" not in code:
            code = _STUB
        parts = (self.preamble, self.helpers, f"{self.spec}\n{code}", self.postamble)
        return "\n\n".join(part.strip("\n") for part in parts if part and part.strip()) + "\n"


def read_vericoding(path: Path) -> Benchmark:
    """From `jsonl/dafny_tasks.jsonl`, or a checkout that has it."""
    path = path / "jsonl/dafny_tasks.jsonl" if path.is_dir() else path
    files: dict[str, str | Skip] = {}
    problems, places = {}, dict[str, str]()
    for place, record in read_records(path):
        task = validated(_Vericoding, record, place)
        if places.setdefault(task.id, place) != place:
            raise InputError(f"{place}: the id {task.id!r} is already used at {places[task.id]}")
        is_dafny = task.language.lower() == "dafny"
        files[task.id] = task.text if is_dafny else Skip("is not Dafny", task.language)
        meta = {"source": task.source, "source_id": task.source_id}
        problems[task.id] = Listing(task.id, task.description or "", meta, task.group or "")
    if not problems:
        raise InputError(f"{path}: there are no tasks here")
    credit = "Beneficial-AI-Foundation/vericoding-benchmark"
    return Benchmark("vericoding", credit, Task.IMPLEMENTATION, files, problems)


def read_minif2f(folder: Path) -> Benchmark:
    """From a checkout, or from its `dataset` folder."""
    folder = folder / "dataset" if (folder / "dataset").is_dir() else folder
    files, problems, places = read_corpus(folder), {}, dict[str, str]()
    for name, path in ((name, PurePosixPath(name)) for name in files):
        if (split := str(path.parent)) in MINIF2F_SPLITS:
            if places.setdefault(path.stem, name) != name:
                raise InputError(f"{folder / name}: {places[path.stem]} has the same name")
            problems[name] = Listing(path.stem, meta={"split": split})
    if not problems:
        raise InputError(
            f"{folder}: there is no test/ or valid/ with .dfy files here; "
            "name a checkout of miniF2F, or its dataset folder"
        )
    return Benchmark("minif2f", "dafny-lang/miniF2F", Task.LEMMA_PROOF, files, problems)


def vet(task: Task, seconds: int, text: str, library: str) -> Exercise | Skip:
    """A problem with no reference, and its marks, or why it is no row. This runs in a worker."""
    program = program_of(text, library, resolved=False)
    if objection := unusable(program):
        return objection
    family = shape(program.syntax())
    if not program.resolve():
        return Skip("does not resolve", first_message(program.errors))
    if why := verifier_bug(program):
        return Skip("unfair or unsound", why)
    meta = _of_stubs(program) if task is Task.IMPLEMENTATION else _of_lemmas(program, seconds)
    return meta if isinstance(meta, Skip) else Exercise(text, meta, family=family)


def _of_stubs(program: Program) -> dict[str, Any] | Skip:
    if not stubs_of(program):
        return Skip("has no stub to implement")
    if why := _unanswerable(program):
        return {"trivial": False} | as_meta({Mark.UNFAIR: why})
    return {"trivial": False} | as_meta({Mark.WEAK_SPEC: weak_stub(program)})


def _unanswerable(program: Program) -> str | None:
    """What stands in the way of any answer, apart from the work that the task asks for."""
    stubs = stubs_of(program)
    for stub in stubs:
        for used in definitions_of(program, stub):
            if used is not stub and used.kind in FUNCTIONS and used in stubs:
                return f"`{used.name}` needs a body, yet the contract of `{stub.name}` fixes it"
        promised = named_reach(program, _named_by(program, stub.ensures))
        for used in (program[name] for name in promised if name != stub.name):
            if used.kind in FUNCTIONS and not (used.body or is_written_elsewhere(program, used)):
                return f"`{stub.name}` must agree with `{used.name}`, which has no body to run"
    verification = program.verify(
        resource_limit=SEARCH_LIMIT, seconds=SECONDS, stop_at_failure=True
    )
    if errors := decided_errors(verification):
        return f"it does not verify even with its stubs assumed: {first_message(errors)}"
    return None


def _named_by(program: Program, clauses: Iterable[Node]) -> list[str]:
    return [node.target for node in walk(clauses) if node.target and node.target in program.index]


def _of_lemmas(program: Program, seconds: int) -> dict[str, Any] | Skip:
    """Where Z3 runs out of time, it is not known whether the row is trivial."""
    lemmas = [one for one in own_declarations(program) if one.kind in LEMMAS]
    if not lemmas:
        return Skip("has no lemma")
    found = program.verify(resource_limit=RESOURCE_LIMIT, seconds=seconds, stop_at_failure=True)
    if any(batch.outcome is BatchOutcome.TIMED_OUT for batch in found.batches):
        return {"trivial": None} | as_meta({})
    return {"trivial": found.verified and all(one.body for one in lemmas)} | as_meta({})
