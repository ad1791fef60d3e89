"""A worker process: loads Dafny once, then runs the jobs that arrive on a socket, one at a time."""

import gc
import logging
import os
import pickle
import queue
import signal
import sys
import threading
import traceback
from multiprocessing.connection import Connection
from typing import NoReturn

from dafcheck.errors import DafcheckError, Fault
from dafcheck.workers import runtime

STACK_BYTES = 256 << 20
"""As Dafny's command line has. 3,000 nested parentheses overflow the usual 8 MB."""
RECURSION_LIMIT = 20_000
YOUNG_OBJECTS = 100_000
"""Python collects cycles after this many new objects. A usual job ends first, and is tidied up."""


def main() -> NoReturn:
    # Z3 inherits this. It would answer a SIGINT with "canceled", as it does a resource limit.
    signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
    connection = Connection(int(sys.argv[1]))
    messages: queue.SimpleQueue[bytes] = queue.SimpleQueue()
    logging.basicConfig(level=logging.DEBUG)  # Seen under DAFCHECK_DEBUG.
    sys.setrecursionlimit(RECURSION_LIMIT)
    threading.stack_size(STACK_BYTES)
    threading.Thread(target=_serve, args=(messages, connection), daemon=True).start()
    try:
        while True:
            messages.put(connection.recv_bytes())
    finally:
        _leave()


def _leave() -> NoReturn:
    """Z3 goes too. pythonnet can hang in an orderly shutdown, so there is none."""
    if os.getpgrp() == os.getpid():  # Started any other way, the group is someone else's.
        os.killpg(os.getpid(), signal.SIGKILL)
    os._exit(0)


def _serve(messages: queue.SimpleQueue[bytes], connection: Connection) -> NoReturn:
    try:
        toolchain, sys.path[:] = pickle.loads(messages.get())
        runtime.start(toolchain)
        gc.freeze()
        gc.set_threshold(YOUNG_OBJECTS)
        connection.send_bytes(b"")
        while True:
            connection.send_bytes(_run(messages.get()))
            runtime.tidy()
    except Exception:
        traceback.print_exc()
    finally:
        _leave()


def _run(message: bytes) -> bytes:
    runtime.seconds_spent.clear()
    try:
        function, arguments = pickle.loads(message)
        with runtime.own_time():
            result = function(*arguments)
        return _reply(result, None)
    except DafcheckError as error:
        return _reply(None, error)
    except Exception as error:
        bug = Fault(f"a bug in dafcheck: {type(error).__name__}: {error}")
        bug.add_note(traceback.format_exc())
        return _reply(None, bug)


def _reply(result: object, failure: DafcheckError | None) -> bytes:
    return pickle.dumps((result, failure, runtime.seconds_spent, runtime.solver_id()))


if __name__ == "__main__":
    main()
