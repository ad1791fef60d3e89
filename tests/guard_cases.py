"""Reads tests/guard/cases. A case is a sentence, the expected verdicts, and a diff:

    === a loop may gain an invariant
    hints=accepted proofs=accepted
    -a line that only the text before has
    +a line that only the text after has

A verdict is `accepted`, or the rule of the first violation.
"""

from dataclasses import dataclass
from pathlib import Path

FOLDER = Path(__file__).parent / "guard" / "cases"


@dataclass(frozen=True)
class Case:
    name: str
    expected: dict[str, str]
    before: str
    after: str


def sides(diff):
    lines = diff.splitlines(keepends=True)
    return tuple(
        "".join(line.removeprefix(own) for line in lines if not line.startswith(other))
        for own, other in ("-+", "+-")
    )


def read_cases(path):
    for block in path.read_text().split("=== ")[1:]:
        name, verdicts, diff = block.split("\n", 2)
        yield Case(name, dict(each.split("=") for each in verdicts.split()), *sides(diff))


def all_cases():
    return [case for path in sorted(FOLDER.glob("*.diff")) for case in read_cases(path)]
