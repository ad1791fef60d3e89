"""`dask_node.py FOLDER [SCHEDULER]`: a Dask scheduler, or a worker for one, on loopback alone.

It prints its address when it is ready, and ends when its standard input does.
"""

import asyncio
import os
import sys

from distributed import Scheduler, Worker

LOOPBACK = {"host": "127.0.0.1", "port": 0, "dashboard": False, "dashboard_address": "127.0.0.1:0"}


def refuse_other_hosts(event, arguments):
    """Where Dask lacks a host, it connects to a public one to learn its own address."""
    if event in ("socket.connect", "socket.bind") and arguments[1][0] != LOOPBACK["host"]:
        raise RuntimeError(f"{arguments[1]} is not on loopback")


async def serve(folder, scheduler=None):
    if scheduler:
        node = Worker(scheduler, nthreads=1, memory_limit=0, local_directory=folder, **LOOPBACK)
    else:
        node = Scheduler(local_directory=folder, **LOOPBACK)
    await node
    print(node.address, flush=True)
    await asyncio.to_thread(sys.stdin.read)
    os._exit(0)


if __name__ == "__main__":
    sys.addaudithook(refuse_other_hosts)
    asyncio.run(serve(*sys.argv[1:]))
