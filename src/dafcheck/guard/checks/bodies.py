"""Under `code`: a body that changed was free to change, and Dafny really proves the new one."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache

from dafcheck.dafny.declaration import FUNCTIONS, LEMMAS, METHODS, Declaration
from dafcheck.dafny.source import Edit
from dafcheck.dafny.uses import reach
from dafcheck.dafny.vocabulary import Kind, Role
from dafcheck.guard.closure import ContractUses, closure, contracts_use_it, why_undescribed
from dafcheck.guard.reliance import feeders
from dafcheck.guard.resolved import ResolvedEdit
from dafcheck.guard.stubs import is_stub, is_unwritten
from dafcheck.guard.text.code_text import TAIL_RECURSION, is_new_test
from dafcheck.guard.text.proof_text import AXIOM, STEERING
from dafcheck.guard.violation import Rule, Violation
from dafcheck.proving.ending import Ending
from dafcheck.proving.exits import on_leaving
from dafcheck.proving.trial import try_edited
from dafcheck.trust.assumptions import Hatch, assumptions
from dafcheck.trust.bugs import self_call_under_let
from dafcheck.trust.hazards import hazards

_KEEP_A_BODY_CHECKED = (
    STEERING
    | TAIL_RECURSION
    | AXIOM
    | {"verify", "only", "opaque", "transparent", "test", "main", "print", "extern", "compile"}
    | {"timeLimit", "timeLimitMultiplier", "rlimit", "resource_limit", "concurrent", "nativeType"}
    | {"vcs_max_cost", "vcs_max_splits", "vcs_max_keep_going_splits", "disableNonlinearArithmetic"}
    | {"@Verify", "@VerifyOnly", "@Transparent", "@Test", "@Print", "@Extern", "@Compile"}
    | {"@TimeLimit", "@TimeLimitMultiplier", "@ResourceLimit", "@Concurrent", "@Induction"}
)
"""The old attributes under which a body may change. Dafny hands any other on to Boogie, where one
such as `{:inline}` can skip the proof. `{:verify false}` is found as an escape hatch."""
_DERIVING = frozenset({"autoReq", "@AutoRequires"})
"""With these, Dafny derives a function's `requires` from its body."""


def fixed_bodies(edit: ResolvedEdit) -> Iterator[Violation]:
    """A body may change if a contract describes it and no fixed text depends on it."""
    if not edit.terms.rules.frees_code:
        return
    reached = cache(lambda: closure(edit))
    only_tested = cache(lambda: _stubs_that_only_tests_fix(edit))
    uses = cache(lambda: ContractUses(edit))

    def advised(refusal: Violation, fixed: Declaration, reason: str) -> Violation:
        owners = uses().of(fixed) if fixed.kind in FUNCTIONS else []
        return _advised(edit, refusal, fixed, reason, owners)

    for declaration, change in edit.changed:
        if Role.BODY not in change.rewritten or edit.is_named(declaration):
            continue
        assert change.refusal_if_fixed
        if declaration.kind in LEMMAS and declaration.ensures:
            yield change.refusal_if_fixed
        elif cause := why_undescribed(edit, declaration):
            yield advised(change.refusal_if_fixed, declaration, cause)
        elif reason := declaration.kind in FUNCTIONS and _dependent(edit, declaration, reached()):
            refusal = replace(change.refusal_if_fixed, rule=Rule.SPEC_CHANGED)
            if declaration.name not in only_tested():
                yield advised(refusal, declaration, reason)
    for function in _new_meanings(edit):
        if reason := _dependent(edit, function, reached()):
            message = f"`{function.name}` has a new definition"
            yield advised(
                Violation(Rule.SPEC_CHANGED, message, function.location), function, reason
            )


def _stubs_that_only_tests_fix(edit: ResolvedEdit) -> dict[str, Declaration]:
    """The compiled function stubs that gained a body, and that only a test or `Main` reaches."""
    stubs = [
        declaration
        for declaration, change in edit.changed
        if declaration.kind in FUNCTIONS and not declaration.node.ghost
        if change.before and is_stub(change.before) and Role.BODY in change.rewritten
        if not edit.is_named(declaration)
    ]
    if not stubs:
        return {}
    reached, without_tests = closure(edit), closure(edit, through_methods=False)
    return {
        stub.name: stub
        for stub in stubs
        if stub.name in reached and not _dependent(edit, stub, without_tests)
    }


