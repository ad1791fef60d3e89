"""One renderer for each format. Each is the `render` of the module of that name."""

import importlib
from typing import TYPE_CHECKING

from dafcheck.errors import InputError
from dafcheck.text import listed

if TYPE_CHECKING:
    from dafcheck.audit.result import AuditResult

FORMATS = ("text", "json", "markdown", "html", "sarif", "junit")


def render(report: "AuditResult", format: str) -> str:
    if format not in FORMATS:
        raise InputError(f"the format must be {listed(FORMATS, 'or')}, not {format!r}")
    rendered: str = importlib.import_module(f"{__name__}.{format}").render(report)
    return rendered
