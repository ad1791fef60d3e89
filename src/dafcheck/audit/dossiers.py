"""Making each claim's dossier: all that Dafny alone can say of it."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from dafcheck.audit.claims import Claim
from dafcheck.audit.clauses import clauses_of
from dafcheck.audit.contracts import unresolved_contract
from dafcheck.audit.examination import Depth, Examination, Heading, Target, Unexamined, WithExamples
from dafcheck.audit.examples.result import Outcome, most_agreeable
from dafcheck.audit.file_survey import FileSurvey, Names
from dafcheck.audit.result import Cause, Dossier
from dafcheck.audit.settings import Options, Settings
from dafcheck.audit.surveys import survey_files
from dafcheck.dafny.flags import switching_checks_off
from dafcheck.dafny.project import Project
from dafcheck.dafny.verification import Diagnostic
from dafcheck.errors import Fault, InputError
from dafcheck.storage.files import read_text, shown_path
from dafcheck.toolchain.installation import DAFNY_VERSION
from dafcheck.workers.schedule import as_finished

MOST_ERRORS = 5
_USAGE = "\n\nDescription:"
"""After an error in a flag, Dafny prints all of its help, which starts with this."""

type Surveys = Mapping[Path | str, FileSurvey | InputError]
"""By a file's whole path, or by inline code. A file that cannot be opened has the error."""


def surveys_for(claims: Iterable[Claim], settings: Settings) -> Surveys:
    """A survey of each program that these claims are about, in the order of the claims."""
    by_home: dict[Path | str, list[Claim]] = defaultdict(list)
    for claim in claims:
        if home := home_of(claim):
            by_home[home].append(claim)
    surveys: dict[Path | str, FileSurvey | InputError] = {}
    wanted: dict[Path | str, tuple[Project, Names]] = {}
    for home, about_it in by_home.items():
        file, names = about_it[0].file, (name for claim in about_it for name in _targets(claim))
        try:
            project = project_of(file, settings) if file else Project.of_text(str(home))
            wanted[home] = (project, list(dict.fromkeys(names)))
        except InputError as error:
            surveys[home] = error
    surveys |= survey_files(wanted, settings)
    return {home: surveys[home] for home in by_home}


def project_of(file: Path, settings: Settings | None = None) -> Project:
    """The project of a user's file. One that is missing or is not text is an `InputError`."""
    read_text(file)
    if settings:
        return settings.options.configuration_for(file).project_of(file)
    # Without settings nothing would say that a check is switched off, so none may be.
    project = Options().configuration_for(file).project_of(file)
    unsafe = switching_checks_off(project.flags)
    return replace(project, flags=tuple(flag for flag in project.flags if flag not in unsafe))


def readable_survey(file: Path, settings: Settings) -> FileSurvey:
    """A file's survey, with nothing examined. One that Dafny cannot read is an `InputError`."""
    [(_, survey)] = survey_files({file: (project_of(file, settings), ())}, settings)
    if survey.errors:
        raise InputError(why_unread(survey))
    if survey.fault:
        raise Fault(survey.fault)
    return survey


def dossiers_of(claims: Mapping[int, Claim], surveys: Surveys, settings: Settings) -> list[Dossier]:
    """One dossier for each claim. The claims are given by their places in the claims file."""
    dossiers = {n: _dossier(n, claim, surveys, settings) for n, claim in claims.items()}
    naming_clauses: dict[Path | str, list[Dossier]] = defaultdict(list)
    for dossier in dossiers.values():
        if dossier.examinations and dossier.claim.clause is not None:
            naming_clauses[home_of(dossier.claim) or ""].append(dossier)
    for naming in naming_clauses.values():
        survey = survey_of(naming[0].claim, surveys)
        dossiers |= {dossier.index: dossier for dossier in _narrowed(naming, survey, settings)}
    return list(map(_with_examples, dossiers.values()))


def _targets(claim: Claim) -> list[Target]:
    return [WithExamples(name, claim.examples) if claim.examples else name for name in claim.names]


def _with_examples(dossier: Dossier) -> Dossier:
    """The dossier with one result for each example, and their findings among its others."""
    claim = dossier.claim
    dossier = replace(dossier, remarks=(*claim.remarks, *dossier.remarks))
    if not claim.examples or not dossier.contracts:
        return dossier
    checks = [examination.examples for examination in dossier.examinations]
    if not checks or not all(checks):
        return replace(dossier, remarks=(*dossier.remarks, "Its examples were not checked."))
    results = tuple(map(most_agreeable, zip(*checks, strict=True)))
    faults = [
        f"claim {dossier.index + 1}: example {number}: {result.message}"
        for number, result in enumerate(results, 1)
        if result.outcome is Outcome.INVALID
    ]
    usable = {id(result) for result in results if result.outcome is not Outcome.INVALID}

    def with_findings(examination: Examination) -> Examination:
        own = (result.finding for result in examination.examples if id(result) in usable)
        return replace(examination, findings=(*filter(None, own), *examination.findings))

    examinations = tuple(map(with_findings, dossier.examinations))
    dossier = replace(dossier, examinations=examinations, examples=results)
    return replace(dossier, error="\n".join(faults), cause=Cause.INPUT) if faults else dossier


