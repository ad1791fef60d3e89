"""Comparing what is not a source on the two sides: options, `dafcheck.toml` and libraries.

Dafny is asked for the inputs of each side, so no project file is interpreted here.
"""

import tomllib
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Protocol

from dafcheck.configuration import CONFIGURATION_FILE, Configuration, parse_configuration
from dafcheck.dafny.flags import switching_checks_off
from dafcheck.dafny.inputs import Inputs, Origin
from dafcheck.dafny.location import Location
from dafcheck.dafny.program import Program
from dafcheck.dafny.project import PROJECT_FILE, Project
from dafcheck.dafny.verification import Diagnostic
from dafcheck.errors import InputError
from dafcheck.guard.sides import Setup
from dafcheck.guard.violation import Rule, Violation
from dafcheck.storage.files import StrPath, read_text, shown_path
from dafcheck.text import listed
from dafcheck.trust.trusted import NOTHING_TRUSTED
from dafcheck.workers.pool import Runner

_NO_ROOT = "/dafcheck-no-root.dfy"
"""Dafny needs a root file, and this empty one adds nothing to a project."""
_PARSER_OPTIONS = (
    *("function-syntax", "quantifier-syntax", "unicode-char", "reads-clauses-on-methods"),
    *("general-traits", "general-newtypes", "type-system-refresh"),
)


class Earlier(Protocol):
    """The side before a change, as a tree of real files."""

    @property
    def is_whole(self) -> bool:
        """Whether a file that it lacks was missing. A copy that was put aside is not whole."""

    def twin(self, path: Path) -> Path:
        """Where it has a file of the side after. Nothing is there if the file is new."""

    def back(self, twin: Path) -> Path:
        """Where the side after has one of its files."""

    def name(self, path: Path) -> str:
        """What messages call the twin of a file."""

    def nearest(self, path: Path, name: str) -> Path | None:
        """Its file of this name that is in the folder of a file's twin, or nearest above."""


@dataclass(frozen=True)
class Choices:
    """The caller's `--project`, `--dafny-option`, `--trust` and `--implement`."""

    project: StrPath | None = None
    dafny_options: Sequence[str] = ()
    trust: Sequence[str] = ()
    implement: Sequence[str] = ()

    def over(self, configuration: Configuration) -> Configuration:
        chosen = configuration.with_options(self.project, self.dafny_options, self.trust)
        for flag in switching_checks_off(chosen.dafny_options):
            source = f"{chosen.path}: " if flag in configuration.dafny_options else ""
            raise InputError(f"{source}{flag} is refused, since it may switch a check off")
        return chosen


def nearest(path: Path, name: str) -> Path | None:
    """The file of this name that is in a file's folder, or nearest above it."""
    return next((folder / name for folder in path.parents if (folder / name).is_file()), None)


def content(path: Path) -> bytes | None:
    """A file's bytes, without what depends on the editor that saved it. None if it is missing."""
    if not path.is_file():
        return None
    try:
        data = path.read_bytes()
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None
    if is_compiled(path):
        return data
    return data.removeprefix(b"\xef\xbb\xbf").replace(b"\r\n", b"\n").replace(b"\r", b"\n")


def is_compiled(path: Path) -> bool:
    return path.suffix.lower() in (".doo", ".dll", ".dbin")


