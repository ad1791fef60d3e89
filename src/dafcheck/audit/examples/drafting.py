"""Having a model draft examples from the English and the signature alone."""

from collections.abc import Callable, Sequence
from string import Template

from dafcheck.audit.examples.blind import BlindClaim
from dafcheck.audit.examples.example import Example
from dafcheck.audit.examples.reply import RepliedExamples, prompt_text
from dafcheck.audit.judge.answers import ItemAnswer
from dafcheck.audit.judge.asking import Answered, Asker, Stage, Topic, Unanswered
from dafcheck.audit.judge.store import ReplyStore
from dafcheck.audit.judge.transport import ClaimItem
from dafcheck.models.choice import Access, open_backend
from dafcheck.models.client import Client
from dafcheck.models.files import Files
from dafcheck.storage.cache import Cache

MOST_DRAFTS = 5
"""For one claim. Someone has to read each."""
MOST_CLAIMS = 25
"""In one request, so that the reply stays well within a model's limit."""


class _Drafts(ItemAnswer):
    examples: RepliedExamples


def draft_examples(
    claims: Sequence[BlindClaim],
    access: Access,
    *,
    model: str,
    max_tokens: int | None = None,
    use_cache: bool = True,
    progress: Callable[[str, int, int], None] = lambda _stage, _done, _total: None,
) -> list[tuple[Example, ...] | Unanswered | None]:
    """The drafts for each claim, or why there are none. None means that there is no model."""
    # Whoever answers through files may be another model next time.
    cache = Cache.named("replies", enabled=use_cache and access.name != "files")
    store = ReplyStore(access.replies, cache, f"{access.name} {access.base_url}")
    backend = open_backend(access)
    client = Client(backend) if backend else None
    folder = backend if isinstance(backend, Files) else None
    asker = Asker(client, store, None, "Dafny", folder, max_tokens, progress)
    prompt = Template(prompt_text("draft")).substitute(
        notation=prompt_text("notation"), most=MOST_DRAFTS
    )
    stage = Stage("draft examples", model, prompt, _Drafts, MOST_CLAIMS)
    return [
        tuple(replied.example for replied in said.answer.examples[:MOST_DRAFTS])
        if isinstance(said, Answered)
        else said
        for said in asker.ask(stage, [Topic(_item(claim)) for claim in claims])
    ]


def _item(claim: BlindClaim) -> ClaimItem:
    told = {"requirement": claim.requirement, "code": claim.signature.text.split("\n")}
    return ClaimItem(told, claim.signature.types)
