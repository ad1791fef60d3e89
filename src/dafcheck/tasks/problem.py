"""All that the scorer needs of a row, as one plain value."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from dafcheck.guard.policy import Freedom, Policy, Region, Rules
from dafcheck.tasks.verdict import Task

if TYPE_CHECKING:
    from dafcheck.tasks.rows import Row

_OWN_POLICIES = {Task.IMPLEMENTATION: Policy.CODE, Task.LEMMA_PROOF: Policy.PROOFS}
_STRONGER_METHODS = Rules({Region.METHOD_CONTRACT: Freedom.STRONGER})


@dataclass(frozen=True)
class Problem:
    """A verdict depends only on this and the answer, so `dataclasses.astuple` gives a cache key."""

    task: Task
    modified_input: str
    output: str = ""
    allow: Policy = Policy.HINTS
    library: str = ""
    """Dafny text that is read with the program, and trusted."""
    resource_factor: float | None = None
    """How many times the resources of the reference's proof an answer's may use. See `budget`."""

    @classmethod
    def of(
        cls, row: "Row", allow: Policy = Policy.HINTS, resource_factor: float | None = None
    ) -> "Problem":
        """The row under this policy, or under its task's own if it has one."""
        policy = _OWN_POLICIES.get(row.task, allow)
        return cls(row.task, row.modified_input, row.output, policy, row.library, resource_factor)

    @property
    def policy(self) -> Policy:
        """The policy that is in force, which for two tasks does not depend on `allow`."""
        return _OWN_POLICIES.get(self.task, self.allow)

    @property
    def rules(self) -> Rules:
        rules = self.policy.rules
        return rules | _STRONGER_METHODS if self.task is Task.SPEC_GENERATION else rules
