"""What an agent can ask for. A tool's docstring and descriptions are what the agent reads."""

import json
from collections.abc import Callable, Collection, Sequence
from dataclasses import asdict, dataclass
from functools import partial
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import Field

from dafcheck.audit.claims import Claims, parse_claims, read_claims
from dafcheck.audit.dossiers import project_of
from dafcheck.audit.example_drafts import drafts_for
from dafcheck.audit.pipeline import audit_claims, explain_file
from dafcheck.audit.report import Report
from dafcheck.audit.result import Cause
from dafcheck.audit.settings import Settings
from dafcheck.dafny import jobs
from dafcheck.dafny.project import Project
from dafcheck.dafny.verification import Verification
from dafcheck.diff import diff_files, diff_working_tree
from dafcheck.diff import report as diff_report
from dafcheck.errors import Fault, InputError
from dafcheck.guard import check_edit, check_working_tree
from dafcheck.guard import report as guard_report
from dafcheck.text import counted, printable
from dafcheck.toolchain.installation import DAFNY_VERSION

NAMES = ("audit", "explain", "guard", "verify", "examples", "diff")
"""The methods of `Tools` that are served."""

Format = Literal["text", "json", "markdown"]
File = Annotated[str, Field(description="The path of a Dafny file.")]
Before = Annotated[str, Field(description="The path of the original file.")]
After = Annotated[str, Field(description="The path of the edited file.")]
Base = Annotated[str, Field(description="Or a git revision, to compare the working tree with.")]
Paths = Annotated[Sequence[str], Field(description="With `base`: only these paths.")]
ClaimsGiven = Annotated[
    str | list[dict[str, Any]],
    Field(
        description="The path of a claims file, or its entries: "
        '{"requirement", "lemmaName", "file"}, with "dafnyCode" in the place of "file" '
        "for code that is in no file."
    ),
]
DefaultFile = Annotated[str, Field(description="The Dafny file for claims that name none.")]
Only = Annotated[Sequence[str], Field(description="Only these declarations' claims.")]


@dataclass(frozen=True)
class Tools:
    """A verdict is a result, even a bad one. Bad input and faults are raised.

    No tool takes Dafny's options or a list of trusted assumptions. Those come from the project's
    own files, so that an agent cannot relax a check by the way in which it asks for it.
    """

    settings: Settings

    def audit(
        self, claims: ClaimsGiven, dfy: DefaultFile = "", only: Only = (), format: Format = "text"
    ) -> str:
        """Check that Dafny lemmas and methods say what their English requirements say.

        Finds proofs that rest on an assumption, and contracts that are empty or too weak. A claim's
        "examples", such as [{"given": {"n": "7"}, "expect": {"r": "10"}}], are checked against its
        contract. `unjudged` means that no defect was proved and that no model compared the English.
        """
        return _rendered(audit_claims(_claims(claims, dfy), self.settings, only=only), format)

    def examples(
        self,
        claims: ClaimsGiven,
        dfy: DefaultFile = "",
        only: Only = (),
        write: Annotated[bool, Field(description="Add the drafts to the claims file.")] = True,
    ) -> str:
        """Have the server's model draft examples for claims, without ever seeing their contracts.

        Gives the drafts as JSON. `audit` then checks each against its claim's contract.
        """
        results = drafts_for(_claims(claims, dfy), self.settings, only=only, write=write)
        text = json.dumps([asdict(drafts) for drafts in results], indent=2)
        return _unless_at_fault(text, {drafts.cause for drafts in results})

    def explain(
        self,
        file: Annotated[str, Field(description="A Dafny file, a folder or a dfyconfig.toml.")],
        names: Annotated[Sequence[str], Field(description="By default, every contract.")] = (),
        format: Format = "text",
    ) -> str:
        """Read Dafny contracts in literal English, and prove what they fail to say.

        Use it after writing a specification, to see whether it is the one that you meant.
        """
        path = Path(file) if file and Path(file).is_dir() else _file(file)
        if names and path.suffix.lower() != ".dfy":
            raise InputError("`names` chooses declarations of one Dafny file")
        return _rendered(explain_file(path, names, self.settings), format)

    def guard(
        self,
        before: Before = "",
        after: After = "",
        base: Base = "",
        paths: Paths = (),
        allow: Annotated[
            Literal["hints", "proofs", "specs", "code", "code,specs"],
            Field(
                description="hints: invariants, asserts and decreases. proofs: any checked proof. "
                "specs: stronger contracts as well. code: any code, under a fixed specification."
            ),
        ] = "proofs",
        implement: Annotated[
            Sequence[str],
            Field(description="With `code`: declarations whose bodies are free and must be there."),
        ] = (),
        verify: Annotated[
            Literal["all", "changed"] | None,
            Field(description="Run every proof, or only those that the change affects."),
        ] = None,
        format: Format = "text",
    ) -> str:
        """Check that an edit kept the specification, assumes nothing new, and verifies.

        Use it before you report that a proof is repaired or that code is written. Give `before`
        and `after`, or `base`.
        """
        check = _either(check_edit, check_working_tree, before, after, base, paths)
        runner = self.settings.runner
        verdict = check(allow=allow, implement=implement, verify=verify, runner=runner)
        return guard_report.render(verdict, allow, format)

    def diff(
        self,
        before: Before = "",
        after: After = "",
        base: Base = "",
        paths: Paths = (),
        format: Format = "text",
    ) -> str:
        """Show what a change did to the specification, with proofs and concrete values.

        Lists each contract and definition that was added, removed, made stronger or weaker, or
        newly assumed. Give `before` and `after`, or `base`.
        """
        compare = _either(diff_files, diff_working_tree, before, after, base, paths)
        return diff_report.render(compare(runner=self.settings.runner), format)

    def verify(
        self,
        file: File = "",
        code: Annotated[str, Field(description="Or a whole program, with no `include`.")] = "",
    ) -> str:
        """Run Dafny's verifier on a file or on code, and give its errors.

        Like Dafny, it accepts `assume` and axioms. `guard`, `explain` and `audit` do not.
        """
        if bool(file) == bool(code):
            raise InputError("give either `file` or `code`")
        project = project_of(_file(file)) if file else Project.of_text(code)
        verification = self.settings.runner.submit(jobs.verify, project).result()
        return printable("\n".join(_said(verification, None if file else "code")))


