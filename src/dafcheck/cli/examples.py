"""`dafcheck examples`."""

from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from dafcheck.cli import model_options, options, project_options
from dafcheck.cli.exit_codes import Exit
from dafcheck.cli.progress import progress_bar
from dafcheck.models.choice import Access
from dafcheck.text import counted, printable
from dafcheck.workers.pool import Pool

if TYPE_CHECKING:
    from dafcheck.audit.example_drafts import Drafts


@click.command("examples")
@click.argument("path", metavar="CLAIMS", type=click.Path(dir_okay=False, path_type=Path))
@options.dfy
@click.option("--only", multiple=True, metavar="NAME", help="Only the claims with this name or id.")
@model_options.access
@click.option("--model", metavar="M", help="The model that drafts.  [default: sonnet]")
@model_options.max_tokens
@project_options.project
@project_options.dafny_options
@project_options.trust
@options.jobs
@options.no_cache
def command(
    *,
    path: Path,
    dfy: Path | None,
    only: tuple[str, ...],
    access: Access,
    model: str | None,
    max_tokens: int | None,
    jobs: int | None,
    no_cache: bool,
    **reading: Any,
) -> Exit:
    """Have a model draft examples for the claims that have none, and add them to CLAIMS.

    The model sees the English, the signature and the types, and never a contract or a body.
    """
    from dafcheck.audit.claims import read_claims
    from dafcheck.audit.example_drafts import drafts_for
    from dafcheck.audit.result import Cause
    from dafcheck.audit.settings import Options, Settings

    if str(path) == "-":
        raise click.UsageError("the drafts need a claims file to go into")
    claims = read_claims(path, dfy=dfy)
    with Pool(jobs) as pool, progress_bar() as progress:
        settings = Settings(
            pool,
            access,
            model=model,
            max_tokens=max_tokens,
            use_cache=not no_cache,
            options=Options(**reading),
            progress=progress,
        )
        results = drafts_for(claims, settings, only=only)
    click.echo(printable("\n".join(_summary(results, path))))
    errors = (
        f"{path}: claim {drafts.index + 1}: " * (drafts.cause is Cause.INPUT) + drafts.error
        for drafts in results
        if drafts.cause
    )
    for error in dict.fromkeys(errors):
        click.echo(printable(f"dafcheck: {error}"), err=True)
    if causes := {drafts.cause for drafts in results if drafts.cause}:
        return Exit.BAD_INPUT if Cause.INPUT in causes else Exit.UNFINISHED
    return Exit.OK


def _summary(results: Sequence["Drafts"], path: Path) -> Iterator[str]:
    for drafts in results:
        if not drafts.skipped and not drafts.cause:
            yield f"{drafts.name}: {counted(len(drafts.examples), 'draft')}"
            yield from (f"  One was dropped. {reason}" for reason in drafts.dropped)
    for reason, number in Counter(drafts.skipped for drafts in results if drafts.skipped).items():
        yield f"Skipped {counted(number, 'claim')}, {'each ' * (number > 1)}because {reason}."
    added = sum(len(drafts.examples) for drafts in results)
    yield f"Added {counted(added, 'draft')} to {path}."
    if added:
        yield 'Read each one. If it is right, delete its "draft": true, and if not, delete it.'
        yield f"Then: dafcheck audit {path}"
