"""`dafcheck tasks`."""

import click

from dafcheck.cli.tasks import build, report, run, score


@click.group(
    "tasks", commands=[build.command, build.importer, score.command, run.command, report.command]
)
def command() -> None:
    """Measure how good a model is at Dafny proofs and specifications."""
