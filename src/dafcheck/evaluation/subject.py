"""The declaration that is being probed."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from dafcheck.dafny.contract import definitions_of
from dafcheck.dafny.declaration import FUNCTIONS, Declaration
from dafcheck.dafny.logic import conjuncts
from dafcheck.dafny.program import Program
from dafcheck.dafny.syntax import Node
from dafcheck.dafny.vocabulary import Kind


@dataclass(frozen=True, eq=False)
class Subject:
    """A declaration whose contract is examined. It verifies, and so does all that it rests on."""

    program: Program
    declaration: Declaration
    proved: bool
    """False if it rests on an assumption. Then no probe may call it or borrow its proof."""
    shared: dict[object, Any] = field(default_factory=dict, repr=False)
    """What one probe has worked out and the others can use."""

    def once[T](self, work: Callable[["Subject"], T]) -> T:
        """What `work` makes of this subject. It runs once, and all probes share the result."""
        if work not in self.shared:
            self.shared[work] = work(self)
        result: T = self.shared[work]
        return result

    @cached_property
    def premises(self) -> list[Node]:
        return [part for clause in self.declaration.requires for part in conjuncts(clause)]

    @cached_property
    def conclusions(self) -> list[Node]:
        return [part for clause in self.declaration.ensures for part in conjuncts(clause)]

    @cached_property
    def definitions(self) -> list[Declaration]:
        """All that the contract reaches, nearest first."""
        return definitions_of(self.program, self.declaration)

    @cached_property
    def functions(self) -> list[Declaration]:
        """The user's functions with a body that the contract reaches, and itself if it is one."""
        reached = (self.declaration, *self.definitions)
        return [
            function
            for function in reached
            if function.kind in FUNCTIONS and function.body and not function.library
        ]

    def is_about_the_new_object(self, node: Node) -> bool:
        """A lemma beside a constructor has no `this`."""
        members = (self.declared(part) for part in node.walk() if part.kind == Kind.NAME)
        return self.declaration.kind == Kind.CONSTRUCTOR and (
            "this" in node.tokens or any(member and not member.static for member in members)
        )

    def declared(self, node: Node) -> Declaration | None:
        """The declaration that a node names or calls. For a constructor or field, its datatype."""
        named = node.target and not node.target.startswith("$")
        return self.program[node.target] if node.target and named else None

    def callee(self, node: Node) -> Declaration | None:
        """The function that this node is a call of."""
        declared = self.declared(node) if node.kind == Kind.CALL else None
        return declared if declared and declared.kind in FUNCTIONS else None
