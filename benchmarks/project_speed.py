"""What a real folder costs beside `dafny verify` of it: at first, and after an edit to one lemma.

Each CHECKOUT is a clone, with its submodules, of metareflection/dafny-replay, Consensys/evm-dafny,
midspiral/LemmaScript or dafny-lang/libraries. It is known by its folder's name, and its Dafny
files are copied, so nothing is written into it. The audit has a claim for every contract, and no
model. It uses the cache that `explain` filled. The guard uses none, and it also checks the files
outside the folder that include the edited one.
"""

import importlib
import json
import shutil
import subprocess
import tempfile
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import click
from usage import DAFCHECK, MIB, Usage, checkouts_argument, dafny_verify, empty_cache, measure

from dafcheck.cli.exit_codes import Exit
from dafcheck.dafny.program import Program
from dafcheck.dafny.project import Project
from dafcheck.dafny.source import Edit
from dafcheck.dafny.vocabulary import Kind
from dafcheck.workers.pool import Pool


@dataclass(frozen=True)
class Setup:
    folder: str
    flags: tuple[str, ...] = ()
    """For Dafny, on both sides."""
    together: bool = True
    """False where the files declare the same names, so that each needs its own `dafny verify`."""


SETUPS = {
    "dafny-replay": Setup("colorwheel", ("--resource-limit=10000000",)),
    "evm-dafny": Setup("src/dafny", ("--resource-limit=1000000",)),
    "LemmaScript": Setup("examples", ("--standard-libraries",), together=False),
    "libraries": Setup("src/Collections"),
}


def copy_as_repository(checkout: Path, copy: Path) -> None:
    for file in checkout.rglob("*"):
        if file.suffix == ".dfy" or file.name == "dfyconfig.toml":
            (copy / file.relative_to(checkout)).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(file, copy / file.relative_to(checkout))
    git = ("git", "-c", "user.name=benchmark", "-c", "user.email=benchmark@example.com")
    for command in ("init --quiet", "add --all", "commit --quiet --message=Before"):
        subprocess.run([*git, *command.split()], cwd=copy, check=True)


def with_edited_lemma(project: Project) -> tuple[str, str]:
    """A job. It adds an assertion to the file's middle lemma, and gives its name and the text."""
    program = Program(project)
    program.resolve()
    entries = (entry for entry in program.index.values() if entry.file == project.root)
    lemmas = [program[entry.name] for entry in entries if entry.kind == Kind.LEMMA]
    proved = [lemma for lemma in lemmas if lemma.body and not lemma.inherited]
    lemma = proved[len(proved) // 2]
    start = lemma.body.start + 1
    return lemma.name, program.source().edited([Edit(start, start, " assert 1 + 1 == 2;")])


def edit_one_lemma(files: list[Path], setup: Setup) -> str:
    """The lemma is in the file that has the most."""
    file = max(files, key=lambda file: file.read_text("utf-8").count("lemma "))
    # A worker finds a job by its module's name, and to it `__main__` is another module.
    job = importlib.import_module("project_speed").with_edited_lemma
    with Pool(1) as pool:
        name, text = pool.run(job, replace(Project.of_file(file), flags=setup.flags))
    file.write_text(text, "utf-8")
    return name


def verified(files: list[Path], setup: Setup, jobs: int) -> list[Usage]:
    groups = [files] if setup.together else [[file] for file in files]
    return [dafny_verify(*group, *setup.flags, f"--cores={jobs}") for group in groups]


def compare(checkout: Path, setup: Setup, jobs: int, copy: Path) -> None:
    copy_as_repository(checkout, copy)
    files = sorted((copy / setup.folder).rglob("*.dfy"))
    runs = verified(files, setup, jobs)
    cpu, wall = sum(run.cpu_seconds for run in runs), sum(run.seconds for run in runs)
    click.echo(f"\n{checkout.name}/{setup.folder}, {len(files)} files")
    codes = sorted({run.code for run in runs})
    click.echo(f"  {'dafny verify':14}{cpu:7.1f} CPU s {'':8}{wall:7.1f} s {'':8} exit {codes}")

    def ours(*arguments: str) -> dict[str, Any]:
        flags = (f"--jobs={jobs}", *(f"--dafny-option={flag}" for flag in setup.flags))
        report = (*("--format=json", "--output"), "report.json")
        usage = measure(*DAFCHECK, *arguments, *flags, *report, cwd=copy)
        if usage.code not in (Exit.OK, Exit.FINDINGS):
            raise click.ClickException(f"`{arguments[0]}` exited with {usage.code}")
        click.echo(
            f"  {arguments[0]:14}{usage.cpu_seconds:7.1f} CPU s ({usage.cpu_seconds / cpu:4.2f}x) "
            f"{usage.seconds:7.1f} s ({usage.seconds / wall:4.2f}x)  exit {usage.code}, "
            f"{usage.peak // MIB} MiB"
        )
        return json.loads((copy / "report.json").read_bytes())

    explained = ours("explain", setup.folder)["results"]
    claims = [
        {
            "requirement": "It holds.",
            "lemmaName": each["lemmaName"],
            "file": each["location"]["file"],
        }
        for each in explained
    ]
    (copy / "claims.json").write_text(json.dumps(claims), "utf-8")
    click.echo(f"  After an edit to {edit_one_lemma(files, setup)}, with {len(claims)} claims:")
    audited = ours("audit", "claims.json", "--backend=none")["results"]
    ours("guard", "--base=HEAD", "--verify=changed")
    for before, after in zip(explained, audited, strict=True):
        if before["status"] != after["status"]:
            click.echo(f"  {after['lemmaName']} was {before['status']}, and is {after['status']}.")


@click.command(help=__doc__)
@checkouts_argument
@click.option("--folder", help="Another folder of the checkout than the usual one.")
@click.option("--jobs", default=2, show_default=True, help="Our workers, and Dafny's cores.")
def main(checkouts: tuple[Path, ...], folder: str | None, jobs: int) -> None:
    if unknown := [checkout for checkout in checkouts if checkout.name not in SETUPS]:
        raise click.UsageError(f"{unknown[0]}: its name must be one of {', '.join(SETUPS)}")
    for checkout in checkouts:
        setup = SETUPS[checkout.name]
        with tempfile.TemporaryDirectory() as copy, empty_cache():
            chosen = replace(setup, folder=folder or setup.folder)
            compare(checkout, chosen, jobs, Path(copy).resolve())


if __name__ == "__main__":
    main()
