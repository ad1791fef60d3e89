"""What `dafcheck explain` makes of six public projects, each with one command.

Each CHECKOUT is a clone, with its submodules, of one of midspiral/LemmaScript,
metareflection/dafny-replay, basdijkstra/lemmafit-fide-swiss-tournament, Consensys/evm-dafny,
aws/aws-cryptographic-material-providers-library and dafny-lang/dafny. It is known by its folder's
name, and nothing is written into it. The warnings and defects are sampled for a person to read.
"""

import json
import random
import shlex
import tempfile
from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import click
from usage import DAFCHECK, MIB, checkouts_argument, measure

from dafcheck.cli import options
from dafcheck.cli.exit_codes import Exit
from dafcheck.cli.main import invoke
from dafcheck.errors import InputError

SEED = 0


@dataclass(frozen=True)
class Setup:
    """How one project is explained. Its whole configuration is `flags`."""

    source: str
    """Its main source folder."""
    part: tuple[str, ...]
    """A few files of that folder."""
    flags: tuple[str, ...] = ()


SETUPS = {
    "LemmaScript": Setup(
        "examples",
        ("binarySearch.dfy", "majority.dfy", "toposort.dfy"),
        ("--dafny-option=--standard-libraries",),
    ),
    "dafny-replay": Setup(
        ".", ("kernels/Replay.dfy", "counter/CounterDomain.dfy", "kanban/KanbanDomain.dfy")
    ),
    "lemmafit-fide-swiss-tournament": Setup("lemmafit/dafny", ("Domain.dfy",)),
    "evm-dafny": Setup("src/dafny", ("core/stack.dfy", "core/memory.dfy", "util/arrays.dfy")),
    "aws-cryptographic-material-providers-library": Setup(
        "AwsCryptographicMaterialProviders/dafny/AwsCryptographicMaterialProviders/src",
        ("AwsArnParsing.dfy", "CanonicalEncryptionContext.dfy", "Materials.dfy"),
        (
            "--dafny-option=--function-syntax=3",
            "--dafny-option=--unicode-char=false",
            "--trust=ValueIsSafeBecauseItIsInMemory",
            # The generated interface, and the other packages, which wrap external code.
            "--trust=AwsCryptographyMaterialProvidersTypes",
            "--trust=AwsCryptographyKeyStoreTypes",
            "--trust=AwsCryptographyPrimitives/",
            "--trust=ComAmazonawsDynamodb/",
            "--trust=ComAmazonawsKms/",
            "--trust=StandardLibrary/",
            "--trust=libraries/",
        ),
    ),
    "dafny": Setup(
        "Source/DafnyStandardLibraries/src/Std",
        ("DynamicArray.dfy", "Collections/Map.dfy", "Arithmetic/Logarithm.dfy"),
    ),
}


def doubts(report: dict[str, Any]) -> list[str]:
    """Each warning and defect. An assumption counts once, however many contracts rest on it."""
    found: dict[tuple[str, ...], str] = {}
    for result in report["results"]:
        for finding in result["findings"]:
            if finding["level"] != "note":
                place = "{file}:{line}".format(**finding["location"])
                heading = f"{finding['level']}[{finding['probe']}]"
                key = (place, heading, "" if finding["probe"] == "trust" else finding["message"])
                found.setdefault(
                    key, f"{place}: {heading} {result['lemmaName']}: {finding['message']}"
                )
    return sorted(found.values())


def faults(report: dict[str, Any]) -> list[str]:
    """What dafcheck or Dafny failed to finish."""
    return [
        f"{result['lemmaName']}: {message}"
        for result in report["results"]
        for message in (
            *([result.get("error", "")] if result["status"] == "error" else []),
            *(found["message"] for found in result["findings"] if found["probe"] == "broken-probe"),
        )
    ]


def explain(checkout: Path, paths: list[Path], flags: list[str], reports: Path) -> list[str]:
    """Prints one project's figures, and returns its warnings and defects."""
    arguments = ["explain", *map(str, paths), *flags]
    click.echo(f"\n{checkout.name}: dafcheck {shlex.join(arguments)}")
    output, errors = (reports / f"{checkout.name}.{suffix}" for suffix in ("json", "log"))
    with output.open("w") as stdout, errors.open("w") as stderr:
        command = (*DAFCHECK, *arguments, "--format=json")
        usage = measure(*command, cwd=checkout, stdout=stdout, stderr=stderr)
    cpu = sum(usage.cpu.values())
    click.echo(f"  exit {usage.code}, {cpu:.0f} CPU s, {usage.peak // MIB} MiB at most")
    if not output.stat().st_size:
        click.echo(f"  crash, with no report: {errors.read_text().strip()}")
        return []
    report = json.loads(output.read_text())
    files = sum(
        len(list(path.rglob("*.dfy"))) if path.is_dir() else 1
        for path in (checkout / path for path in paths)
    )
    skipped, crashes, found = report["skipped"], faults(report), doubts(report)
    click.echo(f"  {files - len(skipped)} files read, {len(skipped)} skipped")
    statuses = Counter(result["status"] for result in report["results"])
    counted = ", ".join(f"{count} {status}" for status, count in statuses.most_common())
    click.echo(f"  {statuses.total()} contracts: {counted}")
    click.echo(f"  {len(crashes)} crashes, {len(found)} warnings and defects")
    for file in skipped:
        click.echo(f"  skipped {file['file']} ({file['cause']}): {file['error'][:300]}")
    for crash in crashes:
        click.echo(f"  crash in {crash}")
    return [f"{checkout.name}/{doubt}" for doubt in found]


@click.command(help=__doc__)
@checkouts_argument
@click.option("--part", is_flag=True, help="Take only a few files of each project.")
@click.option("--no-verify", is_flag=True, help="Do not check the projects' proofs.")
@click.option("--sample", default=60, show_default=True, help="How many findings to print.")
@click.option(
    "--reports",
    type=click.Path(exists=True, file_okay=False, resolve_path=True, path_type=Path),
    help="A folder in which to keep each project's JSON report.",
)
@options.jobs
@options.no_cache
def main(*, checkouts, part, no_verify, sample, reports, jobs, no_cache) -> Exit:
    if unknown := [str(checkout) for checkout in checkouts if checkout.name not in SETUPS]:
        raise InputError(f"{unknown[0]}: the folder's name must be one of {', '.join(SETUPS)}")
    chosen = {"--no-verify": no_verify, "--no-cache": no_cache, f"--jobs={jobs}": jobs}
    common = [flag for flag, is_chosen in chosen.items() if is_chosen]
    found = []
    with tempfile.TemporaryDirectory() as scratch:
        for checkout in checkouts:
            setup = SETUPS[checkout.name]
            paths = [Path(setup.source, file) for file in (setup.part if part else ["."])]
            found += explain(checkout, paths, [*setup.flags, *common], reports or Path(scratch))
    shown = sorted(random.Random(SEED).sample(found, min(sample, len(found))))
    click.echo(f"\n{len(shown)} of {len(found)} warnings and defects:")
    click.echo("\n".join(shown))
    return Exit.OK


if __name__ == "__main__":
    raise SystemExit(invoke(main, "projects.py"))
