"""Takes two public projects from the requirements that they keep to an audit's report.

Each CHECKOUT is a clone, with its submodules, of basdijkstra/lemmafit-fide-swiss-tournament or
aws/aws-cryptographic-material-providers-library. It is known by its folder's name, and nothing is
written into it. No model is asked.

FIDE's claims come from its SPEC.yaml and its mapping. Those leave no requirement uncovered, so one
is then added to a copy of SPEC.yaml. The AWS library's claims come from one file's duvet comments,
and a dafcheck.toml in a copy of the library accepts its axiom.
"""

import json
import shlex
import shutil
import subprocess
import tempfile
from collections import Counter
from pathlib import Path
from typing import Any

import click
from usage import DAFCHECK, checkouts_argument

from dafcheck.cli import options
from dafcheck.cli.exit_codes import Exit
from dafcheck.cli.main import invoke
from dafcheck.errors import Fault, InputError

NEW_REQUIREMENT = """
  - id: spec-999
    title: A participant who withdraws is not paired again
"""
AWS_FILE = (
    "AwsCryptographicMaterialProviders/dafny/AwsCryptographicMaterialProviders/src/"
    "Keyrings/AwsKms/AwsKmsMrkMatchForDecrypt.dfy"
)
AWS_CONFIGURATION = """\
dafny-options = ["--function-syntax=3", "--unicode-char=false"]

[[trust]]
declaration = "ValueIsSafeBecauseItIsInMemory"
reason = "Whatever is in memory has fewer than 2^64 elements."
"""


def dafcheck(folder: Path, *arguments: str) -> None:
    """Runs one command in a folder. To have findings is no failure."""
    click.echo(f"  dafcheck {shlex.join(arguments)}")
    done = subprocess.run(
        [*DAFCHECK, *arguments], cwd=folder, capture_output=True, text=True, check=False
    )
    if done.returncode > Exit.FINDINGS:
        raise Fault(f"that exited {done.returncode}: {done.stderr.strip()}")


def draft_fide(folder: Path, flags: list[str]) -> None:
    dafcheck(folder, "init", "--from=SPEC.yaml", "lemmafit/.vibe/claimcheck-mapping.json", *flags)
    with (folder / "SPEC.yaml").open("a", encoding="utf-8") as document:
        document.write(NEW_REQUIREMENT)


def draft_aws(folder: Path, flags: list[str]) -> None:
    (folder / "dafcheck.toml").write_text(AWS_CONFIGURATION, encoding="utf-8")
    dafcheck(folder, "init", AWS_FILE, *flags)


DRAFTERS = {
    "lemmafit-fide-swiss-tournament": draft_fide,
    "aws-cryptographic-material-providers-library": draft_aws,
}


def copy_sources(checkout: Path, folder: Path) -> None:
    """Copies only the kinds of file that dafcheck reads."""
    patterns = ("*.dfy", "dfyconfig.toml", "SPEC.yaml", "claimcheck-mapping.json")
    for file in (file for pattern in patterns for file in checkout.rglob(pattern)):
        copy = folder / file.relative_to(checkout)
        copy.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(file, copy)


def show(report: dict[str, Any]) -> None:
    """Prints the claims by status, each assumption, and each invariant's chain."""
    for status, count in report["summary"].items():
        results = (result for result in report["results"] if result["status"] == status)
        ids = ", ".join(result["id"] for result in results if "id" in result)
        if count:
            click.echo(f"  {count} {status}" + (f": {ids}" if ids else ""))
    for assumption in report["assumptions"]:
        status = "trusted" if assumption["trusted"] else "not trusted"
        what = "{kind} in {declaration}".format(**assumption)
        click.echo(f"  {status}: {what}, under {len(assumption['claims'])} claims")
    findings = (finding for result in report["results"] for finding in result["findings"])
    chains = Counter(found["message"] for found in findings if found["probe"] == "invariant-chain")
    for message, count in chains.items():
        click.echo(f"  {count} claims: {message}")


@click.command(help=__doc__)
@checkouts_argument
@click.option(
    "--reports",
    type=click.Path(exists=True, file_okay=False, resolve_path=True, path_type=Path),
    help="A folder in which to keep each project's report, as JSON and as HTML.",
)
@options.jobs
def main(*, checkouts, reports, jobs) -> Exit:
    if unknown := [str(checkout) for checkout in checkouts if checkout.name not in DRAFTERS]:
        raise InputError(f"{unknown[0]}: the folder's name must be one of {', '.join(DRAFTERS)}")
    flags = [f"--jobs={jobs}"] if jobs else []
    audit = ("audit", "claims.json", "--backend=none", *flags)
    for checkout in checkouts:
        click.echo(f"{checkout.name}:")
        with tempfile.TemporaryDirectory() as scratch:
            folder = Path(scratch)
            copy_sources(checkout, folder)
            DRAFTERS[checkout.name](folder, flags)
            for form in ("json", "html"):
                output = (reports or folder) / f"{checkout.name}.audit.{form}"
                dafcheck(folder, *audit, f"--format={form}", f"--output={output}")
                if form == "json":
                    show(json.loads(output.read_text(encoding="utf-8")))
    return Exit.OK


if __name__ == "__main__":
    raise SystemExit(invoke(main, "requirements.py"))
