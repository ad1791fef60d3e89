"""One declaration in words: what it ranges over, what it assumes and what it promises."""

from collections.abc import Iterator

from dafcheck.dafny.declaration import ADDING_CLAUSES, FUNCTIONS, LEMMAS, METHODS, Declaration
from dafcheck.dafny.program import Program
from dafcheck.dafny.syntax import Node
from dafcheck.dafny.vocabulary import Kind, Role
from dafcheck.reading.nouns import (
    backquoted,
    named,
    quotation,
    type_noun,
    variable,
    with_article,
)
from dafcheck.reading.outline import (
    Outline,
    bulleted,
    conditional,
    headed,
    led,
    plain,
    stacked,
)
from dafcheck.reading.statements import Statements, state_of
from dafcheck.reading.terms import Phrases
from dafcheck.text import listed

_FIXPOINTS: dict[str, str] = {Kind.LEAST_PREDICATE: "least", Kind.GREATEST_PREDICATE: "greatest"}


class Reader:
    def __init__(self, program: Program, declaration: Declaration) -> None:
        self._program, self._declaration, self._node = program, declaration, declaration.node
        self._terms = Phrases(program, declaration)
        self._statements = Statements(self._terms)
        self._owner = self._terms.find(declaration.owner)
        own = (
            child.name.lstrip("@") for child in self._node.children if child.kind == Kind.ATTRIBUTE
        )
        around = (
            attribute.partition(" ")[0].lstrip("@")
            for attribute in declaration.enclosing_attributes
        )
        self._has_unwritten_clauses = bool(ADDING_CLAUSES & {*own, *around})

    def contract(self) -> Outline:
        kind = self._declaration.kind
        parts = self._lemma() if kind in LEMMAS else self._method() if kind in METHODS else None
        body = stacked([*(parts or self._function()), *self._caveat()])
        scope = [*self._type_parameters(), *self._receiver(), *self._parameters()]
        if kind.startswith("TwoState"):
            scope.append("earlier state")
        if kind in METHODS and not scope:
            scope.append("call")
        return headed(f"For {_each(scope)}", body) if scope else body

    def definition(self, name: str) -> Outline:
        """Under `name`, which tells it from the others that are listed."""
        if self._declaration.kind in FUNCTIONS:
            scope = [*self._receiver(), *self._parameters()]
            heading = self._call(name) + (f", for {_each(scope)}" if scope else "")
            return headed(heading, stacked([*self._function("it"), *self._caveat()]))
        if self._declaration.kind in (Kind.FIELD, Kind.CONSTANT):
            return self._field(named(name))
        generics = ", ".join(generic.name for generic in self._node.all(Role.GENERICS))
        return self._type(backquoted(f"{name}<{generics}>") if generics else named(name))

    def _type_parameters(self) -> list[str]:
        outer = self._owner.node.all(Role.GENERICS) if self._owner else ()
        return [
            f"type {quotation(generic)}" for generic in (*outer, *self._node.all(Role.GENERICS))
        ]

    def _receiver(self) -> list[str]:
        if (
            not self._owner
            or self._declaration.static
            or self._declaration.kind == Kind.CONSTRUCTOR
        ):
            return []
        word = "object" if self._owner.kind in (Kind.CLASS, Kind.TRAIT) else "value"
        return [f"{self._owner.node.name} (this {word})"]

    def _parameters(self) -> list[str]:
        return [variable(self._program, formal) for formal in self._node.all(Role.INPUTS)]

    def _clauses(self, keyword: Role) -> Outline | None:
        clauses = self._declaration.clauses(keyword)
        return self._statements.every(clauses) if clauses else None

    def _caveat(self) -> list[Outline]:
        caveat = plain("an attribute makes Dafny add clauses, which are not read here")
        return [caveat] if self._has_unwritten_clauses else []

    def _lemma(self) -> Iterator[Outline]:
        premise, claim = self._clauses(Role.REQUIRES), self._clauses(Role.ENSURES)
        claim = claim or plain("nothing is promised")
        yield conditional(premise, claim) if premise else claim

    def _method(self) -> Iterator[Outline]:
        if premise := self._clauses(Role.REQUIRES):
            yield led("a call is allowed only if", premise)
        if self._owner and self._declaration.kind == Kind.CONSTRUCTOR:
            yield plain(f"the call creates a new {self._owner.node.name} (this object)")
        if results := [
            with_article(variable(self._program, r)) for r in self._node.all(Role.OUTPUTS)
        ]:
            yield plain(f"the call returns {listed(results)}")
        yield from [] if self._has_unwritten_clauses else [self._frame()]
        if self._declaration.may_diverge:
            yield plain("the call may run forever")
        claim = self._clauses(Role.ENSURES)
        yield headed("when it returns", claim) if claim else plain("nothing else is promised")

    def _frame(self) -> Outline:
        frames = self._declaration.modifies
        states = [state_of(self._terms, frame, former=True) or quotation(frame) for frame in frames]
        if not states:
            return plain("the call changes no existing object")
        lead = "of what already exists, the call may change only"
        return bulleted(lead, map(plain, states)) if states[1:] else plain(f"{lead} {states[0]}")

    def _call(self, name: str) -> str:
        formals = ", ".join(formal.name for formal in self._declaration.inputs)
        return backquoted(f"{name}({formals})")

    def _function(self, subject: str = "") -> Iterator[Outline]:
        subject = subject or self._call(self._node.name)
        if premise := self._clauses(Role.REQUIRES):
            yield led(f"{subject} may be used only if", premise)
        for formal in self._node.all(Role.INPUTS):
            if default := formal.get(Role.DEFAULT):
                yield plain(f"{named(formal.name)}, if left out, is {self._terms.text(default)}")
        result, claim = self._node.get(Role.RESULT), self._clauses(Role.ENSURES)
        if result and claim:
            yield plain(f"{subject} gives {with_article(variable(self._program, result))}")
        elif self._node.type and (self._node.type.base or not self._declaration.body):
            yield plain(f"{subject} gives {with_article(type_noun(self._node.type))}")
        if claim:
            yield headed("this is promised", claim)
        yield self._body(subject)

    def _body(self, subject: str) -> Outline:
        if not (body := self._declaration.body):
            return plain(f"{subject} has no definition here")
        if self._terms.sort(self._node) != "bool":
            value = self._statements.value("the result is", body)
            return (
                headed("by definition", value) if value.lines[1:] else led("by definition,", value)
            )
        extreme = _FIXPOINTS.get(self._declaration.kind)
        lead = f"as the {extreme} solution of this rule, " if extreme else "by definition, "
        return headed(f"{lead}{subject} holds exactly when", self._statements.every([body]))

    def _field(self, name: str) -> Outline:
        if value := self._node.get(Role.DEFINITION):
            return plain(f"{name} is {self._terms.text(value)}")
        noun = with_article(type_noun(self._node.type))
        if not self._owner or self._declaration.static:
            return plain(f"{name} is a constant, {noun} whose value is not given")
        kind = "field" if self._declaration.kind == Kind.FIELD else "constant field"
        return plain(f"{name} is a {kind} of {self._owner.node.name}, {noun}")

    def _type(self, name: str) -> Outline:
        node = self._node
        if forms := [self._form(constructor) for constructor in node.all(Role.CONSTRUCTORS)]:
            if forms[1:]:
                return bulleted(f"{name} has these kinds of value", map(plain, forms))
            return plain(f"{name} has one kind of value: {forms[0]}")
        if (bound := node.get(Role.VARIABLE)) and (constraint := node.get(Role.CONSTRAINT)):
            heading = f"{name} is any {variable(self._program, bound)} for which"
            return headed(heading, self._statements.every([constraint]))
        if node.type:
            return plain(f"{name} is any {type_noun(node.type)}")
        return plain(f"{name} is {with_article(self._declaration.noun)}")

    def _form(self, constructor: Node) -> str:
        fields = [
            with_article(type_noun(field.type, field.name if ":" in field.tokens else ""))
            for field in constructor.all(Role.FIELDS)
        ]
        return constructor.name + (f", with {listed(fields)}" if fields else "")


def _each(nouns: list[str]) -> str:
    return listed([f"every {noun}" for noun in nouns])
