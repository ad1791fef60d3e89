"""`dafcheck diff` on real commits: what it misses, and its time beside `dafny resolve`.

    python benchmarks/diff_commits.py DAFNY_REPLAY EVM_DAFNY [--only COMMIT] [--show]

The arguments are checkouts of metareflection/dafny-replay and Consensys/evm-dafny. Each is cloned,
and is not changed. evm-dafny's submodule libs/DafnyCrypto has to be checked out in it.

Both commands start cold, with one worker. The peer resolves only the files that changed, in as few
runs as their includes allow, while the diff also reads every file that includes one of them.
"""

import argparse
import contextlib
import json
import statistics
import subprocess
import tempfile
from collections import Counter
from pathlib import Path

from guard_commits import check_out, git
from usage import DAFCHECK, Usage, empty_cache, measure

from dafcheck.guard.git import edit_since
from dafcheck.guard.sides import FileEdit
from dafcheck.toolchain.installation import ensure_toolchain
from dafcheck.workers.pool import Pool

COMMITS = json.loads(Path(__file__).with_suffix(".json").read_text("utf-8"))
"""For each commit, the declarations whose own contract or fixed body it changes, model-labelled
from its patch. A name is the end of a qualified one. Each kind that is listed has to be said.
671a02bf mends a file that did not resolve, so all that can be said is that it is undecided."""


def resolving(files: list[FileEdit]) -> list[Usage]:
    """What Dafny takes to resolve each of these files that no other of them includes."""
    included = {path for file in files for path in file.includes}
    toolchain = ensure_toolchain()
    command = (*toolchain.command, "resolve", "--allow-warnings")
    roots = (file.path for file in files if file.path not in included)
    return [measure(*command, root, env=toolchain.dotnet.environment()) for root in roots]


def missed(expected: dict[str, list[str]], changes: list[dict]) -> list[str]:
    """A definition may be shown under the contracts that reach it."""
    said = [(change["name"], {change["change"], *change["also"]}) for change in changes]
    said += [(one["name"], set()) for change in changes for one in change["definitions"]]
    return [
        name
        for name, kinds in expected.items()
        if not any(f".{full}".endswith(f".{name}") and found >= set(kinds) for full, found in said)
    ]


def run(
    checkout: Path, clone: Path, commit: str, pool: Pool, show: bool
) -> tuple[float, float, int]:
    """Print one commit's line. Returns the two ratios of time, and the number of misses."""
    check_out(checkout, clone, commit)
    changed = list(edit_since("HEAD~", [clone], pool).files)
    peers = resolving(changed)
    check_out(checkout, clone, f"{commit}~")
    peers += resolving([file for file in changed if file.path.exists()])
    clock, processor = sum(p.seconds for p in peers), sum(sum(p.cpu.values()) for p in peers)
    check_out(checkout, clone, commit)
    report = clone.parent / "diff.json"
    arguments = ("diff", "--base", "HEAD~", "--jobs", 1, "--format", "json", "-o", report)
    with empty_cache():
        ours = measure(*DAFCHECK, *arguments, cwd=clone, stderr=None)
    if ours.code not in (0, 1):
        raise SystemExit(f"{commit}: dafcheck exits {ours.code}")
    changes, worked = json.loads(report.read_text("utf-8"))["changes"], sum(ours.cpu.values())
    misses = missed(COMMITS[commit], changes)
    counts = ", ".join(f"{n} {kind}" for kind, n in Counter(c["change"] for c in changes).items())
    print(
        f"{commit:9} clock {ours.seconds:5.1f} s / {clock:5.1f} s, "
        f"processor {worked:5.1f} s / {processor:5.1f} s; {counts or 'no change'}; "
        f"missed: {', '.join(misses) or 'none'} of {len(COMMITS[commit])}",
        flush=True,
    )
    for change in changes if show else ():
        print(f"    {change['change']} {change['name']}: {change['reason']}")
    return ours.seconds / clock, worked / processor, len(misses)


def commits_of(checkout: Path, wanted: list[str]) -> list[str]:
    found = []
    for commit in wanted:
        with contextlib.suppress(subprocess.CalledProcessError):
            git(checkout, "cat-file", "-e", f"{commit}^{{commit}}")
            found.append(commit)
    return found


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("checkouts", nargs="+", type=lambda path: Path(path).resolve())
    parser.add_argument("--only", action="append", choices=COMMITS, metavar="COMMIT")
    parser.add_argument("--show", action="store_true", help="print each change")
    arguments = parser.parse_args()
    results = []
    with Pool(1) as pool:
        for checkout in arguments.checkouts:
            with tempfile.TemporaryDirectory() as folder:
                clone = Path(folder).resolve() / "clone"
                git(clone.parent, "clone", "--shared", "--no-checkout", str(checkout), "clone")
                git(clone, "sparse-checkout", "set", "--no-cone", "*.dfy", "*.toml", "/libs/*")
                for commit in commits_of(checkout, arguments.only or list(COMMITS)):
                    results.append(run(checkout, clone, commit, pool, arguments.show))
    if not results:
        raise SystemExit("These checkouts have none of the commits.")
    clock, processor, misses = zip(*results, strict=True)
    print(
        f"{len(results)} commits, {sum(misses)} missed. Median ratio to `dafny resolve`: "
        f"{statistics.median(clock):.2f} by the clock, {statistics.median(processor):.2f} by the "
        "processor."
    )


if __name__ == "__main__":
    main()
