"""Further jobs about a program that has been surveyed, answered from the cache where possible."""

from collections import defaultdict
from collections.abc import Callable, Mapping
from dataclasses import asdict
from typing import Any

from pydantic import TypeAdapter
from pydantic_core import to_jsonable_python

from dafcheck.audit.file_survey import FileSurvey
from dafcheck.audit.settings import Settings
from dafcheck.audit.surveys import JOBS_PER_WORKER, verifying_includes
from dafcheck.dafny.program import Program
from dafcheck.dafny.project import Project
from dafcheck.errors import Fault
from dafcheck.storage.cache import Cache, digest, stored_proofs
from dafcheck.toolchain.installation import fingerprint
from dafcheck.workers.schedule import Routine, as_finished, result_of

_CHANGED = "the program changed while it was being audited"

type Job[T] = Callable[..., tuple[T, bool]]
"""Runs in a worker, on a resolved program. It gives a result, and whether that may be stored."""


def follow_up[T](
    survey: FileSurvey, settings: Settings, result: TypeAdapter[T], job: Job[T], *arguments: Any
) -> Routine[T]:
    """The job's result for the program as it was surveyed. If that has changed, it is a `Fault`."""
    assert survey.project and survey.inputs
    cache = Cache.named("audit", enabled=settings.use_cache)
    asked = (job.__qualname__, to_jsonable_python(arguments))
    key = digest(fingerprint(), asdict(survey.project), asdict(survey.inputs), asked)
    if (stored := cache.get(key)) is not None:
        return result.validate_python(stored)
    project, proofs = verifying_includes(survey.project), stored_proofs(enabled=settings.use_cache)
    started = settings.runner.submit(_run, project, proofs, job, *arguments)
    found: T
    found, is_repeatable = yield from result_of(started)
    if not survey.inputs.are_current():
        raise Fault(_CHANGED)
    if is_repeatable:
        cache.put(key, result.dump_python(found, mode="json"))
    return found


def follow_up_each[T](
    asked: Mapping[int, tuple[FileSurvey, object]],
    settings: Settings,
    result: TypeAdapter[list[T]],
    job: Job[list[T]],
) -> dict[int, T | Fault]:
    """An answer for each claim, in their order, from one job for each program.

    The job takes what is asked about that program's claims, and then what the team trusts.
    """
    by_program: dict[int, list[int]] = defaultdict(list)
    for index, (survey, _) in asked.items():
        by_program[id(survey)].append(index)
    found: dict[int, T | Fault] = {}

    def answer(indices: list[int]) -> Routine[None]:
        survey, questions = asked[indices[0]][0], [asked[index][1] for index in indices]
        try:
            answers = yield from follow_up(survey, settings, result, job, questions, survey.trusted)
            found.update(zip(indices, answers, strict=True))
        except Fault as fault:
            found.update(dict.fromkeys(indices, fault))

    if asked:
        list(as_finished(map(answer, by_program.values()), JOBS_PER_WORKER * settings.runner.size))
    return {index: found[index] for index in asked}


def _run(project: Project, proofs: Cache, job: Job[Any], *arguments: Any) -> tuple[Any, bool]:
    program = Program(project, proofs)
    if not program.resolve():
        raise Fault(_CHANGED)
    return job(program, *arguments)
