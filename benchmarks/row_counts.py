"""The default tasks' row counts on DafnyBench, beside those of the public data set.

CHECKOUT is a clone of sun-wendy/DafnyBench, and the public set is
ThuraAung1601/dafnybench-multitask. Exits 1 if a count is more than 8% off. With `--every`, the
counts are scaled up from a sample, whose error can be larger than that.
"""

import shutil
import tempfile
from pathlib import Path

import click
from usage import DAFCHECK, measure

from dafcheck.cli import options
from dafcheck.cli.exit_codes import Exit
from dafcheck.cli.main import invoke
from dafcheck.errors import Fault, InputError
from dafcheck.tasks.rows import read_rows
from dafcheck.tasks.verdict import Mark, Task

PUBLIC = {
    Task.LOOP_INVARIANTS: 469,
    Task.PROOF_ANNOTATIONS: 632,
    Task.SINGLE_HINT: 475,
    Task.TERMINATION: 68,
    Task.PROOF_REPAIR: 562,
    Task.SPEC_GENERATION: 617,
}
TOLERANCE = 0.08


@click.command(help=__doc__)
@click.argument("checkout", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("-o", "folder", required=True, type=click.Path(path_type=Path), help="For the rows.")
@click.option("--every", default=1, type=click.IntRange(1), help="Take one program in this many.")
@options.jobs
def main(checkout, folder, every, jobs) -> Exit:
    programs = sorted((checkout / "DafnyBench/dataset/ground_truth").glob("*.dfy"))
    if not (sample := programs[::every]):
        raise InputError(f"{checkout}: it has no DafnyBench/dataset/ground_truth")
    with tempfile.TemporaryDirectory() as corpus:
        for program in sample:
            shutil.copy(program, corpus)
        flags = [f"--jobs={jobs}"] if jobs else []
        usage = measure(*DAFCHECK, "tasks", "build", corpus, "-o", folder, *flags)
    if usage.code:
        raise Fault(f"`tasks build` exited {usage.code}")
    click.echo(f"{len(sample)} programs took {sum(usage.cpu.values()):.0f} CPU seconds.")
    click.echo(f"{'':18}    rows  public     off trivial" + "".join(f"{m:>10}" for m in Mark))
    rows, worst = list(read_rows([folder]).values()), 0.0
    for task, public in PUBLIC.items():
        own = [row for row in rows if row.task is task]
        off = len(own) * len(programs) / len(sample) / public - 1
        worst = max(worst, abs(off))
        trivial = sum(bool(row.trivial) for row in own)
        marked = "".join(f"{sum(mark in row.marks for row in own):10}" for mark in Mark)
        click.echo(f"{task:18}{len(own):8}{public:8}{off:+8.1%}{trivial:8}{marked}")
    return Exit.FINDINGS if worst > TOLERANCE else Exit.OK


if __name__ == "__main__":
    raise SystemExit(invoke(main, "row_counts.py"))
