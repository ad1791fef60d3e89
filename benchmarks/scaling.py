"""How `tasks score` fares on more cores, and over many answers. It needs Linux.

FOLDER has a rows.jsonl and an answers.jsonl.
"""

import itertools
import json
import os
import tempfile
from collections.abc import Callable
from pathlib import Path

import click
from usage import DAFCHECK, MIB, Usage, measure


def scored(rows: Path, answers: Path, output: Path, cores: list[int], **options) -> Usage:
    pinned = ("taskset", "--cpu-list", ",".join(map(str, cores)))
    arguments = (rows, "--answers", answers, "-o", output, "--no-cache")
    usage = measure(*pinned, *DAFCHECK, "tasks", "score", *arguments, **options)
    if usage.code:
        raise click.ClickException(f"`tasks score` exited with {usage.code}")
    return usage


def compare_cores(folder: Path, scratch: Path, cores: list[int]) -> None:
    files = (folder / "rows.jsonl", folder / "answers.jsonl")
    one = scored(*files, scratch / "one.jsonl", cores[:1])
    many = scored(*files, scratch / "many.jsonl", cores)
    click.echo(f"One core: {one.seconds:.1f} s. {len(cores)} cores: {many.seconds:.1f} s.")
    click.echo(f"That is {one.seconds / many.seconds:.2f} times as fast.")
    parent = next(iter(many.cpu.values())) / sum(many.cpu.values())
    click.echo(f"The parent used {parent:.1%} of the CPU time.")


def round_reporter(output: Path, size: int) -> Callable[[Usage], None]:
    rounds, began, worker, solver = 0, 0.0, 0, 0

    def report(usage: Usage) -> None:
        nonlocal rounds, began, worker, solver
        worker, solver = max(worker, usage.worker // MIB), max(solver, usage.solver // MIB)
        if output.exists() and output.read_bytes().count(b"\n") >= (rounds + 1) * size:
            rate = size / (usage.seconds - began)
            rounds += 1
            click.echo(f"{rounds * size:6}: {rate:5.1f} a second; {worker} MiB; {solver} MiB")
            began, worker, solver = usage.seconds, 0, 0

    return report


def endure(folder: Path, scratch: Path, cores: list[int], total: int) -> None:
    """The same answers, round after round. A comment makes each one new to the scorer."""
    answers = [json.loads(line) for line in (folder / "answers.jsonl").read_bytes().splitlines()]
    many, output = scratch / "answers.jsonl", scratch / "results.jsonl"
    with many.open("w", encoding="utf-8") as file:
        for number, each in zip(range(total), itertools.cycle(answers), strict=False):
            print(json.dumps(each | {"answer": f"// {number}\n{each['answer']}"}), file=file)
    click.echo("Answers done, their rate, and the most memory in one worker and in one Z3:")
    watch = round_reporter(output, 2 * len(answers))
    usage = scored(folder / "rows.jsonl", many, output, cores, watch=watch)
    click.echo(f"{total} answers took {usage.seconds:.0f} s, and {usage.peak // MIB} MiB in all.")


@click.command(help=__doc__)
@click.argument("folder", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--answers", "total", default=10_000, help="For the long run. 0 leaves it out.")
def main(folder: Path, total: int) -> None:
    cores = sorted(os.sched_getaffinity(0))
    with tempfile.TemporaryDirectory() as scratch:
        compare_cores(folder, Path(scratch), cores)
        if total:
            endure(folder, Path(scratch), cores, total)


if __name__ == "__main__":
    main()
