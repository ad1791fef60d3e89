"""All that is needed to recognise the replies and waivers of format 1, from version 0.1.0.

Users have committed those, so nothing here may give another result for the same input. That
version's prompts are in `released_prompts.toml`. Its findings come from `Finding.released`, and
its printed contracts from `Contract.released`.
"""

import re
import tomllib
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from itertools import chain, combinations, islice
from string import Template
from typing import Any

from dafcheck.audit.finding import Finding, Level
from dafcheck.dafny.contract import Contract, contract_of
from dafcheck.dafny.declaration import LEMMAS, METHODS, Declaration
from dafcheck.dafny.program import Program
from dafcheck.dafny.syntax import Node
from dafcheck.dafny.vocabulary import Kind
from dafcheck.storage.cache import digest

MOST_GUESSES = 400
"""At one claim's list of findings. Each costs a hash and a look into the folder."""

_DECISIVE = ("trust", "impossible-premise", "tautology", "hollow-definition")
"""The probes that ran first, in the order of their findings. A defect skipped the others."""
_PROBES = (
    *_DECISIVE,
    *("ignored-argument", "pinned-parameter", "droppable-guard", "dead-case", "tighter-bound"),
    *("narrow-type", "unread-field", "lazy-body", "second-answer", "unique-result"),
)
_TOLERATED = re.compile(r"may rest on|external code|left for an implementation|`decreases \*`")
"""The wordings of `trust` that were warnings."""
_READING = ("naturalLanguage", "preconditions", "postcondition", "scope", "strength", "confidence")
_COMMENT_OR_SPACE = re.compile(r"""(@"[^"]*"|"(?:\\.|[^"\\])*"|'\\?.')|//.*|/\*.*?\*/|\s""")


@dataclass(frozen=True)
class OldFinding:
    """A finding of today, as version 0.1.0 may have told it to a model."""

    message: str
    """In that version's words."""
    today: str
    probe: str
    level: Level
    """Today's, which may be lower than it was."""
    weakens_conclusion: bool
    declaration: int
    """Which of the claim's declarations it is about."""


type _Listed = tuple[OldFinding, ...]


@cache
def prompt(stage: str, language: str) -> str:
    """The system prompt of one pass, without its schema."""
    texts = tomllib.loads(files(__package__).joinpath("released_prompts.toml").read_text("utf-8"))
    parts = {part: texts[part] for part in ("input", "standard", "reply")}
    return Template(Template(texts[stage]).safe_substitute(parts)).substitute(language=language)


def reply_keys(
    stage: str,
    model: str,
    language: str,
    domain: str | None,
    fields: Mapping[str, Any],
    definitions: Sequence[str],
    findings: Sequence[OldFinding],
) -> Iterator[tuple[str, tuple[str, ...]]]:
    """The keys under which a reply may be, likeliest first, each with the findings that it saw."""
    setting = digest(stage, model, prompt(stage, language), domain)
    told = {name: fields[name] for name in ("code", "requirement") if name in fields}
    if "requirement" not in told:
        yield digest(setting, told, definitions), ()
        return
    if reading := fields.get("blindReading"):
        told["blindReading"] = {name: reading[name] for name in _READING}
    for listed in _likely_lists(findings):
        messages = [finding.message for finding in listed]
        key = digest(setting, told | {"findings": messages}, definitions)
        yield key, tuple(finding.today for finding in listed)


def _likely_lists(findings: Sequence[OldFinding]) -> Iterator[_Listed]:
    """The lists that these findings may have made then, with the fewest changes first.

    Findings were listed by level, so one that has been demoted stood elsewhere. A probe that now
    finds more cannot tell which of its findings it had then.
    """
    levels = [_likely_level(finding) for finding in findings]
    kinds: dict[object, list[int]] = {}
    for number, finding in enumerate(findings):
        kinds.setdefault((finding.probe, finding.level, levels[number]), []).append(number)
    later = [number for number, finding in enumerate(findings) if finding.probe not in _DECISIVE]
    changes: list[dict[int, Level | None]] = [
        *(dict.fromkeys(kind, level) for kind in kinds.values() for level in (None, *Level)),
        dict.fromkeys(later),
        *(dict.fromkeys([number]) for number in range(len(findings))),
    ]
    useful = {
        tuple(change.items()): change
        for change in changes
        if any(levels[number] is not level for number, level in change.items())
    }
    guesses = chain.from_iterable(combinations(useful.values(), count) for count in range(4))
    seen: set[_Listed] = set()
    for guess in (*islice(guesses, MOST_GUESSES), (dict.fromkeys(range(len(findings))),)):
        then: dict[int, Level | None] = dict(enumerate(levels))
        for change in guess:
            then |= change
        places = {n: _place(findings[n], level) for n, level in then.items() if level}
        listed = tuple(findings[n] for n in sorted(places, key=places.__getitem__))
        if listed not in seen:
            seen.add(listed)
            yield listed


def _likely_level(finding: OldFinding) -> Level:
    if finding.probe != "trust":
        return finding.level
    return Level.WARNING if _TOLERATED.search(finding.message) else Level.DEFECT


def _place(finding: OldFinding, level: Level) -> tuple[int, int, float, int]:
    """By level, declaration and probe. Those of `trust` came nearest first."""
    rank: float = _PROBES.index(finding.probe) if finding.probe in _PROBES else len(_PROBES)
    if finding.probe == "dead-case" and finding.weakens_conclusion:
        rank = _PROBES.index("pinned-parameter") - 0.5
    steps = (", through ", " -> ", "rests on the contract of `")
    distance = sum(map(finding.message.count, steps)) if finding.probe == "trust" else 0
    return list(Level).index(level), finding.declaration, rank, distance


def waiver_fingerprint(requirement: str, contracts: Iterable[Contract]) -> str:
    """A hash of the words of a requirement, its contracts and their definitions."""
    return digest([requirement.split(), *chain.from_iterable(map(_words, contracts))])[:32]


def assumption_hash(program: Program, assumed: Iterable[tuple[Declaration, Node | None]]) -> str:
    """A hash of the assumptions on one line: each is a statement, or its holder's contract."""
    texts: list[object] = []
    for holder, statement in assumed:
        if statement is None:
            texts.append(_words(contract_of(program, holder)))
            continue
        patterns = [node for node in statement.walk() if node.kind == Kind.NAME_PATTERN]
        used = {
            use.name
            for use in holder.uses
            if statement.holds(use.source, use.token)
            and program[use.name].kind not in LEMMAS | METHODS
            and not (
                program[use.name].kind == Kind.CONSTANT
                and any(pattern.holds(use.source, use.token) for pattern in patterns)
            )
        }
        meant = [_words(contract_of(program, program[name])) for name in sorted(used)]
        texts += [statement.tokens, meant]
    return digest(texts)[:12]


def is_label_of(label: str, defect: Finding, assumed: str) -> bool:
    """Whether an entry of `covers` names this defect, whose `assumption_hash` is given.

    The entry quotes a line, and outlives a change to the comments or the spacing of that line.
    """
    probe, _, quote = label.partition(": ")
    if assumed and not quote.endswith(ending := f" #{assumed}"):
        return False
    quote = quote.removesuffix(ending) if assumed else quote
    then, now = (_COMMENT_OR_SPACE.sub(r"\1", " ".join(q.split())) for q in (quote, defect.quote))
    return probe == defect.probe and then == now


def _words(contract: Contract) -> list[list[str]]:
    printed = contract.released or contract
    return [text.split() for text in (printed.code, *dict(printed.definitions).values())]
