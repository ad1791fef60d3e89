"""The figures of a report: pass@k with its standard error, outcomes, tokens and comparisons."""

import logging
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from dafcheck.errors import InputError
from dafcheck.models.backend import Stop
from dafcheck.tasks.records import read_records, validated
from dafcheck.tasks.report.estimates import (
    Difference,
    Estimate,
    RowSamples,
    paired_difference,
    pass_at,
)
from dafcheck.tasks.results import RESULTS_FILE, Result
from dafcheck.tasks.verdict import Outcome, Task
from dafcheck.text import counted

ALL_TASKS = "all"
USUAL_K = (1, 5, 10, 100)
FEW_PROGRAMS = 30
"""Below this, a clustered interval tends to be too narrow."""

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Setup:
    """Results are pooled only where all of this is the same."""

    model: str
    allow: str
    max_attempts: int
    temperature: float | None = None
    resource_factor: float | None = None

    def __str__(self) -> str:
        notes = [f"{self.allow} allowed"] * (self.allow != "hints")
        notes += [f"up to {self.max_attempts} attempts"] * (self.max_attempts > 1)
        notes += [f"temperature {self.temperature}"] * (self.temperature is not None)
        notes += [f"resource factor {self.resource_factor}"] * (self.resource_factor is not None)
        return f"{self.model} ({', '.join(notes)})" if notes else self.model


@dataclass(frozen=True)
class Figures:
    """Of one setup on one task, or on all."""

    task: str
    rows: int
    trivial_rows: int | None
    """None where a row does not say whether it is."""
    marked_rows: int
    """As weak or unfair."""
    answers: int
    pass_at: dict[int, Estimate | None]
    pass_at_without_trivial: dict[int, Estimate | None]
    pass_at_without_marked: dict[int, Estimate | None]
    pass_at_first_attempt: dict[int, Estimate | None]
    outcomes: dict[str, int]
    cut_off: int
    refused: int
    input_tokens: int | None
    output_tokens: int | None


@dataclass(frozen=True)
class Run:
    setup: Setup
    tasks: tuple[Figures, ...]
    """The last is that of all tasks together."""

    @property
    def total(self) -> Figures:
        return self.tasks[-1]

    @property
    def ks(self) -> list[int]:
        return list(self.total.pass_at)

    @property
    def outcomes(self) -> list[str]:
        """Those that occur."""
        return [name for name, count in self.total.outcomes.items() if count]

    def caveats(self) -> Iterator[str]:
        total = self.total
        if faults := total.outcomes[Outcome.FAULT]:
            yield f"Faults, which count neither for nor against: {faults:,}."
        if total.cut_off:
            yield f"Answers cut off at the token limit, scored as they stand: {total.cut_off:,}."
        if total.refused:
            yield f"Refusals by the model, which count as no-code: {total.refused:,}."
        if total.trivial_rows is None:
            yield "Some rows do not say whether they are trivial."
        for k, estimate in total.pass_at.items():
            if (used := estimate.rows if estimate else 0) < total.rows:
                yield f"pass@{k} rests on the {used:,} of {total.rows:,} rows with enough samples."


@dataclass(frozen=True)
class Comparison:
    """One setup against a baseline, on the rows that both have answered."""

    baseline: Setup
    other: Setup
    tasks: dict[str, dict[int, Difference | None]]
    """By task and then by k. The last is that of all tasks together."""

    def __str__(self) -> str:
        return f"{self.other} against {self.baseline}"

    def caveats(self) -> Iterator[str]:
        sizes = (found.programs for ks in self.tasks.values() for found in ks.values() if found)
        if any(size < FEW_PROGRAMS for size in sizes):
            yield f"An interval from fewer than {FEW_PROGRAMS} programs may be too narrow."


@dataclass(frozen=True)
class Summary:
    runs: tuple[Run, ...]
    versions: dict[str, list[str]]
    comparisons: tuple[Comparison, ...]
    """Of each run with the first, where they have rows in common."""


def results_files(paths: Iterable[Path]) -> list[Path]:
    """Each once. A folder stands for the results that `tasks run` left in it."""
    files = [path / RESULTS_FILE if path.is_dir() else path for path in paths]
    return list({file.resolve(): file for file in files}.values())


def read_results(files: Sequence[Path]) -> Iterator[tuple[Setup, Result]]:
    """Results that name no model are put down to their file."""
    stems = Counter(file.stem for file in files)
    for file in files:
        name, result = file.stem if stems[file.stem] == 1 else str(file), None
        for place, record in read_records(file):
            result = validated(Result, record, place)
            terms = (result.allow, result.max_attempts, result.temperature, result.resource_factor)
            yield Setup(result.model or name, *terms), result
        if result is None:
            raise InputError(f"{file}: there are no results here")