def _file(written: str) -> Path:
    """Never `-` or a device: standard input carries the protocol."""
    path = Path(written)
    if not path.is_file():
        raise InputError(f"{written}: there is no such file (the server runs in {Path.cwd()})")
    return path.absolute() if str(path) == "-" else path


def _claims(claims: str | list[dict[str, Any]], dfy: str) -> Claims:
    default = _file(dfy) if dfy else None
    if isinstance(claims, str):
        return read_claims(_file(claims), dfy=default)
    return parse_claims(claims, "claims", dfy=default)


def _either[T](
    of_files: Callable[..., T],
    of_working_tree: Callable[..., T],
    before: str,
    after: str,
    base: str,
    paths: Sequence[str],
) -> Callable[..., T]:
    """The one of two functions that suits the arguments, with those arguments filled in."""
    if base and not (before or after):
        return partial(of_working_tree, base, paths)
    if before and after and not (base or paths):
        return partial(of_files, _file(before), _file(after))
    raise InputError("give either `before` and `after`, or `base` with optional `paths`")


def _rendered(report: Report, format: str) -> str:
    return _unless_at_fault(report.render(format), report.causes)


def _unless_at_fault(text: str, causes: Collection[Cause | None]) -> str:
    """An error still carries the whole answer, so that what was finished is not lost."""
    if Cause.INPUT in causes:
        raise InputError(text)
    if Cause.FAULT in causes:
        raise Fault(text)
    return text


def _said(verification: Verification, file: str | None) -> list[str]:
    lines = [error.render(file) for error in verification.errors]
    lines += [
        f"{batch.declaration}: its verification {batch.outcome}"
        for batch in verification.failures
        if not batch.errors
    ]
    proved = f"Dafny {DAFNY_VERSION} proved {counted(len(verification.proved), 'declaration')}"
    if not verification.verified:
        return [*lines, f"Not verified: {proved}, and found {counted(len(lines), 'error')}."]
    return [f"Verified: {proved}." if verification.proved else "Dafny found nothing to prove."]
