"""Whether a method's contract allows only one outcome for each input."""

from dataclasses import replace

from dafcheck.dafny.declaration import Declaration
from dafcheck.dafny.logic import bare, is_array
from dafcheck.dafny.program import Program
from dafcheck.dafny.vocabulary import Kind
from dafcheck.dafny.writing import Draft, call, contract_like, fresh_name


def two_calls_agree(program: Program, method: Declaration) -> Draft | None:
    """A method that calls this one, puts the state back, calls it again, and compares.

    It compares every result, ghost ones too, and all that the method may modify. It is None where
    that cannot be listed: the frame may hold only arrays that are parameters, and `this`.
    """
    places = _places(program, method)
    if places is None or method.may_diverge:
        return None
    index = fresh_name(method, "index")
    stem = fresh_name(method, "dafcheckValue")
    first, second = ([f"{stem}{run}{n}" for n in range(len(method.outputs))] for run in "AB")
    kept = [(place, f"{stem}Before{n}", f"{stem}After{n}") for n, place in enumerate(places)]

    def called(results: list[str]) -> str:
        return (f"var {', '.join(results)} := " if results else "") + f"{call(method)};"

    def restored(place: str, saved: str) -> str:
        if (array := place.removesuffix("[..]")) == place:
            return f"{place} := {saved};"
        cells = f"forall {index} | 0 <= {index} < {array}.Length"
        return f"{cells} {{ {array}[{index}] := {saved}[{index}]; }} assert {place} == {saved};"

    # Two new arrays with the same cells are one outcome, unless other results could alias them.
    by_cells = sum(map(is_array, method.outputs)) == 1
    agreements = [
        f"assert {one} == {other} || "
        f"(fresh({one}) && fresh@{stem}Again({other}) && {one}[..] == {other}[..]);"
        if by_cells and is_array(result)
        else f"assert {one} == {other};"
        for result, one, other in zip(method.outputs, first, second, strict=True)
    ]
    body = (
        *(f"var {before} := {place};" for place, before, _ in kept),
        called(first),
        *(f"var {after} := {place};" for place, _, after in kept),
        *(restored(place, before) for place, before, _ in kept),
        f"label {stem}Again: assert true;",
        called(second),
        *(f"assert {place} == {after};" for place, _, after in kept),
        *agreements,
    )
    return replace(contract_like(method), results=(), ensures=(), body=body)


def _places(program: Program, method: Declaration) -> list[str] | None:
    """An expression for each part of the state that it may modify."""
    arrays = {formal.target for formal in method.inputs if is_array(formal)}
    places: list[str] = []
    for frame in method.modifies:
        framed = bare(frame.children[0]) if frame.children and "`" not in frame.tokens else None
        if framed and framed.kind == Kind.NAME and framed.target in arrays:
            places.append(f"{framed.name}[..]")
        elif frame.tokens == ("this",) and (fields := _fields(program, method)) is not None:
            places += [f"this.{field}" for field in fields]
        else:
            return None
    return list(dict.fromkeys(places))


def _fields(program: Program, method: Declaration) -> list[str] | None:
    """The mutable fields of its class, or None if a trait or a refinement could bring more."""
    owner = program[method.owner] if method.owner else None
    if not owner or owner.kind != Kind.CLASS or owner.abstract or "extends" in owner.node.tokens:
        return None
    fields = (program[entry.name] for entry in program.index.values() if entry.kind == Kind.FIELD)
    return [field.node.name for field in fields if field.owner == owner.name]