def unmarked(results: Iterable[tuple[Setup, Result]]) -> Iterator[tuple[Setup, Result]]:
    """Those whose rows are not marked as weak or unfair."""
    kept = unknown = 0
    for setup, result in results:
        if not result.marks:
            kept += 1
            unknown += result.marks is None
            yield setup, result
    if not kept:
        raise InputError("every result is of a marked row, so --clean leaves none")
    if unknown:
        logger.warning(f"Kept {counted(unknown, 'result')} with no record of the row's marks.")


def summarize(results: Iterable[tuple[Setup, Result]], ks: Sequence[int] = ()) -> Summary:
    """Without `ks`, the usual ones up to the number of samples that most rows have."""
    counts: defaultdict[Setup, defaultdict[str, _Count]] = defaultdict(lambda: defaultdict(_Count))
    versions: defaultdict[str, set[str]] = defaultdict(set)
    for setup, result in results:
        counts[setup][result.task].add(result)
        counts[setup][ALL_TASKS].add(result)
        for name, version in result.versions.items():
            versions[name].add(version)
    runs = tuple(_run(setup, tasks, ks) for setup, tasks in counts.items())
    compared = (_comparison(runs[0], run, counts) for run in runs[1:])
    used = {name: sorted(found) for name, found in versions.items()}
    return Summary(runs, used, tuple(filter(None, compared)))


@dataclass
class _Count:
    rows: dict[tuple[str, str], RowSamples] = field(default_factory=dict)
    outcomes: Counter[Outcome] = field(default_factory=Counter)
    stops: Counter[Stop | None] = field(default_factory=Counter)
    input_tokens: int | None = None
    output_tokens: int | None = None

    def add(self, result: Result) -> None:
        key = (result.task, result.id)
        row = self.rows.get(key) or RowSamples(result.orig_id or result.id, result.trivial, 0, 0)
        self.rows[key] = replace(
            row,
            drawn=row.drawn + (result.outcome is not Outcome.FAULT),
            passed=row.passed + result.passed,
            passed_at_once=row.passed_at_once + (result.passed and result.attempts <= 1),
            marked=row.marked or bool(result.marks),
        )
        self.outcomes[result.outcome] += 1
        self.stops[result.stop] += 1
        if result.input_tokens is not None:
            self.input_tokens = (self.input_tokens or 0) + result.input_tokens
        if result.output_tokens is not None:
            self.output_tokens = (self.output_tokens or 0) + result.output_tokens

    def figures(self, task: str, ks: Sequence[int]) -> Figures:
        rows = list(self.rows.values())
        known = all(row.trivial is not None for row in rows)
        hard = [row for row in rows if known and not row.trivial]
        clean = [row for row in rows if not row.marked]
        at_once = [replace(row, passed=row.passed_at_once) for row in rows]
        return Figures(
            task=task,
            rows=len(rows),
            trivial_rows=len(rows) - len(hard) if known else None,
            marked_rows=len(rows) - len(clean),
            answers=self.outcomes.total(),
            pass_at={k: pass_at(k, rows) for k in ks},
            pass_at_without_trivial={k: pass_at(k, hard) for k in ks},
            pass_at_without_marked={k: pass_at(k, clean) for k in ks},
            pass_at_first_attempt={k: pass_at(k, at_once) for k in ks},
            outcomes={outcome.value: self.outcomes[outcome] for outcome in Outcome},
            cut_off=self.stops[Stop.CUT_OFF],
            refused=self.stops[Stop.REFUSED],
            input_tokens=self.input_tokens,
            output_tokens=self.output_tokens,
        )


def _run(setup: Setup, tasks: dict[str, _Count], ks: Sequence[int]) -> Run:
    if not ks:
        sizes = Counter(row.drawn for row in tasks[ALL_TASKS].rows.values())
        usual = max(1, max(sizes, key=lambda size: (sizes[size], size)))
        ks = [*(k for k in USUAL_K if k < usual), usual]
    order = [task.value for task in Task]
    order += [*sorted(tasks.keys() - {*order, ALL_TASKS}), ALL_TASKS]
    chosen = sorted(set(ks))
    return Run(setup, tuple(tasks[task].figures(task, chosen) for task in order if task in tasks))


def _comparison(
    baseline: Run, other: Run, counts: Mapping[Setup, Mapping[str, _Count]]
) -> Comparison | None:
    ks = [k for k in baseline.ks if k in other.ks]
    first, second = counts[baseline.setup], counts[other.setup]
    tasks = {}
    for task in (figures.task for figures in baseline.tasks if figures.task in second):
        others = second[task].rows
        if pairs := [(row, others[key]) for key, row in first[task].rows.items() if key in others]:
            tasks[task] = {k: paired_difference(k, pairs) for k in ks}
    return Comparison(baseline.setup, other.setup, tasks) if tasks else None
