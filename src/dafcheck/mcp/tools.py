"""What an agent can ask for. A tool's docstring and descriptions are what the agent reads."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import Field

from dafcheck.audit.claims import parse_claims, read_claims
from dafcheck.audit.dossiers import project_of
from dafcheck.audit.pipeline import audit_claims, explain_file
from dafcheck.audit.report import Report
from dafcheck.audit.result import Cause
from dafcheck.audit.settings import Settings
from dafcheck.dafny import jobs
from dafcheck.dafny.project import Project
from dafcheck.dafny.verification import Verification
from dafcheck.errors import Fault, InputError
from dafcheck.guard import check_edit, check_working_tree
from dafcheck.guard import report as guard_report
from dafcheck.text import counted, printable
from dafcheck.toolchain.installation import DAFNY_VERSION

Format = Literal["text", "json"]
File = Annotated[str, Field(description="The path of a Dafny file.")]


@dataclass(frozen=True)
class Tools:
    """A verdict is a result, even a bad one. Bad input and faults are raised."""

    settings: Settings

    def audit(
        self,
        claims: Annotated[
            str | list[dict[str, Any]],
            Field(
                description="The path of a claims file, or its entries: "
                '{"requirement", "lemmaName", "file"}, with "dafnyCode" in the place of "file" '
                "for code that is in no file."
            ),
        ],
        dfy: Annotated[str, Field(description="The Dafny file for claims that name none.")] = "",
        only: Annotated[Sequence[str], Field(description="Only these declarations' claims.")] = (),
        format: Format = "text",
    ) -> str:
        """Check that Dafny lemmas and methods say what their English requirements say.

        Finds proofs that rest on an assumption, and contracts that are empty or too weak.
        `unjudged` means that no defect was proved and that no model compared the English.
        """
        default = _file(dfy) if dfy else None
        if isinstance(claims, str):
            read = read_claims(_file(claims), dfy=default)
        else:
            read = parse_claims(claims, "claims", dfy=default)
        return _rendered(audit_claims(read, self.settings, only=only), format)

    def explain(
        self,
        file: File,
        names: Annotated[Sequence[str], Field(description="By default, every contract.")] = (),
        format: Format = "text",
    ) -> str:
        """Read Dafny contracts in literal English, and prove what they fail to say.

        Use it after writing a specification, to see whether it is the one that you meant.
        """
        return _rendered(explain_file(_file(file), names, self.settings), format)

    def guard(
        self,
        before: Annotated[str, Field(description="The path of the original file.")] = "",
        after: Annotated[str, Field(description="The path of the edited file.")] = "",
        base: Annotated[
            str, Field(description="Or a git revision, to compare the working tree with.")
        ] = "",
        paths: Annotated[Sequence[str], Field(description="With `base`: only these paths.")] = (),
        allow: Annotated[
            Literal["hints", "proofs", "specs"],
            Field(
                description="Invariants, asserts and decreases; any checked proof; "
                "or stronger contracts as well."
            ),
        ] = "proofs",
        format: Format = "text",
    ) -> str:
        """Check that an edit kept the code and the specification, assumes nothing, and verifies.

        Use it before you report that a proof is repaired. Give `before` and `after`, or `base`.
        """
        runner = self.settings.runner
        if base and not (before or after):
            verdict = check_working_tree(base, paths, allow=allow, runner=runner)
        elif before and after and not (base or paths):
            verdict = check_edit(_file(before), _file(after), allow=allow, runner=runner)
        else:
            raise InputError("give either `before` and `after`, or `base` with optional `paths`")
        if format == "json":
            return json.dumps(guard_report.as_data(verdict), indent=2)
        return guard_report.as_text(verdict, allow)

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


def _rendered(report: Report, format: str) -> str:
    """An error still carries the whole report, so that what was finished is not lost."""
    text = report.render(format)
    if Cause.INPUT in report.causes:
        raise InputError(text)
    if Cause.FAULT in report.causes:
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
