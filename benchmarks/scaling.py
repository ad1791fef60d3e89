"""How dafcheck's cost grows with the answers, the files and the lemmas. It needs Linux."""

import itertools
import json
import os
import tempfile
from collections.abc import Callable
from pathlib import Path

import click
from usage import DAFCHECK, MIB, Usage, empty_cache, measure

SHARED = "module Shared {\n  predicate Valid(x: int) { x >= 0 }\n}\n"
LEMMAS_PER_FILE = 3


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
    given = [json.loads(line) for line in (folder / "answers.jsonl").read_bytes().splitlines()]
    many, output = scratch / "answers.jsonl", scratch / "results.jsonl"
    with many.open("w", encoding="utf-8") as file:
        for number, each in zip(range(total), itertools.cycle(given), strict=False):
            print(json.dumps(each | {"answer": f"// {number}\n{each['answer']}"}), file=file)
    click.echo("Answers done, their rate, and the most memory in one worker and in one Z3:")
    watch = round_reporter(output, 2 * len(given))
    usage = scored(folder / "rows.jsonl", many, output, cores, watch=watch)
    click.echo(f"{total} answers took {usage.seconds:.0f} s, and {usage.peak // MIB} MiB in all.")


def module(number: int, lemmas: range) -> str:
    """Each lemma has a definition of its own, and one that all modules share."""
    members = "".join(
        f"  function Add{n}(x: int): int {{ x + {n} }}\n"
        f"  lemma L{n}(x: int)\n    requires Valid(x)\n    ensures Add{n}(x) >= {n}\n  {{}}\n"
        for n in lemmas
    )
    return f'include "shared.dfy"\nmodule M{number} {{\n  import opened Shared\n{members}}}\n'


def write_project(folder: Path, files: int, lemmas_each: int) -> None:
    """The sources, and a claim for each lemma."""
    (folder / "shared.dfy").write_text(SHARED, "utf-8")
    claims = []
    for number in range(files):
        lemmas, file = range(number * lemmas_each, (number + 1) * lemmas_each), f"m{number}.dfy"
        (folder / file).write_text(module(number, lemmas), "utf-8")
        claims += [
            {"requirement": f"{n} or more", "lemmaName": f"L{n}", "file": file} for n in lemmas
        ]
    (folder / "claims.json").write_text(json.dumps(claims), "utf-8")


def examined(command: str, files: int, lemmas_each: int, *, project_file: bool, jobs: int) -> Usage:
    """A first run on a new project. It fails unless every lemma is verified."""
    target = ["claims.json", "--backend=none"] if command == "audit" else ["."]
    flags = (f"--jobs={jobs}", "--exit-zero", "--format=json", "--output=report.json")
    with tempfile.TemporaryDirectory() as scratch, empty_cache():
        folder = Path(scratch)
        write_project(folder, files, lemmas_each)
        if project_file:
            (folder / "dfyconfig.toml").write_text("", "utf-8")
        usage = measure(*DAFCHECK, command, *target, *flags, cwd=folder)
        if usage.code:
            raise click.ClickException(f"`{command}` exited with {usage.code}")
        results = json.loads((folder / "report.json").read_bytes())["results"]
    if [result["status"] for result in results] != ["unjudged"] * (files * lemmas_each):
        raise click.ClickException(f"`{command}` lost a lemma, or did not verify one")
    return usage


def compare_sizes(what: str, size: int, run: Callable[[int], Usage]) -> None:
    small, large = runs = run(size), run(10 * size)
    for count, usage in zip((size, 10 * size), runs, strict=True):
        click.echo(f"{count:6} {what}: {usage.cpu_seconds:6.1f} CPU s, {usage.peak // MIB:5} MiB")
    cpu, memory = large.cpu_seconds / small.cpu_seconds, large.peak / small.peak
    click.echo(f"Ten times the {what}: {cpu:.1f} times the CPU, {memory:.1f} times the memory.")


@click.group(help=__doc__)
def main() -> None:
    pass


@main.command()
@click.argument("folder", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--answers", "total", default=10_000, help="For the long run. 0 leaves it out.")
def answers(folder: Path, total: int) -> None:
    """`tasks score` on more cores, and at length. FOLDER has rows.jsonl and answers.jsonl."""
    cores = sorted(os.sched_getaffinity(0))
    with tempfile.TemporaryDirectory() as scratch:
        compare_cores(folder, Path(scratch), cores)
        if total:
            endure(folder, Path(scratch), cores, total)


command_option = click.option("--command", type=click.Choice(["audit", "explain"]), default="audit")
jobs_option = click.option("--jobs", default=2, show_default=True)


@main.command()
@click.argument("size", type=click.IntRange(min=1), default=30)
@click.option("--project-file/--no-project-file", default=True, show_default=True)
@command_option
@jobs_option
def files(size: int, command: str, **options) -> None:
    """A project of SIZE small files, and one of ten times as many."""
    compare_sizes("files", size, lambda n: examined(command, n, LEMMAS_PER_FILE, **options))


@main.command()
@click.argument("size", type=click.IntRange(min=1), default=500)
@command_option
@jobs_option
def lemmas(size: int, command: str, jobs: int) -> None:
    """One module of SIZE lemmas, and one of ten times as many."""
    compare_sizes("lemmas", size, lambda n: examined(command, 1, n, project_file=False, jobs=jobs))


if __name__ == "__main__":
    main()
