"""A run: each sample of each row is asked for, scored, and tried again while it may be."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from dafcheck.errors import DafcheckError, InputError
from dafcheck.models.backend import Awaited, Reply, Stop, Usage
from dafcheck.tasks.checker import Checker, Submission, policy_named
from dafcheck.tasks.prompts import retry_message, user_message
from dafcheck.tasks.results import Result
from dafcheck.tasks.rows import Row
from dafcheck.tasks.run.archive import Turn
from dafcheck.tasks.run.plan import Plan
from dafcheck.tasks.run.relay import Routine, as_ended, outcome_of
from dafcheck.tasks.run.sampler import Sampler
from dafcheck.tasks.schedule import backlog, in_position
from dafcheck.tasks.scoresheet import Scoresheet
from dafcheck.tasks.scoring import Tally
from dafcheck.tasks.verdict import Outcome, Score


@dataclass
class Account:
    """What came of a run."""

    tally: Tally = field(default_factory=Tally)
    awaited: int = 0
    """Samples that lack a reply file. They have no result yet."""
    first_malformed: InputError | None = None


@dataclass(frozen=True)
class Trials:
    plan: Plan
    sampler: Sampler | None
    """None answers with the input unchanged."""
    checker: Checker
    sheet: Scoresheet
    account: Account = field(default_factory=Account)

    def run(
        self,
        rows: Mapping[str, Row],
        ids: Sequence[str],
        progress: Callable[[int], None] = lambda _done: None,
    ) -> Account:
        """Results are written in the order of `ids`, whatever the order of the replies."""
        trial = self._asked if self.sampler else self._unchanged
        trials = (trial(rows[id], n) for id in ids for n in range(self.plan.samples))
        limit = backlog(self.checker.runner) + (self.sampler.concurrency if self.sampler else 0)

        def ended() -> Iterator[tuple[int, Result | None]]:
            for done, entry in enumerate(as_ended(trials, limit), 1):
                progress(done)
                yield entry

        for result in filter(None, in_position(ended())):
            self.sheet.write(result)
            self.account.tally.add(result)
        return self.account

    def _unchanged(self, row: Row, _sample: int) -> Routine[Result | None]:
        submission = Submission(row, row.modified_input, policy_named(self.plan.allow))
        return Result.of(submission, (yield from self._score(submission)), self.plan.label)

    def _asked(self, row: Row, sample: int) -> Routine[Result | None]:
        assert self.sampler
        message = user_message(row.model_dump())
        replies: list[Reply] = []
        for attempt in range(1, self.plan.attempts + 1):
            turn = Turn(row.id, sample, attempt)
            asking = self.sampler.start(turn, self.plan.request(row, turn, message))
            try:
                replies.append((yield from outcome_of(asking)))
            except DafcheckError as error:
                return self._unanswered(row, replies, error)
            text = "" if replies[-1].stop is Stop.REFUSED else replies[-1].text
            submission = Submission.of(row, text, self.plan.allow)
            score = yield from self._score(submission)
            if score.outcome in (Outcome.PASSED, Outcome.FAULT):
                break
            message = retry_message(row.model_dump(), submission.code, score)
        return self._result(submission, score, replies)

    def _score(self, submission: Submission) -> Routine[Score]:
        score = self.sheet.recall(submission.key)
        score = score or (yield from outcome_of(self.checker.start(submission)))
        self.sheet.keep(submission.key, score)
        return score

    def _unanswered(self, row: Row, replies: list[Reply], error: DafcheckError) -> Result | None:
        if isinstance(error, Awaited):
            self.account.awaited += 1
            return None
        if isinstance(error, InputError):
            self.account.first_malformed = self.account.first_malformed or error
        nothing = Submission.of(row, "", self.plan.allow)
        return self._result(nothing, Score(Outcome.FAULT, str(error)), replies)

    def _result(self, submission: Submission, score: Score, replies: list[Reply]) -> Result:
        usage = sum((reply.usage for reply in replies), Usage())
        known = usage != Usage()  # A reply file does not say what it cost.
        answered = score.outcome is not Outcome.FAULT
        return Result.of(submission, score, self.plan.label).model_copy(
            update={
                "attempts": len(replies),
                "max_attempts": self.plan.attempts,
                "input_tokens": usage.input if known else None,
                "output_tokens": usage.output if known else None,
                "stop": replies[-1].stop if replies and answered else None,
            }
        )
