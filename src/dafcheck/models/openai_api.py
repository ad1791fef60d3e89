"""The `openai` backend: any server with chat completions, as vLLM, Ollama or LiteLLM."""

import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any

import openai
from openai.types.chat import ChatCompletionChunk

from dafcheck.models.backend import Reply, Request, Stop, Usage, model_id
from dafcheck.models.failures import (
    Permanent,
    stop_of,
    streamed,
)

STOPS = {"stop": Stop.END, "length": Stop.CUT_OFF, "content_filter": Stop.REFUSED}


@dataclass(frozen=True)
class ChatCompletions:
    client: openai.OpenAI

    def complete(self, request: Request) -> Reply:
        model = model_id("openai", request.model)
        send = partial(
            self.client.chat.completions.create,
            model=model,
            stream=True,
            stream_options={"include_usage": True},
            **self._options(request),
        )
        return streamed(openai, self.client.base_url, model, send, _gather)

    def _options(self, request: Request) -> dict[str, Any]:
        system = [{"role": "system", "content": request.system}] if request.system else []
        options: dict[str, Any] = {"messages": [*system, {"role": "user", "content": request.user}]}
        # No limit by default: a server refuses one that its model's context cannot hold.
        if request.max_tokens:
            # OpenAI's reasoning models take only the new name, and some servers only the old.
            official = self.client.base_url.host == "api.openai.com"
            options["max_completion_tokens" if official else "max_tokens"] = request.max_tokens
        if request.schema:
            schema = _inlined(request.schema, request.schema.get("$defs", {}))
            options["response_format"] = {
                "type": "json_schema",
                "json_schema": {"name": "reply", "schema": schema, "strict": True},
            }
        return options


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
    stop = stop_of(reason, STOPS)
    return Reply(refusal or "".join(pieces), Stop.REFUSED if refusal else stop, usage, model)


def connect_openai(base_url: str | None) -> ChatCompletions:
    base_url = base_url or os.environ.get("OPENAI_BASE_URL") or None
    key = os.environ.get("OPENAI_API_KEY", "").strip()
    if not key and not base_url:
        raise Permanent("openai: give --base-url for your server, or set OPENAI_API_KEY")
    # A local server needs no key, but the SDK insists on one.
    return ChatCompletions(openai.OpenAI(api_key=key or "none", base_url=base_url, max_retries=0))
