"""The options that say how to reach a model."""

import dataclasses
import functools
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from dafcheck.models.choice import BACKENDS, Access
from dafcheck.text import listed

SHORTHANDS = ("claude-code", "vertex", "bedrock")

_OPTIONS = (
    click.option(
        "--backend",
        type=click.Choice(BACKENDS),
        help="How to reach a model.  [default: anthropic where its key is set, else none]",
    ),
    *(
        click.option(f"--{name}", is_flag=True, help=f"Short for --backend {name}.")
        for name in SHORTHANDS
    ),
    click.option(
        "--base-url", metavar="URL", help="The server's address, as http://localhost:8000/v1."
    ),
    click.option(
        "--replies",
        type=click.Path(file_okay=False, path_type=Path),
        metavar="DIR",
        help="Keep replies here, and replay them. --backend files writes its requests here too.",
    ),
    click.option("--vertex-project", metavar="ID", help="[default: $GOOGLE_CLOUD_PROJECT_ID]"),
    click.option(
        "--vertex-region", metavar="REGION", help="[default: $GOOGLE_CLOUD_REGION, else global]"
    ),
    click.option(
        "--bedrock-region",
        metavar="REGION",
        help="[default: $AWS_REGION, else the AWS profile's, else us-east-1]",
    ),
)

informalize_model = click.option(
    "--informalize-model", metavar="M", help="For the blind pass.  [default: haiku]"
)
compare_model = click.option(
    "--compare-model", metavar="M", help="For the verdict.  [default: sonnet]"
)
max_tokens = click.option(
    "--max-tokens", type=click.IntRange(min=1), metavar="N", help="For one reply."
)


def access[Result](command: Callable[..., Result]) -> Callable[..., Result]:
    """Adds the options to a command, which gets them as one parameter, `access: Access`."""

    @functools.wraps(command)
    def with_access(*arguments: Any, **options: Any) -> Result:
        flagged = [name for name in SHORTHANDS if options.pop(name.replace("-", "_"))]
        given = {field.name: options.pop(field.name) for field in dataclasses.fields(Access)}
        given["backend"] = _only_backend({given["backend"], *flagged} - {None})
        return command(*arguments, access=Access(**given), **options)

    for option in reversed(_OPTIONS):
        with_access = option(with_access)
    return with_access


def _only_backend(names: set[str]) -> str | None:
    if len(names) > 1:
        raise click.UsageError(f"choose one backend, not {listed(sorted(names))}")
    return next(iter(names), None)
