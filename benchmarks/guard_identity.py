"""False alarms of `dafcheck guard` on edits that change nothing.

Each program in FOLDER is checked against itself, and against a copy with other line breaks, new
comments, parentheses around each clause and no semicolon after one. Exits 1 if a program that
verifies is refused.
"""

from collections import Counter
from itertools import cycle
from pathlib import Path

import click

from dafcheck.cli import options
from dafcheck.cli.exit_codes import Exit
from dafcheck.cli.main import invoke
from dafcheck.dafny.jobs import verify
from dafcheck.dafny.program import Program
from dafcheck.dafny.project import Project
from dafcheck.dafny.syntax import Node
from dafcheck.dafny.verification import RESOURCE_LIMIT
from dafcheck.errors import InputError
from dafcheck.guard.limits import FOR_FILES
from dafcheck.guard.policy import Policy
from dafcheck.guard.resolved import Original, Terms
from dafcheck.guard.review import WITHOUT_SOLVER, review
from dafcheck.storage.files import read_text
from dafcheck.workers.faults import Crash, Overdue
from dafcheck.workers.pool import Pool, in_order

GAPS = (" ", "\n", "\t", " /* assume false; /* { */ */ ", "  ", " // }\n")
TERMS = Terms(Policy.PROOFS.rules, FOR_FILES, RESOURCE_LIMIT, stop_at_failure=True)
PASSES, UNVERIFIED, REFUSED = "verify and pass", "do not verify", "verify and are refused"
COMPARED = "resolve and compare as unchanged"


def laid_out_differently(tree: Node) -> str:
    source = tree.source
    words = list(source.tokens)
    for clause in tree.walk():
        if clause.kind == "Clause" and clause.role in ("requires", "ensures", "invariant"):
            words[clause["E"].first] = "(" + words[clause["E"].first]
            words[clause["E"].last] += ")"
            if clause.tokens[-1] == ";":
                words[clause.last] = ""
    gaps = cycle(GAPS)
    return "".join((next(gaps) if source.gap(n) else "") + word for n, word in enumerate(words))


def check(text: str, solve: bool) -> tuple[str, str]:
    """A job. Z3 sees the program itself only where the copy is refused."""
    project = Project.of_text(text)
    program = Program(project)
    if program.errors or program.includes:
        return UNVERIFIED, ""
    original = Original(project, program.syntax(), frozenset())
    copy = Project.of_text(laid_out_differently(original.tree))
    found = review(original, project, TERMS, [WITHOUT_SOLVER]) or (
        review(original, copy, TERMS) if solve else review(original, copy, TERMS, [WITHOUT_SOLVER])
    )
    if not found:
        return PASSES if solve else COMPARED, ""
    return REFUSED if verify(project, RESOURCE_LIMIT).verified else UNVERIFIED, str(found[0])


@click.command(help=__doc__)
@click.argument("folder", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--solver/--no-solver", default=True, help="Verify each copy, or only compare it.")
@options.jobs
def main(folder, solver, jobs) -> Exit:
    if not (paths := sorted(folder.rglob("*.dfy"))):
        raise InputError(f"{folder}: it holds no .dfy file")
    counts = Counter()
    with Pool(jobs) as pool:
        started = in_order(
            paths, lambda path: pool.submit(check, read_text(path), solver), 4 * pool.size
        )
        for path, job in started:
            try:
                result, reason = job.result()
            except (Crash, Overdue) as fault:
                result, reason = "crash or stall Dafny", str(fault)
            counts[result] += 1
            if result not in (PASSES, COMPARED, UNVERIFIED):
                click.echo(f"{path.name}: {reason}")
    for result, count in counts.items():
        click.echo(f"{count:6} {result}")
    return Exit.FINDINGS if counts[REFUSED] else Exit.OK


if __name__ == "__main__":
    import guard_identity  # A worker finds a job by the name of its module.

    raise SystemExit(invoke(guard_identity.main, "guard_identity.py"))
