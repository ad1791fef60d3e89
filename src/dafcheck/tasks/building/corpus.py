"""The programs that a data set is made from: read, verified, and laid out without comments."""

import posixpath
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

from dafcheck.dafny.program import Program
from dafcheck.dafny.source import Source
from dafcheck.dafny.verification import RESOURCE_LIMIT, BatchOutcome, Diagnostic
from dafcheck.errors import InputError
from dafcheck.storage.files import decode
from dafcheck.tasks.building.families import shape
from dafcheck.tasks.library import library_part, program_of, without_includes
from dafcheck.trust.assumptions import Hatch, escape_hatches

FILE_NAME = "program.dfy"
"""What Dafny's errors call the program, since no local path belongs in a data set."""

type Replacements = Mapping[tuple[int, int], str]
"""New text for ranges of tokens, both ends included, as `Source.spell` takes it."""


@dataclass(frozen=True)
class GroundTruth:
    """A program that verifies."""

    text: str
    """Without comments."""
    family: str
    """The same for programs that differ only in names, layout or hints."""


@dataclass(frozen=True)
class Unlinked:
    """A file without its `include` directives, and the paths that they named."""

    text: str
    paths: list[str]


@dataclass(frozen=True)
class Skip:
    """Why a program, or one row of it, is left out."""

    cause: str
    """One of a few fixed phrases, so that skips can be counted."""
    detail: str = ""

    @property
    def reason(self) -> str:
        return f"{self.cause}: {self.detail}" if self.detail else self.cause


INCLUDES = Skip("includes another file")


def read_corpus(path: Path) -> dict[str, str | Skip]:
    """Each `.dfy` file's text, by its path from the folder, in the same order on every machine.

    A single file is read as a folder that holds only that file.
    """
    if path.suffix == ".dfy" and path.is_file():
        return {_spelled(path.name): _read(path.parent, path.name)}
    if not path.is_dir():
        raise InputError(f"{path}: this is not a folder or a .dfy file")
    names = sorted(_names(path))
    if not names:
        raise InputError(f"{path}: there are no .dfy files here")
    return {_spelled(name): _read(path, name) for name in names}


def _names(folder: Path) -> Iterator[str]:
    for path in folder.rglob("*.dfy"):
        name = path.relative_to(folder)
        if not path.is_dir() and not any(part.startswith(".") for part in name.parts):
            yield name.as_posix()


def _spelled(name: str) -> str:
    """A file's name need not be Unicode, and a row's id must."""
    return name.encode(errors="surrogateescape").decode(errors="backslashreplace")


def _read(folder: Path, name: str) -> str | Skip:
    try:
        return decode((folder / name).read_bytes(), _spelled(name))
    except InputError as error:
        return Skip("unreadable", str(error))
    except OSError as error:
        return Skip("unreadable", str(error.strerror))


def unlink(text: str) -> Unlinked:
    """This runs in a worker."""
    return Unlinked(*without_includes(text))


def library_of(name: str, files: Mapping[str, Unlinked | Skip]) -> str | Skip:
    """All that a file includes, directly or not, as one text. It must all be among these files."""
    seen, texts = {name}, []
    waiting = [name]
    for current in waiting:  # It grows as we go.
        file = files.get(current)
        if not isinstance(file, Unlinked):
            cause = "a file that is not in the folder" if file is None else "an unreadable file"
            return Skip(f"includes {cause}", current)
        texts.append(library_part(current, file.text))
        for path in file.paths:
            included = posixpath.normpath(posixpath.join(posixpath.dirname(current), path))
            waiting += [] if included in seen else [included]
            seen.add(included)
    return "\n".join(reversed(texts[1:]))


def prepare(text: str, library: str = "") -> GroundTruth | Skip:
    """The program as a ground truth, or why it cannot be one. This runs in a worker."""
    written = program_of(text, library, resolved=False)
    if objection := unusable(written):
        return objection
    tree = written.syntax()
    clean = laid_out(tree.source, {})
    return _objection(program_of(clean, library)) or GroundTruth(clean, shape(tree))


def unusable(program: Program) -> Skip | None:
    """What parsing alone shows to be wrong with a program."""
    if program.includes:
        return INCLUDES
    if program.errors:
        return Skip("does not parse", first_message(program.errors))
    hatches = (found.hatch for found in escape_hatches(program.syntax()))
    is_checked = {Hatch.UNCHECKED, Hatch.ONLY}.isdisjoint(hatches)
    return None if is_checked else Skip("switches verification off")


def _objection(program: Program) -> Skip | None:
    if not program.resolve():
        return Skip("does not resolve", first_message(program.errors))
    verification = program.verify(resource_limit=RESOURCE_LIMIT, stop_at_failure=True)
    if any(batch.outcome is not BatchOutcome.FAILED for batch in verification.failures):
        return Skip("exceeds the verifier's limits", verification.failures[0].declaration)
    if not verification.verified:
        return Skip("does not verify", first_message(verification.errors))
    return None


def first_message(errors: tuple[Diagnostic, ...]) -> str:
    """With no line, which would be that of the program without its comments."""
    return errors[0].message.partition("\n")[0] if errors else ""


def laid_out(source: Source, replace: Replacements) -> str:
    """The whole program without comments. Unlike `Source.spell`, it keeps paragraphs apart.

    Deleted tokens leave no trace of where they were. A range inside another goes with it.
    """
    widest = {first: (last, text) for (first, last), text in sorted(replace.items())}
    pieces: list[str] = []
    gaps: list[str] = []
    token = 0
    while token < len(source.tokens):
        last, text = widest.get(token) or (token, source.tokens[token])
        gaps.append(source.gap(token))
        if text:
            pieces += [_spacing(gaps) if pieces else "", text]
            gaps = []
        token = last + 1
    return "".join([*pieces, "\n"])


def _spacing(gaps: list[str]) -> str:
    """One gap in the place of all those around what was cut."""
    broken = [gap.split("\n") for gap in gaps if "\n" in gap]
    if not broken:
        return " " if any(gaps) or len(gaps) > 1 else ""
    blank = any(not line.strip() for lines in broken for line in lines[1:-1])
    last_line = broken[-1][-1]
    indent = last_line[: len(last_line) - len(last_line.lstrip(" \t"))]
    return "\n" * (1 + blank) + indent
