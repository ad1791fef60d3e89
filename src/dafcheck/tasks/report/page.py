"""A report as one HTML page, which needs no script and no other file."""

from collections import defaultdict
from collections.abc import Iterable
from importlib.resources import files

import jinja2

from dafcheck.tasks.report.summary import Figures, Setup, Summary
from dafcheck.tasks.report.tables import provenance, tables
from dafcheck.tasks.results import Result
from dafcheck.text import printable


def render(summary: Summary, results: Iterable[tuple[Setup, Result]]) -> str:
    failures: defaultdict[Setup, defaultdict[str, list[Result]]]
    failures = defaultdict(lambda: defaultdict(list))
    for setup, result in results:
        if not result.passed:
            failures[setup][result.task].append(result)
    environment = jinja2.Environment(
        autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    template = environment.from_string(
        files(__package__).joinpath("page.html.jinja").read_text(encoding="utf-8")
    )
    page = template.render(
        runs=summary.runs,
        bars=_bars(summary),
        tables=tables,
        failures=failures,
        provenance=provenance(summary),
    )
    return printable(page)


def _bars(summary: Summary) -> dict[str, list[tuple[int, Figures]]]:
    """For each task, the figures of each run that has it, after the run's number."""
    bars: defaultdict[str, list[tuple[int, Figures]]] = defaultdict(list)
    for number, run in enumerate(summary.runs):
        for figures in run.tasks:
            bars[figures.task].append((number, figures))
    total = summary.runs[0].total.task
    bars[total] = bars.pop(total)  # It goes last, after tasks that only later runs have.
    return bars
