"""Installing outside the checkout, and what is said when a part of the toolchain is missing."""

import json
import os
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest
from click.testing import CliRunner

from dafcheck.cli import doctor
from dafcheck.cli.exit_codes import Exit
from dafcheck.toolchain import z3

ROOT = Path(__file__).parents[1]


def run(*command, **options):
    return subprocess.run(command, capture_output=True, encoding="utf-8", timeout=300, **options)


def python(*arguments):
    done = run(sys.executable, *arguments)
    assert done.returncode == 0, done.stdout + done.stderr


def files_under(folder):
    found = (path for path in folder.rglob("*") if path.is_file() and path.suffix != ".pyc")
    return {path.relative_to(folder.parent).as_posix() for path in found}


def test_the_wheel_is_whole_and_audits_without_activation(tmp_path):
    python("-m", "build", "--wheel", "--no-isolation", "--outdir", tmp_path, ROOT)
    [wheel] = tmp_path.glob("*.whl")
    with zipfile.ZipFile(wheel) as archive:
        assert files_under(ROOT / "src/dafcheck") - set(archive.namelist()) == set()

    # The dependencies are this environment's, so that nothing is downloaded.
    python("-m", "venv", "--system-site-packages", "--without-pip", tmp_path / "venv")
    programs = tmp_path / "venv/bin"
    offline = ("--no-index", "--no-deps", "--ignore-installed")
    python("-m", "pip", "--python", programs / "python", "install", *offline, wheel)
    shutil.copytree(ROOT / "examples/bank", tmp_path / "bank")
    kept = ("HOME", "XDG_CACHE_HOME", "DAFCHECK_CACHE")
    bare = {name: os.environ[name] for name in kept if name in os.environ} | {"PATH": os.defpath}

    where = "import dafcheck; print(dafcheck.__file__)"
    found = run(programs / "python", "-c", where, cwd=tmp_path, env=bare).stdout
    assert Path(found).is_relative_to(tmp_path / "venv")
    audit = ("audit", "bank/claims.json", "--backend", "none", "--format", "json", "-j1")
    done = run(programs / "dafcheck", *audit, cwd=tmp_path, env=bare)
    assert done.returncode == Exit.FINDINGS, done.stderr
    assert "disputed" in {result["status"] for result in json.loads(done.stdout)["results"]}


def test_without_a_conda_tool_run_says_what_to_install(tmp_path):
    for name in ("run", "environment.yml", "pyproject.toml"):
        shutil.copy(ROOT / name, tmp_path)
    (programs := tmp_path / "bin").mkdir()
    for name in ("cat", "cksum", "dirname"):
        (programs / name).symlink_to(shutil.which(name))
    done = run(tmp_path / "run", "doctor", env={"PATH": str(programs)})
    [line] = done.stderr.splitlines()
    assert (done.returncode, done.stdout) == (Exit.UNFINISHED, "")
    assert "install micromamba" in line


def diagnosis():
    """The exit code, and each line by what it is about."""
    done = CliRunner().invoke(doctor.command, standalone_mode=False, catch_exceptions=False)
    return done.return_value, {line.split()[1]: line for line in done.stdout.splitlines()}


def test_doctor_tries_a_healthy_toolchain():
    code, lines = diagnosis()
    assert code == Exit.OK
    assert [lines[name][:2] for name in (".NET", "Z3", "Dafny", "trial")] == ["ok"] * 4


@pytest.mark.parametrize(
    ("found", "cause"),
    [(None, "was not found."), (z3.Z3(Path("/opt/z3"), "4.12.1"), "(/opt/z3 is 4.12.1)")],
    ids=["none", "old"],
)
def test_doctor_says_how_to_get_the_right_z3(monkeypatch, found, cause):
    monkeypatch.delenv("DAFCHECK_Z3", raising=False)
    monkeypatch.setattr(z3, "_identify", lambda _: found)
    code, lines = diagnosis()
    assert (code, lines["Z3"][:4]) == (Exit.UNFINISHED, "FAIL")
    assert cause in lines["Z3"]
    assert "pip install 'dafcheck[z3]'" in lines["Z3"]


def test_a_named_z3_that_is_missing_is_not_replaced_in_silence(monkeypatch, tmp_path):
    monkeypatch.setenv("DAFCHECK_Z3", str(tmp_path / "z3"))
    code, lines = diagnosis()
    assert code == Exit.UNFINISHED
    assert f"DAFCHECK_Z3 is '{tmp_path / 'z3'}', which is not a working Z3" in lines["Z3"]


def test_doctor_says_how_to_get_dotnet_where_there_is_only_an_old_one(monkeypatch, tmp_path):
    for folder in ("sdk/6.0.100", "shared/Microsoft.NETCore.App/6.0.0"):
        (tmp_path / folder).mkdir(parents=True)
    (tmp_path / "dotnet").touch()
    monkeypatch.setattr(
        "dafcheck.toolchain.dotnet._candidates", lambda: [tmp_path / "none", tmp_path]
    )
    code, lines = diagnosis()
    assert (code, lines[".NET"][:4], lines["Z3"][:2]) == (Exit.UNFINISHED, "FAIL", "ok")
    assert "`dotnet-sdk`" in lines[".NET"]
