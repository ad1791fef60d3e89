"""Each claim with all that Dafny alone can say of it."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

from dafcheck.audit.claims import Claim
from dafcheck.audit.examination import Depth, Examination, Heading, Unexamined
from dafcheck.audit.examiner import unresolved_contract
from dafcheck.audit.result import Cause, ClaimResult, Status
from dafcheck.audit.surveyor import FileSurvey, Surveyor
from dafcheck.dafny.contract import Contract
from dafcheck.dafny.project import Project
from dafcheck.dafny.verification import Diagnostic
from dafcheck.errors import Fault, InputError
from dafcheck.storage.files import read_text, shown_path
from dafcheck.toolchain.installation import DAFNY_VERSION
from dafcheck.workers.pool import Runner

MOST_ERRORS = 5

type Progress = Callable[[str, int, int], None]

_UNPROBED = "This code does not resolve alone, so it was neither verified nor probed."


class Gatherer:
    def __init__(
        self, runner: Runner, depth: Depth, *, use_cache: bool, progress: Progress
    ) -> None:
        self._runner, self._depth, self._use_cache = runner, depth, use_cache
        self._progress = progress
        self._files: dict[Path | str, FileSurvey | str] = {}
        """By path or by inline code. A file that cannot be read has the reason."""

    def gather(self, claims: Sequence[tuple[int, Claim]]) -> list[ClaimResult]:
        """Each is `unjudged`, unless Dafny or its input already says otherwise."""
        places = [self._want(claim) for _, claim in claims]
        self._survey()
        return [
            self._result(index, claim, place)
            for (index, claim), place in zip(claims, places, strict=True)
        ]

    def headings(self, path: Path) -> tuple[Heading, ...]:
        """Every contract that a file declares."""
        file = self._file(path.resolve(), path)
        if isinstance(file, str):
            raise InputError(file)
        if file.headings is None:
            self._survey()
        if file.errors:
            raise InputError(_unreadable(file.errors))
        return file.headings or ()

    def unclaimed(self, results: Sequence[ClaimResult]) -> tuple[Heading, ...]:
        claimed = {
            (each.heading.name, each.heading.location)
            for result in results
            for each in result.examinations
        }
        files = (f for key, f in self._files.items() if isinstance(key, Path))
        headings = (h for f in files if isinstance(f, FileSurvey) for h in f.headings or ())
        return tuple(each for each in headings if (each.name, each.location) not in claimed)

    def _want(self, claim: Claim) -> FileSurvey | str | None:
        if claim.file is None and claim.code is None:
            return None
        file = self._file(claim.file.resolve() if claim.file else claim.code or "", claim.file)
        if isinstance(file, FileSurvey):
            file.names += claim.names
        return file

    def _file(self, key: Path | str, written: Path | None) -> FileSurvey | str:
        if key not in self._files:
            try:
                if written:
                    read_text(written)
                project = Project.of_file(written) if written else Project.of_text(str(key))
                self._files[key] = FileSurvey(project)
            except InputError as error:
                self._files[key] = str(error)
        return self._files[key]

    def _survey(self) -> None:
        files = [each for each in self._files.values() if isinstance(each, FileSurvey)]
        for file in files:
            file.names = list(dict.fromkeys(file.names))
        stage = "Verifying and probing" if self._depth > Depth.READ else "Reading"
        surveyor = Surveyor(self._runner, self._depth, use_cache=self._use_cache)
        surveyor.complete(files, lambda done, total: self._progress(stage, done, total))

    def _result(self, index: int, claim: Claim, file: FileSurvey | str | None) -> ClaimResult:
        failed = ClaimResult(index, claim, Status.ERROR, cause=Cause.INPUT)
        if not claim.names or file is None:
            return ClaimResult(index, claim, Status.UNCOVERED)
        if isinstance(file, str):
            return replace(failed, error=file)
        if file.errors and claim.code is None:
            return replace(failed, error=_unreadable(file.errors))
        found = [] if file.errors else [file.found[name] for name in claim.names]
        missing = next((each for each in found if isinstance(each, Unexamined)), None)
        # With nothing to verify, a name that inline code does not declare is only a label.
        is_label = missing and missing.bad_input and self._depth is Depth.READ
        if claim.code is not None and (file.errors or is_label):
            return self._unresolved(failed, claim.code)
        if missing:
            place = f"{shown_path(file.project.root)}: " if claim.code is None else ""
            cause = Cause.INPUT if missing.bad_input else Cause.FAULT
            return replace(failed, error=place + missing.reason, cause=cause)
        return _examined(index, claim, [each for each in found if isinstance(each, Examination)])

    def _unresolved(self, failed: ClaimResult, code: str) -> ClaimResult:
        try:
            contract = self._runner.submit(
                unresolved_contract, code, failed.claim.names[0]
            ).result()
        except Fault as fault:
            return replace(failed, error=str(fault), cause=Cause.FAULT)
        if not contract.code.strip():
            return replace(failed, error="its code is nothing but comments")
        return as_written(failed.index, failed.claim, contract, _UNPROBED)


def as_written(index: int, claim: Claim, contract: Contract, *notes: str) -> ClaimResult:
    """For inline code of which Dafny can say nothing."""
    return ClaimResult(index, claim, Status.UNJUDGED, (contract,), notes=notes)


def _examined(index: int, claim: Claim, examinations: Sequence[Examination]) -> ClaimResult:
    contracts = tuple(each.contract for each in examinations)
    result = ClaimResult(index, claim, Status.UNJUDGED, contracts, tuple(examinations))
    if result.failures:
        said = _rendered([each.error for each in result.failures])
        return replace(result, status=Status.VERIFY_FAILED, error=said)
    if result.defects:
        first = result.defects[0]
        return replace(
            result, status=Status.DISPUTED, discrepancy=first.message, weakening=first.weakening
        )
    return result


def _unreadable(errors: Sequence[Diagnostic]) -> str:
    return f"Dafny {DAFNY_VERSION} cannot read this program:\n{_rendered(errors)}"


def _rendered(errors: Sequence[Diagnostic]) -> str:
    lines = [each.render() for each in errors[:MOST_ERRORS]]
    more = len(errors) - MOST_ERRORS
    return "\n".join([*lines, *([f"... and {more} more"] if more > 0 else [])])
