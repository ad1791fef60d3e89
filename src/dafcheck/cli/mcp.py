"""`dafcheck mcp`."""

import importlib.util

import click

from dafcheck.cli import model_options, options
from dafcheck.errors import Fault
from dafcheck.models.choice import Access, open_backend
from dafcheck.workers.pool import Pool


@click.command("mcp")
@model_options.access
@click.option("--informalize-model", metavar="M", default="haiku", show_default=True)
@click.option("--compare-model", metavar="M", default="sonnet", show_default=True)
@options.jobs
@options.no_cache
def command(
    *,
    access: Access,
    informalize_model: str,
    compare_model: str,
    jobs: int | None,
    no_cache: bool,
) -> None:
    """Serve audit, explain, guard and verify to a coding agent, over MCP on stdio.

    Dafny stays warm between calls. The model options are for the `audit` tool.
    """
    if importlib.util.find_spec("mcp") is None:
        raise Fault("the package mcp is missing; install it with: pip install 'dafcheck[mcp]'")
    from dafcheck.audit.auditor import Auditor
    from dafcheck.mcp.server import serve

    open_backend(access)  # Options that cannot work should stop the server, not each call.
    with Pool(jobs) as pool:
        auditor = Auditor(
            pool,
            access,
            informalize_model=informalize_model,
            compare_model=compare_model,
            use_cache=not no_cache,
        )
        serve(auditor)
