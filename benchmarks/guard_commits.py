"""The guard's verdict on each of the last commits that touch Dafny, in some real repositories.

    python benchmarks/guard_commits.py CHECKOUT... [--commits 10] [--allow proofs]

Each checkout is cloned, and is not changed. A submodule has to be checked out in it.
"""

import argparse
import contextlib
import subprocess
import tempfile
import time
from pathlib import Path

from dafcheck.errors import DafcheckError
from dafcheck.guard import check_working_tree
from dafcheck.guard.report import as_text
from dafcheck.workers.pool import Pool


def git(folder: Path, *arguments: str) -> str:
    command = ["git", "-C", str(folder), *arguments]
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout


def check_out(checkout: Path, clone: Path, commit: str) -> None:
    """Submodules come from the checkout's own, so no network is needed."""
    git(clone, "checkout", "--force", "--detach", commit)
    for row in git(clone, "ls-files", "--stage").splitlines():
        mode, recorded, _, name = row.split(None, 3)
        if mode == "160000" and (checkout / name / ".git").exists():
            if not (clone / name / ".git").exists():
                git(clone, "clone", "--no-checkout", str(checkout / name), name)
            git(clone / name, "checkout", "--force", "--detach", recorded)


def guard_commits(checkout: Path, count: int, allow: str, pool: Pool) -> tuple[int, int]:
    """Print each verdict. Returns how many commits got one, and how many there were."""
    wanted = ("--no-merges", f"--max-count={count}", "--format=%h %s")
    commits = git(checkout, "log", *wanted, "--", "*.dfy").splitlines()
    decided = 0
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        git(Path(folder), "clone", "--shared", "--no-checkout", str(checkout), ".")
        git(Path(folder), "sparse-checkout", "set", "--no-cone", "*.dfy", "*.doo", "*.toml")
        for line in commits:
            check_out(checkout, Path(folder), line.split()[0])
            start = time.monotonic()
            try:
                verdict = check_working_tree("HEAD~", allow=allow, verify="changed", runner=pool)
                said, decided = as_text(verdict, allow), decided + 1
            except DafcheckError as error:
                said = f"No verdict: {error}"
            seconds = time.monotonic() - start
            print(f"== {checkout.name} {line} ({seconds:.1f} s)\n{said}\n", flush=True)
    return decided, len(commits)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("checkouts", nargs="+", type=lambda path: Path(path).resolve())
    parser.add_argument("--commits", type=int, default=10)
    parser.add_argument("--allow", default="proofs")
    parser.add_argument("--jobs", type=int)
    arguments = parser.parse_args()
    with Pool(arguments.jobs) as pool:
        for checkout in arguments.checkouts:
            decided, count = guard_commits(checkout, arguments.commits, arguments.allow, pool)
            print(f"{checkout.name}: {decided} of {count} commits got a verdict\n")


if __name__ == "__main__":
    main()
