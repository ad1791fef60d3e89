"""What a model may be told about a claim."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Protocol

from dafcheck.audit.claims import Claim
from dafcheck.audit.examination import Examination
from dafcheck.audit.examples.example import Example
from dafcheck.audit.finding import Finding, Weakening
from dafcheck.audit.released import OldFinding
from dafcheck.dafny.contract import PLACEHOLDER, Contract

NEUTRAL_NAME = "Claim"


@dataclass(frozen=True)
class Statement:
    """All that the blind pass is given. It has no field that could hold a requirement."""

    code: str
    definitions: tuple[str, ...]

    @classmethod
    def of(cls, contracts: Sequence[Contract]) -> "Statement":
        """Several contracts that meet a requirement together are numbered."""
        codes = []
        definitions: dict[str, None] = {}
        for number, contract in enumerate(contracts, 1):
            name = f"{NEUTRAL_NAME}{number if contracts[1:] else ''}"
            while any(name in text for text in (contract.code, *dict(contract.definitions))):
                name += "_"
            codes.append(contract.code.replace(PLACEHOLDER, name))
            for qualified, text in contract.definitions:
                home = qualified.rpartition(".")[0]
                label = f"// in {home}\n" if home else ""
                definitions[label + text.replace(PLACEHOLDER, name)] = None
        return cls("\n\n".join(codes), tuple(definitions))


@dataclass(frozen=True)
class Question:
    requirement: str
    statement: Statement
    findings: tuple[str, ...] = ()
    """What Dafny has proved about the statement."""
    examples: tuple[str, ...] = ()
    """The examples that come with the requirement. They are part of a stored reply's key."""
    old_statement: Statement | None = None
    """What version 0.1.0 showed a model, unless that was wrong."""
    old_findings: tuple[OldFinding, ...] = ()
    """Those of the findings that it may have given."""
    builders: tuple[str, ...] = ()
    """How the objects that it is about are built, for a counter-example. It holds no contract."""


class Examined(Protocol):
    """The part of a `Dossier` that a question is made from. Its module imports this one."""

    @property
    def claim(self) -> Claim: ...
    @property
    def requirement(self) -> str: ...
    @property
    def contracts(self) -> Sequence[Contract]: ...
    @property
    def examinations(self) -> Sequence[Examination]: ...
    @property
    def findings(self) -> Sequence[Finding]: ...


def question_of(dossier: Examined) -> Question:
    """What the judge is told. The declaration's name could sway it, so that is left out."""
    told = tuple(_nameless(finding.message, dossier) for finding in dossier.findings)
    # A draft is not part of the requirement, so adding one outdates no reply and no waiver.
    accepted = (example for example in dossier.claim.examples if not example.draft)
    old = Statement.of([contract.released or contract for contract in dossier.contracts])
    was_wrong = any(contract.was_misprinted for contract in dossier.contracts)
    return Question(
        dossier.requirement,
        Statement.of(dossier.contracts),
        told,
        tuple(map(_told, accepted)),
        old_statement=None if was_wrong else old,
        old_findings=tuple(_old_findings(dossier)),
    )


def _told(example: Example) -> str:
    return json.dumps(example.to_json(), ensure_ascii=False, sort_keys=True)


def _old_findings(dossier: Examined) -> Iterator[OldFinding]:
    about: dict[Finding, int] = {}
    for number, examination in enumerate(dossier.examinations):
        about = dict.fromkeys(examination.findings, number) | about
    for finding in dossier.findings:
        if finding.released is not None:
            yield OldFinding(
                _nameless(finding.released, dossier),
                _nameless(finding.message, dossier),
                finding.probe,
                finding.level,
                finding.weakening is Weakening.WEAKENED_POSTCONDITION,
                about.get(finding, 0),
            )


def _nameless(message: str, dossier: Examined) -> str:
    for heading in (examination.heading for examination in dossier.examinations):
        for name in (heading.name, heading.name.rpartition(".")[2]):
            message = message.replace(f"`{name}`", f"`{NEUTRAL_NAME}`")
    return message
