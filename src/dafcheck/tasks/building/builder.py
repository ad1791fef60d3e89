"""Running the builder's jobs: each program is verified, then each of its rows is made."""

import json
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass
from typing import Any

from dafcheck.errors import Fault
from dafcheck.storage.cache import digest
from dafcheck.storage.stores import Store
from dafcheck.tasks.building.corpus import (
    INCLUDES,
    GroundTruth,
    Skip,
    Unlinked,
    library_of,
    prepare,
    unlink,
)
from dafcheck.tasks.building.dataset import FAULT, Dataset, Omission
from dafcheck.tasks.building.drafts import Exercise, draft
from dafcheck.tasks.building.families import joined
from dafcheck.tasks.building.imports import STUB_SECONDS, Benchmark, Listing, vet
from dafcheck.tasks.rows import Row
from dafcheck.tasks.verdict import Task
from dafcheck.toolchain.installation import fingerprint
from dafcheck.workers.faults import Crash, Overdue
from dafcheck.workers.pool import Runner, backlog
from dafcheck.workers.schedule import Routine, as_finished, result_of

CODES = {
    Task.LOOP_INVARIANTS: "li",
    Task.PROOF_ANNOTATIONS: "pa",
    Task.SINGLE_HINT: "sh",
    Task.TERMINATION: "tm",
    Task.PROOF_REPAIR: "pr",
    Task.SPEC_GENERATION: "sg",
    Task.IMPLEMENTATION: "im",
    Task.LEMMA_PROOF: "lp",
}

type Product = GroundTruth | Exercise | Unlinked | Skip

_KINDS: dict[str, type[Product]] = {
    "Original": GroundTruth,
    "Draft": Exercise,
    "Unlinked": Unlinked,
    "Skip": Skip,
}
"""By the name under which each is stored."""


@dataclass(frozen=True)
class _BuildJob:
    function: Callable[..., Product]
    arguments: tuple[object, ...]

    @property
    def key(self) -> str:
        return digest(fingerprint(), self.function.__name__, self.arguments)


