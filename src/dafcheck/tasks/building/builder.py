"""Running the builder's jobs: each program is verified, then each of its rows is made."""

import json
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import Future
from dataclasses import dataclass

from dafcheck.errors import Fault
from dafcheck.storage.cache import Cache, digest
from dafcheck.tasks.building.dataset import FAULT, Dataset, Omission
from dafcheck.tasks.building.drafts import draft
from dafcheck.tasks.building.originals import prepare
from dafcheck.tasks.building.products import Draft, Original, Product, Skip, restored, stored
from dafcheck.tasks.journal import Journal
from dafcheck.tasks.rows import Row
from dafcheck.tasks.schedule import as_finished, backlog, settled
from dafcheck.tasks.verdict import Task
from dafcheck.toolchain.installation import fingerprint
from dafcheck.workers.faults import Crash, Overdue
from dafcheck.workers.pool import Runner

CODES = {
    Task.LOOP_INVARIANTS: "li",
    Task.PROOF_ANNOTATIONS: "pa",
    Task.SINGLE_HINT: "sh",
    Task.TERMINATION: "tm",
    Task.PROOF_REPAIR: "pr",
    Task.SPEC_GENERATION: "sg",
}


@dataclass(frozen=True)
class _Job:
    function: Callable[..., Product]
    arguments: tuple[object, ...]

    @property
    def key(self) -> str:
        return digest(fingerprint(), self.function.__name__, self.arguments)


@dataclass(frozen=True)
class Builder:
    runner: Runner
    journal: Journal
    cache: Cache
    progress: Callable[[str, int, int], None] = lambda _stage, _done, _total: None

    def build(self, corpus: Mapping[str, str | Skip], tasks: Sequence[Task], seed: int) -> Dataset:
        """The result depends on neither the number of workers nor the order in which they end."""
        texts = {name: text for name, text in corpus.items() if isinstance(text, str)}
        jobs = {name: _Job(prepare, (text,)) for name, text in texts.items()}
        prepared = {**corpus, **self._run("Verifying programs", jobs)}
        originals = {name: each for name, each in prepared.items() if isinstance(each, Original)}
        drafts = self._run(
            "Making rows",
            {
                (name, task): _Job(draft, (task, original.text, seed))
                for name, original in originals.items()
                for task in tasks
            },
        )
        dataset = Dataset(len(corpus), seed, {task: [] for task in tasks})
        for name, program in prepared.items():
            if isinstance(program, Skip):
                dataset.omissions.append(Omission(name, None, program))
            else:
                _add(dataset, name, originals[name], {task: drafts[name, task] for task in tasks})
        return dataset

    def _run[K](self, stage: str, jobs: Mapping[K, _Job]) -> dict[K, Product]:
        """Corpora are full of copies, and equal jobs are run once."""
        products = {}
        distinct = dict.fromkeys(jobs.values())
        for job, product in self._finish(list(distinct)):
            products[job] = product
            self.progress(stage, len(products), len(distinct))
        return {name: products[job] for name, job in jobs.items()}

    def _finish(self, jobs: list[_Job]) -> Iterator[tuple[_Job, Product]]:
        for _, job, future in as_finished(jobs, self._start, backlog(self.runner)):
            try:
                product = future.result()
            except Crash:
                product = Skip("crashes Dafny")
            except Overdue:
                product = Skip("does not finish in time")
            except Fault as fault:
                yield job, Skip(FAULT, str(fault))
                continue
            else:
                self.cache.put(job.key, stored(product))
            self.journal.put(job.key, stored(product))
            yield job, product

    def _start(self, job: _Job) -> Future[Product]:
        if known := self.journal.get(job.key) or self.cache.get(job.key):
            return settled(restored(known))
        return self.runner.submit(job.function, *job.arguments)


def _add(dataset: Dataset, name: str, original: Original, made: Mapping[Task, Product]) -> None:
    dataset.families[name] = original.family
    orig_id = name.removesuffix(".dfy")
    for task, product in made.items():
        if isinstance(product, Skip):
            dataset.omissions.append(Omission(name, task, product))
            continue
        assert isinstance(product, Draft)
        row = Row(
            id=f"{orig_id}__{CODES[task]}",
            orig_id=orig_id,
            task=task,
            modified_input=product.modified_input,
            output=original.text,
            error=product.error,
            meta=json.dumps(product.meta, sort_keys=True),
            test_file=name,
        )
        dataset.rows[task].append(row)
