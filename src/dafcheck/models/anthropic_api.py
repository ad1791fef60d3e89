"""The `anthropic`, `bedrock` and `vertex` backends: three doors to the Messages API."""

import importlib
import os
import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import anthropic
from anthropic.types import RawMessageStreamEvent

from dafcheck.errors import Fault
from dafcheck.models.backend import MAX_TOKENS, TIERS, Reply, Request, Stop, Usage, model_id
from dafcheck.models.failures import (
    Permanent,
    one_line,
    stop_of,
    streamed,
)

STOPS = {
    "end_turn": Stop.END,
    "max_tokens": Stop.CUT_OFF,
    "model_context_window_exceeded": Stop.CUT_OFF,
    "refusal": Stop.REFUSED,
}
SCHEMA_NOT_MET = "schema_enforcement_failed"
"""Anthropic's advice is to discard such a reply and ask again, as we do for an empty one."""

BEDROCK_GEOGRAPHIES = {
    "us-gov-": "us-gov",
    **dict.fromkeys(("us-", "ca-"), "us"),
    "eu-": "eu",
    **dict.fromkeys(("ap-northeast-1", "ap-northeast-3"), "jp"),
    **dict.fromkeys(("ap-southeast-2", "ap-southeast-4"), "au"),
}
"""The prefix of a model's id, by how a region's name starts. It says where a request may go."""
_NO_STRUCTURED_OUTPUT = re.compile(
    r"output_config|structured output|compiled grammar", re.IGNORECASE
)


@dataclass(frozen=True)
class Messages:
    name: str
    client: anthropic.Anthropic | anthropic.AnthropicBedrock | anthropic.AnthropicVertex
    _unstructured: set[str] = field(default_factory=set)
    """The models that have refused structured output. For them the schema in the prompt must do."""

    def complete(self, request: Request) -> Reply:
        options = self._options(request)
        try:
            return self._send(request, options)
        except Fault as fault:
            refused = type(fault) is Fault and _NO_STRUCTURED_OUTPUT.search(str(fault))
            if not refused or "output_config" not in options:
                raise
            self._unstructured.add(request.model)
            return self._send(request, self._options(request))

    def _model(self, request: Request) -> str:
        if isinstance(self.client, anthropic.AnthropicBedrock) and request.model in TIERS:
            return bedrock_id(TIERS[request.model], self.client.aws_region)
        return model_id(self.name, request.model)

    def _send(self, request: Request, options: dict[str, Any]) -> Reply:
        model = self._model(request)
        send = partial(
            self.client.messages.create,
            model=model,
            max_tokens=request.max_tokens or MAX_TOKENS,
            messages=[{"role": "user", "content": request.user}],
            stream=True,
            **options,
        )
        try:
            return streamed(anthropic, self.client.base_url, model, send, _gather)
        except Fault:
            raise
        except Exception as error:
            # Cloud credentials are looked for only now, by libraries with errors of their own.
            raise Permanent(f"cannot sign in: {one_line(error)}") from None

    def _options(self, request: Request) -> dict[str, Any]:
        options: dict[str, Any] = {"system": request.system} if request.system else {}
        # The SDK has no such parameter, since only older models take one. None takes a seed.
        if "temperature" in request.sampling:
            options["extra_body"] = {"temperature": request.sampling["temperature"]}
        if request.schema and request.model not in self._unstructured:
            schema = anthropic.transform_schema(dict(request.schema))
            options["output_config"] = {"format": {"type": "json_schema", "schema": schema}}
        return options


def bedrock_id(model: str, region: str) -> str:
    for start, geography in BEDROCK_GEOGRAPHIES.items():
        if region.startswith(start):
            return f"{geography}.anthropic.{model}"
    raise Permanent(
        f"no id of {model} is known that keeps a request near {region}; name the model in full, "
        f"such as global.anthropic.{model}, which may be served from any region"
    )


def _gather(events: Iterable[RawMessageStreamEvent], model: str) -> Reply:
    reason: str | None = None
    pieces, read, written = [], 0, 0
    for event in events:
        if event.type == "message_start":
            model, usage = event.message.model or model, event.message.usage
            cached = (usage.cache_read_input_tokens or 0) + (usage.cache_creation_input_tokens or 0)
            read = (usage.input_tokens or 0) + cached
        elif event.type == "content_block_delta" and event.delta.type == "text_delta":
            pieces.append(event.delta.text)
        elif event.type == "message_delta":
            reason, written = event.delta.stop_reason, event.usage.output_tokens or 0
    if reason == SCHEMA_NOT_MET:
        return Reply("", Stop.END, Usage(read, written), model)
    return Reply("".join(pieces), stop_of(reason, STOPS), Usage(read, written), model)


def connect_anthropic(base_url: str | None) -> Messages:
    key, token = _setting("ANTHROPIC_API_KEY"), _setting("ANTHROPIC_AUTH_TOKEN")
    if not key and not token:
        raise Permanent("anthropic: there is no key; set ANTHROPIC_API_KEY")
    client = anthropic.Anthropic(api_key=key, auth_token=token, base_url=base_url, max_retries=0)
    return Messages("anthropic", client)


def connect_bedrock(base_url: str | None, region: str | None) -> Messages:
    region = bedrock_region(region)
    client = anthropic.AnthropicBedrock(aws_region=region, base_url=base_url, max_retries=0)
    return Messages("bedrock", client)


def bedrock_region(given: str | None) -> str:
    """The region given, else the environment's, else the AWS profile's."""
    boto3 = importlib.import_module("boto3")  # The SDK would miss it only in mid-request.
    profile_error = importlib.import_module("botocore.exceptions").BotoCoreError
    region = given or _setting("AWS_REGION", "AWS_DEFAULT_REGION")
    try:
        return region or boto3.Session().region_name or "us-east-1"
    except profile_error as error:
        raise Permanent(f"bedrock: cannot read the AWS profile: {one_line(error)}") from None


def connect_vertex(base_url: str | None, project: str | None, region: str | None) -> Messages:
    project = project or _setting("GOOGLE_CLOUD_PROJECT_ID", "ANTHROPIC_VERTEX_PROJECT_ID")
    if not project:
        raise Permanent(
            "vertex: there is no project; give --vertex-project or set GOOGLE_CLOUD_PROJECT_ID"
        )
    token = _setting("GOOGLE_OAUTH_ACCESS_TOKEN")
    if not token:
        importlib.import_module("google.auth")
    client = anthropic.AnthropicVertex(
        project_id=project,
        region=region or _setting("GOOGLE_CLOUD_REGION", "CLOUD_ML_REGION") or "global",
        access_token=token,
        base_url=base_url,
        max_retries=0,
    )
    return Messages("vertex", client)


def _setting(*names: str) -> str | None:
    """The first that is set. A key pasted into CI often ends in a new line."""
    return next(filter(None, (os.environ.get(name, "").strip() for name in names)), None)
