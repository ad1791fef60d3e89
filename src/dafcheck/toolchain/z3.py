"""Finding the solver."""

import os
import re
import shutil
import subprocess
import sys
import sysconfig
from dataclasses import dataclass
from pathlib import Path

from dafcheck.errors import Fault

Z3_VERSION = "4.16.0"
"""Not Dafny's own default, 4.12.1, which is reported to prove `false`."""

_REMEDY = (
    f"Install conda-forge's `libz3={Z3_VERSION}` or run `pip install 'dafcheck[z3]'`, "
    "or name a Z3 program in DAFCHECK_Z3"
)


@dataclass(frozen=True)
class Z3:
    path: Path
    version: str


def find_z3() -> Z3:
    """The Z3 named by DAFCHECK_Z3, whatever its version; otherwise one of the right version."""
    if named := os.environ.get("DAFCHECK_Z3"):
        if z3 := _identify(shutil.which(named)):
            return z3
        raise Fault(f"DAFCHECK_Z3 is {named!r}, which is not a working Z3. {_REMEDY}")
    beside_python = (sysconfig.get_path("scripts"), str(Path(sys.base_prefix, "bin")))
    others = []
    for folder in (*beside_python, None):
        if z3 := _identify(shutil.which("z3", path=folder)):
            if z3.version == Z3_VERSION:
                return z3
            others.append(f" ({z3.path} is {z3.version})")
    raise Fault(f"Z3 {Z3_VERSION} was not found{''.join(others[:1])}. {_REMEDY}")


def _identify(program: str | None) -> Z3 | None:
    if program is None:
        return None
    try:
        said = subprocess.run(
            [program, "-version"], stdin=subprocess.DEVNULL, capture_output=True, timeout=30
        ).stdout
    except (OSError, subprocess.TimeoutExpired):
        return None
    found = re.search(rb"Z3 version (\d+\.\d+\.\d+)", said)
    return Z3(Path(program).absolute(), found[1].decode()) if found else None
