"""What a reader should know of a proof, though it is no escape hatch.

Some caveats are assumptions about the running program. The rest are attributes, options and kinds
of declaration that are not known to be harmless, so that a gap in these lists is never silent.
"""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from dafcheck.dafny.declaration import CALLABLES, FUNCTIONS, Declaration
from dafcheck.dafny.flags import switching_checks_off
from dafcheck.dafny.inputs import Origin
from dafcheck.dafny.location import Location
from dafcheck.dafny.program import Program
from dafcheck.dafny.project import Project
from dafcheck.dafny.source import Source
from dafcheck.dafny.syntax import Node
from dafcheck.dafny.vocabulary import Kind, Role
from dafcheck.storage.files import read_text
from dafcheck.trust.assumptions import HATCH_ATTRIBUTES, is_external, is_standard
from dafcheck.workers import runtime

EXTERNAL_CODE = "external-code"
"""The kind of the caveat for an `{:extern}`."""

UNKNOWN = "which is not known to leave every check on"

_HARMLESS_ATTRIBUTES = frozenset(
    # What Z3 is shown, and how it searches.
    {"trigger", "autotriggers", "matchingloop", "matchinglooprewrite", "weight", "fuel", "@Fuel"}
    | {"opaque", "transparent", "@Transparent", "no_inline", "induction", "inductionTrigger"}
    | {"autoRevealDependencies", "@AutoRevealDependencies", "@AutoRevealDependenciesAll"}
    | {"disableNonlinearArithmetic", "@DisableNonlinearArithmetic", "subsumption"}
    | {"z3ArithmeticSolver"}
    # How a proof is cut into batches, and their limits.
    | {"focus", "split", "split_here", "isolate", "isolate_assertions", "@IsolateAssertions"}
    | {"vcs_split_on_every_assert", "vcs_max_cost", "vcs_max_splits", "vcs_max_keep_going_splits"}
    | {"@VcsMaxCost", "@VcsMaxSplits", "@VcsMaxKeepGoingSplits", "priority", "@Priority"}
    | {"rlimit", "resource_limit", "@ResourceLimit", "timeLimit", "@TimeLimit"}
    | {"timeLimitMultiplier", "@TimeLimitMultiplier"}
    # Clauses and checks that Dafny adds, and verifies.
    | {"autocontracts", "@AutoContracts", "autoReq", "@AutoRequires", "abstemious"}
    | {"concurrent", "@Concurrent", "print", "@Print", "tailrecursion", "@TailRecursion"}
    # Syntax and messages. The parser drops `ignore`.
    | {"options", "@Options", "ignore", "error", "id", "captureState", "contradiction"}
    | {"nowarn", "warnShadowing"}
    # Compiling and testing. The missing body of an `extern` or a `synthesize` is a hatch.
    | {"extern", "synthesize", "@Synthesize", "compile", "@Compile", "main", "dummyImportMember"}
    | {"test", "@Test", "testEntry", "@TestEntry", "testInline", "@TestInline", "benchmarks"}
    | {"benchmarkTearDown", "rust_rc", "rust_erase", "rust_erased", "rust_cfg_test", "nativeType"}
    | {f"@Native{sign}Int{bits}" for sign in ("", "U") for bits in (8, 16, 32, 53, 64, 128)}
    | {"@NativeInt", "@NativeNone", "@NativeIntOrReal", "extern_extract"}
    # It acts only under `selective_checking`, which is a hatch.
    | {"start_checking_here"}
)
_TERMINATION = (
    "cross-module-termination",
    "the promise that no recursion runs through a trait and another module that implements it",
)
_CAVEAT_ATTRIBUTES = {
    **dict.fromkeys(
        ("termination", "AssumeCrossModuleTermination", "@AssumeCrossModuleTermination"),
        _TERMINATION,
    ),
    "assume_concurrent": ("concurrency", "the promise that a frame is safe to share among threads"),
}
_KNOWN_ATTRIBUTES = _HARMLESS_ATTRIBUTES | HATCH_ATTRIBUTES | _CAVEAT_ATTRIBUTES.keys()

_KNOWN_KINDS = frozenset(
    {*CALLABLES, Kind.ITERATOR, Kind.CONSTANT, Kind.FIELD, Kind.CLASS, Kind.TRAIT, Kind.DATATYPE}
    | {Kind.CODATATYPE, Kind.NEWTYPE, Kind.SUBSET_TYPE, Kind.TYPE_SYNONYM, Kind.ABSTRACT_TYPE}
)

