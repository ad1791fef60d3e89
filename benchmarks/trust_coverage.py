"""Whether trust misses anything that Dafny itself finds, in every .dfy file in or under each PATH.

\b
uses         Each declaration behind a call, or behind a symbol that Boogie keeps when it prunes a
             procedure's program, is in the graph of uses of that procedure's declaration.
assumptions  Each assumption that Dafny's auditor reports is one that trust knows.
errors       With --errors: each error of `dafny verify` belongs to a declaration, and is found
             again when that declaration is verified by name. Only this check runs Z3.

Each miss is printed as it is found. Exits 1 if there is one, or if dafcheck itself fails. After an
interrupt, the counts are of the files that were finished.
"""

import json
import random
import re
import time
from collections import Counter
from collections.abc import Container, Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import Path

import click

from dafcheck.cli import options
from dafcheck.cli.exit_codes import Exit
from dafcheck.cli.main import invoke
from dafcheck.dafny.declaration import CALLABLES, Declaration
from dafcheck.dafny.program import Program
from dafcheck.dafny.project import Project
from dafcheck.dafny.uses import contracts_only, reach
from dafcheck.errors import Fault, InputError
from dafcheck.trust.assumptions import assumptions, is_standard
from dafcheck.trust.caveats import caveats
from dafcheck.workers import runtime
from dafcheck.workers.faults import Crash
from dafcheck.workers.pool import Pool, in_order

KINDS = {
    "explicit [{:axiom}]": {"axiom", "extern"},
    "[{:verify false}]": {"unchecked"},
    "[{:extern}]": {"extern", "external-code"},
    "statement in body": {"assume"},
    "[decreases *]": {"divergence"},
    "Trait method calls may not terminate": {"cross-module-termination"},
    "[forall] statement with no body": {"bodyless-forall"},
    "loop with no body": {"bodyless-loop"},
    "[{:assume_concurrent}]": {"concurrency"},
    "has no body and has an ensures": {"no-body", "abstract", "extern", "axiom"},
    "explicit temporary": {"only"},
}
"""Words of each issue of Dafny's auditor, and the kinds of assumption that stand for it here."""

LANGUAGE_FLAG = re.compile(
    r"--(?:type-system-refresh|general-traits|general-newtypes|function-syntax|quantifier-syntax"
    r"|unicode-char|standard-libraries|reads-clauses-on-methods|referrers)(?:[:=]\w+)?"
)
NEW_RESOLVER = ("--type-system-refresh", "--general-traits=datatype", "--general-newtypes")
"""The defaults of Dafny's test runner, which are tried where a file does not resolve without."""
LEFT_OUT = re.compile(r"fuzz|crash|security", re.IGNORECASE)
RESOURCES = 2_000_000
SECONDS_PER_FILE = 120


@dataclass
class Coverage:
    counts: Counter = field(default_factory=Counter)
    misses: list[str] = field(default_factory=list)

    def record(self, check: str, is_known: bool, what: str) -> None:
        self.counts[f"{check} checked"] += 1
        self.counts[f"{check} missed"] += not is_known
        if not is_known:
            self.misses.append(f"{check}: {what}")


def check(project: Project, errors: bool) -> Coverage:
    """A job. A file that Dafny's own front end cannot read is counted, and is no miss."""
    coverage, started = Coverage(), time.process_time()
    try:
        program = Program(project)
        named = " ".join(project.flags)
        more = [flag for flag in NEW_RESOLVER if flag.partition("=")[0] not in named]
        if not program.resolve() and more:
            program = Program(project := replace(project, flags=(*project.flags, *more)))
        if not program.resolve():
            return Coverage(Counter({"files that do not resolve": 1}))
    except Crash:
        return Coverage(Counter({"files on which Dafny's front end fails": 1}))
    coverage.counts["files that resolve"] += 1
    check_assumptions(program, coverage)
    try:
        with runtime.bridge("translate"):
            procedures = json.loads(program._session.Pruned())
    except Crash as crash:
        coverage.counts["files that are not translated"] += 1
        coverage.misses.append(str(crash))
        return coverage
    check_uses(program, procedures, coverage)
    if errors:
        check_errors(project, coverage)
    coverage.counts["CPU seconds in workers"] += time.process_time() - started
    return coverage


