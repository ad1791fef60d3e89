"""Jobs that misbehave. A worker imports a job by its module's name, which a test's lacks."""

import gc
import os
import resource
import threading
import weakref

import psutil

_ballast = []
_cycles = weakref.WeakSet()


def hang():
    threading.Event().wait()


def hang_once(mark):
    if not mark.exists():
        mark.touch()
        hang()
    return os.getpid()


def crash(log, times):
    with log.open("a") as file:
        file.write("x")
    if len(log.read_text()) <= times:
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        os.abort()
    return "survived"


def grow(size):
    _ballast.append(b"x" * size)
    return os.getpid()


def leave_cycle():
    event = threading.Event()
    event.itself = event
    _cycles.add(event)


def cycles_left():
    return len(_cycles)


def vocabulary():
    """The names of Dafny's classes of node, and the roles that the bridge can give."""
    from System import Type
    from System.Reflection import Assembly, BindingFlags

    def listed(owner, field):
        holder = Type.GetType(f"DafCheck.{owner}, DafCheck")
        return set(
            holder.GetField(field, BindingFlags.NonPublic | BindingFlags.Static).GetValue(None)
        )

    core = Assembly.Load("DafnyCore")
    node = core.GetType("Microsoft.Dafny.INode")
    classes = {type.Name.split("`")[0] for type in core.GetTypes() if node.IsAssignableFrom(type)}
    return classes, listed("Parts", "Roles") | listed("Tree", "ClauseKeywords")


def litter(size):
    """Leaves a cycle of this many bytes among the old objects, and gives the worker's size."""
    cycle = [b"x" * size]
    cycle.append(cycle)
    gc.collect()
    return psutil.Process().memory_info().rss
