"""Drafting claims from doc comments, duvet comments, documents of requirements and mappings."""

import os
import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import Path
from typing import Any

from dafcheck.audit.claims import Claim, read_claims
from dafcheck.audit.contracts import heading_of
from dafcheck.audit.dossiers import readable_survey
from dafcheck.audit.drift import claim_for
from dafcheck.audit.examination import Heading
from dafcheck.audit.ignores import IGNORE
from dafcheck.audit.lookup import Lookup
from dafcheck.audit.requirements import (
    Requirement,
    duvet_requirements,
    on_one_line,
    read_requirements,
)
from dafcheck.audit.settings import Settings
from dafcheck.audit.sources import files_in
from dafcheck.dafny.declaration import CALLABLES, FUNCTIONS, Declaration
from dafcheck.dafny.program import Program
from dafcheck.dafny.project import Project
from dafcheck.dafny.vocabulary import Role
from dafcheck.errors import Fault, InputError
from dafcheck.storage.files import read_text
from dafcheck.text import listed

LEAST_OVERLAP = 0.6
"""The share of a requirement's words that a claim needs, to be taken for a rewording of it."""

type _Citation = tuple[str | None, int | None]
"""The declaration and the `ensures` clause that a duvet comment is about, if it has them."""


@dataclass
class Draft:
    """Claims that are to be written to a file."""

    claims: list[Claim] = field(default_factory=list)
    guessed: list[Claim] = field(default_factory=list)
    """Those that were linked to a requirement because their English resembles it."""


def draft_claims(paths: Sequence[Path], document: Path | None, settings: Settings) -> Draft:
    """The claims of these Dafny files, folders and claims files, and those of the document.

    Without a comment a requirement is empty, which an audit refuses. English made from the
    contract would always match it, and so would pass for a check while checking nothing.
    """
    requirements = read_requirements(document) if document else []
    if document and not requirements:
        raise InputError(
            f"{document}: no requirement was found in it; write each as `- REQ-1: text` in "
            "Markdown, or with an `id` and a `text` in YAML"
        )
    files = (file for path in paths for file in (files_in(path) if path.is_dir() else [path]))
    draft, commented, sources = Draft(), [], []
    for file in {file.resolve(): file for file in files}.values():
        if file.suffix.lower() == ".json":
            draft.claims += read_claims(file).claims
        elif file.suffix.lower() in (".md", ".yaml", ".yml"):
            raise InputError(
                f"{file}: this is not Dafny; name a document of requirements with --from"
            )
        else:
            quoted, from_comments = _claims_of_source(file, settings)
            draft.claims += quoted if document else quoted + from_comments
            commented += from_comments
            sources.append(file)
    if document:
        definitions = (claim for file in sources for claim in _commented_functions(file, settings))
        _add_document(draft, document.resolve(), requirements, commented, definitions)
    if not draft.claims:
        raise InputError(
            f"{listed(map(str, paths))}: no lemma, method or function has a contract, "
            "so there is nothing to claim"
        )
    return draft


def _claims_of_source(file: Path, settings: Settings) -> tuple[list[Claim], list[Claim]]:
    """A claim for each duvet comment of a Dafny file, and one for each contract that has none."""
    survey = readable_survey(file, settings)
    quotes, citations = duvet_requirements(read_text(file)), []
    if quotes:
        lines = [quote.line for quote in quotes]
        citations = settings.runner.submit(_citations, survey.project, lines).result()
    claims: dict[tuple[str, str], dict[object, Claim]] = {}
    for quote, (name, clause) in zip(quotes, citations, strict=True):
        claim = _claim_for(quote, file.resolve())
        if name and not quote.trusted and not quote.planned:
            claim = replace(claim, lemma_name=name, file=file, clause=clause)
        claims.setdefault((quote.id, quote.text), {})[claim.names, claim.clause] = claim
    cited = {name for name, _ in citations}
    uncited = (heading for heading in survey.headings or () if heading.short_name not in cited)
    return (
        [claim for alike in claims.values() for claim in _most_exact(list(alike.values()))],
        [Claim(_comment_of(heading), heading.short_name, file) for heading in uncited],
    )


def _commented_functions(file: Path, settings: Settings) -> list[Claim]:
    """A claim for each function with a comment. Its body says something, even with no contract."""
    project = readable_survey(file, settings).project
    headings = settings.runner.submit(_function_headings, project).result()
    return [Claim(_comment_of(one), one.short_name, file) for one in headings if one.doc]


def _function_headings(project: Project) -> list[Heading]:
    """A job."""
    program = _resolved(project)
    lookup = Lookup(program)
    return [heading_of(lookup, one) for one in _own_callables(program) if one.kind in FUNCTIONS]


def _resolved(project: Project) -> Program:
    program = Program(project)
    if not program.resolve():
        raise Fault("the program changed while it was being read")
    return program


def _own_callables(program: Program) -> list[Declaration]:
    """Those that are written in the program's root file, in order."""
    root = program.project.root
    own = (e for e in program.index.values() if e.kind in CALLABLES and e.file == root)
    declared = (program[entry.name] for entry in own)
    return sorted((d for d in declared if not d.inherited), key=lambda d: d.node.first)


def _most_exact(claims: list[Claim]) -> list[Claim]:
    """Of the claims for one quotation. People quote it at its clause, and again in the code."""
    return [c for c in claims if c.clause] or [c for c in claims if c.names] or claims


def _comment_of(heading: Heading) -> str:
    return on_one_line(IGNORE.sub("", heading.doc))


