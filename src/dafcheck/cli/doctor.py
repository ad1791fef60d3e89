"""`dafcheck doctor`."""

import importlib.util
import os
import platform
import sys
from collections.abc import Callable

import click

from dafcheck.cli.exit_codes import Exit
from dafcheck.dafny.jobs import verify
from dafcheck.dafny.project import Project
from dafcheck.errors import Fault
from dafcheck.storage.cache import cache_folder
from dafcheck.toolchain.dotnet import find_dotnet
from dafcheck.toolchain.installation import DAFNY_VERSION, ensure_toolchain
from dafcheck.toolchain.z3 import Z3_VERSION, find_z3
from dafcheck.version import __version__
from dafcheck.workers.pool import Pool

_EXTRAS = {
    "anthropic": "anthropic",
    "bedrock": "boto3",
    "vertex": "google.auth",
    "openai": "openai",
    "mcp": "mcp",
    "parquet": "pyarrow",
    "dask": "distributed",
}
_TRIAL = "lemma True(n: nat) ensures n + 1 > 0 {}\nlemma False(n: nat) ensures n > 0 {}\n"


@click.command("doctor")
def command() -> Exit:
    """Show what dafcheck found, and how to mend what it did not."""
    _show("ok", "dafcheck", f"{__version__}, on Python {platform.python_version()} ({sys.prefix})")
    _show("ok", "cache", str(cache_folder()))
    healthy = all([_check(".NET", _dotnet), _check("Z3", _z3)])
    healthy = healthy and _check("Dafny", _dafny) and _check("trial", _trial)
    for extra, module in _EXTRAS.items():
        found = _installed(module)
        remedy = f"optional: pip install 'dafcheck[{extra}]'"
        _show("ok" if found else "-", extra, "installed" if found else remedy)
    keyed = os.environ.get("ANTHROPIC_API_KEY") or os.environ.get("ANTHROPIC_AUTH_TOKEN")
    remedy = "optional: set ANTHROPIC_API_KEY, or choose a --backend, to have the English compared"
    _show("ok" if keyed else "-", "model key", "set" if keyed else remedy)
    return Exit.OK if healthy else Exit.UNFINISHED


def _show(mark: str, name: str, text: str) -> None:
    colour = {"ok": "green", "FAIL": "red"}.get(mark)
    click.echo(f"{click.style(mark.ljust(4), fg=colour)}  {name:<9}  {text}")


def _check(name: str, look: Callable[[], str]) -> bool:
    try:
        _show("ok", name, look())
    except Fault as error:
        _show("FAIL", name, str(error))
        return False
    return True


def _installed(module: str) -> bool:
    parent = module.rpartition(".")[0]
    return (not parent or _installed(parent)) and importlib.util.find_spec(module) is not None


def _dotnet() -> str:
    dotnet = find_dotnet()
    return f"SDK {dotnet.sdk.name}, runtime {dotnet.runtime.name} ({dotnet.root})"


def _z3() -> str:
    z3 = find_z3()
    caution = "" if z3.version == Z3_VERSION else f"; verdicts may differ from {Z3_VERSION}'s"
    return f"{z3.version} ({z3.path}){caution}"


def _dafny() -> str:
    toolchain = ensure_toolchain()
    speed = "precompiled" if toolchain.precompiled else "not precompiled"
    return f"{DAFNY_VERSION}, {speed} ({toolchain.home})"


def _trial() -> str:
    with Pool(1) as pool:
        proved = pool.run(verify, Project.of_text(_TRIAL)).proved
    if proved != {"True"}:
        raise Fault(f"of a true lemma and a false one, Dafny proved {sorted(proved)}. Check Z3")
    return "Dafny proved a true lemma and refused a false one"
