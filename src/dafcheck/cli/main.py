"""`dafcheck`: finds the command, and turns every error into a message and an exit code."""

import importlib
import logging
import os
import signal
import sys
from typing import NoReturn

import click

from dafcheck.cli.exit_codes import Exit
from dafcheck.cli.streams import ClosedPipe, filtered_streams
from dafcheck.errors import Fault, InputError
from dafcheck.text import printable
from dafcheck.version import __version__

COMMANDS = (
    "audit",
    "explain",
    "init",
    "examples",
    "waive",
    "guard",
    "diff",
    "tasks",
    "serve",
    "mcp",
    "doctor",
)
"""Each is the `command` of the module of that name, which is imported only when it is needed."""


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        command: click.Command = importlib.import_module(f"dafcheck.cli.{cmd_name}").command
        # Left to itself, click cuts the summary off at the end of its line.
        command.short_help = command.short_help or command.get_short_help_str(limit=200)
        return command


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__, prog_name="dafcheck")
def dafcheck() -> None:
    """Dafny proves that code meets its specification. dafcheck checks the rest.

    \b
    Exit codes: 0 nothing is wrong; 1 findings; 2 bad usage or input; 3 could not finish.
    """


def main() -> NoReturn:
    sys.exit(invoke(dafcheck, "dafcheck"))


@filtered_streams()
def invoke(command: click.Command, name: str) -> int:
    """Run a command, which returns its exit code or None."""
    logging.basicConfig(format="%(message)s")
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        return int(command.main(prog_name=name, standalone_mode=False) or Exit.OK)
    except click.ClickException as error:
        error.show()
        return Exit.BAD_INPUT
    except ClosedPipe:
        return Exit.CLOSED_PIPE
    except (click.Abort, KeyboardInterrupt):
        return _fail(name, "interrupted", Exit.INTERRUPTED)
    except InputError as error:
        return _fail(name, error, Exit.BAD_INPUT)
    except (Fault, OSError) as error:
        return _fail(name, error, Exit.UNFINISHED)
    except Exception as error:
        # Python's own exit code, 1, would read as a verdict.
        cause = f"a bug in dafcheck: {type(error).__name__}: {error} (DAFCHECK_DEBUG=1 shows where)"
        return _fail(name, cause, Exit.UNFINISHED)


def _fail(name: str, cause: object, code: Exit) -> Exit:
    if os.environ.get("DAFCHECK_DEBUG"):
        logging.exception("")
    click.echo(printable(f"{name}: {cause}"), err=True)
    return code
