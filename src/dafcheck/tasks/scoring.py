"""Scoring a whole file of answers."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import Future
from dataclasses import dataclass, field

from dafcheck.tasks.answers import Answer
from dafcheck.tasks.checker import Checker, Submission
from dafcheck.tasks.results import Result
from dafcheck.tasks.rows import Row
from dafcheck.tasks.schedule import as_finished, backlog, in_position, settled
from dafcheck.tasks.scoresheet import Scoresheet
from dafcheck.tasks.verdict import Outcome, Score
from dafcheck.text import counted


@dataclass
class Tally:
    outcomes: Counter[Outcome] = field(default_factory=Counter)
    first_fault: str | None = None

    def add(self, result: Result) -> None:
        self.outcomes[result.outcome] += 1
        if result.outcome is Outcome.FAULT and not self.first_fault:
            self.first_fault = f"{result.id}: {result.reason}"

    def __str__(self) -> str:
        found = (f"{self.outcomes[each]:,} {each}" for each in Outcome if self.outcomes[each])
        return f"{counted(self.outcomes.total(), 'answer')}: {', '.join(found)}"


def score_answers(
    rows: Mapping[str, Row],
    answers: Mapping[int, Answer],
    checker: Checker,
    sheet: Scoresheet,
    *,
    allow: str,
    model: str | None = None,
    progress: Callable[[int], None] = lambda _done: None,
) -> Tally:
    """Write each answer's result in its turn. `model` is for answers that name none."""

    def start(item: tuple[Answer, Submission]) -> Future[Score]:
        known = sheet.recall(item[1].key)
        return settled(known) if known else checker.start(item[1])

    def results() -> Iterator[tuple[int, Result]]:
        items = ((a, Submission.of(rows[a.id], a.answer, allow)) for a in answers.values())
        finished = as_finished(items, start, backlog(checker.runner))
        for done, (position, (answer, submission), verdict) in enumerate(finished, 1):
            sheet.keep(submission.key, verdict.result())
            progress(done)
            yield position, Result.of(submission, verdict.result(), answer.model or model)

    tally = Tally()
    for result in in_position(results()):
        sheet.write(result)
        tally.add(result)
    return tally
