"""`dafcheck audit`."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from dafcheck.cli import model_options, options, project_options, reporting
from dafcheck.cli.exit_codes import Exit
from dafcheck.cli.progress import progress_bar
from dafcheck.models.choice import Access
from dafcheck.text import printable
from dafcheck.workers.pool import Pool

if TYPE_CHECKING:
    from dafcheck.audit.settings import Options


@click.command("audit")
@click.argument("path", metavar="CLAIMS", type=click.Path(allow_dash=True, path_type=Path))
@options.dfy
@click.option("--domain", "-d", help="A label for the subject matter, which the model sees.")
@click.option("--only", multiple=True, metavar="NAME", help="Only the claims with this name or id.")
@click.option("--no-probes", is_flag=True, help="Verify and check examples, but run no probes.")
@click.option(
    "--mode",
    type=click.Choice(["two-pass", "single-prompt", "naive"]),
    default="two-pass",
    show_default=True,
    help="How a model compares. Only two-pass reads the contract blind.",
)
@model_options.access
@click.option("--model", metavar="M", help="The same as --compare-model.")
@model_options.informalize_model
@model_options.compare_model
@model_options.max_tokens
@click.option(
    "--batch-size",
    type=click.IntRange(min=1),
    metavar="N",
    help="The most claims in one request to a model.  [default: 100]",
)
@project_options.checking
@reporting.form
@options.output
@options.jobs
@options.no_cache
@options.exit_zero
def command(
    *,
    path: Path,
    dfy: Path | None,
    domain: str | None,
    only: tuple[str, ...],
    no_probes: bool,
    mode: str,
    access: Access,
    checks: "Options",
    write_baseline: Path | None,
    form: str,
    output: Path | None,
    jobs: int | None,
    no_cache: bool,
    exit_zero: bool,
    **models: Any,
) -> Exit:
    """Check that each lemma or method says what its English requirement says.

    CLAIMS is a JSON array of {"requirement", "lemmaName", "file"}, or - for standard input.
    """
    from dafcheck.audit.claims import read_claims
    from dafcheck.audit.examination import Depth
    from dafcheck.audit.judge.methods import Mode
    from dafcheck.audit.pipeline import audit_claims
    from dafcheck.audit.settings import Settings
    from dafcheck.audit.waivers import FILE_NAME

    claims = read_claims(path, dfy=dfy)
    programs = {claim.file for claim in claims.claims if claim.file}
    replies = access.replies.rglob("*.json") if access.replies and output else ()
    options.refuse_to_overwrite(output, [path, path.parent / FILE_NAME, *programs, *replies])
    if not access.backend:
        why = "its key is set" if access.name != "none" else "ANTHROPIC_API_KEY is not set"
        click.echo(f"Using --backend {access.name}, since {why}.", err=True)
    depth = Depth.VERIFY if no_probes else Depth.PROBE
    with Pool(jobs) as pool, progress_bar() as progress:
        settings = Settings(
            pool,
            access,
            Mode(mode),
            depth,
            use_cache=not no_cache,
            progress=progress,
            options=checks,
            **models,
        )
        report = audit_claims(claims, settings, domain=domain, only=only)
    reporting.show(report, form, output)
    code = reporting.conclude(report, exit_zero=exit_zero, write_baseline=write_baseline)
    all_compared = all(r.judgement for r in report.results if r.contracts and not r.failures)
    if code is Exit.OK and not report.has_findings and not all_compared and not access.backend:
        why = "no model compared the English; set a key"
        if access.replies:
            why = f"{access.replies} lacks a reply for some claim; record it with a model"
        click.echo(printable(f"dafcheck: {why}, or pass --backend none to do without"), err=True)
        return Exit.UNFINISHED
    return code
