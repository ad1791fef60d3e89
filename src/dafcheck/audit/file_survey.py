"""What Dafny says of one file, and how that is kept while none of its inputs changes."""

import time
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace

from pydantic import TypeAdapter

from dafcheck.audit.examination import Depth, Examination, Failure, Heading, Target, Unexamined
from dafcheck.dafny.inputs import Inputs
from dafcheck.dafny.project import Project
from dafcheck.dafny.verification import Diagnostic
from dafcheck.storage.cache import Cache, digest
from dafcheck.toolchain.installation import fingerprint
from dafcheck.trust.trusted import NOTHING_TRUSTED, Trusted

type Names = Sequence[Target] | None
"""The declarations that are wanted of a file. None means every contract that it declares."""

_EXAMINATION = TypeAdapter(Examination)
_INPUTS = TypeAdapter(Inputs)
_OVERVIEW = TypeAdapter(tuple[str, tuple[Heading, ...], tuple[Diagnostic, ...], bool])
_FAILURES = TypeAdapter(tuple[Failure, ...])
_ELSEWHERE = "(elsewhere)"
"""The key of `FileSurvey.elsewhere`, beside those of the names. No declaration is called this."""


@dataclass(frozen=True)
class FileSurvey:
    """What Dafny says of one file: its errors, or else its contracts and the names asked for."""

    errors: tuple[Diagnostic, ...] = ()
    headings: tuple[Heading, ...] | None = None
    """Every contract that the file declares. None until it has been read."""
    found: Mapping[Target, Examination | Unexamined] = field(default_factory=dict)
    inputs: Inputs | None = None
    warnings: tuple[Diagnostic, ...] = ()
    warnings_are_errors: bool = False
    elsewhere: tuple[Failure, ...] | None = None
    """The failed proofs on which no contract rests. None unless every contract was wanted."""
    fault: str = ""
    """Why Dafny could not even say whether it can read the file."""
    project: Project | None = None
    """How it was read in the end."""
    remark: str = ""
    """How that differs from what was asked for or, with errors, which flags would mend them."""
    unverified: str = ""
    """The option because of which its proofs were not checked."""
    trusted: Trusted = NOTHING_TRUSTED
    """The declarations that this covers are not verified."""

    def __or__(self, later: "FileSurvey") -> "FileSurvey":
        read = self if later.headings is None else later
        return replace(
            read,
            errors=self.errors or later.errors,
            found={**self.found, **later.found},
            inputs=read.inputs or later.inputs,
            elsewhere=later.elsewhere if self.elsewhere is None else self.elsewhere,
            fault=self.fault or later.fault,
        )


@dataclass(frozen=True)
class Request:
    """All that decides a file's survey, apart from its inputs and the names."""

    project: Project
    depth: Depth
    trusted: Trusted


class StoredSurveys:
    """The cache as one run sees it. The files of a project share one entry for their inputs."""

    def __init__(self, cache: Cache) -> None:
        self._cache, self._started = cache, time.time()
        self._current: dict[str, Inputs | None] = {}
        """The inputs under each key that has been looked up, or None if they have changed."""
        self._last_kept: tuple[Inputs | None, str | None] = (None, None)

    def keep(self, request: Request, found: FileSurvey) -> None:
        """The overview goes under the project, and each examination under all of that."""
        assert found.inputs
        if not self._cache.folder or not (inputs := self._keep_inputs(found.inputs)):
            return
        key = digest(fingerprint(), asdict(request.project))
        parts = (inputs, found.headings or (), found.warnings, found.warnings_are_errors)
        overview = _OVERVIEW.dump_python(parts, mode="json")
        self._cache.put(key, overview)
        state = digest(key, overview, request.depth, asdict(request.trusted))
        for name, examined in found.found.items():
            if isinstance(examined, Examination) and examined.repeatable:
                self._cache.put(_key(state, name), _EXAMINATION.dump_python(examined, mode="json"))
        if found.elsewhere is not None:
            failures = _FAILURES.dump_python(found.elsewhere, mode="json")
            self._cache.put(digest(state, _ELSEWHERE), failures)

    def recall(self, request: Request, names: Names) -> FileSurvey:
        """What was stored for this project, if none of its inputs has changed since."""
        key = digest(fingerprint(), asdict(request.project))
        if (overview := self._cache.get(key)) is None:
            return FileSurvey()
        if (inputs := self._current_inputs(overview[0])) is None:
            return FileSurvey()
        _, headings, warnings, are_errors = _OVERVIEW.validate_python(overview)
        state = digest(key, overview, request.depth, asdict(request.trusted))
        failures = self._cache.get(digest(state, _ELSEWHERE)) if names is None else None
        elsewhere = None if failures is None else _FAILURES.validate_python(failures)
        if names is None:
            names = [heading.short_name for heading in headings]
        stored = {name: self._cache.get(_key(state, name)) for name in names}
        found = {name: _EXAMINATION.validate_python(stored[name]) for name in names if stored[name]}
        return FileSurvey((), headings, found, inputs, warnings, are_errors, elsewhere)

    def _keep_inputs(self, inputs: Inputs) -> str | None:
        """Their key, or None if one was touched during the run. A job's files have one object."""
        if self._last_kept[0] is not inputs:
            self._last_kept = (inputs, None)
            if not inputs.touched_since(self._started):
                entry = _INPUTS.dump_python(inputs, mode="json")
                self._cache.put(key := digest(fingerprint(), entry), entry)
                self._last_kept = (inputs, key)
        return self._last_kept[1]

    def _current_inputs(self, key: str) -> Inputs | None:
        if key not in self._current:
            inputs = _INPUTS.validate_python(entry) if (entry := self._cache.get(key)) else None
            self._current[key] = inputs if inputs and inputs.are_current() else None
        return self._current[key]


def _key(state: str, target: Target) -> str:
    return digest(state, target if isinstance(target, str) else asdict(target))
