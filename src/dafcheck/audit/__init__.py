"""Does this lemma or method say what this English requirement says?"""

from typing import TYPE_CHECKING

from dafcheck.exports import lazily

if TYPE_CHECKING:
    from dafcheck.audit.api import audit, draft_examples, explain
    from dafcheck.audit.finding import Finding
    from dafcheck.audit.report import Report
    from dafcheck.audit.result import ClaimResult, Status

__all__ = ["ClaimResult", "Finding", "Report", "Status", "audit", "draft_examples", "explain"]

__getattr__ = lazily(
    __name__,
    api=("audit", "draft_examples", "explain"),
    finding=("Finding",),
    report=("Report",),
    result=("ClaimResult", "Status"),
)
