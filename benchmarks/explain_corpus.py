"""What `dafcheck explain` does with unlabelled Dafny: every .dfy file in or under each PATH.

Nothing is taken from the cache. A line for each file goes to standard error as it is finished.
"""

import json
import statistics
import time
import traceback
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import Future
from dataclasses import asdict, dataclass, replace
from pathlib import Path

import click

from dafcheck.audit.finding import Level
from dafcheck.audit.pipeline import explain_file
from dafcheck.audit.probes.catalogue import BROKEN
from dafcheck.audit.result import ClaimResult, Status
from dafcheck.audit.settings import Settings
from dafcheck.cli import options
from dafcheck.cli.exit_codes import Exit
from dafcheck.cli.main import invoke
from dafcheck.dafny.project import Project
from dafcheck.errors import InputError
from dafcheck.proving.tally import Tally
from dafcheck.workers.pool import Pool


@dataclass(frozen=True)
class Explained:
    file: Path
    seconds: float
    results: tuple[ClaimResult, ...] = ()
    refused: bool = False
    raised: str = ""

    @property
    def faults(self) -> list[str]:
        """The errors of the run, and the notes of the probes that raised."""
        errors = [each.error for each in self.results if each.status is Status.ERROR]
        bugs = [f.message for result in self.results for f in result.findings if f.probe == BROKEN]
        return list(dict.fromkeys(filter(None, [self.raised, *errors, *bugs])))

    @property
    def unverified(self) -> int:
        return sum(each.status is Status.VERIFY_FAILED for each in self.results)

    @property
    def tally(self) -> Tally:
        return sum((each.tally for each in self.results), Tally())


@dataclass(frozen=True)
class Hurried:
    """A runner under which a program's own proofs have less time. Probes keep their limits."""

    pool: Pool
    seconds: int

    @property
    def size(self) -> int:
        return self.pool.size

    def submit(self, function, project: Project, *arguments, **limits) -> Future:
        flags = (*project.flags, f"--verification-time-limit={self.seconds}")
        return self.pool.submit(function, replace(project, flags=flags), *arguments, **limits)


def programs(paths: Iterable[Path]) -> list[Path]:
    return [f for path in paths for f in (sorted(path.rglob("*.dfy")) if path.is_dir() else [path])]


def explained(settings: Settings, file: Path) -> Explained:
    started = time.monotonic()
    try:
        report = explain_file(file, (), settings)
        report.render()
        outcome = {"results": report.results}
    except InputError:
        outcome = {"refused": True}
    except Exception:
        outcome = {"raised": traceback.format_exc()}
    return Explained(file, time.monotonic() - started, **outcome)


def rows(done: Explained) -> Iterator[dict]:
    for result in done.results:
        for finding in result.findings:
            yield {"file": str(done.file), "name": result.name, **asdict(finding)}


def progress(done: Explained) -> str:
    tally = done.tally
    counts = (
        f"{len(done.results)} contracts, {done.unverified} unverified, {tally.attempted} probes, "
        f"{tally.unresolved} unresolved, {tally.exhausted} exhausted"
    )
    said = f"{done.seconds:6.1f} s  {done.file.name}: {'refused' if done.refused else counts}"
    return "\n".join([said, *(f"fault: {each}" for each in done.faults)])


def totals(corpus: Sequence[Explained]) -> dict[str, object]:
    results = [result for each in corpus for result in each.results]
    tally = sum((each.tally for each in corpus), Tally())
    seconds = [each.seconds for each in corpus]

    def share(count: int) -> str:
        return f"{count} ({count / max(tally.attempted, 1):.1%})"

    return {
        "files": len(corpus),
        "  refused as input": sum(each.refused for each in corpus),
        "  with a traceback or fault": sum(bool(each.faults) for each in corpus),
        "contracts": len(results),
        "  that do not verify": sum(each.unverified for each in corpus),
        "  with a defect": sum(bool(each.defects) for each in results),
        "probes": tally.attempted,
        "  unresolved": share(tally.unresolved),
        "  out of resources": share(tally.exhausted),
        "seconds for the median file": f"{statistics.median(seconds):.1f}",
        "seconds for the slowest file": f"{max(seconds):.1f}",
    }


def findings_table(corpus: Sequence[Explained]) -> Iterator[str]:
    counts = Counter((row["probe"], row["level"]) for each in corpus for row in rows(each))
    yield f"{'':30}" + "".join(f"{level:>9}" for level in Level)
    for probe in sorted({probe for probe, _ in counts}):
        yield f"{probe:30}" + "".join(f"{counts[probe, level]:>9}" for level in Level)


@click.command(help=__doc__)
@click.argument("paths", nargs=-1, required=True, type=click.Path(exists=True, path_type=Path))
@click.option(
    "--findings",
    type=click.File("w", encoding="utf-8"),
    help="Write each finding here, as JSON Lines.",
)
@click.option(
    "--proof-seconds",
    type=click.IntRange(min=1),
    help="Count a contract as unverified, and do not probe it, if its own proof takes longer.",
)
@options.jobs
def main(paths, findings, proof_seconds, jobs) -> Exit:
    if not (files := programs(paths)):
        raise InputError("there is no .dfy file in these paths")
    corpus = []
    with Pool(jobs) as pool:
        settings = Settings(
            Hurried(pool, proof_seconds) if proof_seconds else pool, use_cache=False
        )
        for file in files:
            corpus.append(done := explained(settings, file))
            click.echo(progress(done), err=True)
            for row in rows(done) if findings else ():
                click.echo(json.dumps(row), file=findings)
    for name, value in totals(corpus).items():
        click.echo(f"{name:30}{value!s:>18}")
    click.echo("\n".join(["", *findings_table(corpus)]))
    return Exit.UNFINISHED if any(each.faults for each in corpus) else Exit.OK


if __name__ == "__main__":
    raise SystemExit(invoke(main, "explain_corpus.py"))
