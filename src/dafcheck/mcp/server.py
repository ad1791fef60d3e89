"""The tools on standard input and output, over workers that stay warm."""

import contextlib
import functools
import inspect
import threading
import warnings
from collections.abc import Awaitable, Callable

from mcp.server.fastmcp import FastMCP
from mcp.types import ToolAnnotations

from dafcheck.audit.examination import Depth
from dafcheck.audit.examiner import survey
from dafcheck.audit.settings import Settings
from dafcheck.dafny.project import Project
from dafcheck.errors import Fault
from dafcheck.mcp.calls import Call
from dafcheck.mcp.tools import NAMES, Tools
from dafcheck.storage.cache import Cache
from dafcheck.version import __version__
from dafcheck.workers.pool import Runner

_INSTRUCTIONS = (
    "Checks for Dafny. Use `verify` while you write a proof, `explain` or `audit` to see whether "
    "a specification says what is meant, `guard` to show that an edit weakened nothing, and "
    "`diff` to describe a change that was meant to alter the specification."
)
_WARM_UP = "lemma Grows(n: nat) requires n > 0 ensures 2 * n > n {}\n"


def serve(settings: Settings) -> None:
    """Until the client closes standard input."""
    # pydantic-settings warns about the SDK's own settings class, which no user can mend.
    with warnings.catch_warnings(action="ignore"):
        server = FastMCP("dafcheck", _INSTRUCTIONS, log_level="WARNING")
    server._mcp_server.version = __version__  # FastMCP would give the SDK's version as ours.
    for name in NAMES:
        writes = name == "examples" or (name == "audit" and settings.access.replies is not None)
        server.add_tool(
            _as_a_call(name, settings, server),
            description=inspect.getdoc(getattr(Tools, name)),
            annotations=ToolAnnotations(readOnlyHint=not writes),
            structured_output=False,
        )
    # A first run installs Dafny, which takes longer than a client waits for the handshake.
    threading.Thread(target=_warm, args=(settings.runner,), daemon=True).start()
    server.run("stdio")


def _warm(runner: Runner) -> None:
    """Whatever fails here fails again in the first call, where the agent can read of it."""
    with contextlib.suppress(Fault, OSError):
        for _ in range(runner.size):
            runner.submit(
                survey, Project.of_text(_WARM_UP), ["Grows"], Depth.PROBE, Cache(None), ""
            )


def _as_a_call(name: str, settings: Settings, server: FastMCP) -> Callable[..., Awaitable[str]]:
    """The tool of this name, so wrapped that each use of it is a `Call` of its own."""

    @functools.wraps(getattr(Tools(settings), name))
    async def call(**arguments: object) -> str:
        return await Call(settings.runner).run(
            lambda own: getattr(Tools(own), name)(**arguments),
            settings,
            server.get_context().report_progress,
        )

    return call