def tests_of_stubs(edit: ResolvedEdit) -> Iterator[Violation]:
    """A test that reaches a function stub must pass on its contract, whatever the new body is."""
    program, stubs = edit.program, _stubs_that_only_tests_fix(edit)
    if not stubs:
        return
    methods = (program[entry.name] for entry in program.index.values() if entry.kind in METHODS)
    tests = [
        method.name
        for method in methods
        if method.name not in edit.new_declarations and why_undescribed(edit, method)
        if not stubs.keys().isdisjoint(reach(program, [method.name], refinements=True))
    ]
    source = program.source()
    nodes = {stub.node.first: stub.node for stub in stubs.values()}.values()
    unwritten = [Edit(source.offsets[node[Role.BODY].first - 1], node.end, "") for node in nodes]
    trial = try_edited(program, {source: unwritten}, tests, resources=edit.terms.resource_limit)
    for test in (one for one in tests if trial.ending_of(one) is not Ending.PROVED):
        stub = next(stubs[one] for one in reach(program, [test], refinements=True) if one in stubs)
        refusal = Violation(Rule.SPEC_CHANGED, f"`{stub.name}` gained a body", stub.location)
        refusal = _advised(edit, refusal, stub, f"`{test}` does not verify with its contract alone")
        yield refusal.if_decided(trial.ending_of(test), f"`{test}` needs the body of `{stub.name}`")


def bodies_under_assumptions(edit: ResolvedEdit) -> Iterator[Violation]:
    """A body is fixed if an old assumption is applied to what it computes."""
    changes = {**edit.changed_elsewhere, **{d.name: change for d, change in edit.changed}}
    rewritten = [
        edit.program[name]
        for name, change in changes.items()
        if Role.BODY in change.rewritten and change.before and not is_unwritten(change.before)
    ]
    unnamed = [declaration for declaration in rewritten if not edit.is_named(declaration)]
    users = feeders(edit) if unnamed else {}
    for declaration in (one for one in unnamed if one.name in users):
        message = f"`{declaration.name}` has a new body"
        reason = f"`{users[declaration.name]}` makes an assumption after it has run"
        refusal = Violation(Rule.USES_ASSUMPTION, message, declaration.location)
        yield _advised(edit, refusal, declaration, reason)


def _advised(
    edit: ResolvedEdit,
    refusal: Violation,
    declaration: Declaration,
    reason: str,
    owners: Sequence[str] = (),
) -> Violation:
    """An agent reads this too, so it says whose choice the flag is.

    `owners` have the contracts that use the declaration, which is a better reason than any other.
    """
    name = declaration.name
    remedy = f"Only the specification's owner may free it, with `--implement {name}`"
    if owners:
        reason = contracts_use_it(owners)
        changed = "those contracts mean" if owners[1:] else "that contract means"
        remedy += f", and a new body then changes what {changed}"
    # A task has no owner who could give the flag.
    advice = f"`{name}` is fixed, since {reason}" + ("" if edit.terms.is_task else f". {remedy}")
    return replace(refusal, message=f"{refusal.message}; {advice}")


def _dependent(edit: ResolvedEdit, function: Declaration, reached: dict[str, str]) -> str | None:
    """Why fixed text may depend on a function's body, if it may."""
    if function.name in reached:
        return f"the meaning of `{reached[function.name]}` depends on it"
    if function.location.file != edit.file:
        return None  # The review of its own file answers for the files that nobody reads with it.
    if function.overrides and edit.program[function.overrides].location.file != edit.file:
        return f"any file that uses `{function.overrides}` may depend on it"
    if edit.file in edit.terms.included and not edit.terms.earlier:
        return "the files that include this one may depend on it"
    return None


