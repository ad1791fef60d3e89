"""The .NET runtime inside a worker, with Dafny and the bridge loaded."""

import gc
import signal
import sys
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from dafcheck.errors import Fault
from dafcheck.toolchain.installation import Toolchain
from dafcheck.workers.faults import Crash, SolverKilled

YOUNG_BYTES = 24 << 20
"""What .NET allocates before `tidy` collects. The rest of its budget then holds a usual job."""

_dotnet: Any = None
"""Kept, since it unloads the library that hosts .NET when it is collected."""
_host: Any = None
_session_class: Any = None

seconds_spent: defaultdict[str, float] = defaultdict(float)
"""Where this worker's time has gone, by stage."""


def start(toolchain: Toolchain) -> None:
    global _dotnet, _host, _session_class
    import clr_loader

    _dotnet = clr_loader.get_coreclr(
        runtime_config=str(toolchain.libraries / "Dafny.runtimeconfig.json"),
        dotnet_root=str(toolchain.dotnet.root),
    )
    # This is `pythonnet.load`, which takes no other copy of its assembly than its own.
    pythonnet = _dotnet.get_assembly(toolchain.pythonnet)
    if pythonnet.get_function("Python.Runtime.Loader.Initialize")(b""):
        raise Fault("pythonnet could not be loaded")
    from System.Reflection import Assembly

    Assembly.LoadFrom(str(toolchain.bridge))
    from DafCheck import Host

    Host.Start(str(toolchain.libraries), str(toolchain.z3.path), toolchain.z3.version)
    Host.StopIndexingAssemblies()
    from DafCheck import Session

    _session_class, _host = Session, Host


def tidy() -> None:
    """Collect garbage between two jobs, when little is alive.

    A collection costs as much as survives it, which in mid-job is a whole program and its
    translation. Python goes first, since its cycles hold programs.
    """
    gc.collect(0)
    _host.CollectAfter(YOUNG_BYTES)


def release_memory() -> None:
    """A job. It takes a tenth of the time that a new worker needs to get up to speed."""
    gc.collect()
    _host.CollectAll()


def solver_id() -> int:
    """The process id of this worker's Z3, or 0 if it has none at present."""
    return int(_session_class.SolverId)


def callback(function: Callable[[str], bool]) -> Any:
    """The function as a .NET delegate, for the bridge to call."""
    from System import Boolean, Func, String

    return Func[String, Boolean](function)


@contextmanager
def own_time() -> Iterator[None]:
    """Counts as `python` the part of a job that no other stage accounts for."""
    started = time.perf_counter()
    yield
    seconds_spent["python"] = time.perf_counter() - started - sum(seconds_spent.values())


@contextmanager
def bridge(stage: str) -> Iterator[Any]:
    """The bridge's `Session` class, with the time counted and .NET's exceptions made ours."""
    if _session_class is None:
        raise RuntimeError("Dafny runs only inside a worker: give this function to a Pool")
    from System import Exception as DotnetException

    started = time.perf_counter()
    try:
        yield _session_class
    except DotnetException as error:
        cause = error.GetBaseException()
        if cause.GetType().Name != "SolverEnded":
            print(cause.ToString(), file=sys.stderr)  # Seen under DAFCHECK_DEBUG.
            raise Crash(f"Dafny crashed: {cause.GetType().Name}: {cause.Message}") from None
        # .NET reports a signal as a shell does.
        killed = cause.Code - 128 in (signal.SIGKILL, signal.SIGTERM, signal.SIGINT, signal.SIGHUP)
        raise (SolverKilled if killed else Crash)(cause.Message) from None
    finally:
        seconds_spent[stage] += time.perf_counter() - started
