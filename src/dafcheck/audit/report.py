"""What an audit returns to its caller."""

from typing import Any

from dafcheck.audit import reports
from dafcheck.audit.reports.json import as_data
from dafcheck.audit.result import AuditResult


class Report(AuditResult):
    """An audit's results, which can render themselves."""

    def render(self, format: str = "text") -> str:
        """The report in one of the formats of `--format`."""
        return reports.render(self, format)

    def to_dict(self) -> dict[str, Any]:
        """What `--format json` writes."""
        return as_data(self)
