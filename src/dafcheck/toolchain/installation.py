"""Dafny, its solver and the bridge to them, installed on first use."""

import functools
import hashlib
import importlib.util
import logging
import shutil
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import platformdirs

from dafcheck.errors import Fault
from dafcheck.storage.cache import cache_folder, digest
from dafcheck.toolchain import compiler
from dafcheck.toolchain.dotnet import Dotnet, find_dotnet
from dafcheck.toolchain.z3 import Z3, find_z3
from dafcheck.version import __version__

DAFNY_VERSION = "4.11.0"

_HOT_ASSEMBLIES = (
    *("DafnyCore", "DafnyDriver", "DafnyRuntime", "System.CommandLine", "System.Linq.Async"),
    *("Boogie.Core", "Boogie.ExecutionEngine", "Boogie.VCGeneration", "Boogie.VCExpr"),
    *("Boogie.Provers.SMTLib", "Boogie.Graph", "Boogie.BaseTypes", "Boogie.Concurrency"),
    *("Boogie.AbstractInterpretation", "Boogie.CodeContractsExtender"),
)
_PYTHONNET = "Python.Runtime.dll"

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Toolchain:
    dotnet: Dotnet
    z3: Z3
    home: Path
    bridge: Path

    @property
    def libraries(self) -> Path:
        """Dafny's assemblies, precompiled where that was possible."""
        return self.home / "libraries"

    @property
    def pythonnet(self) -> Path:
        """A copy of the assembly through which Python calls .NET, precompiled with the bridge."""
        return self.bridge.with_name(_PYTHONNET)

    @property
    def precompiled(self) -> bool:
        return (self.home / "crossgen").exists()

    @property
    def command(self) -> list[str]:
        """Dafny's command line as its makers ship it."""
        return [str(self.dotnet.root / "dotnet"), str(_shipped(self.home) / "Dafny.dll")]


def versions() -> dict[str, str]:
    """What a verdict depends on besides its input. It belongs in every result file."""
    return {"dafcheck": __version__, "dafny": DAFNY_VERSION, "z3": _solver().version}


@functools.cache
def fingerprint() -> str:
    """`versions`, and dafcheck's own code, which changes between releases too. For cache keys."""
    package = Path(__file__).parents[1]
    code = sorted(path for pattern in ("*.py", "*.cs") for path in package.rglob(pattern))
    return digest(versions(), [path.read_text(encoding="utf-8") for path in code])


_solver = functools.cache(find_z3)


def ensure_toolchain() -> Toolchain:
    """Find the toolchain, installing whatever is missing or damaged."""
    z3, dotnet = _solver(), find_dotnet()
    name = f"dafny-{DAFNY_VERSION}-dotnet-{dotnet.runtime.name}"
    texts = [path.read_text(encoding="utf-8") for path in compiler.BRIDGE_SOURCES]
    sources = digest(texts, hashlib.sha256(_shipped_pythonnet().read_bytes()).hexdigest())
    home = cache_folder() / "toolchain" / name
    # Moving the cache is no reason to download Dafny again.
    for known in (home, platformdirs.user_cache_path("dafcheck") / "toolchain" / name):
        found = Toolchain(dotnet, z3, known, known / f"bridge-{sources[:16]}" / "DafCheck.dll")
        if _is_whole(found.libraries) and _is_whole(found.bridge.parent):
            return found
    toolchain = Toolchain(dotnet, z3, home, home / found.bridge.relative_to(found.home))
    try:
        _install(toolchain)
    except OSError as error:
        raise Fault(f"cannot install Dafny in {home}: {error}. DAFCHECK_CACHE moves it") from None
    return toolchain


def _install(toolchain: Toolchain) -> None:
    from filelock import FileLock  # Only a first run pays for this import.

    toolchain.home.mkdir(parents=True, exist_ok=True)
    steps: dict[Path, Callable[[Toolchain], None]] = {
        toolchain.libraries: _install_dafny,
        toolchain.bridge.parent: _install_bridge,
    }
    with FileLock(toolchain.home / "lock"):
        for folder, install in steps.items():
            if not _is_whole(folder):
                shutil.rmtree(folder, ignore_errors=True)
                folder.mkdir()
                install(toolchain)
                (folder / "seal").write_text(_seal(folder), encoding="utf-8")


def _install_dafny(toolchain: Toolchain) -> None:
    dotnet, home, libraries = toolchain.dotnet, toolchain.home, toolchain.libraries
    logger.warning("Installing Dafny %s in %s; this happens once.", DAFNY_VERSION, home)
    for stale in ("tool", "crossgen"):
        shutil.rmtree(home / stale, ignore_errors=True)
    dotnet.run("tool", "install", "dafny", "--version", DAFNY_VERSION, "--tool-path=tool", cwd=home)
    for file in _shipped(home).iterdir():
        if file.suffix in (".dll", ".bpl", ".json", ".doo"):
            shutil.copy(file, libraries)
    compiler.fetch_crossgen(dotnet, home / "crossgen")
    hot = (libraries / f"{name}.dll" for name in _HOT_ASSEMBLIES)
    compiler.precompile(dotnet, home / "crossgen", libraries, hot)


def _install_bridge(toolchain: Toolchain) -> None:
    dotnet, libraries = toolchain.dotnet, toolchain.libraries
    compiler.compile_bridge(dotnet, libraries, toolchain.bridge)
    shutil.copyfile(_shipped_pythonnet(), toolchain.pythonnet)
    assemblies = (toolchain.bridge, toolchain.pythonnet)
    compiler.precompile(dotnet, toolchain.home / "crossgen", libraries, assemblies)


def _shipped_pythonnet() -> Path:
    package = importlib.util.find_spec("pythonnet")
    if not package or not package.origin:
        raise Fault("pythonnet was not found. Run `pip install pythonnet`")
    return Path(package.origin).parent / "runtime" / _PYTHONNET


def _shipped(home: Path) -> Path:
    return next((home / "tool" / ".store").glob("dafny/*/dafny/*/tools/*/any"))


def _seal(folder: Path) -> str:
    return digest(sorted((p.name, p.stat().st_size) for p in folder.iterdir() if p.name != "seal"))


def _is_whole(folder: Path) -> bool:
    """Whether an installation was finished, and nothing has been cut or removed from it since."""
    try:
        return (folder / "seal").read_bytes() == _seal(folder).encode()
    except OSError:
        return False