def _narrowed(
    dossiers: Sequence[Dossier], survey: FileSurvey, settings: Settings
) -> Iterator[Dossier]:
    """The dossiers of one program's claims, each with only the `ensures` clause that it names."""
    wanted = [(dossier.claim.names[0], dossier.claim.clause or 0) for dossier in dossiers]
    try:
        [clauses] = as_finished([clauses_of(survey, wanted, settings)], 1)
    except Fault as fault:
        yield from (
            Dossier(d.index, d.claim, error=str(fault), cause=Cause.FAULT) for d in dossiers
        )
        return
    for dossier, clause in zip(dossiers, clauses, strict=True):
        if isinstance(clause, str):
            yield Dossier(dossier.index, dossier.claim, error=clause, cause=Cause.INPUT)
        else:
            examinations = (clause.narrow(dossier.examinations[0]),)
            yield replace(dossier, contracts=(clause.contract,), examinations=examinations)


def remarks_on(surveys: Surveys) -> tuple[str, ...]:
    """What a reader should know about how these files were read."""
    remarks = {survey.remark for survey in _read(surveys)} - {""}
    for survey in _read(surveys):
        remarks.update(
            f"{failure.error.location.shown}: Dafny does not verify `{failure.route[0]}`, "
            f"on which no contract rests: {failure.error.message}."
            for failure in survey.elsewhere or ()
        )
    if any(survey.warnings and survey.warnings_are_errors for survey in _read(surveys)):
        remarks.add("Dafny's warnings make `dafny verify` fail, unless it has --allow-warnings.")
    return tuple(sorted(remarks))


def warnings_in(surveys: Surveys) -> tuple[Diagnostic, ...]:
    """Dafny's warnings about these files, in order of place."""
    warnings = (warning for survey in _read(surveys) for warning in survey.warnings)
    return tuple(sorted(warnings, key=lambda warning: warning.location))


def _read(surveys: Surveys) -> Iterator[FileSurvey]:
    """The surveys of the files that Dafny could read."""
    for home, survey in surveys.items():
        if isinstance(home, Path) and isinstance(survey, FileSurvey) and not survey.errors:
            yield survey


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
    return frozenset(
        map(Path, {f.path for read in inputs if read for f in read.files if f.on_disk})
    )


def home_of(claim: Claim) -> Path | str | None:
    """The key of the claim's program among the `Surveys`."""
    return claim.file.resolve() if claim.file else claim.code


def survey_of(claim: Claim, surveys: Surveys) -> FileSurvey:
    """The survey of a claim whose declarations were found."""
    survey = surveys[home_of(claim) or ""]
    assert isinstance(survey, FileSurvey)
    return survey


def _dossier(index: int, claim: Claim, surveys: Surveys, settings: Settings) -> Dossier:
    home = home_of(claim)
    if not claim.names or not home:
        return Dossier(index, claim)
    survey = surveys[home]
    if isinstance(survey, InputError):
        return Dossier(index, claim, error=str(survey), cause=Cause.INPUT)
    if survey.errors and claim.code is None:
        return Dossier(index, claim, error=why_unread(survey), cause=Cause.INPUT)
    found = [] if survey.errors else [survey.found[target] for target in _targets(claim)]
    missing = next((answer for answer in found if isinstance(answer, Unexamined)), None)
    # With nothing to verify, a name that inline code does not declare is only a label.
    is_label = missing and missing.bad_input and settings.depth is Depth.READ
    if claim.code is not None and (survey.errors or is_label):
        return _unresolved(index, claim, settings, survey.unverified)
    if missing:
        place = f"{shown_path(str(home))}: " if claim.code is None else ""
        cause = Cause.INPUT if missing.bad_input else Cause.FAULT
        return Dossier(index, claim, error=place + missing.reason, cause=cause)
    examinations = tuple(answer for answer in found if isinstance(answer, Examination))
    contracts = tuple(examination.contract for examination in examinations)
    headings = (examination.heading for examination in examinations)
    is_trusted = any(
        survey.trusted.covering(h.name, h.name.rpartition(".")[0], h.location.file)
        for h in headings
    )
    unverified = survey.unverified or ("`trust`" if is_trusted else "")
    return Dossier(index, claim, contracts, examinations, unverified=unverified)


def _unresolved(index: int, claim: Claim, settings: Settings, unverified: str) -> Dossier:
    """The dossier of inline code that does not resolve alone, which a model can still read."""
    try:
        contract = settings.runner.submit(unresolved_contract, claim.code, claim.names[0]).result()
    except Fault as fault:
        return Dossier(index, claim, error=str(fault), cause=Cause.FAULT)
    if not contract.code.strip():
        return Dossier(index, claim, error="its code is nothing but comments", cause=Cause.INPUT)
    remark = "This code does not resolve alone, so it was neither verified nor probed."
    return Dossier(index, claim, (contract,), remarks=(remark,), unverified=unverified)


def why_unread(survey: FileSurvey) -> str:
    """Dafny's errors in a file, and the flags that mend them, if any do."""
    opening = f"Dafny {DAFNY_VERSION} cannot read this program:"
    return "\n".join(filter(None, (opening, first_errors(survey.errors), survey.remark)))


def first_errors(errors: Sequence[Diagnostic]) -> str:
    """The first few as Dafny prints them, and the number of the rest."""
    lines = [error.render().partition(_USAGE)[0] for error in errors[:MOST_ERRORS]]
    more = len(errors) - MOST_ERRORS
    return "\n".join([*lines, *([f"... and {more} more"] if more > 0 else [])])
