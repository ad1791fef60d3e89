"""What several of the `tasks` commands take."""

import math
from collections.abc import Callable, Sequence
from pathlib import Path

import click

from dafcheck.tasks.verdict import Task

rows = click.argument(
    "row_paths", metavar="ROWS...", nargs=-1, required=True, type=click.Path(path_type=Path)
)
allow = click.option(
    "--allow",
    type=click.Choice(["hints", "proofs"]),
    default="hints",
    show_default=True,
    help="What an answer may add: invariants, asserts and decreases; or any checked proof. "
    "`implementation` and `lemma-proof` have rules of their own.",
)
folder = click.option(
    "--output",
    "-o",
    "folder",
    required=True,
    type=click.Path(file_okay=False, path_type=Path),
    help="The folder to write to.",
)
clean = click.option(
    "--clean", is_flag=True, help="Leave out the rows that are marked `weak_spec` or `unfair`."
)


def finite(_context: click.Context, _option: click.Parameter, value: float | None) -> float | None:
    """A callback for an option, since `FloatRange` lets `nan` and `inf` through."""
    if value is not None and not math.isfinite(value):
        raise click.BadParameter(f"{value} is not a finite number")
    return value


resource_factor = click.option(
    "--resource-factor",
    type=click.FloatRange(min=1),
    callback=finite,
    metavar="F",
    help="Give up on a proof at F times the resources that the row's reference needs. "
    "This is faster, and may refuse a right answer.",
)


def tasks_or[F: Callable[..., object]](default: Sequence[Task]) -> Callable[[F], F]:
    """The option `--task`, which gives these tasks where it is not used."""
    return click.option(
        "--task",
        "tasks",
        type=click.Choice([task.value for task in Task]),
        multiple=True,
        metavar="TASK",
        callback=lambda _context, _option, names: [t for t in Task if t in (names or default)],
        help=f"Only this task. May be repeated. They are {', '.join(Task)}.",
    )


def tasks[F: Callable[..., object]](command: F) -> F:
    return tasks_or(list(Task))(command)
