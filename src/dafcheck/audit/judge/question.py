"""What a model may be told about a claim."""

from collections.abc import Sequence
from dataclasses import dataclass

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
