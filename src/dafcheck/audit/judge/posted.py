"""The requests that are already in the folder of the `files` backend, taken apart by claim.

A request's name depends on its whole batch and on the prompt. Found by claim, its answer still
counts after another audit, an edit or a release has batched the claims differently.
"""

from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

from dafcheck.audit.judge import transport
from dafcheck.audit.judge.answers import ItemAnswer
from dafcheck.audit.judge.store import Briefing, key_of
from dafcheck.audit.judge.transport import Invalid
from dafcheck.models.files import Files, reply_in


@dataclass(frozen=True)
class Posting[A: ItemAnswer]:
    """One claim in one request."""

    briefing: Briefing
    reply_file: Path
    answer: A | Invalid | None
    """None while the reply is awaited."""


def postings[A: ItemAnswer](
    files: Files, stage: str, answer: type[A], wanted: set[str]
) -> dict[str, list[Posting[A]]]:
    """The postings of one pass for the claims with these keys."""
    found: dict[str, list[Posting[A]]] = defaultdict(list)
    for request, reply_file in files.posted(stage) if wanted else ():
        system = request.system.rpartition("\n")[0]
        try:
            domain, items = transport.items_in(request.user)
            keys = {name: key_of(stage, request.model, domain, items[name]) for name in items}
            briefings = {name: Briefing.of(system, items[name]) for name in items}
        except (ValueError, LookupError, TypeError, AttributeError):
            continue  # A request that someone has damaged is posted again.
        if names := [name for name in items if keys[name] in wanted]:
            text = reply_in(reply_file)
            answers = transport.answers_in(text, answer, names) if text else {}
            for name in names:
                given = answers.get(name)
                given = given.located(reply_file, name) if isinstance(given, Invalid) else given
                found[keys[name]].append(Posting(briefings[name], reply_file, given))
    return found
