"""The `openai` backend: any server with chat completions, as vLLM, Ollama or LiteLLM."""

import os
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import openai
from openai.types.chat import ChatCompletionChunk

from dafcheck.errors import Fault
from dafcheck.models.backend import Reply, Request, Stop, TooLong, Usage, model_id
from dafcheck.models.failures import Permanent, broken_stream, stop_of, streamed

STOPS = {
    "stop": Stop.END,
    "length": Stop.CUT_OFF,
    "repetition": Stop.CUT_OFF,
    "content_filter": Stop.REFUSED,
}
INTERRUPTIONS = ("abort", "error")
"""vLLM's reasons for a reply that the server itself broke off."""

FEWEST_KEPT = 1024
"""Ollama cuts a long prompt to half of its context, which is 2,048 tokens at the least."""
TOKENS_PER_PIECE = 0.7
"""A whole prompt has about one token for each piece or more, and a cut one under half as many."""
_PIECE = re.compile(r"[^\sA-Za-z0-9]?[A-Za-z]+|[0-9]{1,3}|[^\sA-Za-z0-9]+")
"""A word, a number or a run of signs. Tokenizers split text like this before they merge letters."""


@dataclass(frozen=True)
class ChatCompletions:
    client: openai.OpenAI
    _refusing_max_tokens: set[str] = field(default_factory=set)
    """The models that have asked for `max_completion_tokens`, as Azure's newer ones do."""

    def complete(self, request: Request) -> Reply:
        options = self._options(request)
        try:
            reply = self._send(request, options)
        except Fault as fault:
            wants_new_name = "max_completion_tokens" in str(fault) and "max_tokens" in options
            if type(fault) is not Fault or not wants_new_name:
                raise
            self._refusing_max_tokens.add(request.model)
            reply = self._send(request, self._options(request))
        _check_that_all_was_read(request, reply.usage.input)
        return reply

    def _send(self, request: Request, options: Mapping[str, Any]) -> Reply:
        model = model_id("openai", request.model)
        send = partial(
            self.client.chat.completions.create,
            model=model,
            stream=True,
            stream_options={"include_usage": True},
            **{**options, **request.sampling},
        )
        return streamed(openai, self.client.base_url, model, send, _gather)

    def _options(self, request: Request) -> dict[str, Any]:
        system = [{"role": "system", "content": request.system}] if request.system else []
        options: dict[str, Any] = {"messages": [*system, {"role": "user", "content": request.user}]}
        # No limit by default: a server refuses one that its model's context cannot hold.
        if request.max_tokens:
            # OpenAI's reasoning models take only the new name, and some servers only the old.
            official = self.client.base_url.host == "api.openai.com"
            new_name = official or request.model in self._refusing_max_tokens
            options["max_completion_tokens" if new_name else "max_tokens"] = request.max_tokens
        if request.schema:
            schema = _inlined(request.schema, request.schema.get("$defs", {}))
            options["response_format"] = {
                "type": "json_schema",
                "json_schema": {"name": "reply", "schema": schema, "strict": True},
            }
        return options


def _check_that_all_was_read(request: Request, tokens_read: int) -> None:
    """Ollama drops the front of a long prompt, and shows that only in its count of tokens."""
    pieces = len(_PIECE.findall(request.system)) + len(_PIECE.findall(request.user))
    if FEWEST_KEPT <= tokens_read < TOKENS_PER_PIECE * pieces:
        raise TooLong(
            f"the server read only {tokens_read:,} tokens of a prompt that has {pieces:,} or more; "
            "give the model a longer context (for Ollama, set OLLAMA_CONTEXT_LENGTH)"
        )


def _inlined(part: object, definitions: Mapping[str, Any]) -> Any:
    """A schema without `$ref`, which not every server follows."""
    if isinstance(part, list):
        return [_inlined(item, definitions) for item in part]
    if not isinstance(part, Mapping):
        return part
    target = definitions[part["$ref"].rpartition("/")[2]] if "$ref" in part else {}
    own = {k: _inlined(v, definitions) for k, v in part.items() if k not in ("$ref", "$defs")}
    return {**_inlined(target, definitions), **own} if target else own


def _gather(chunks: Iterable[ChatCompletionChunk], model: str) -> Reply:
    pieces, refusal, reason, usage = [], "", None, Usage()
    for chunk in chunks:
        model = chunk.model or model
        if chunk.usage:
            usage = Usage(chunk.usage.prompt_tokens or 0, chunk.usage.completion_tokens or 0)
        for choice in chunk.choices or ():
            reason = choice.finish_reason or reason
            if choice.delta:
                pieces.append(choice.delta.content or "")
                refusal += choice.delta.refusal or ""
    if reason in INTERRUPTIONS:
        raise broken_stream(f"the server gave the reason `{reason}`")
    stop = stop_of(reason, STOPS)
    return Reply(refusal or "".join(pieces), Stop.REFUSED if refusal else stop, usage, model)


def connect_openai(base_url: str | None) -> ChatCompletions:
    base_url = base_url or os.environ.get("OPENAI_BASE_URL") or None
    key = os.environ.get("OPENAI_API_KEY", "").strip()
    if not key and not base_url:
        raise Permanent("openai: give --base-url for your server, or set OPENAI_API_KEY")
    # A local server needs no key, but the SDK insists on one.
    return ChatCompletions(openai.OpenAI(api_key=key or "none", base_url=base_url, max_retries=0))
