"""What a model may be told about a claim."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

from dafcheck.audit.examination import Examination
from dafcheck.audit.finding import Finding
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


class Examined(Protocol):
    """The part of a `Dossier` that a question is made from. Its module imports this one."""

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
    return Question(dossier.requirement, Statement.of(dossier.contracts), told)


def _nameless(message: str, dossier: Examined) -> str:
    for heading in (examination.heading for examination in dossier.examinations):
        for name in (heading.name, heading.name.rpartition(".")[2]):
            message = message.replace(f"`{name}`", f"`{NEUTRAL_NAME}`")
    return message
