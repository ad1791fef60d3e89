"""Making each claim's dossier: all that Dafny alone can say of it."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from dafcheck.audit.claims import Claim
from dafcheck.audit.examination import Depth, Examination, Heading, Unexamined
from dafcheck.audit.examiner import unresolved_contract
from dafcheck.audit.result import Cause, Dossier
from dafcheck.audit.settings import Settings
from dafcheck.audit.surveys import FileSurvey, survey_files
from dafcheck.dafny.project import Project
from dafcheck.dafny.verification import Diagnostic
from dafcheck.errors import Fault, InputError
from dafcheck.storage.files import read_text, shown_path
from dafcheck.toolchain.installation import DAFNY_VERSION

MOST_ERRORS = 5

type Surveys = Mapping[Path | str, FileSurvey | InputError]
"""By a file's whole path, or by inline code. A file that cannot be opened has the error."""


def surveys_for(claims: Iterable[Claim], settings: Settings) -> Surveys:
    """A survey of each program that these claims are about, in the order of the claims."""
    by_home: dict[Path | str, list[Claim]] = defaultdict(list)
    for claim in claims:
        if home := _home_of(claim):
            by_home[home].append(claim)
    surveys: dict[Path | str, FileSurvey | InputError] = {}
    wanted = {}
    for home, about_it in by_home.items():
        file, names = about_it[0].file, (name for claim in about_it for name in claim.names)
        try:
            project = project_of(file) if file else Project.of_text(str(home))
            wanted[home] = (project, list(dict.fromkeys(names)))
        except InputError as error:
            surveys[home] = error
    surveys |= survey_files(wanted, settings)
    return {home: surveys[home] for home in by_home}


def project_of(file: Path) -> Project:
    """The project of a user's file. One that is missing or is not text is an `InputError`."""
    read_text(file)
    return Project.of_file(file)


def contracts_in(file: Path, settings: Settings) -> tuple[Heading, ...]:
    """Every contract that a file declares."""
    [(_, survey)] = survey_files({file: (project_of(file), ())}, settings)
    if survey.errors:
        raise InputError(_unreadable(survey.errors))
    return survey.headings or ()


def dossiers_of(claims: Mapping[int, Claim], surveys: Surveys, settings: Settings) -> list[Dossier]:
    """One dossier for each claim. The claims are given by their places in the claims file."""
    return [_dossier(index, claim, surveys, settings) for index, claim in claims.items()]


def unclaimed(surveys: Surveys, dossiers: Sequence[Dossier]) -> tuple[Heading, ...]:
    """The contracts in the surveyed files that no claim names."""
    examined = (examination for dossier in dossiers for examination in dossier.examinations)
    claimed = {(examination.heading.name, examination.heading.location) for examination in examined}
    return tuple(
        heading
        for home, survey in surveys.items()
        if isinstance(home, Path) and isinstance(survey, FileSurvey)
        for heading in survey.headings or ()
        if (heading.name, heading.location) not in claimed
    )


def files_read(surveys: Surveys) -> frozenset[Path]:
    """Every file on disk that Dafny read for these surveys."""
    inputs = (survey.inputs for survey in surveys.values() if isinstance(survey, FileSurvey))
    return frozenset(Path(f.path) for read in inputs if read for f in read.files if f.on_disk)


def _home_of(claim: Claim) -> Path | str | None:
    return claim.file.resolve() if claim.file else claim.code


def _dossier(index: int, claim: Claim, surveys: Surveys, settings: Settings) -> Dossier:
    home = _home_of(claim)
    if not claim.names or not home:
        return Dossier(index, claim)
    survey = surveys[home]
    if isinstance(survey, InputError):
        return Dossier(index, claim, error=str(survey), cause=Cause.INPUT)
    if survey.errors and claim.code is None:
        return Dossier(index, claim, error=_unreadable(survey.errors), cause=Cause.INPUT)
    found = [] if survey.errors else [survey.found[name] for name in claim.names]
    missing = next((answer for answer in found if isinstance(answer, Unexamined)), None)
    # With nothing to verify, a name that inline code does not declare is only a label.
    is_label = missing and missing.bad_input and settings.depth is Depth.READ
    if claim.code is not None and (survey.errors or is_label):
        return _unresolved(index, claim, settings)
    if missing:
        place = f"{shown_path(str(home))}: " if claim.code is None else ""
        cause = Cause.INPUT if missing.bad_input else Cause.FAULT
        return Dossier(index, claim, error=place + missing.reason, cause=cause)
    examinations = tuple(answer for answer in found if isinstance(answer, Examination))
    contracts = tuple(examination.contract for examination in examinations)
    return Dossier(index, claim, contracts, examinations)


def _unresolved(index: int, claim: Claim, settings: Settings) -> Dossier:
    """The dossier of inline code that does not resolve alone, which a model can still read."""
    try:
        contract = settings.runner.submit(unresolved_contract, claim.code, claim.names[0]).result()
    except Fault as fault:
        return Dossier(index, claim, error=str(fault), cause=Cause.FAULT)
    if not contract.code.strip():
        return Dossier(index, claim, error="its code is nothing but comments", cause=Cause.INPUT)
    remark = "This code does not resolve alone, so it was neither verified nor probed."
    return Dossier(index, claim, (contract,), remark=remark)


def _unreadable(errors: Sequence[Diagnostic]) -> str:
    return f"Dafny {DAFNY_VERSION} cannot read this program:\n{first_errors(errors)}"


def first_errors(errors: Sequence[Diagnostic]) -> str:
    """The first few as Dafny prints them, and the number of the rest."""
    lines = [error.render() for error in errors[:MOST_ERRORS]]
    more = len(errors) - MOST_ERRORS
    return "\n".join([*lines, *([f"... and {more} more"] if more > 0 else [])])
