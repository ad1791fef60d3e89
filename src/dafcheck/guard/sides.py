"""The two sides of a change, as one plain value. `git.py` and `pair.py` make it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from dafcheck.configuration import Configuration
from dafcheck.dafny.project import Project
from dafcheck.guard.violation import Violation

_OPEN_FILES = ("--library", "--standard-libraries")


@dataclass(frozen=True, eq=False)
class Setup:
    """How Dafny reads some files. Files that are read alike share one of these."""

    configuration: Configuration = field(default_factory=Configuration)
    """The `dafcheck.toml` from before the change, with the caller's options."""
    config: str | None = None
    """Dafny's project file."""
    syntax: tuple[str, ...] = ()
    """The project file's options for the parser, as flags, so that one file parses by itself."""
    own: frozenset[Path] = frozenset()
    """The sources that the project file's patterns match."""
    libraries: frozenset[Path] = frozenset()

    @property
    def flags(self) -> tuple[str, ...]:
        return (*self.configuration.dafny_options, *self.syntax)


_UNSTATED = Setup()


@dataclass(frozen=True)
class FileEdit:
    """One source file, before and after."""

    path: Path
    """Absolute."""
    after: str
    before: str | None
    """None for a new file."""
    origin: str = ""
    """What messages call the text before."""
    renamed_from: Path | None = None
    setup: Setup = _UNSTATED
    """By default, that of the nearest project file."""
    includes: frozenset[Path] = frozenset()
    """The files that it includes, directly or not."""
    is_stray: bool = False
    """Whether its project file is merely the nearest one, and does not lead to it."""

    def __post_init__(self) -> None:
        if self.setup is _UNSTATED:
            object.__setattr__(self, "setup", Setup(config=Project.of_file(self.path).config))

    def alone(self, text: str, path: Path | None = None) -> Project:
        """A text of this file, to be parsed without opening any other."""
        root = str(path or self.path)
        flags = tuple(flag for flag in self.setup.flags if not flag.startswith(_OPEN_FILES))
        return Project(root, {root: text}, flags=flags, includes=False)


@dataclass(frozen=True)
class Changeset:
    """A change to a project. It holds every text that differs, so it needs no second tree."""

    files: Sequence[FileEdit]
    """The sources that changed, or that the caller named."""
    refused: Sequence[Violation] = ()
    """The changes to what is not a source, such as options and libraries, and the deletions."""
    dependents: Sequence[FileEdit] = ()
    """The sources that are the same, but are read with one that changed."""
    deleted: Mapping[Path, str] = field(default_factory=dict)
    """The text that each deleted source had."""
    stand_ins: Mapping[str, str] = field(default_factory=dict)
    """What to read in the place of an original that lies inside the edited file's project."""
    notes: Sequence[str] = ()
    """What could not be compared."""
    inputs: frozenset[Path] = frozenset()
    """Every file that was read."""

    def project_after(self, file: FileEdit) -> Project:
        """The program that has this file as its root, as it is now."""
        texts = {**self._texts_after, str(file.path): file.after}
        return Project(str(file.path), texts, file.setup.config, file.setup.flags)

    def project_before(self, file: FileEdit) -> Project:
        """The same with every source as it was. Options and `.doo` files are those of today."""
        root = str(file.renamed_from or file.path)
        texts = {**self._texts_before, root: file.before or ""}
        return Project(root, texts, file.setup.config, file.setup.flags)

    @cached_property
    def _texts_after(self) -> dict[str, str]:
        return {**self.stand_ins, **{str(file.path): file.after for file in self.files}}

    @cached_property
    def _texts_before(self) -> dict[str, str]:
        texts = {**self.stand_ins, **{str(path): text for path, text in self.deleted.items()}}
        for file in self.files:
            texts[str(file.path)] = ""
            texts[str(file.renamed_from or file.path)] = file.before or ""
        return texts
