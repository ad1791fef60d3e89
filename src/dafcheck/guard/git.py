"""The edit that leads from a git revision to the working tree."""

import os
import subprocess
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from dafcheck.dafny.location import Location
from dafcheck.dafny.project import PROJECT_FILE
from dafcheck.errors import InputError
from dafcheck.guard.changeset import OPTIONS_CHANGED, Changeset, FileEdit, includes_of
from dafcheck.guard.violation import Rule, Violation
from dafcheck.storage.files import decode, read_text
from dafcheck.workers.pool import Runner

_SYMBOLIC_LINK = "120000"


def edit_since(revision: str, paths: Sequence[Path], runner: Runner) -> Changeset:
    """Each file under `paths` that changed, or includes one that did; and what they include."""
    start = next((p if p.is_dir() else p.parent for p in paths if p.parent.exists()), Path())
    base = _Base(start, revision)
    for path in paths:
        if not path.resolve().is_relative_to(base.root):
            raise InputError(f"{path}: this is outside the repository {base.root}")
        if not path.exists() and not any(p.is_relative_to(path.resolve()) for p in base.files):
            raise InputError(f"{path}: there is no such file or folder, here or in {revision}")
    texts, includes = _working_tree(base, runner)
    edits = _edits(base, texts)
    changed = {
        file.path for file in edits.values() if file.before != file.after or file.renamed_from
    }
    scopes = [path.resolve() for path in paths] or [base.root]

    def chosen(path: Path) -> bool:
        return any(path.is_relative_to(scope) for scope in scopes)

    moved = {file.renamed_from for file in edits.values()}
    gone = [p for p in base.files if p.suffix == ".dfy" and not p.exists() and p not in moved]
    wanted: dict[Path, None] = {}
    for path in filter(chosen, texts):
        reached = _closure(path, includes)
        if touched := reached & {*changed, *gone, *moved}:
            wanted |= dict.fromkeys(sorted((touched & changed) | {path}))
    deletions = (
        Violation(Rule.FILE_DELETED, "this file was deleted", Location(str(path), 1))
        for path in gone
        if chosen(path)
    )
    return Changeset(
        [edits[path] for path in wanted], [*deletions, *_changed_options(base, scopes)]
    )


class _Base:
    """The files of one commit."""

    def __init__(self, folder: Path, revision: str) -> None:
        self.root = folder
        self.root = Path(os.fsdecode(self._git("rev-parse", "--show-toplevel")).rstrip("\n"))
        self.revision = revision
        try:
            wanted = f"{revision}^{{commit}}"
            found = self._git("rev-parse", "--verify", "--quiet", "--end-of-options", wanted)
        except InputError:
            raise InputError(f"git knows no revision {revision!r} in {self.root}") from None
        self._commit = found.decode().strip()
        rows = (row.split(None, 3) for row in self._list("ls-tree", "-r", "-z", self._commit))
        self.files = {self.root / name: (mode, blob) for mode, _, blob, name in rows}

    def text(self, path: Path) -> str | None:
        if path not in self.files:
            return None
        mode, blob = self.files[path]
        data = self._git("cat-file", "blob", blob)
        if mode == _SYMBOLIC_LINK:
            target = Path(os.path.normpath(path.parent / os.fsdecode(data)))
            linked = target in self.files and self.files[target][0] != _SYMBOLIC_LINK
            return self.text(target) if linked else read_text(target)
        return decode(data, self.name(path))

    def name(self, path: Path) -> str:
        return f"{self.revision}:{path.relative_to(self.root)}"

    def present(self, pattern: str, *, ignored: bool = False) -> list[Path]:
        """The index is not asked what changed, since it can be told to overlook a file."""
        excluding = () if ignored else ("--exclude-standard",)
        listed = self._list("ls-files", "-z", "--cached", "--others", *excluding, "--", pattern)
        known = (path for path in self.files if path.match(pattern))
        return sorted(p for p in {*known, *(self.root / name for name in listed)} if p.is_file())

    def _list(self, *arguments: str) -> list[str]:
        return os.fsdecode(self._git(*arguments)).split("\0")[:-1]

    def _git(self, *arguments: str) -> bytes:
        command = ["git", "-C", str(self.root), "-c", "core.fsmonitor=false", *arguments]
        try:
            done = subprocess.run(command, capture_output=True, stdin=subprocess.DEVNULL)
        except FileNotFoundError:
            raise InputError("--base needs git, which is not installed") from None
        if done.returncode:
            said = done.stderr.decode(errors="replace").strip().removeprefix("fatal: ")
            raise InputError(f"git {arguments[0]}: {said}")
        return done.stdout


def _working_tree(base: _Base, runner: Runner) -> tuple[dict[Path, str], dict[Path, list[Path]]]:
    """A file that git ignores counts as soon as another includes it."""
    texts: dict[Path, str] = {}
    includes: dict[Path, list[Path]] = {}
    waiting = base.present("*.dfy")
    while waiting:
        read = {path: read_text(path) for path in waiting}
        texts |= read
        including = {path: text for path, text in read.items() if "include" in text}
        includes |= runner.submit(includes_of, including).result() if including else {}
        named = {path for paths in includes.values() for path in paths} - texts.keys()
        waiting = sorted(p for p in named if p.is_relative_to(base.root) and p.is_file())
    return texts, includes


def _edits(base: _Base, texts: Mapping[Path, str]) -> dict[Path, FileEdit]:
    gone = {p: base.text(p) or "" for p in base.files if p.suffix == ".dfy" and not p.exists()}
    edits = {}
    for path, text in texts.items():
        if path in base.files:
            edits[path] = FileEdit(path, text, base.text(path), base.name(path))
        elif old := _likeliest_origin(text, gone):
            edits[path] = FileEdit(path, text, gone.pop(old), base.name(old), old)
        else:
            edits[path] = FileEdit(path, text, None)
    return edits


def _likeliest_origin(text: str, gone: Mapping[Path, str]) -> Path | None:
    """The deleted file that has most of its words in this one. git sees only staged renames."""
    words = set(text.split())

    def share(path: Path) -> float:
        old = set(gone[path].split())
        return (
            len(old & words) / len(old) + len(old & words) / len(words) / 100 if old & words else 0
        )

    best = max(gone, key=share, default=None)
    return best if best and share(best) > 0.5 else None


def _closure(path: Path, includes: Mapping[Path, Sequence[Path]]) -> set[Path]:
    reached, waiting = {path}, [path]
    while waiting:
        new = set(includes.get(waiting.pop(), ())) - reached
        reached |= new
        waiting += new
    return reached


def _changed_options(base: _Base, scopes: Sequence[Path]) -> Iterator[Violation]:
    """A project file can switch checks off, or have a file trusted as a library."""
    pattern = f"*{PROJECT_FILE}"
    old = (path for path in base.files if path.match(pattern))
    for path in sorted({*old, *base.present(pattern, ignored=True)}):
        governs = any(s.is_relative_to(path.parent) or path.is_relative_to(s) for s in scopes)
        if governs and base.text(path) != (read_text(path) if path.is_file() else None):
            yield Violation(Rule.DIRECTIVE, OPTIONS_CHANGED, Location(str(path), 1))