def check_uses(program: Program, procedures: list, coverage: Coverage) -> None:
    reached = cache(lambda name: reach(program, [name]))
    seen = set()

    @cache
    def of_other_overrides(owner: str) -> Container[str]:
        """An override's check names the trait's member on `this`, so Boogie keeps the axiom of
        every other override. Each speaks only of objects of its own type, which `this` is not."""
        return reach(program, contracts_only(program, reached(owner)))

    for owner, symbols in procedures:
        coverage.counts["procedures" if owner else "procedures that Dafny made up"] += 1
        for name, symbol in symbols if owner else ():
            if (owner, name) in seen:
                continue
            seen.add((owner, name))
            if name not in reached(owner) and name in of_other_overrides(owner):
                coverage.counts["uses excused: another type's override"] += 1
            else:
                coverage.record("uses", name in reached(owner), f"{owner} -> {name} ({symbol})")


def check_assumptions(program: Program, coverage: Coverage) -> None:
    with runtime.bridge("resolve"):
        audited = json.loads(program._session.Audited())
    for name, issue in dict.fromkeys(map(tuple, audited)):
        if name is None:
            coverage.counts["assumptions excused: in a declaration that Dafny made up"] += 1
            continue
        if is_standard(declaration := program[name]):
            coverage.counts["assumptions excused: in the standard library"] += 1
            continue
        expected = next((kinds for words, kinds in KINDS.items() if words in issue), set())
        is_known = bool(expected & kinds_in(program, declaration))
        if not is_known and "axiom" in expected and promises_nothing(declaration):
            coverage.counts["assumptions excused: an axiom with no body and no ensures"] += 1
        else:
            coverage.record("assumptions", is_known, f"{name}: {issue}")
    root = program.project.root
    for entry in (entry for entry in program.index.values() if entry.file == root):
        for kind in kinds_in(program, program[entry.name]):
            coverage.counts[f"declarations with an {kind}"] += kind.startswith("unknown")


def kinds_in(program: Program, declaration: Declaration) -> set[str]:
    hatches = {assumption.hatch.label for assumption in assumptions(program, declaration)}
    return hatches | {caveat.kind for caveat in caveats(declaration)}


def promises_nothing(declaration: Declaration) -> bool:
    return declaration.kind in CALLABLES and not declaration.body and not declaration.ensures


def check_errors(project: Project, coverage: Coverage) -> None:
    whole = Program(project)
    whole.resolve()
    failures = whole.verify(resource_limit=RESOURCES).failures
    names = {batch.declaration for batch in failures} & whole.index.keys()
    by_name = Program(project)
    by_name.resolve()
    again = by_name.verify(sorted(names), resource_limit=RESOURCES).failures if names else ()
    for batch in failures:
        is_found = any(other.declaration == batch.declaration for other in again)
        coverage.record("errors", is_found, batch.declaration)


def project_of(file: Path) -> Project:
    """Dafny's tests name the options that they need in `RUN:` comments."""
    lines = file.read_text("utf-8", "replace").splitlines()
    flags = LANGUAGE_FLAG.findall(next((line for line in lines if "RUN:" in line), ""))
    once = {re.split("[:=]", flag)[0]: flag for flag in flags}
    return replace(Project.of_file(file), flags=tuple(once.values()))


def programs(paths: tuple[Path, ...]) -> Iterator[Path]:
    for path in paths:
        files = sorted(path.rglob("*.dfy")) if path.is_dir() else [path]
        yield from (
            f for f in files if f.is_file() and not LEFT_OUT.search(str(f.relative_to(path)))
        )


@click.command(help=__doc__)
@click.argument("paths", nargs=-1, required=True, type=click.Path(exists=True, path_type=Path))
@click.option("--errors", is_flag=True, help="Also verify each file, and check its errors.")
@click.option("--sample", type=click.IntRange(min=1), help="Take this many files, by a fixed seed.")
@options.jobs
def main(paths, errors, sample, jobs) -> Exit:
    if not (files := list(programs(paths))):
        raise InputError("there is no .dfy file in these paths")
    if sample:
        files = random.Random(0).sample(files, min(sample, len(files)))
    counts, is_clean = Counter(), True
    with suppress(KeyboardInterrupt), Pool(jobs) as pool:

        def start(file: Path):
            return pool.submit(check, project_of(file), errors, deadline=SECONDS_PER_FILE)

        for file, job in in_order(files, start, 4 * pool.size):
            try:
                coverage = job.result()
            except Fault as fault:
                coverage = Coverage(Counter({"files on which dafcheck fails": 1}), [repr(fault)])
            counts += coverage.counts + Counter(files=1)
            is_clean &= not coverage.misses
            for miss in coverage.misses:
                click.echo(f"{file}: {miss}")
    for name, count in sorted(counts.items()):
        click.echo(f"{count:8.0f} {name}")
    return Exit.OK if is_clean else Exit.FINDINGS


if __name__ == "__main__":
    import trust_coverage  # A worker finds a job by the name of its module.

    raise SystemExit(invoke(trust_coverage.main, "trust_coverage.py"))
