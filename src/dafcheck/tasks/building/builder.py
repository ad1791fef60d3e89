"""Running the builder's jobs: each program is verified, then each of its rows is made."""

import json
from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, dataclass

from dafcheck.errors import Fault
from dafcheck.storage.cache import digest
from dafcheck.storage.stores import Store
from dafcheck.tasks.building.corpus import GroundTruth, Skip, prepare
from dafcheck.tasks.building.dataset import FAULT, Dataset, Omission
from dafcheck.tasks.building.drafts import Exercise, draft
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
}

type Product = GroundTruth | Exercise | Skip

_KINDS: dict[str, type[Product]] = {"Original": GroundTruth, "Draft": Exercise, "Skip": Skip}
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
        texts = {name: text for name, text in corpus.items() if isinstance(text, str)}
        jobs = {name: _BuildJob(prepare, (text,)) for name, text in texts.items()}
        prepared = {**corpus, **self._run("Verifying programs", jobs)}
        originals = {name: made for name, made in prepared.items() if isinstance(made, GroundTruth)}
        drafts = self._run(
            "Making rows",
            {
                (name, task): _BuildJob(draft, (task, original.text, seed))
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


def _add(dataset: Dataset, name: str, original: GroundTruth, made: Mapping[Task, Product]) -> None:
    dataset.families[name] = original.family
    orig_id = name.removesuffix(".dfy")
    for task, product in made.items():
        if isinstance(product, Skip):
            dataset.omissions.append(Omission(name, task, product))
            continue
        assert isinstance(product, Exercise)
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
