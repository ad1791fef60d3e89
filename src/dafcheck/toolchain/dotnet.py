"""The .NET SDK, which installs Dafny, runs it, and compiles the bridge to it."""

import os
import shutil
import subprocess
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from dafcheck.errors import Fault

OLDEST_MAJOR = 8
"""Dafny 4.11.0 is built for .NET 8, and rolls forward."""


@dataclass(frozen=True)
class Dotnet:
    root: Path
    sdk: Path
    runtime: Path

    def environment(self) -> dict[str, str]:
        return os.environ | {
            "DOTNET_ROOT": str(self.root),
            "DOTNET_NOLOGO": "1",
            "DOTNET_CLI_TELEMETRY_OPTOUT": "1",
            # Boogie parses numbers by the locale, and .NET otherwise needs the system's ICU.
            "DOTNET_SYSTEM_GLOBALIZATION_INVARIANT": "1",
            "LC_ALL": "C.UTF-8",
            "MSBUILDDISABLENODEREUSE": "1",
        }

    def run(self, *arguments: str | Path, cwd: Path) -> None:
        done = subprocess.run(
            [self.root / "dotnet", *arguments],
            cwd=cwd,
            env=self.environment(),
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
            errors="replace",
            check=False,
        )
        if done.returncode != 0:
            raise Fault(f"`dotnet {arguments[0]}` failed:\n{done.stdout.strip()}")


def find_dotnet() -> Dotnet:
    for root in _candidates():
        sdk = _newest(root / "sdk")
        runtime = _newest(root / "shared" / "Microsoft.NETCore.App")
        if sdk and runtime and (root / "dotnet").is_file():
            return Dotnet(root, sdk, runtime)
    raise Fault(
        f"no .NET SDK of version {OLDEST_MAJOR} or later was found. Install one (conda-forge's "
        "`dotnet-sdk`, or your system's), and put `dotnet` on PATH or its folder in DOTNET_ROOT"
    )


def _candidates() -> Iterator[Path]:
    # Beside Python first: the environment need not be activated.
    yield from (Path(prefix, "lib", "dotnet") for prefix in (sys.prefix, sys.base_prefix))
    if named := os.environ.get("DOTNET_ROOT"):
        yield Path(named)
    if program := shutil.which("dotnet"):
        folder = Path(program).resolve().parent
        yield from (folder, folder.parent / "libexec")
    yield from map(Path, ("/usr/share/dotnet", "/usr/lib/dotnet", "/usr/local/share/dotnet"))


def _newest(folder: Path) -> Path | None:
    versions = {
        tuple(map(int, path.name.split("."))): path
        for path in folder.glob("*.*.*")
        if path.name.replace(".", "").isdigit()
    }
    return versions[max(versions)] if versions and max(versions)[0] >= OLDEST_MAJOR else None
