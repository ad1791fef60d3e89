"""A run's figures as cells, so that the terminal and the page show the same."""

from dataclasses import dataclass

from dafcheck.tasks.report.summary import Run, Summary

NOTHING = "-"


@dataclass(frozen=True)
class Table:
    title: str
    header: list[str]
    lines: list[list[str]]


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
    lines = [
        _cells(f.task, f.rows, f.trivial_rows, f.pass_at[k], f.pass_at_without_trivial[k])
        for f in run.tasks
    ]
    header = ["task", "rows", "trivial", "all rows", "without trivial"]
    return Table(f"pass@{k}, in % ± standard error", header, lines)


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
