"""The tasks, and what can become of an answer to one."""

from dataclasses import dataclass, field
from enum import StrEnum


class Task(StrEnum):
    LOOP_INVARIANTS = "loop-invariants"
    PROOF_ANNOTATIONS = "proof-annotations"
    SINGLE_HINT = "single-hint"
    TERMINATION = "termination"
    PROOF_REPAIR = "proof-repair"
    SPEC_GENERATION = "spec-generation"
    IMPLEMENTATION = "implementation"
    LEMMA_PROOF = "lemma-proof"

    @property
    def needs_reference(self) -> bool:
        """Whether an answer is compared with the row's `output`, and not with its input."""
        return self not in (Task.IMPLEMENTATION, Task.LEMMA_PROOF)


DEFAULT_TASKS = tuple(task for task in Task if task.needs_reference)
"""The six that `tasks build` makes unless it is asked for others."""


class Mark(StrEnum):
    """Why a row may teach the wrong thing. Each value is a key of the row's `meta`."""

    WEAK_SPEC = "weak_spec"
    """A body that does no work meets a contract."""
    UNFAIR = "unfair"
    """The answer can only be guessed, or a pass shows nothing."""


class Outcome(StrEnum):
    PASSED = "passed"
    NO_CODE = "no-code"
    """The reply holds no program."""
    INVALID = "invalid"
    """It does not parse or resolve, is past a size limit, or crashes Dafny."""
    UNFAITHFUL = "unfaithful"
    """It changes what it may not, or leans on something that Dafny does not check."""
    UNVERIFIED = "unverified"
    """It is faithful, and Dafny cannot prove it."""
    TIMEOUT = "timeout"
    """It is faithful as far as is known, and reached the resource limit or the deadline."""
    WEAKER_SPEC = "weaker-spec"
    """It verifies, but a contract asks more or promises less than the reference's."""
    FAULT = "fault"
    """Our failure and not the answer's. It has no reward, and is counted apart."""


@dataclass(frozen=True)
class Score:
    outcome: Outcome
    reason: str = ""
    """Fit to show to the model: it names no local path and quotes no hint of the reference."""
    clocked: bool = False
    """Whether the clock decided, so that another machine might decide otherwise."""
    seconds: float = field(default=0, compare=False, repr=False)
    """How long a worker took over it. It is 0 for a stored verdict."""

    @property
    def passed(self) -> bool:
        return self.outcome is Outcome.PASSED

    @property
    def reward(self) -> float | None:
        return None if self.outcome is Outcome.FAULT else float(self.passed)

    @property
    def repeatable(self) -> bool:
        """Whether the same answer would always score the same, so that this may be cached."""
        return not self.clocked and self.outcome is not Outcome.FAULT