class Setups:
    """Finds each file's setup, and collects what differs between the two sides of each."""

    def __init__(
        self, earlier: Earlier, choices: Choices, sources: Iterable[Path], runner: Runner
    ) -> None:
        """`sources` are compared elsewhere, so Dafny need not parse them here."""
        self.refused: dict[Violation, None] = {}
        self.notes: dict[str, None] = {}
        self.read: set[Path] = set()
        self.gone: set[Path] = set()
        """The sources that a project had, and that no longer exist."""
        self.faults: dict[Setup, str] = {}
        """Why a setup could not be read before the change. It matters once a file needs it."""
        self._earlier, self._choices, self._runner = earlier, choices, runner
        self._sources = list(sources)
        self._configurations: dict[tuple[Path | None, Path | None], Configuration] = {}
        self._setups: dict[tuple[object, ...], Setup] = {}
        self._defaults: Inputs | None = None

    def of(self, path: Path) -> Setup:
        configuration = self._configuration(path)
        named = configuration.project
        new = named or nearest(path, PROJECT_FILE)
        old = self._earlier.twin(named) if named else self._earlier.nearest(path, PROJECT_FILE)
        key = (new, old, configuration)
        if key not in self._setups:
            self._setups[key] = self._compare(configuration, old, new)
        return self._setups[key]

    def watch(self, path: Path, options: Sequence[str] = ()) -> bool:
        """Refuse a change to a file of settings, unless it is to comments and layout alone."""
        twin = self._earlier.twin(path)
        self.read |= {path, twin}
        if _settings(path) == _settings(twin):
            return False
        if path.name == CONFIGURATION_FILE:
            self._refuse(path, "this file changed, and it says what is trusted and verified")
        elif not any(violation.location.file == str(path) for violation in self.refused):
            self._refuse(path, _options_changed(options))
        return True

    def is_taken_as_it_is(self, path: Path, setup: Setup) -> bool:
        """Whether the user trusts this very file, which only the side after has."""
        accepted = setup.configuration.trusted.acceptances
        if not any(acceptance.target == str(path) for acceptance in accepted):
            return False
        said = f"{shown_path(str(path))} has no earlier version, and is trusted as it is."
        self.notes[said] = None
        return True

    def _refuse(self, path: Path, message: str) -> None:
        self.refused[Violation(Rule.DIRECTIVE, message, Location(str(path), 1))] = None

    def _configuration(self, path: Path) -> Configuration:
        key = (self._earlier.nearest(path, CONFIGURATION_FILE), nearest(path, CONFIGURATION_FILE))
        if key not in self._configurations:
            self._configurations[key] = self._choices.over(self._earlier_configuration(*key))
        return self._configurations[key]

    def _earlier_configuration(self, old: Path | None, new: Path | None) -> Configuration:
        """An edit must not set its own terms, so the file is read from the side before."""
        self.read |= set(filter(None, (old, new)))
        if self._earlier.is_whole or (old and new):
            for path in filter(None, {new, old and self._earlier.back(old)}):
                self.watch(path)
        if old:
            return parse_configuration(read_text(old), self._earlier.back(old))
        if not new or self._earlier.is_whole:
            return Configuration()
        configuration = parse_configuration(read_text(new), new)
        if configuration.trusted.acceptances or configuration.verify != "all":
            said = f"The original is not under {shown_path(str(new))}"
            self.notes[f"{said}, so its `trust` and `verify` are ignored."] = None
        return replace(configuration, trusted=NOTHING_TRUSTED, verify="all")

    def _compare(self, configuration: Configuration, old: Path | None, new: Path | None) -> Setup:
        flags = configuration.dafny_options
        if not (old or new or flags):
            return Setup(configuration)
        after, errors = self._ask(new, flags, self._sources)
        # This has the earlier side fetch each file, before Dafny looks for it there.
        twins = {path: self._earlier.twin(path) for path in _paths(after, *Origin)}
        self.read |= {*twins, *twins.values()}
        old = old if old and old.is_file() else None
        before, old_errors = after, errors
        if old != new:
            before, old_errors = self._ask(old, flags, map(self._earlier.twin, self._sources))
        setup = Setup(
            configuration,
            str(new) if new else None,
            self._syntax(after, flags),
            frozenset(_paths(after, Origin.OWN)),
            frozenset(_paths(after, Origin.LIBRARY)),
        )
        if self._earlier.is_whole or bool(old) == bool(new):
            self._compare_options(before, after, new or old)
            self._compare_members(before, after)
        else:
            self._compare_with_lone_copy(before, after, old, new)
        lacked = self._compare_libraries(before, setup)
        # A project file that is new has no part in the original, unless that was put aside.
        unread = old_errors if old or self._earlier.is_whole else errors
        if new and errors and not (unread or self.refused):
            self._refuse(new, f"Dafny can no longer read this project: {errors[0].message}")
        for error in unread:
            if not any(path.name in error.message for path in lacked):
                self.faults.setdefault(setup, self._fault(error, old or new))
        return setup

    def _ask(
        self, config: Path | None, flags: tuple[str, ...], sources: Iterable[Path]
    ) -> tuple[Inputs, list[Diagnostic]]:
        inside = (path for path in sources if config and path.is_relative_to(config.parent))
        texts = dict.fromkeys([_NO_ROOT, *(str(path) for path in inside if path.is_file())], "")
        project = Project(_NO_ROOT, texts, str(config) if config else None, flags, includes=False)
        return self._runner.submit(_inputs_and_errors, project).result()

    def _syntax(self, inputs: Inputs, flags: tuple[str, ...]) -> tuple[str, ...]:
        self._defaults = self._defaults or self._ask(None, (), ())[0]
        given = {flag[2:].partition("=")[0] for flag in flags}
        return tuple(
            f"--{name}={inputs.options[name][0].removeprefix('Version')}"
            for name in _PARSER_OPTIONS
            if name not in given and inputs.options.get(name) != self._defaults.options.get(name)
            if inputs.options.get(name)
        )

    def _changed_options(self, before: Inputs, after: Inputs) -> list[str]:
        def moved(values: Sequence[str]) -> tuple[str, ...]:
            back = self._earlier.back
            return tuple(str(back(Path(v))) if v.startswith("/") else v for v in values)

        return [
            f"--{name}"
            for name, values in after.options.items()
            if values not in (was := before.options.get(name, ()), moved(was))
        ]

    def _compare_options(self, before: Inputs, after: Inputs, config: Path | None) -> None:
        options = self._changed_options(before, after)
        were = map(self._earlier.back, _paths(before, Origin.OPTIONS))
        files = sorted({*_paths(after, Origin.OPTIONS), *were})
        changed = [path for path in files if self.watch(path, options)]
        if options and config and not changed:
            self._refuse(self._earlier.back(config), _options_changed(options))

    def _compare_members(self, before: Inputs, after: Inputs) -> None:
        """A symbolic link can change which files a project has, under the same project file."""
        origins = (Origin.OWN, Origin.LIBRARY)
        raw, are = set(_paths(before, *origins)), set(_paths(after, *origins))
        were = {self._earlier.back(path) for path in raw} | (raw & are)
        self.gone |= {path for path in were if not path.exists() and not is_compiled(path)}
        if self.refused:
            return
        for path in sorted(were ^ are):
            if path.is_file() and self._earlier.twin(path).is_file():
                how = "has joined" if path in are else "is no longer part of"
                self._refuse(path, f"this file {how} the project")

    def _compare_with_lone_copy(
        self, before: Inputs, after: Inputs, old: Path | None, new: Path | None
    ) -> None:
        """One of two files has no project file, and may be a copy that was put aside."""
        options = self._changed_options(before, after)
        doubtful = switching_checks_off(options) if new else options
        config = new or old
        assert config
        if doubtful:
            side = "edited file" if new else "original"
            message = f"only the {side} is under this file, which sets {listed(doubtful)}"
            self._refuse(config, f"{message}; if it holds for both, name it with --project")
        elif new:
            shown = shown_path(str(new))
            self.notes[f"The original has no project file, so it is read under {shown}."] = None

    def _compare_libraries(self, before: Inputs, setup: Setup) -> list[Path]:
        """Refuse each compiled library that differs. Returns the libraries that are new."""
        were = map(self._earlier.back, _paths(before, Origin.LIBRARY, Origin.OWN))
        twin = self._earlier.twin
        lacked = [path for path in setup.libraries if path.exists() and not twin(path).exists()]
        for path in sorted(filter(is_compiled, {*setup.libraries, *setup.own, *were})):
            was = content(twin(path))
            if was is None and path.exists() and not self.is_taken_as_it_is(path, setup):
                message = "this library has no earlier version; commit it, or name it with --trust"
                self._refuse(path, message)
            elif was not in (None, content(path)):
                self._refuse(path, "this library changed, and with it what proofs may rely on")
        return lacked

    def _fault(self, error: Diagnostic, config: Path | None) -> str:
        file = Path(error.location.file) if error.location.file not in ("", _NO_ROOT) else config
        if not file:
            return f"Dafny does not accept its options: {error.message}"
        place = Location(self._earlier.name(self._earlier.back(file)), error.location.line or 1)
        return f"{place}: Dafny cannot read the original's project: {error.message}"


def _inputs_and_errors(project: Project) -> tuple[Inputs, list[Diagnostic]]:
    """A job. An error in a source is left for that source's review."""
    program = Program(project)
    sources = set(program.files) - {_NO_ROOT}
    return program.inputs, [error for error in program.errors if error.location.file not in sources]


def _paths(inputs: Inputs, *origins: Origin) -> list[Path]:
    wanted = set(origins) - {Origin.STANDARD_LIBRARY}
    paths = [Path(f.path) for f in inputs.files if f.origin in wanted and f.path != _NO_ROOT]
    # Dafny does not list a compiled library that it could not open.
    named = map(Path, inputs.options.get("library", ()) if Origin.LIBRARY in wanted else ())
    return list(dict.fromkeys([*paths, *filter(is_compiled, named)]))


def _options_changed(options: Sequence[str]) -> str:
    which = f" ({', '.join(options)})" if options else ""
    return f"the project's options changed{which}, which can change what Dafny checks"


def _settings(path: Path) -> Mapping[str, object] | bytes | None:
    """What a TOML file says, and the bytes of any other file."""
    data = content(path)
    try:
        return tomllib.loads(data.decode()) if data is not None and path.suffix == ".toml" else data
    except (ValueError, RecursionError):
        return data
