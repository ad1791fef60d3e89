"""A report as plain text."""

from collections.abc import Iterator

from dafcheck.tasks.report.summary import Run, Summary
from dafcheck.tasks.report.tables import Table, provenance, tables
from dafcheck.text import printable


def render(summary: Summary) -> str:
    paragraphs = [paragraph for run in summary.runs for paragraph in _run(run)]
    return printable("\n\n".join([*paragraphs, provenance(summary)]))


def _run(run: Run) -> Iterator[str]:
    title = str(run.setup)
    yield f"{title}\n{'=' * len(title)}"
    yield from map(_table, tables(run))
    if caveats := "\n".join(run.caveats()):
        yield caveats


def _table(table: Table) -> str:
    """Never cut to the terminal's width, since a cut figure is a wrong one."""
    grid = [table.header, *table.lines]
    first, *widths = (max(map(len, column)) for column in zip(*grid, strict=True))
    lines = ("  ".join([name.ljust(first), *map(str.rjust, rest, widths)]) for name, *rest in grid)
    return "\n  ".join([table.title, *lines])
