"""`guard --allow code` on the published Dafny solutions of the vericoding benchmark.

CHECKOUT is a clone of Beneficial-AI-Foundation/vericoding-benchmark. Each file in its `vericoded/`
is reviewed as an edit to the file of the same task in `specs/`. Exits 1 if fewer than 95% are
accepted, of the solutions that verify and whose specification resolves.
"""

import json
from collections import Counter
from pathlib import Path
from typing import Any

import click

from dafcheck.cli import options
from dafcheck.cli.exit_codes import Exit
from dafcheck.cli.main import invoke
from dafcheck.dafny.jobs import verify
from dafcheck.dafny.program import Program
from dafcheck.dafny.project import Project
from dafcheck.errors import InputError
from dafcheck.guard.limits import FOR_FILES
from dafcheck.guard.policy import Policy
from dafcheck.guard.resolved import Original, Terms
from dafcheck.guard.review import WITHOUT_SOLVER, review_file
from dafcheck.guard.violation import Rule
from dafcheck.storage.files import read_text
from dafcheck.workers.faults import Crash, Overdue
from dafcheck.workers.pool import Pool, in_order

TARGET = 0.95
RESOURCES = 3_000_000
"""For one batch. A few slow proofs would otherwise take most of the run."""
DEADLINE = 15.0
"""Seconds for one solution, since Z3 can work on nonlinear arithmetic without counting it."""
ACCEPTED, REFUSED = "accepted", "refused"
UNVERIFIED, UNRESOLVED = "does not verify within the limit", "specification does not resolve"
FAULT = "crashes or stalls Dafny"


def check(specification: str, solution: str, solve: bool) -> dict[str, Any]:
    """A job. A solution that the guard refuses is verified apart, to see whether it counts."""
    before, after = Project.of_text(specification), Project.of_text(solution)
    program = Program(before)
    tree = None if program.errors else program.syntax()
    if tree is None or not program.resolve():
        return {"result": UNRESOLVED, "reason": program.errors[0].message}
    original = Original(before, tree, frozenset())
    terms = Terms(Policy.CODE.rules, FOR_FILES, RESOURCES, stop_at_failure=True)
    stages = {} if solve else {"checks": [WITHOUT_SOLVER]}
    review = review_file(original, after, terms, **stages)
    if not review.violations:
        return {"result": ACCEPTED, "assumed": review.assumed, "notes": review.notes}
    first = review.violations[0]
    is_exhausted = first.rule is Rule.TIMEOUT and first.message.startswith("the verification of")
    fails = is_exhausted or first.rule in (Rule.INVALID, Rule.UNVERIFIED)
    fails = fails or (solve and not verify(after, RESOURCES).verified)
    return {"result": UNVERIFIED if fails else REFUSED, "rule": first.rule, "reason": str(first)}


@click.command(help=__doc__)
@click.argument("checkout", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--solver/--no-solver", default=True, help="Verify, or run only the cheap stages.")
@click.option("--every", default=1, type=click.IntRange(1), help="Take one solution in this many.")
@click.option("--task", "tasks", multiple=True, help="Take only this task, such as DA0001.")
@click.option("--seconds", default=DEADLINE, help="For one solution. Raise it on a busy machine.")
@click.option("-o", "--output", type=click.File("w"), help="Write a JSON line for each solution.")
@options.jobs
def main(checkout, solver, every, tasks, seconds, output, jobs) -> Exit:
    solutions = sorted((checkout / "vericoded").glob("*_vericoded.dfy"))[::every]
    if not (names := tasks or [path.name.partition("_")[0] for path in solutions]):
        raise InputError(f"{checkout}: it holds no Dafny solution in vericoded/")
    counts = Counter()
    with Pool(jobs) as pool:

        def start(task):
            files = (f"specs/{task}_specs.dfy", f"vericoded/{task}_vericoded.dfy")
            texts = [read_text(checkout / file) for file in files]
            return pool.submit(check, *texts, solver, deadline=seconds)

        for task, job in in_order(names, start, 4 * pool.size):
            try:
                row = {"task": task, **job.result()}
            except (Crash, Overdue) as fault:
                row = {"task": task, "result": FAULT, "reason": str(fault)}
            counts[row["result"]] += 1
            if output:
                click.echo(json.dumps(row), output)
            if row["result"] in (REFUSED, FAULT):
                click.echo(f"{task}: {row['reason']} [{row.get('rule', 'fault')}]")
    for result, count in counts.most_common():
        click.echo(f"{count:6} {result}")
    share = counts[ACCEPTED] / max(1, counts[ACCEPTED] + counts[REFUSED])
    click.echo(f"{share:6.1%} of those that count are accepted")
    return Exit.OK if share >= TARGET else Exit.FINDINGS


if __name__ == "__main__":
    import vericoding  # A worker finds a job by the name of its module.

    raise SystemExit(invoke(vericoding.main, "vericoding.py"))
