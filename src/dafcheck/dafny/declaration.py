"""One declaration of a resolved program."""

from dataclasses import dataclass, field

from dafcheck.dafny.location import Location
from dafcheck.dafny.source import Source
from dafcheck.dafny.syntax import Node

LEMMAS = frozenset({"Lemma", "TwoStateLemma", "LeastLemma", "GreatestLemma"})
METHODS = frozenset({"Method", "Constructor"})
FUNCTIONS = frozenset(
    {"Function", "Predicate", "TwoStateFunction", "TwoStatePredicate"}
    | {"LeastPredicate", "GreatestPredicate"}
)
CALLABLES = LEMMAS | METHODS | FUNCTIONS
"""These are kinds of `Node`."""


@dataclass(frozen=True, slots=True)
class Use:
    name: str
    source: Source
    token: int


@dataclass(frozen=True, eq=False)
class Declaration:
    name: str
    """Qualified, and unique in its program. A constructor with no name is `Class.constructor`."""
    node: Node = field(repr=False)
    """With the clauses that it inherits through `refines`, and without a type's members."""
    noun: str
    """Dafny's word for it: `lemma`, `predicate`, `datatype`..."""
    module: str
    owner: str | None
    """The type that it is a member of."""
    static: bool
    abstract: bool
    """Whether its module is abstract."""
    inherited: bool
    """Whether it is a copy, made by `refines`, of a declaration in another module."""
    library: bool
    """Whether it comes from a library, which Dafny takes as verified."""
    refines: str | None
    overrides: str | None
    doc: str
    name_token: int
    enclosing_attributes: tuple[str, ...]
    """Those of the type and modules around it, as `extern` or `verify false`."""
    uses: tuple[Use, ...] = field(repr=False)
    """Every declaration that it names, or that Dafny supplies: the calls behind `:-`, default
    arguments, inferred types."""

    @property
    def kind(self) -> str:
        return self.node.kind

    @property
    def location(self) -> Location:
        return self.node.source.location(self.name_token)

    @property
    def body(self) -> Node | None:
        return self.node.get("Body")

    def clauses(self, keyword: str) -> tuple[Node, ...]:
        """The expressions of its `requires`, `ensures`, `modifies`, `reads` or `decreases`."""
        return tuple(each for clause in self.node.all(keyword) for each in clause.all("E"))
