"""One declaration of a resolved program."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from dafcheck.dafny.location import Location
from dafcheck.dafny.source import Source
from dafcheck.dafny.syntax import Node
from dafcheck.dafny.vocabulary import Kind, Role

LEMMAS = frozenset({Kind.LEMMA, Kind.TWO_STATE_LEMMA, Kind.LEAST_LEMMA, Kind.GREATEST_LEMMA})
METHODS = frozenset({Kind.METHOD, Kind.CONSTRUCTOR})
FUNCTIONS = frozenset(
    {Kind.FUNCTION, Kind.PREDICATE, Kind.TWO_STATE_FUNCTION, Kind.TWO_STATE_PREDICATE}
    | {Kind.LEAST_PREDICATE, Kind.GREATEST_PREDICATE}
)
CALLABLES = LEMMAS | METHODS | FUNCTIONS
"""These are kinds of `Node`."""
ADDING_CLAUSES = frozenset({"autocontracts", "AutoContracts", "autoReq", "AutoRequires"})
"""The attributes under which Dafny gives a contract clauses that nobody wrote."""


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
    imported: str | None
    """For a copy that an abstract import made, the declaration that it stands for."""
    overridden_by: Sequence[str] = field(repr=False)
    refined_by: Sequence[str] = field(repr=False)
    implied: Sequence[str] = field(repr=False)
    """What its proof can depend on without a `Use`: the type of `this`, the bounds of its type
    parameters, the fields in its frames, what it reveals, and a constructor's fields."""
    type_arguments: Sequence[tuple[str | None, str]] = field(repr=False)
    """Each generic member that it uses, with each declared type in that use's type arguments."""
    enclosing_attributes: tuple[str, ...]
    """Those of the type and modules around it, as `extern` or `verify false`."""
    uses: tuple[Use, ...] = field(repr=False)
    """Every declaration that it names, or that Dafny supplies: the calls behind `:-`, default
    arguments, inferred types. `dafny/uses.py` adds the other ways to rest on a declaration."""

    @property
    def kind(self) -> str:
        return self.node.kind

    @property
    def location(self) -> Location:
        return self.node.source.location(self.name_token)

    @property
    def body(self) -> Node | None:
        return self.node.get(Role.BODY)

    @property
    def inputs(self) -> tuple[Node, ...]:
        return self.node.all(Role.INPUTS)

    @property
    def outputs(self) -> tuple[Node, ...]:
        return self.node.all(Role.OUTPUTS)

    @property
    def generics(self) -> tuple[Node, ...]:
        return self.node.all(Role.GENERICS)

    @property
    def requires(self) -> tuple[Node, ...]:
        return self.clauses(Role.REQUIRES)

    @property
    def ensures(self) -> tuple[Node, ...]:
        return self.clauses(Role.ENSURES)

    @property
    def modifies(self) -> tuple[Node, ...]:
        return self.clauses(Role.MODIFIES)

    @property
    def is_plain_lemma(self) -> bool:
        """Whether it is a lemma about one state that returns nothing."""
        return self.kind == Kind.LEMMA and not self.outputs

    @property
    def record_fields(self) -> tuple[Node, ...]:
        """The named fields of a datatype that has one constructor. Anything else has none."""
        constructors = self.node.all(Role.CONSTRUCTORS)
        fields = constructors[0].all(Role.FIELDS) if len(constructors) == 1 else ()
        return tuple(formal for formal in fields if ":" in formal.tokens)

    @property
    def may_diverge(self) -> bool:
        """Whether its signature says `decreases *`."""
        return any(clause.gives_up_termination for clause in self.node.children)

    def clauses(self, keyword: Role) -> tuple[Node, ...]:
        """The expressions of its `requires`, `ensures`, `modifies`, `reads` or `decreases`."""
        return tuple(part for clause in self.node.all(keyword) for part in clause.all(Role.INNER))