def _citations(project: Project, lines: Sequence[int]) -> list[_Citation]:
    """A job that finds what the comment on each of these lines stands in, or just before."""
    program = _resolved(project)
    lookup, source, declarations = Lookup(program), program.source(), _own_callables(program)
    starts = [declaration.node.first for declaration in declarations]
    citations: list[_Citation] = []
    for token in (bisect_left(source.lines, line) for line in lines):
        before = bisect_right(starts, token)
        around = declarations[before - 1] if before else None
        if around and around.node.holds(source, token) and _promises(around):
            clauses = enumerate(around.node.all(Role.ENSURES), start=1)
            number = next((n for n, clause in clauses if clause.holds(source, token)), None)
            citations.append((lookup.shortest_name(around), number))
        else:
            citations.append((None, None))
    return citations


def _promises(declaration: Declaration) -> bool:
    """A function's body is part of what it says, but a method says only its clauses."""
    return bool(declaration.ensures or declaration.requires or declaration.kind in FUNCTIONS)


def _add_document(
    draft: Draft,
    document: Path,
    requirements: Sequence[Requirement],
    commented: Iterable[Claim],
    definitions: Iterable[Claim],
) -> None:
    """Links the draft's claims to the document, and adds a claim for each requirement left.

    `definitions` are read only for a requirement that no contract's comment mentions.
    """
    by_text = {requirement.text: requirement for requirement in requirements}
    by_id = {requirement.id: requirement for requirement in requirements if requirement.has_own_id}
    unsourced = {n: claim for n, claim in enumerate(draft.claims) if not claim.source}
    links = {
        n: found
        for n, claim in unsourced.items()
        if (found := by_id.get(claim.id or "") or by_text.get(on_one_line(claim.requirement)))
    }
    cited = {c.source.id for c in draft.claims if c.source and c.source.file == document}
    taken = {*links.values(), *(by_id[key] for key in cited if key in by_id)}
    left = [requirement for requirement in requirements if requirement not in taken]
    unlinked = {n: claim for n, claim in unsourced.items() if n not in links and not claim.id}
    guesses = dict(_rewordings(unlinked, left))
    for number, requirement in (links | guesses).items():
        claim, linked = draft.claims[number], _claim_for(requirement, document)
        draft.claims[number] = replace(claim, id=claim.id or linked.id, source=linked.source)
    draft.guessed = [draft.claims[number] for number in sorted(guesses)]
    of_contracts, of_definitions = _mentions(commented), cache(lambda: _mentions(definitions))
    taken.update(guesses.values())
    for requirement in (requirement for requirement in left if requirement not in taken):
        claim = _claim_for(requirement, document)
        meeting = _meeting(requirement, of_contracts) or _meeting(requirement, of_definitions())
        by_file: dict[Path | None, list[str]] = {}
        for meets in meeting:
            by_file.setdefault(meets.file, []).extend(meets.names)
        draft.claims += [
            replace(
                claim, lemma_name=tuple(names) if names[1:] else names[0], file=file, trusted=""
            )
            for file, names in by_file.items()
        ] or [claim]


def _mentions(commented: Iterable[Claim]) -> dict[str, list[Claim]]:
    """The claims, by the whole of their comments and by each word that could be an id."""
    mentions: dict[str, list[Claim]] = {}
    for claim in commented:
        for key in {claim.requirement, *re.findall(r"\w+(?:[-.]\w+)*", claim.requirement)}:
            mentions.setdefault(key, []).append(claim)
    return mentions


def _meeting(requirement: Requirement, mentions: dict[str, list[Claim]]) -> list[Claim]:
    is_telling = requirement.has_own_id and not requirement.id[0].isdigit()
    by_id = mentions.get(requirement.id) if is_telling else None
    return by_id or mentions.get(requirement.text, [])


def _rewordings(
    claims: dict[int, Claim], requirements: Sequence[Requirement]
) -> Iterator[tuple[int, Requirement]]:
    """Pairs claims with the requirements that they resemble, the closest first.

    A wrong guess cannot pass unseen, since the audit reports each such claim as drifted.
    """
    words = {number: _words(claim.requirement) for number, claim in claims.items()}
    overlaps = [
        (overlap, number, place)
        for place, wanted in enumerate(_words(requirement.text) for requirement in requirements)
        for number in words
        if (overlap := len(wanted & words[number]) / max(len(wanted), 1)) >= LEAST_OVERLAP
    ]
    paired = set()
    for _, number, place in sorted(overlaps, reverse=True):
        if number in words and place not in paired:
            del words[number]
            paired.add(place)
            yield number, requirements[place]


def _words(text: str) -> set[str]:
    return set(re.findall(r"\w+", text.lower()))


def _claim_for(requirement: Requirement, document: Path) -> Claim:
    return replace(claim_for(requirement, document), trusted=requirement.trusted)


def entry_of(claim: Claim, folder: Path) -> dict[str, Any]:
    """The claim as it is written in a claims file that is kept in `folder`."""

    def relative(path: Path) -> str:
        return Path(os.path.relpath(path.resolve(), folder.resolve())).as_posix()

    names = list(claim.names) if isinstance(claim.lemma_name, tuple) else claim.lemma_name
    optional = {
        "file": claim.file and relative(claim.file),
        "dafnyCode": claim.code,
        "clause": claim.clause and {"ensures": claim.clause},
        "source": claim.source and {"file": relative(claim.source.file), "id": claim.source.id},
        "trusted": claim.trusted and {"reason": claim.trusted},
    }
    entry = {"id": claim.id} if claim.id else {}
    ours = {"requirement": claim.requirement, "lemmaName": names}
    return {**entry, **claim.written, **ours, **{k: v for k, v in optional.items() if v}}
