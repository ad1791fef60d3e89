"""How a job can end without a result."""

from dafcheck.errors import Fault


class Crash(Fault):
    """The job brings down Dafny or Z3, and did so again when it was retried."""


class Overdue(Fault):
    """The job passed its deadline, and was killed."""


class SolverKilled(Fault):
    """Something outside ended Z3. The job was only a bystander."""
