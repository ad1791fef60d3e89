"""Watching the processes that a test has started."""

import time

import psutil

PATIENCE = 120
"""Seconds. Only a failing test waits this long."""


def wait_until(condition):
    """The first true value that it gives."""
    end = time.monotonic() + PATIENCE
    while not (value := condition()):
        assert time.monotonic() < end, "the condition never came true"
        time.sleep(0.01)
    return value


def family(pid):
    """A process and its descendants. psutil will not signal a stranger that reuses one's id."""
    process = psutil.Process(pid)
    return [process, *process.children(recursive=True)]


def alive(process):
    try:
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def all_end(processes):
    return wait_until(lambda: not any(map(alive, processes)))


def solver_seconds(pid):
    """The processor time of each Z3 under a process."""
    try:
        solvers = (each for each in family(pid) if each.name() == "z3" and alive(each))
        return {solver: solver.cpu_times().user for solver in solvers}
    except psutil.NoSuchProcess:
        return {}


def busy_solver(pid, before=None):
    """A Z3 under a process that has gone well into a proof since `before`, or None."""
    spent = solver_seconds(pid).items()
    return next((z3 for z3, now in spent if now > (before or {}).get(z3, 0) + 0.1), None)