def _new_meanings(edit: ResolvedEdit) -> Iterator[Declaration]:
    """The functions that newly override or complete an old one, or that another file rewrote."""
    program, new = edit.program, edit.new_declarations
    rewritten = {n for n, change in edit.changed_elsewhere.items() if Role.BODY in change.rewritten}
    for name in sorted(name for name in new | rewritten if program.index[name].kind in FUNCTIONS):
        function = program[name]
        bases = [base for base in (function.overrides, function.refines) if base]
        old_bases = [program[base] for base in bases if name in new and base not in new]
        if (old_bases or name in rewritten) and not any(map(edit.is_named, (function, *old_bases))):
            yield function


def unproved_code(edit: ResolvedEdit) -> Iterator[Violation]:
    """Nothing that the original left in or around a declaration may excuse its new code."""
    for declaration, change in edit.code:
        subject = f"Dafny would not really prove `{declaration.name}`"
        allowed = {Hatch.ONLY, *([Hatch.EXPECT] if declaration.name in edit.test_code else [])}
        allowed |= {Hatch.AXIOM, Hatch.DIVERGENCE} if change.before else set()
        for assumption in assumptions(edit.program, declaration):
            if assumption.hatch not in allowed:
                message = f"{subject}, because of {assumption.hatch.value}"
                yield Violation(Rule.ESCAPE_HATCH, message, assumption.location)
                break
        else:
            if reason := _excuse(edit, declaration):
                yield Violation(Rule.ESCAPE_HATCH, f"{subject}: {reason}", declaration.location)
        for hazard in hazards(edit.program, declaration, [self_call_under_let.BUG]):
            message = hazard.worded(hazard.bug.advice)
            yield Violation(Rule.VERIFIER_BUG, message, hazard.node.location)


def _excuse(edit: ResolvedEdit, declaration: Declaration) -> str | None:
    if edit.doubts.is_unchecked(declaration):
        return "an `{:only}` elsewhere in the file switches its verification off"
    for attribute in declaration.node.all(Role.ATTRIBUTES):
        if attribute.name not in _KEEP_A_BODY_CHECKED:
            return f"`{attribute.text}` is not known to leave it checked"
    change = edit.change_of(declaration)
    is_old_function = declaration.kind in FUNCTIONS and change and change.before
    if is_old_function and _DERIVING.intersection(declaration.enclosing_attributes):
        return "under `{:autoReq}`, its body decides its precondition"
    return None


def called_tests(edit: ResolvedEdit) -> Iterator[Violation]:
    """A test's `expect` is harmless only while nothing calls the test."""
    tests = {
        declaration.name
        for declaration, change in edit.code
        if is_new_test(change) and assumptions(edit.program, declaration)
    }
    for declaration, _ in edit.changed if tests else ():
        called = {use.name for use in declaration.uses}
        is_reachable = declaration.overrides or declaration.refines
        for name in sorted(tests & (called | {declaration.name} if is_reachable else called)):
            message = f"the test `{name}` has an `expect`, so nothing may call it"
            yield Violation(Rule.ESCAPE_HATCH, message, declaration.location)


def endless_bodies(edit: ResolvedEdit) -> Iterator[Violation]:
    """Under `decreases *`, a body that never returns meets any contract.

    Each exit gets an `assert false`, and a recursive call is taken not to return.
    """
    program, limit = edit.program, edit.terms.resource_limit
    for declaration, _ in edit.code:
        if not (declaration.may_diverge and (body := declaration.body)):
            continue
        edits = [
            node.preceded(" assume {:axiom} false; ")
            for node in body.walk()
            if any(value.target == declaration.name for value in node.all(Role.VALUES))
        ]
        exits = (node for node in body.walk() if node is body or node.kind == Kind.RETURN)
        edits += [one for node in exits for one in on_leaving(node, "assert false;")]
        trial = try_edited(program, {body.source: edits}, [declaration.name], resources=limit)
        if trial.ending is not Ending.UNPROVED:
            message = f"`{declaration.name}` never returns, so its contract says nothing"
            refusal = Violation(Rule.ESCAPE_HATCH, message, declaration.location)
            yield refusal.if_decided(trial.ending, f"`{declaration.name}` can return")
