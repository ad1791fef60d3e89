"""Clients without dafcheck that score through `dafcheck serve`, beside the rewards run locally.

FOLDER has a rows.jsonl and an answers.jsonl. PYTHON is the clients' interpreter, such as a 3.10.
Each side starts with fresh workers and an empty cache, and is timed once they have loaded Dafny.
All traffic stays on 127.0.0.1. Exits 1 if a verdict differs.
"""

import json
import multiprocessing
import os
import random
import subprocess
import sys
import tempfile
import time
import urllib.request
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from itertools import batched, chain
from pathlib import Path

import click
import psutil
from usage import DAFCHECK, empty_cache, started

from dafcheck.cli import options
from dafcheck.tasks.answers import read_answers
from dafcheck.tasks.rewards import compute_score
from dafcheck.tasks.rows import read_rows
from dafcheck.tasks.submissions import shared_queue
from dafcheck.workers.capacity import default_size

LONGEST_RUN = 1800
"""Seconds, after which the clients are ended."""

type Batch = dict[str, list]
"""The keywords with which veRL's `batch` manager calls a reward."""


def batches_of(folder: Path, sample: int | None, size: int, seed: int) -> list[Batch]:
    rows = read_rows([folder / "rows.jsonl"])
    answers = list(read_answers(folder / "answers.jsonl", rows).values())
    random.Random(seed).shuffle(answers)
    return [
        {
            "data_sources": ["dafcheck"] * len(batch),
            "solution_strs": [answer.answer for answer in batch],
            "ground_truths": [rows[answer.id].model_dump_json() for answer in batch],
        }
        for batch in batched(answers[:sample], size)
    ]


def locally(ranks: list[list[Batch]], jobs: int) -> tuple[float, list[str]]:
    def rank(batches: list[Batch]) -> list[str]:
        return [
            score["outcome"] for batch in batches for score in compute_score(**batch, jobs=jobs)
        ]

    with empty_cache(), started(shared_queue(None, True, jobs).runner):
        began = time.perf_counter()
        with ThreadPoolExecutor(len(ranks)) as threads:
            outcomes = list(chain(*threads.map(rank, ranks)))
        return time.perf_counter() - began, outcomes


@contextmanager
def running(*command: object) -> Iterator[subprocess.Popen]:
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen(list(map(str, command)), **pipes) as process:
        try:
            yield process
        finally:
            process.kill()


def get(url: str) -> bytes:
    without_proxy = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    with without_proxy.open(url, timeout=30) as response:
        return response.read()


def own_cpu(process: subprocess.Popen) -> float:
    return sum(psutil.Process(process.pid).cpu_times()[:2])


def served(
    ranks: list[list[Batch]], jobs: int, python: str, kill_after: int | None
) -> tuple[float, list[str]]:
    with ExitStack() as stack:

        def serve(port: object) -> tuple[subprocess.Popen, str]:
            command = ("serve", "--host", "127.0.0.1", "--port", port, "--jobs", jobs)
            process = stack.enter_context(running(*DAFCHECK, *command))
            return process, process.stdout.readline().split()[2]

        stack.enter_context(empty_cache())
        server, url = serve(0)
        file = Path(stack.enter_context(tempfile.TemporaryDirectory())) / "rewards.py"
        file.write_bytes(get(f"{url}/rewards.py"))
        script = Path(__file__).with_name("serve_client.py")
        clients = [
            stack.enter_context(running(python, "-I", "-S", script, file, url)) for _ in ranks
        ]
        (version,) = {client.stdout.readline().strip() for client in clients}
        click.echo(f"{len(clients)} clients on Python {version}, and {jobs} workers.")

        def rank(client: subprocess.Popen, batches: list[Batch]) -> list[str]:
            printed, _ = client.communicate(json.dumps(batches) + "\n", timeout=LONGEST_RUN)
            return list(chain(*json.loads(printed)))

        began, idle = time.perf_counter(), own_cpu(server)
        with ThreadPoolExecutor(len(ranks)) as threads:
            work = [threads.submit(rank, *pair) for pair in zip(clients, ranks, strict=True)]
            while kill_after is not None and not all(job.done() for job in work):
                if json.loads(get(f"{url}/health"))["scored"] >= kill_after:
                    server.kill()
                    server.wait()
                    serve(url.rpartition(":")[2])
                    click.echo("The server was killed and started again.")
                    break
                time.sleep(0.1)
            outcomes = list(chain(*(job.result() for job in work)))
        seconds = time.perf_counter() - began
        if kill_after is None:
            click.echo(
                f"The server used {own_cpu(server) - idle:.2f} CPU seconds, its workers aside."
            )
        return seconds, outcomes


@click.command(help=__doc__)
@click.argument("folder", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.argument("python", type=click.Path(exists=True, dir_okay=False))
@click.option("--clients", type=click.IntRange(1, 64), default=8, show_default=True)
@click.option("--batch", type=click.IntRange(min=1), default=8, show_default=True)
@click.option("--sample", type=click.IntRange(min=1), help="Only this many answers.")
@click.option(
    "--rounds",
    type=click.IntRange(min=1),
    default=1,
    show_default=True,
    help="Each has the answers in another order, since it matters when the slowest starts.",
)
@click.option("--kill", is_flag=True, help="Add a run whose server is killed and restarted.")
@options.jobs
def main(folder, python, clients, batch, sample, rounds, kill, jobs) -> None:
    os.environ.pop("DAFCHECK_TOKEN", None)
    jobs, local_total, served_total, differing = jobs or default_size(), 0.0, 0.0, 0
    for seed in range(rounds):
        batches = batches_of(folder, sample, batch, seed)
        ranks = [batches[rank::clients] for rank in range(clients)]
        # In a process of its own, since the rewards keep their workers and verdicts.
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as fresh:
            local_seconds, expected = fresh.submit(locally, ranks, jobs).result()
        seconds, outcomes = served(ranks, jobs, python, None)
        click.echo(f"{len(expected)} answers: local {local_seconds:.1f} s, served {seconds:.1f} s")
        local_total, served_total = local_total + local_seconds, served_total + seconds
        differing += sum(ours != local for ours, local in zip(outcomes, expected, strict=True))
    click.echo(f"Served, the throughput is {local_total / served_total:.0%} of local.")
    if kill:
        _, outcomes = served(ranks, jobs, python, len(expected) // 3)
        differing += sum(ours != local for ours, local in zip(outcomes, expected, strict=True))
    click.echo(f"Verdicts that differ: {differing}.")
    sys.exit(bool(differing))


if __name__ == "__main__":
    main()
