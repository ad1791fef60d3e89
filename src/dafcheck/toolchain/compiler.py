"""Compiling for .NET: the bridge from its C# source, and assemblies to machine code."""

import logging
import os
import shutil
import subprocess
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from dafcheck.errors import Fault
from dafcheck.toolchain.dotnet import Dotnet

BRIDGE_SOURCES = sorted((Path(__file__).parents[1] / "dafny" / "bridge").glob("*.cs"))

# The SDK fills in the version and the platform that match its own runtime.
_CROSSGEN_PROJECT = """\
<Project Sdk="Microsoft.NET.Sdk">
  <PropertyGroup>
    <TargetFramework>net$(BundledNETCoreAppTargetFrameworkVersion)</TargetFramework>
    <NuGetAudit>false</NuGetAudit>
  </PropertyGroup>
  <Target Name="Crossgen" BeforeTargets="CollectPackageDownloads">
    <ItemGroup>
      <PackageDownload
        Include="Microsoft.NETCore.App.Crossgen2.$(NETCoreSdkPortableRuntimeIdentifier)"
        Version="[$(BundledNETCoreAppPackageVersion)]" />
    </ItemGroup>
  </Target>
</Project>
"""

logger = logging.getLogger(__name__)


def compile_bridge(dotnet: Dotnet, libraries: Path, output: Path) -> None:
    managed = (path for path in dotnet.runtime.glob("*.dll") if ".Native." not in path.name)
    references = (f"-reference:{path}" for path in (*managed, *libraries.glob("*.dll")))
    dotnet.run(
        "exec",
        dotnet.sdk / "Roslyn" / "bincore" / "csc.dll",
        *("-nologo", "-noconfig", "-nostdlib", "-optimize", "-deterministic", "-target:library"),
        # Dafny was compiled against an older runtime than the one that it is given here.
        "-nowarn:1701,1702",
        f"-out:{output.name}",
        *references,
        *BRIDGE_SOURCES,
        cwd=output.parent,
    )


def fetch_crossgen(dotnet: Dotnet, folder: Path) -> None:
    """Put .NET's ahead-of-time compiler in `folder`, where it can be had."""
    scratch = folder.with_name("crossgen-download")
    scratch.mkdir(exist_ok=True)
    try:
        (scratch / "crossgen.csproj").write_text(_CROSSGEN_PROJECT, encoding="utf-8")
        dotnet.run("restore", "--packages", "packages", "--disable-build-servers", cwd=scratch)
        for tools in scratch.glob("packages/*crossgen2*/*/tools"):
            for program in tools.glob("crossgen2"):
                program.chmod(0o755)
                tools.rename(folder)
    except Fault:
        logger.warning("Dafny could not be precompiled, so it will start a little more slowly.")
    finally:
        shutil.rmtree(scratch)


def precompile(dotnet: Dotnet, crossgen: Path, libraries: Path, assemblies: Iterable[Path]) -> None:
    """Replace each assembly with one that holds machine code too. It works the same without."""
    if not crossgen.exists():
        return

    def compile_one(assembly: Path) -> Path:
        output = assembly.with_suffix(".compiled")
        references = ("-r", dotnet.runtime / "*.dll", "-r", libraries / "*.dll")
        done = subprocess.run(
            [crossgen / "crossgen2", assembly, "-o", output, "--optimize", *references],
            env=dotnet.environment(),
            stdin=subprocess.DEVNULL,
            capture_output=True,
            check=False,
        )
        return output if done.returncode == 0 else assembly

    originals = list(assemblies)
    with ThreadPoolExecutor(os.cpu_count()) as threads:
        outputs = list(threads.map(compile_one, originals))
    for original, output in zip(originals, outputs, strict=True):
        output.replace(original)