_HARMLESS_OPTIONS = frozenset(
    # What Dafny prints or logs.
    {"verbose", "progress", "log-format", "log-level", "log-location", "performance-stats"}
    | {"json-diagnostics", "json-output", "show-hints", "show-snippets", "print-ranges"}
    | {"show-proof-obligation-expressions", "use-basename-for-filename", "extract-counterexample"}
    | {"print", "bprint", "pprint", "rprint", "sprint", "print-mode", "solver-log"}
    | {"verification-coverage-report", "no-timestamp-for-coverage-report", "analyze-proofs"}
    | {"warn-contradictory-assumptions", "warn-redundant-assumptions", "suggest-proof-refactoring"}
    | {"type-inference-trace", "type-system-debug", "check-source-location-consistency"}
    # What it compiles.
    | {"emit-uncompilable-code", "raw-pointers"}
    # dafcheck chooses for itself what is verified, and with which prelude and solver.
    | {"filter-symbol", "filter-position", "dont-verify-dependencies", "find-project"}
    | {"prelude", "plugin", "solver-path"}
)
"""Beside those that `dafny/flags.py` knows to leave every check on."""


@dataclass(frozen=True)
class Caveat:
    kind: str
    """Its name in reports."""
    phrase: str
    """It completes "the proof rests on"."""
    source: Source
    token: int
    is_known: bool = True
    """False where dafcheck cannot tell what it does to a proof."""


@dataclass(frozen=True)
class Option:
    name: str
    location: Location
    """Where a project file sets it, or else the first line of the program."""
    quote: str = ""


def caveats(declaration: Declaration) -> list[Caveat]:
    """Those in one declaration's own text. The standard library has none."""
    if is_standard(declaration):
        return []
    attributes = (node for node in declaration.node.walk() if node.kind == Kind.ATTRIBUTE)
    found = [caveat for attribute in attributes for caveat in _of_attribute(attribute)]
    here = (declaration.node.source, declaration.name_token)
    # The resolver adds attributes of its own to a type, with names that nobody can write.
    around = (text.removesuffix(" false") for text in declaration.enclosing_attributes)
    for name in dict.fromkeys(name for name in around if name[0].isalpha()):
        found += [_unknown_attribute(name, *here)] if _is_unknown(name) else []
    if declaration.kind not in _KNOWN_KINDS:
        phrase = f"a kind of declaration that dafcheck does not know ({declaration.noun})"
        found.append(Caveat("unknown-declaration", phrase, *here, is_known=False))
    if _is_replaced_when_run(declaration):
        phrase = "external code, which is taken to behave as it is declared"
        found.append(Caveat(EXTERNAL_CODE, phrase, *here))
    return found


def _of_attribute(attribute: Node) -> Iterator[Caveat]:
    place = (attribute.source, attribute.first)
    if attribute.name == "termination" and "false" not in attribute.tokens:
        return
    if attribute.name in _CAVEAT_ATTRIBUTES:
        yield Caveat(*_CAVEAT_ATTRIBUTES[attribute.name], *place)
    elif _is_unknown(attribute.name):
        yield _unknown_attribute(attribute.name, *place)


@cache
def _is_unknown(attribute: str) -> bool:
    """Anyone may make up an attribute, and one whose name is nowhere in Dafny does nothing."""
    if attribute in _KNOWN_ATTRIBUTES:
        return False
    with runtime.bridge("resolve") as session:
        return bool(session.Mentions(attribute.removeprefix("@")))


def _unknown_attribute(name: str, source: Source, token: int) -> Caveat:
    phrase = f"the attribute `{name}`, {UNKNOWN}"
    return Caveat("unknown-attribute", phrase, source, token, is_known=False)


def _is_replaced_when_run(declaration: Declaration) -> bool:
    """Whether a proof takes external code to be a pure function, or to keep to a contract."""
    is_marked = any(node.name == "extern" for node in declaration.node.all(Role.ATTRIBUTES))
    if declaration.kind not in CALLABLES or not is_external(declaration):
        return False
    contract = (*declaration.requires, *declaration.ensures, *declaration.outputs)
    says_something = declaration.kind in FUNCTIONS or contract
    return bool(says_something) and (is_marked or not declaration.body)


def doubtful_options(program: Program) -> list[Option]:
    """The options in force that are not Dafny's defaults, and are not known to be harmless."""
    changed = (
        name
        for name, values in program.inputs.options.items()
        if values != _defaults().get(name) and name not in _HARMLESS_OPTIONS
    )
    flags = switching_checks_off(f"--{name}" for name in changed)
    return [_option(program, flag.removeprefix("--")) for flag in flags]


@cache
def _defaults() -> Mapping[str, tuple[str, ...]]:
    return Program(Project.of_text("")).inputs.options


def _option(program: Program, name: str) -> Option:
    setting = re.compile(rf"""\s*(options\.)?["']?{re.escape(name)}["']?\s*=""")
    for file in program.inputs.files:
        if file.origin is Origin.OPTIONS and file.sha256:
            for number, line in enumerate(read_text(Path(file.path)).splitlines(), 1):
                if setting.match(line):
                    return Option(name, Location(file.path, number), line.strip())
    return Option(name, Location(program.project.root, 1))
