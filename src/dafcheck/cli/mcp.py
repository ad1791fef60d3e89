"""`dafcheck mcp`."""

import importlib.util
from typing import Any

import click

from dafcheck.cli import model_options, options
from dafcheck.errors import Fault
from dafcheck.models.choice import Access, open_backend
from dafcheck.workers.pool import Pool


@click.command("mcp")
@model_options.access
@model_options.informalize_model
@model_options.compare_model
@options.jobs
@options.no_cache
def command(*, access: Access, jobs: int | None, no_cache: bool, **models: Any) -> None:
    """Serve dafcheck's checks to a coding agent, over MCP on stdio.

    Dafny stays warm between calls. The model options are for the tools `audit` and `examples`.
    """
    if importlib.util.find_spec("mcp") is None:
        raise Fault("the package mcp is missing; install it with: pip install 'dafcheck[mcp]'")
    from dafcheck.audit.settings import Settings
    from dafcheck.mcp.server import serve

    open_backend(access)  # Options that cannot work should stop the server, not each call.
    with Pool(jobs) as pool:
        serve(Settings(pool, access, use_cache=not no_cache, **models))
