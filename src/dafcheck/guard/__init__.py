"""Did this edit keep the code and the specification?"""

from typing import TYPE_CHECKING

from dafcheck.exports import lazily
from dafcheck.guard.violation import Rule, Verdict, Violation

if TYPE_CHECKING:
    from dafcheck.guard.api import check_edit, check_working_tree

__all__ = ["Rule", "Verdict", "Violation", "check_edit", "check_working_tree"]

__getattr__ = lazily(__name__, api=("check_edit", "check_working_tree"))
