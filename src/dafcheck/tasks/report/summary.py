"""The figures of a report: pass@k with its standard error, outcomes and tokens."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from dafcheck.errors import InputError
from dafcheck.models.backend import Stop
from dafcheck.tasks.records import read_records, validated
from dafcheck.tasks.results import RESULTS_FILE, Result
from dafcheck.tasks.verdict import Outcome, Task

ALL_TASKS = "all"
USUAL_K = (1, 5, 10, 100)


@dataclass(frozen=True)
class RowSamples:
    """What one model did with one row. A fault is no sample."""

    program: str
    trivial: bool | None
    drawn: int
    passed: int


@dataclass(frozen=True)
class Estimate:
    value: float
    standard_error: float | None
    """None for a single program, which shows no spread."""
    rows: int
    """Those that it rests on."""

    def __str__(self) -> str:
        spread = "" if self.standard_error is None else f" ± {100 * self.standard_error:.1f}"
        return f"{100 * self.value:.1f}{spread}"


def pass_at(k: int, rows: Iterable[RowSamples]) -> Estimate | None:
    """The chance that one of k samples passes, averaged over the rows that have k or more.

    Rows made from one program succeed and fail together, so the error is clustered by program.
    """
    programs: defaultdict[str, list[float]] = defaultdict(list)
    for row in rows:
        if row.drawn >= k:
            chance = 1 - math.comb(row.drawn - row.passed, k) / math.comb(row.drawn, k)
            programs[row.program].append(chance)
    count = sum(map(len, programs.values()))
    if not count:
        return None
    mean = math.fsum(map(math.fsum, programs.values())) / count
    if len(programs) == 1:
        return Estimate(mean, None, count)
    squares = math.fsum(
        (math.fsum(chances) - mean * len(chances)) ** 2 for chances in programs.values()
    )
    return Estimate(mean, math.sqrt(squares * len(programs) / (len(programs) - 1)) / count, count)


@dataclass(frozen=True)
class Setup:
    """Results are pooled only where all of this is the same."""

    model: str
    allow: str
    max_attempts: int

    def __str__(self) -> str:
        notes = [f"{self.allow} allowed"] * (self.allow != "hints")
        notes += [f"up to {self.max_attempts} attempts"] * (self.max_attempts > 1)
        return f"{self.model} ({', '.join(notes)})" if notes else self.model


@dataclass(frozen=True)
class Figures:
    """Of one setup on one task, or on all."""

    task: str
    rows: int
    trivial_rows: int | None
    """None where a row does not say whether it is."""
    answers: int
    pass_at: dict[int, Estimate | None]
    pass_at_without_trivial: dict[int, Estimate | None]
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
class Summary:
    runs: tuple[Run, ...]
    versions: dict[str, list[str]]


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
            yield Setup(result.model or name, result.allow, result.max_attempts), result
        if result is None:
            raise InputError(f"{file}: there are no results here")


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
    return Summary(runs, {name: sorted(found) for name, found in versions.items()})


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
        drawn = row.drawn + (result.outcome is not Outcome.FAULT)
        self.rows[key] = replace(row, drawn=drawn, passed=row.passed + result.passed)
        self.outcomes[result.outcome] += 1
        self.stops[result.stop] += 1
        if result.input_tokens is not None:
            self.input_tokens = (self.input_tokens or 0) + result.input_tokens
        if result.output_tokens is not None:
            self.output_tokens = (self.output_tokens or 0) + result.output_tokens

    def figures(self, task: str, ks: Sequence[int]) -> Figures:
        rows = list(self.rows.values())
        marked = all(row.trivial is not None for row in rows)
        hard = [row for row in rows if marked and not row.trivial]
        return Figures(
            task=task,
            rows=len(rows),
            trivial_rows=len(rows) - len(hard) if marked else None,
            answers=self.outcomes.total(),
            pass_at={k: pass_at(k, rows) for k in ks},
            pass_at_without_trivial={k: pass_at(k, hard) for k in ks},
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
