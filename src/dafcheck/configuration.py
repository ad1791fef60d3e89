"""`dafcheck.toml`: a project's defaults for dafcheck's options, and the assumptions it trusts."""

import os
import tomllib
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, StringConstraints, ValidationError

from dafcheck.dafny.flags import normalized
from dafcheck.dafny.project import Project
from dafcheck.errors import InputError
from dafcheck.storage.files import StrPath, read_text
from dafcheck.trust.trusted import NOTHING_TRUSTED, Acceptance, Extent, Trusted

CONFIGURATION_FILE = "dafcheck.toml"

type _Text = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]


class _Table(BaseModel):
    # A mistyped key must not pass in silence, since the setting would then have no effect.
    model_config = ConfigDict(
        strict=True, extra="forbid", alias_generator=lambda name: name.replace("_", "-")
    )


class _TrustEntry(_Table):
    declaration: _Text | None = None
    module: _Text | None = None
    path: _Text | None = None
    reason: _Text


class _Document(_Table):
    project: _Text | None = None
    dafny_options: list[str] = []
    no_verify: bool = False
    fail_on: Literal["defect", "warning"] = "defect"
    baseline: _Text | None = None
    verify: Literal["all", "changed"] = "all"
    trust: list[_TrustEntry] = []


@dataclass(frozen=True)
class Configuration:
    """How a project is read and checked. Its paths are absolute."""

    path: Path | None = None
    """The `dafcheck.toml` that it came from."""
    project: Path | None = None
    """Dafny's project file. None means the nearest one to each source file."""
    dafny_options: tuple[str, ...] = ()
    trusted: Trusted = NOTHING_TRUSTED
    no_verify: bool = False
    fail_on: str = "defect"
    baseline: Path | None = None
    verify: str = "all"

    @property
    def files(self) -> frozenset[Path]:
        """The files that it was read from, or that it names."""
        return frozenset(filter(None, (self.path, self.project, self.baseline)))

    def with_options(
        self,
        project: StrPath | None = None,
        dafny_options: Sequence[str] = (),
        trust: Sequence[str] = (),
    ) -> "Configuration":
        """The same with a caller's options. Flags and trust add to those of the file."""
        if project and not Path(project).is_file():
            raise InputError(f"{project}: there is no such project file")
        # Dafny refuses a flag that comes twice, so the caller's takes the place of the file's.
        given = tuple(map(normalized, dafny_options))
        names = {flag.partition("=")[0] for flag in given} - {"--library"}
        kept = (flag for flag in self.dafny_options if flag.partition("=")[0] not in names)
        return replace(
            self,
            project=Path(project).resolve() if project else self.project,
            dafny_options=(*kept, *given),
            trusted=Trusted((*self.trusted.acceptances, *map(_accepted_by_option, trust))),
        )

    def project_of(self, source: Path) -> Project:
        """What to give Dafny for one source file."""
        nearest = Project.of_file(source)
        config = str(self.project) if self.project else nearest.config
        return replace(nearest, config=config, flags=self.dafny_options)


def configuration_for(start: Path) -> Configuration:
    """The nearest `dafcheck.toml` in or above this folder or file's folder, or the defaults."""
    start = start.resolve()
    for folder in (start, *start.parents):
        if (path := folder / CONFIGURATION_FILE).is_file():
            return parse_configuration(read_text(path), path)
    return Configuration()


def parse_configuration(text: str, path: Path) -> Configuration:
    """The configuration that this text would give at this absolute path."""
    try:
        document = _Document.model_validate(tomllib.loads(text))
        flags = [_anchored(normalized(flag), path.parent) for flag in document.dafny_options]
        accepted = [_accepted(entry, path.parent) for entry in document.trust]
    except ValidationError as error:
        first = error.errors()[0]
        keys = (f"entry {key + 1}" if isinstance(key, int) else f"`{key}`" for key in first["loc"])
        fault = "there is no such key" if first["type"] == "extra_forbidden" else first["msg"]
        raise InputError(f"{path}: at {', '.join(keys)}: {fault}") from None
    except (tomllib.TOMLDecodeError, InputError) as error:
        raise InputError(f"{path}: {error}") from None
    except RecursionError:
        raise InputError(f"{path}: this is nested too deeply") from None
    return Configuration(
        path,
        _beside(path.parent, document.project) if document.project else None,
        tuple(flags),
        Trusted(tuple(accepted)),
        document.no_verify,
        document.fail_on,
        _beside(path.parent, document.baseline) if document.baseline else None,
        document.verify,
    )


def _beside(folder: Path, written: str) -> Path:
    """A path in the file counts from the file's folder, and may have been typed on Windows."""
    return (folder / written.replace("\\", "/")).resolve()


def _anchored(flag: str, folder: Path) -> str:
    name, _, value = flag.partition("=")
    return f"{name}={_beside(folder, value)}" if name == "--library" else flag


def _accepted(entry: _TrustEntry, folder: Path) -> Acceptance:
    targets = entry.model_dump(exclude={"reason"}, exclude_none=True)
    if len(targets) != 1:
        raise InputError("each entry of `trust` needs one of `declaration`, `module` and `path`")
    [(key, target)] = targets.items()
    target = str(_beside(folder, target)) if key == Extent.PATH else target
    return Acceptance(Extent(key), target, entry.reason)


def _accepted_by_option(name_or_path: str) -> Acceptance:
    reason = "It was named with --trust."
    if not name_or_path.strip():
        raise InputError("--trust needs a declaration, a module or a path")
    if os.path.lexists(name_or_path):
        return Acceptance(Extent.PATH, str(Path(name_or_path).resolve()), reason)
    return Acceptance(Extent.NAME, name_or_path, reason)
