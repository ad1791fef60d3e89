"""Every input of a project, as Dafny found them. `Program.inputs` makes the value."""

import hashlib
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path

_SOURCE_SUFFIXES = (".dfy", ".dfyi", ".dbin", ".doo", ".dll", ".toml")
"""Dafny passes over any other file that a pattern matches."""


class Origin(StrEnum):
    """Why Dafny read a file."""

    OWN = "own"
    """It is the root file, or the project file's patterns match it."""
    INCLUDED = "included"
    """Only an `include` leads to it."""
    LIBRARY = "library"
    """It is a `.doo`, or comes through the `library` option: a file, a folder or a project."""
    STANDARD_LIBRARY = "standard-library"
    OPTIONS = "options"
    """It is the project file, a `base` of it, a library's project file, or a custom prelude."""


def is_in_standard_library(file: str) -> bool:
    """Whether a source is one that Dafny ships. Those have an address, and all others a path."""
    return not file.startswith("/")


@dataclass(frozen=True)
class InputFile:
    path: str
    """An absolute path, or the address of a library inside Dafny."""
    origin: Origin
    sha256: str | None
    """Of its bytes. None for the standard library, and for a file that cannot be read."""
    on_disk: bool

    @classmethod
    def of(cls, path: str, origin: Origin, texts: Mapping[str, str]) -> "InputFile":
        """The file as it is now. `texts` has the sources that are not taken from disk."""
        if origin is Origin.STANDARD_LIBRARY:
            return cls(path, origin, None, on_disk=False)
        if path in texts and origin is not Origin.OPTIONS:
            return cls(path, origin, _hash(texts[path].encode(errors="replace")), on_disk=False)
        return cls(path, origin, _hash_of_file(path), on_disk=True)


@dataclass(frozen=True)
class Search:
    """A folder in which a new file could join the project: by a pattern, or as a library."""

    folder: str
    skipped: tuple[str, ...]
    """The folders under it that no pattern leads into."""
    candidates: tuple[str, ...]
    """The files in the rest that Dafny could read, whether or not a pattern matches them."""

    @classmethod
    def of(cls, folder: str, skipped: Iterable[str]) -> "Search":
        """The folder as it is now."""
        skipped = set(skipped)
        candidates = []
        for parent, folders, names in Path(folder).walk(follow_symlinks=True):
            folders[:] = [name for name in folders if str(parent / name) not in skipped]
            candidates += [str(parent / n) for n in names if n.lower().endswith(_SOURCE_SUFFIXES)]
        return cls(folder, tuple(sorted(skipped)), tuple(sorted(candidates)))


@dataclass(frozen=True)
class Inputs:
    """All that a verdict on a project can depend on, apart from the versions of the tools."""

    files: tuple[InputFile, ...]
    """In order of path. Where a file is missing or does not parse, Dafny may have stopped early."""
    searches: tuple[Search, ...]
    options: Mapping[str, tuple[str, ...]]
    """The values in force of every option of `dafny verify`, by name, as `("true",)`."""

    def are_current(self) -> bool:
        """Whether Dafny would find the same inputs now. This needs no worker."""
        on_disk = (file for file in self.files if file.on_disk)
        return all(file.sha256 == _hash_of_file(file.path) for file in on_disk) and all(
            search == Search.of(search.folder, search.skipped) for search in self.searches
        )

    def touched_since(self, time: float) -> bool:
        """Whether a file was written, moved or removed since then, so Dafny may have read another.

        The hashes are taken after Dafny has read the files, so a cache must ask this first.
        """
        paths = [file.path for file in self.files if file.on_disk]
        paths += [path for search in self.searches for path in search.candidates]
        try:
            return any(Path(path).stat().st_ctime >= time for path in paths)
        except OSError:
            return True


def _hash(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


def _hash_of_file(path: str) -> str | None:
    try:
        return _hash(Path(path).read_bytes())
    except OSError:
        return None
