"""The change that leads from a git revision to the working tree.

The revision's files are written to a temporary folder straight from git's objects, so no hook or
filter runs. The index is never asked what changed, since it can be told to overlook a file.
"""

import hashlib
import io
import os
import shutil
import subprocess
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from dafcheck.configuration import CONFIGURATION_FILE
from dafcheck.dafny.project import PROJECT_FILE
from dafcheck.errors import InputError
from dafcheck.guard.setups import Choices, is_compiled
from dafcheck.guard.sides import Changeset
from dafcheck.guard.sources import Scope, compare_sides
from dafcheck.storage.files import shown_path
from dafcheck.text import counted
from dafcheck.workers.pool import Runner

_SYMBOLIC_LINK, _SUBMODULE = "120000", "160000"
_WATCHED = ("*.dfy", f"*{PROJECT_FILE}", f"*{CONFIGURATION_FILE}")
_OF_ONE_REPOSITORY = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR")
"""git sets these for a hook, and they would lead it away from a submodule."""


def edit_since(
    revision: str, paths: Sequence[Path], runner: Runner, choices: Choices | None = None
) -> Changeset:
    """The change to the Dafny files under `paths`, and to all that Dafny reads with them."""
    start = next((p if p.is_dir() else p.parent for p in paths if p.parent.exists()), Path())
    listing = _Listing(start, revision)
    folders = [path.resolve() for path in paths] or [listing.root]
    for path, folder in zip(paths, folders, strict=False):
        if not folder.is_relative_to(listing.root):
            raise InputError(f"{path}: this is outside the repository {listing.root}")
        if not path.exists() and not any(p.is_relative_to(folder) for p in listing.blobs):
            raise InputError(f"{path}: there is no such file or folder, here or in {revision}")
    with tempfile.TemporaryDirectory(prefix="dafcheck-") as temporary:
        earlier = _Snapshot(listing, revision, Path(temporary).resolve())
        scope = _scope(listing, folders, earlier)
        changeset = compare_sides(earlier, scope, choices or Choices(), runner)
    return replace(changeset, notes=[*changeset.notes, *_notes(listing, folders, changeset)])


@dataclass(frozen=True)
class _Repository:
    folder: Path
    is_submodule: bool = False

    def git(self, *arguments: str, stdin: bytes = b"") -> bytes:
        safely = ("--no-replace-objects", "-c", "core.fsmonitor=false")
        unset = _OF_ONE_REPOSITORY if self.is_submodule else ()
        try:
            done = subprocess.run(
                ["git", "-C", str(self.folder), *safely, *arguments],
                input=stdin,
                capture_output=True,
                env={name: value for name, value in os.environ.items() if name not in unset},
            )
        except FileNotFoundError:
            raise InputError("--base needs git, which is not installed") from None
        if done.returncode:
            said = done.stderr.decode(errors="replace").strip().removeprefix("fatal: ")
            raise InputError(f"git {arguments[0]}: {said}")
        return done.stdout

    def rows(self, *arguments: str) -> list[tuple[list[str], Path]]:
        """What a listing says of each file, and the file's absolute path."""
        rows = (row.partition("\t") for row in os.fsdecode(self.git(*arguments)).split("\0")[:-1])
        return [(facts.split(), self.folder / name) for facts, _, name in rows]

    def commit(self, revision: str) -> str | None:
        wanted = f"{revision}^{{commit}}"
        try:
            found = self.git("rev-parse", "--verify", "--quiet", "--end-of-options", wanted)
        except InputError:
            return None
        return found.decode().strip()

    def read(self, blobs: Sequence[str]) -> Iterator[bytes]:
        asked = "".join(f"{blob}\n" for blob in blobs).encode()
        answer = io.BytesIO(self.git("cat-file", "--batch", stdin=asked))
        for blob in blobs:
            size = answer.readline().split()[-1]
            if not size.isdigit():
                raise InputError(f"{self.folder}: git lacks the object {blob}")
            yield answer.read(int(size) + 1)[:-1]


@dataclass(frozen=True)
class _Blob:
    repository: _Repository
    mode: str
    name: str


