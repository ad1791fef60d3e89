"""Having Dafny prove facts about concrete values.

A witness has no parameters and no `requires`, so nothing in it can be true vacuously.
"""

import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace

from dafcheck.dafny.logic import is_array
from dafcheck.dafny.syntax import Node
from dafcheck.dafny.writing import lemma_beside, parameter, text
from dafcheck.evaluation.samples import Case
from dafcheck.evaluation.subject import Subject
from dafcheck.evaluation.values import Value
from dafcheck.proving.attempt import Attempt


def witness(subject: Subject, label: str, case: Case, facts: Iterable[str]) -> Attempt:
    """That these expressions are true in this case."""
    return demonstration(subject, label, [*declared(case), *asserted(facts)], [case])


def demonstration(
    subject: Subject, label: str, statements: Iterable[str], cases: Iterable[Case]
) -> Attempt:
    """An attempt with these statements as its body, and `int` for each type parameter."""
    given = [item for case in cases for item in case.items()]
    body = list(statements)
    for generic in subject.declaration.generics:
        mention = re.compile(rf"(?<![\w.'\"]){re.escape(generic.name)}(?![\w'?\"])")
        body = [mention.sub("int", statement) for statement in body]
    draft = replace(lemma_beside(subject.declaration), body=tuple(body))
    if any(is_array(formal) for formal, _ in given):
        draft = replace(draft, keyword="method")
    return Attempt(draft, label)


def declared(case: Case) -> Iterator[str]:
    ghost = "ghost " if any(map(is_array, case)) else ""
    for formal, value in case.items():
        typed = parameter(formal).removeprefix("new ")
        if is_array(formal):
            yield f"var {typed} := {_allocation(formal, value)};"
        else:
            yield f"{ghost if value.needs else ''}var {typed} := {value.text};"
        yield from mentioned(formal, value)


def assigned(case: Case, in_place: Iterable[Node]) -> Iterator[str]:
    """New values for variables that are declared. The arrays `in_place` keep their identity."""
    for formal, value in case.items():
        if formal in in_place:
            cells = enumerate(value.elements)
            yield " ".join(f"{formal.name}[{at}] := {cell.text};" for at, cell in cells)
        else:
            written = _allocation(formal, value) if is_array(formal) else value.text
            yield f"{formal.name} := {written};"
        yield from mentioned(formal, value)


def mentioned(formal: Node, value: Value) -> Iterator[str]:
    """Z3 tries a quantifier only at the terms that it has been shown."""
    name, head = formal.name, formal.type.head if formal.type else ""
    if head in ("seq", "array"):
        facts = [f"{name}[{at}] == {cell.text}" for at, cell in enumerate(value.elements)]
        facts += [f"{name}[..] == {value.text}"] if head == "array" else []
    else:
        facts = [f"{element.text} in {name}" for element in value.elements]
    if facts and not any("=>" in fact for fact in facts):
        yield f"assert {' && '.join(facts)};"


def asserted(facts: Iterable[str]) -> list[str]:
    return [f"assert {fact};" for fact in facts]


def denied(node: Node, replacements: Mapping[Node, str] | None = None) -> str:
    return f"!({text(node, replacements)})"


def _allocation(formal: Node, value: Value) -> str:
    cells = ", ".join(element.text for element in value.elements)
    written = re.fullmatch(r"array\??\s*<(.*)>", parameter(formal).partition(": ")[2])
    return f"new {written[1] if written else ''}[] [{cells}]"
