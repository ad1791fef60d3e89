"""`dafcheck serve`."""

import importlib.util
import os

import click

from dafcheck.cli import options
from dafcheck.errors import Fault

PORT = 8750
CAPACITY = 4096
"""A large training step, such as 512 rows with 8 answers each."""


@click.command("serve")
@click.option(
    "--host",
    default="127.0.0.1",
    show_default=True,
    metavar="ADDRESS",
    help="The IP address to listen on. Any but loopback needs a secret in DAFCHECK_TOKEN.",
)
@click.option(
    "--port",
    type=click.IntRange(0, 65535),
    default=PORT,
    show_default=True,
    metavar="N",
    help="0 takes any free port.",
)
@click.option(
    "--queue",
    "capacity",
    type=click.IntRange(min=1),
    default=CAPACITY,
    show_default=True,
    metavar="N",
    help="While this many answers wait, further requests are told to try again.",
)
@options.jobs
@options.scheduler
@options.no_cache
def command(
    host: str, port: int, capacity: int, jobs: int | None, scheduler: str | None, no_cache: bool
) -> None:
    """Score a trainer's answers over HTTP, with one pool and one cache for all its ranks.

    Give the address to the rewards as `server=`. A trainer without dafcheck can download them, as
    one file, from /rewards.py.
    """
    for package in ("starlette", "uvicorn"):
        if importlib.util.find_spec(package) is None:
            advice = "install it with: pip install 'dafcheck[serve]'"
            raise Fault(f"the package {package} is missing; {advice}")
    from dafcheck.tasks.rewards import TOKEN_VARIABLE
    from dafcheck.tasks.server import Service, http_server, listen, url_of
    from dafcheck.tasks.submissions import ScoreQueue, shared_queue
    from dafcheck.text import counted

    def queue(cache: bool) -> ScoreQueue:
        return shared_queue(scheduler, cache and not no_cache, jobs)

    token = os.environ.get(TOKEN_VARIABLE, "").strip()
    with listen(host, port, token) as listener:
        runner = queue(True).runner
        # A Dafny that cannot start should stop the server, and not fail each answer.
        for started in [runner.submit(os.getpid) for _ in range(runner.size)]:
            started.result()
        click.echo(f"Serving at {url_of(listener)} with {counted(runner.size, 'worker')}.")
        http_server(Service(queue, capacity, token)).run([listener])