class _Listing:
    """The files of a revision and of the working tree, with those of their submodules."""

    def __init__(self, folder: Path, revision: str) -> None:
        top = _Repository(folder).git("rev-parse", "--show-toplevel")
        self.root = Path(os.fsdecode(top).rstrip("\n"))
        self.blobs: dict[Path, _Blob] = {}
        self.present: set[Path] = set()
        """The working tree's sources and settings, without those that git ignores."""
        self.left_out: set[Path] = set()
        """The revision's files that a sparse checkout leaves out."""
        self.unseen: list[Path] = []
        """The files and submodules that have changed, and are not checked out."""
        repository = _Repository(self.root)
        if not (commit := repository.commit(revision)):
            hint = "; name one, which is compared with the working tree" if ".." in revision else ""
            raise InputError(f"git knows no revision {revision!r} in {self.root}{hint}")
        self._add(repository, commit)

    def _add(self, repository: _Repository, commit: str | None) -> None:
        tree = repository.rows("ls-tree", "-r", "-z", commit) if commit else []
        recorded = {path: _Blob(repository, mode, name) for (mode, _, name), path in tree}
        index = repository.rows("ls-files", "-z", "--stage", "-t")
        staged = {path: _Blob(repository, mode, name) for (_, mode, name, _), path in index}
        others = repository.git("ls-files", "-z", "--others", "--exclude-standard", "--", *_WATCHED)
        untracked = [repository.folder / name for name in os.fsdecode(others).split("\0")[:-1]]
        watched = [path for path in {*recorded, *staged, *untracked} if _is_watched(path)]
        self.present |= {path for path in watched if path.is_file()}
        sparse = repository.git("config", "--type=bool", "--default=false", "core.sparseCheckout")
        for (tag, *_), path in index if sparse.strip() == b"true" else ():
            if tag == "S" and not os.path.lexists(path):
                self.left_out.add(path)
                self.unseen += [path] if staged[path] != recorded.get(path) else []
        self.blobs |= {
            path: blob
            for path, blob in recorded.items()
            if blob.mode != _SUBMODULE and path not in self.left_out and ".." not in path.parts
        }
        every = [*recorded.items(), *staged.items()]
        for path in sorted({path for path, blob in every if blob.mode == _SUBMODULE}):
            self._add_submodule(path, recorded.get(path), staged.get(path))

    def _add_submodule(self, path: Path, recorded: _Blob | None, staged: _Blob | None) -> None:
        if not (path / ".git").exists():
            if recorded != staged or not (path.is_dir() or path in self.left_out):
                self.unseen.append(path)
            return
        submodule = _Repository(path, is_submodule=True)
        was = recorded.name if recorded and recorded.mode == _SUBMODULE else None
        if was and not submodule.commit(was):
            if next(path.rglob("*.dfy"), None):
                raise InputError(f"{path}: this submodule lacks the base's commit {was}; fetch it")
            return
        self._add(submodule, was)


