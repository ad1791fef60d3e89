"""`dafcheck waive`."""

from pathlib import Path
from typing import Any

import click

from dafcheck.cli import options, project_options
from dafcheck.errors import Fault, InputError
from dafcheck.text import listed, printable
from dafcheck.workers.pool import Pool


@click.command("waive")
@click.argument("path", metavar="CLAIMS", type=click.Path(path_type=Path))
@click.argument("name")
@click.option("--reason", required=True, help="Why the dispute or the assumption is acceptable.")
@click.option(
    "--claim",
    "number",
    type=click.IntRange(min=1),
    metavar="N",
    help="Which claim, counted from 1, if several have this NAME.",
)
@options.dfy
@project_options.project
@project_options.dafny_options
@project_options.trust
@options.jobs
def command(
    path: Path,
    name: str,
    reason: str,
    number: int | None,
    dfy: Path | None,
    jobs: int | None,
    **reading: Any,
) -> None:
    """Accept the dispute over one claim, in waivers.json beside CLAIMS.

    The waiver lapses when the requirement, the contract or a definition that it reaches changes.
    """
    from dafcheck.audit.claims import read_claims
    from dafcheck.audit.pipeline import audit_claims
    from dafcheck.audit.result import Cause, Status
    from dafcheck.audit.settings import Options, Settings
    from dafcheck.audit.waivers import COMPARISON, Waivers
    from dafcheck.models.choice import Access

    if not reason.strip() or str(path) == "-":
        raise click.UsageError("a waiver needs a reason, and a claims file to stand beside")
    claims = read_claims(path, dfy=dfy)
    checks = Options(**reading, uses_baseline=False)
    with Pool(jobs) as pool:
        report = audit_claims(claims, Settings(pool, Access("none"), options=checks), only=[name])
    chosen = [result for result in report.results if number in (None, result.index + 1)]
    if len(chosen) != 1:
        numbers = listed((str(result.index + 1) for result in report.results), "or")
        raise InputError(f"{path}: say which claim of `{name}` you mean, with --claim {numbers}")
    if chosen[0].status is Status.VERIFY_FAILED:
        raise InputError(f"`{name}` does not verify, which cannot be waived:\n{chosen[0].error}")
    if chosen[0].cause:
        raise (InputError if chosen[0].cause is Cause.INPUT else Fault)(chosen[0].error)
    if not chosen[0].contracts:
        raise InputError(f"{path}: `{name}` names no declaration, so there is nothing to waive")
    waivers = Waivers(path)
    covers = waivers.add(chosen[0], reason).covers
    covered = "".join(f"\n  {label}" for label in covers)
    click.echo(printable(f"Waived for `{name}`, in {waivers.path}:{covered}"))
    if covers == [COMPARISON]:
        why = "Its defects were waived already" if chosen[0].defects else "It has no defect"
        click.echo(f"{why}, so this accepts whatever gap a model finds in it.", err=True)
