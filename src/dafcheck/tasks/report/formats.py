"""A report as JSON, as plain text, or as an HTML page."""

import json
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import asdict, dataclass
from importlib.resources import files

import jinja2

from dafcheck.tasks.report.estimates import Difference
from dafcheck.tasks.report.summary import ALL_TASKS, Comparison, Figures, Run, Setup, Summary
from dafcheck.tasks.results import Result
from dafcheck.text import printable

NOTHING = "-"


@dataclass(frozen=True)
class Table:
    """Figures as cells, so that the terminal and the page show the same."""

    title: str
    header: list[str]
    lines: list[list[str]]


def as_json(summary: Summary) -> str:
    runs = [
        {**asdict(run.setup), "tasks": [asdict(figures) for figures in run.tasks]}
        for run in summary.runs
    ]
    comparisons = [asdict(comparison) for comparison in summary.comparisons]
    report = {"runs": runs, "comparisons": comparisons, "versions": summary.versions}
    return json.dumps(report, indent=2)


def as_text(summary: Summary) -> str:
    paragraphs: list[str] = []
    for run in summary.runs:
        paragraphs += _section(str(run.setup), tables(run), run.caveats())
    for comparison in summary.comparisons:
        paragraphs += _section(str(comparison), differences(comparison), comparison.caveats())
    return printable("\n\n".join([*paragraphs, provenance(summary)]))


def _section(title: str, shown: Iterable[Table], caveats: Iterable[str]) -> Iterator[str]:
    yield f"{title}\n{'=' * len(title)}"
    yield from map(_aligned, shown)
    if notes := "\n".join(caveats):
        yield notes


def _aligned(table: Table) -> str:
    """Never cut to the terminal's width, since a cut figure is a wrong one."""
    grid = [table.header, *table.lines]
    first, *widths = (max(map(len, column)) for column in zip(*grid, strict=True))
    lines = ("  ".join([name.ljust(first), *map(str.rjust, rest, widths)]) for name, *rest in grid)
    return "\n  ".join([table.title, *lines])


def as_html(summary: Summary, results: Iterable[tuple[Setup, Result]]) -> str:
    """One page, which needs no script and no other file."""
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
        comparisons=summary.comparisons,
        differences=differences,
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


def tables(run: Run) -> list[Table]:
    found = [_scores(run, k) for k in run.ks]
    found.append(_outcomes(run))
    if run.total.input_tokens is not None or run.total.output_tokens is not None:
        found.append(_tokens(run))
    return found


def provenance(summary: Summary) -> str:
    used = ", ".join(f"{name} {' and '.join(found)}" for name, found in summary.versions.items())
    return f"Scored with {used}." if used else "The results do not say what scored them."


def _scores(run: Run, k: int) -> Table:
    def columns(figures: Figures) -> dict[str, object]:
        shown = {
            "task": figures.task,
            "rows": figures.rows,
            "trivial": figures.trivial_rows,
            "all rows": figures.pass_at[k],
            "without trivial": figures.pass_at_without_trivial[k],
        }
        if run.total.marked_rows:
            shown["marked"] = figures.marked_rows
            shown["without marked"] = figures.pass_at_without_marked[k]
        if run.setup.max_attempts > 1:
            shown["first attempt"] = figures.pass_at_first_attempt[k]
        return shown

    lines = [_cells(*columns(figures).values()) for figures in run.tasks]
    return Table(f"pass@{k}, in % ± standard error", list(columns(run.total)), lines)


def differences(comparison: Comparison) -> list[Table]:
    header = ["task", "rows", "programs", "baseline", "other", "difference", "95% interval"]
    return [
        Table(
            f"pass@{k} on their common rows, in %",
            header,
            [_difference(task, by_k[k]) for task, by_k in comparison.tasks.items()],
        )
        for k in comparison.tasks[ALL_TASKS]
    ]


def _difference(task: str, found: Difference | None) -> list[str]:
    if found is None:
        return _cells(task, 0, 0, None, None, None, None)
    scores = (f"{100 * score:.1f}" for score in (found.baseline, found.other))
    gain = f"{100 * found.difference:+.1f}"
    interval = found.interval and " to ".join(f"{100 * end:+.1f}" for end in found.interval)
    return _cells(task, found.rows, found.programs, *scores, gain, interval)


def _outcomes(run: Run) -> Table:
    lines = [_cells(f.task, *(f.outcomes[name] for name in run.outcomes)) for f in run.tasks]
    return Table("Outcomes", ["task", *run.outcomes], lines)


def _tokens(run: Run) -> Table:
    lines = [_cells(f.task, f.answers, f.input_tokens, f.output_tokens) for f in run.tasks]
    return Table("Tokens", ["task", "answers", "input", "output"], lines)


def _cells(*values: object) -> list[str]:
    return [
        NOTHING if value is None else f"{value:,}" if isinstance(value, int) else str(value)
        for value in values
    ]