class _Snapshot:
    """A revision's files in a folder that stands for the root of the file system.

    What lies outside the repository is copied in as it is now, so that every relative path and
    every symbolic link leads to the file that it led to.
    """

    is_whole = True

    def __init__(self, listing: _Listing, revision: str, folder: Path) -> None:
        self._listing, self._revision, self._folder = listing, revision, folder
        self._written: set[Path] = set()
        self._write(
            path
            for path, blob in listing.blobs.items()
            if path.suffix in (".dfy", ".toml") or is_compiled(path) or blob.mode == _SYMBOLIC_LINK
        )

    def twin(self, path: Path) -> Path:
        """A file that no pattern of Dafny's would find is written when it is first asked for."""
        twin = self._inside(path)
        if not twin.exists():
            real = self.back(Path(os.path.realpath(twin)))
            if real in self._listing.blobs and real not in self._written:
                self._write([real])
            elif not real.is_relative_to(self._listing.root) and real.is_file():
                self._inside(real).parent.mkdir(parents=True, exist_ok=True)
                shutil.copyfile(real, self._inside(real))
        return twin

    def back(self, twin: Path) -> Path:
        return "/" / twin.relative_to(self._folder) if twin.is_relative_to(self._folder) else twin

    def name(self, path: Path) -> str:
        root = self._listing.root
        inside = path.is_relative_to(root)
        return f"{self._revision}:{path.relative_to(root)}" if inside else str(path)

    def nearest(self, path: Path, name: str) -> Path | None:
        twins = (self.twin(folder / name) for folder in path.parents)
        return next((twin for twin in twins if twin.is_file()), None)

    def _inside(self, path: Path) -> Path:
        return self._folder / os.path.normpath(path).lstrip("/")

    def _write(self, paths: Iterable[Path]) -> None:
        blobs = {path: self._listing.blobs[path] for path in paths}
        self._written |= blobs.keys()
        for repository in {blob.repository for blob in blobs.values()}:
            own = [path for path, blob in blobs.items() if blob.repository == repository]
            contents = repository.read([blobs[path].name for path in own])
            for path, data in zip(own, contents, strict=True):
                twin = self._inside(path)
                twin.parent.mkdir(parents=True, exist_ok=True)
                if blobs[path].mode == _SYMBOLIC_LINK:
                    twin.symlink_to(self._inside(path.parent / os.fsdecode(data)))
                else:
                    twin.write_bytes(_stored_elsewhere(data, path) or data)


def _stored_elsewhere(data: bytes, path: Path) -> bytes | None:
    """The working tree's file, if the revision has only Git LFS's pointer to the same bytes."""
    if not data.startswith(b"version https://git-lfs.") or not path.is_file():
        return None
    now = path.read_bytes()
    return now if f"\noid sha256:{hashlib.sha256(now).hexdigest()}\n".encode() in data else None


def _is_watched(path: Path) -> bool:
    return path.name.endswith((".dfy", PROJECT_FILE)) or path.name == CONFIGURATION_FILE


def _scope(listing: _Listing, folders: Sequence[Path], earlier: _Snapshot) -> Scope:
    def is_chosen(path: Path) -> bool:
        return any(map(path.is_relative_to, folders))

    def governs(path: Path) -> bool:
        return is_chosen(path) or any(folder.is_relative_to(path.parent) for folder in folders)

    def real(path: Path) -> Path:
        """A link that leads where it led is no file of its own."""
        target = path.resolve()
        return target if earlier.twin(path).resolve() == earlier.twin(target) else path

    for path in listing.unseen:
        if _is_watched(path) and is_chosen(path):
            raise InputError(f"{path}: this has changed, but is not checked out")
    known = sorted({*listing.present, *filter(_is_watched, listing.blobs)})
    sources = [path for path in known if path.suffix == ".dfy"]
    return Scope(
        list(dict.fromkeys(real(path) for path in sources if path.is_file() and is_chosen(path))),
        gone=[path for path in sources if not path.is_file() and earlier.twin(path).is_file()],
        folders=folders,
        settings=[path for path in known if path.suffix != ".dfy" and governs(path)],
        unseen=listing.unseen,
    )


def _notes(listing: _Listing, folders: Sequence[Path], changeset: Changeset) -> Iterator[str]:
    reviewed = [*changeset.files, *changeset.dependents]
    read = {path for file in reviewed for path in (*file.includes, *file.setup.libraries)}
    if outside := sorted(path for path in read if not path.resolve().is_relative_to(listing.root)):
        yield (
            f"Dafny reads {counted(len(outside), 'file')} outside the repository, such as "
            f"{outside[0]}. A change there would not be seen."
        )
    left_out = [p for p in listing.left_out if p.suffix == ".dfy"]
    if count := sum(any(map(path.is_relative_to, folders)) for path in left_out):
        yield f"The sparse checkout leaves out {counted(count, 'Dafny file')}."
    for file in changeset.files:
        if file.before is None and file.path.resolve() not in listing.present:
            yield (
                f"git does not list {shown_path(str(file.path))}, so it counts as new. "
                "If it is generated, name it with --trust."
            )
