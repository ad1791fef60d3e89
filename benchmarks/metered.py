"""Runs a dafcheck command, of whichever release is on PYTHONPATH, and prints where its time went.

It prints one line of JSON as the command closes its pool. `stages` has the workers' seconds in
each stage of their jobs. `cpu_outside_z3` has the processor seconds of every process but Z3,
start-up included.
"""

import json

import psutil

from dafcheck.cli.main import main

try:
    from dafcheck.workers.pool import Pool
except ImportError:  # Version 0.1.0.
    from dafcheck.dafny.pool import Pool

close = Pool.close


def report_and_close(pool: Pool) -> None:
    if pool.seconds_spent:
        own = psutil.Process()
        # The third and fourth are those of the workers that have been replaced.
        cpu = sum(own.cpu_times()[:4]) + sum(sum(each.cpu_times()[:2]) for each in own.children())
        figures = {"stages": pool.seconds_spent, "cpu_outside_z3": cpu}
        print(json.dumps(figures), flush=True)
    close(pool)


Pool.close = report_and_close
main()
