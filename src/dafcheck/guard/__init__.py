"""Did this edit keep the code and the specification?"""

from dafcheck.guard.api import check_edit, check_working_tree
from dafcheck.guard.violation import Rule, Verdict, Violation

__all__ = ["Rule", "Verdict", "Violation", "check_edit", "check_working_tree"]