@dataclass(frozen=True)
class Builder:
    runner: Runner
    journal: Store
    cache: Store
    progress: Callable[[str, int, int], None] = lambda _stage, _done, _total: None

    def build(self, corpus: Mapping[str, str | Skip], tasks: Sequence[Task], seed: int) -> Dataset:
        """The result depends on neither the number of workers nor the order in which they end."""
        libraries: Mapping[str, str | Skip] = dict.fromkeys(corpus, "")
        if not all(task.needs_reference for task in tasks):
            libraries = self._libraries(corpus, corpus)
        prepared = self._each("Verifying programs", corpus, libraries, prepare)
        originals = {name: made for name, made in prepared.items() if isinstance(made, GroundTruth)}
        drafts = self._run(
            "Making rows",
            {
                (name, task): _BuildJob(draft, (task, original.text, seed, libraries[name]))
                for name, original in originals.items()
                for task in tasks
                if not (libraries[name] and task.needs_reference)
            },
        )
        dataset = Dataset(len(corpus), seed, {task: [] for task in tasks})
        traits = {name: [original.family] for name, original in originals.items()}
        for name, program in prepared.items():
            listing = Listing(name.removesuffix(".dfy"))
            if isinstance(program, Skip):
                dataset.omissions.append(Omission(name, None, program, listing.orig_id))
                continue
            fields = {"output": originals[name].text, "library": libraries[name]}
            for task in tasks:
                made = drafts.get((name, task), INCLUDES)
                traits[name] += _add(dataset, name, listing, task, made, fields)
        dataset.families.update(joined(traits))
        return dataset

    def take(
        self,
        benchmark: Benchmark,
        seed: int,
        *,
        keep_trivial: bool = False,
        seconds: int = STUB_SECONDS,
    ) -> Dataset:
        """Another benchmark's problems as rows. Each is a row, or is left out with a reason."""
        task, problems = benchmark.task, benchmark.problems
        libraries = self._libraries(benchmark.files, problems)
        vetted = self._each("Checking problems", benchmark.files, libraries, vet, task, seconds)
        dataset = Dataset(len(problems), seed, {task: []}, benchmark=benchmark)
        traits = {}
        for name, made in vetted.items():
            if isinstance(made, Exercise) and made.meta["trivial"] and not keep_trivial:
                made = Skip("passes as it stands", "Dafny needs no proof of it")
            listing = problems[name]
            if own := _add(dataset, name, listing, task, made, {"library": libraries[name]}):
                traits[name] = [*own, *filter(None, [listing.group])]
        dataset.families.update(joined(traits))
        return dataset

    def _libraries(
        self, files: Mapping[str, str | Skip], names: Iterable[str]
    ) -> dict[str, str | Skip]:
        """For each of these files, all that it includes as one text."""
        linked: dict[str, Any] = {
            name: Unlinked(text, []) if isinstance(text, str) else text
            for name, text in files.items()
        }
        jobs = {
            name: _BuildJob(unlink, (text,))
            for name, text in files.items()
            if isinstance(text, str) and "include" in text
        }
        linked |= self._run("Following includes", jobs)
        return {
            name: linked[name] if isinstance(linked[name], Skip) else library_of(name, linked)
            for name in names
        }

    def _each(
        self,
        stage: str,
        files: Mapping[str, str | Skip],
        libraries: Mapping[str, str | Skip],
        function: Callable[..., Product],
        *first: object,
    ) -> dict[str, Product]:
        """One job for each text that has an entry in `libraries`, unless either is unreadable."""
        inputs = {name: (files[name], library) for name, library in libraries.items()}
        skips = {name: one for name in inputs for one in inputs[name] if isinstance(one, Skip)}
        jobs = {n: _BuildJob(function, (*first, *inputs[n])) for n in inputs if n not in skips}
        made = self._run(stage, jobs) | skips
        return {name: made[name] for name in inputs}

    def _run[K](self, stage: str, jobs: Mapping[K, _BuildJob]) -> dict[K, Product]:
        """Corpora are full of copies, and equal jobs are run once."""
        products = {}
        distinct = dict.fromkeys(jobs.values())
        for job, product in as_finished(map(self._make, distinct), backlog(self.runner)):
            products[job] = product
            self.progress(stage, len(products), len(distinct))
        return {name: products[job] for name, job in jobs.items()}

    def _make(self, job: _BuildJob) -> Routine[tuple[_BuildJob, Product]]:
        """Only what a job returned is cached. A crash is journalled, and a fault is tried again."""
        key = job.key
        if known := self.journal.get(key) or self.cache.get(key):
            product = _KINDS[known[0]](**known[1])
        else:
            running = self.runner.submit(job.function, *job.arguments)
            try:
                product = yield from result_of(running)
            except Crash:
                product = Skip("crashes Dafny")
            except Overdue:
                product = Skip("does not finish in time")
            except Fault as fault:
                return job, Skip(FAULT, str(fault))
            else:
                self.cache.put(key, _stored(product))
        self.journal.put(key, _stored(product))
        return job, product


def _stored(product: Product) -> list[object]:
    return [next(name for name in _KINDS if _KINDS[name] is type(product)), asdict(product)]


def _add(
    dataset: Dataset,
    name: str,
    listing: Listing,
    task: Task,
    made: Product,
    fields: Mapping[str, Any],
) -> list[str]:
    """Record a row or its omission, and return the traits that it adds to its program's."""
    if isinstance(made, Skip):
        dataset.omissions.append(Omission(name, task, made, listing.orig_id))
        return []
    assert isinstance(made, Exercise)
    row = Row(
        id=f"{listing.orig_id}__{CODES[task]}",
        orig_id=listing.orig_id,
        task=task,
        modified_input=made.modified_input,
        error=made.error,
        meta=json.dumps(listing.meta | made.meta, sort_keys=True),
        test_file=name,
        description=listing.description,
        **fields,
    )
    dataset.rows[task].append(row)
    return [made.family] if made.family else []
