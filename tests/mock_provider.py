"""A loopback server that speaks the Anthropic, Vertex, Bedrock and OpenAI wire formats.

    with MockProvider(lambda system, user, schema: '{"match": true}') as mock:
        cli("audit", "claims.json", *mock.flags("vertex"), env=mock.environment("vertex"))
        assert mock.requests[0].model == "claude-haiku-5-5"

`answer` returns the reply's text, or one of the faults below. It is called from many threads.
"""

import base64
import json
import os
import struct
import threading
import zlib
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote

KEY = "dummy-key-for-the-mock"
CREDENTIALS = {
    "anthropic": {"ANTHROPIC_API_KEY": KEY},
    "bedrock": {
        "AWS_ACCESS_KEY_ID": "DUMMYKEYID",
        "AWS_SECRET_ACCESS_KEY": KEY,
        "AWS_CONFIG_FILE": os.devnull,
        "AWS_SHARED_CREDENTIALS_FILE": os.devnull,
        "AWS_EC2_METADATA_DISABLED": "true",
    },
    "vertex": {"GOOGLE_OAUTH_ACCESS_TOKEN": KEY, "GOOGLE_CLOUD_PROJECT_ID": "dummy-project"},
    "openai": {"OPENAI_API_KEY": KEY},
}
"""With these set, no client looks for cloud credentials."""
INPUT_TOKENS, OUTPUT_TOKENS = 100, 20
"""What every reply claims to have used."""


@dataclass(frozen=True)
class Status:
    """An HTTP error. 429 is a rate limit. It asks for a retry at once, to keep tests short."""

    code: int
    message: str = "scripted failure"
    retry_after: float = 0
    more: dict | None = None
    """Further fields of the error."""


@dataclass(frozen=True)
class Ended:
    """A reply with a stop reason, or a count of the tokens read, of the test's choosing."""

    text: str
    reason: str
    read: int = INPUT_TOKENS


@dataclass(frozen=True)
class Refusal:
    text: str = ""


@dataclass(frozen=True)
class CutOff:
    text: str = '{"unfinished'


@dataclass(frozen=True)
class Dropped:
    """After some text: the connection is `lost`, the stream `ends` cleanly, or an `error` event."""

    how: str = "lost"
    text: str = "half a rep"


@dataclass(frozen=True)
class Received:
    path: str
    headers: dict
    body: dict
    model: str
    system: str
    user: str
    schema: dict | None
    """None where the request enforced none."""


def in_turn(*answers):
    """An `answer` that gives these in order, and then the last for ever."""
    left = list(answers)
    return lambda *_: left.pop(0) if len(left) > 1 else left[0]


class MockProvider:
    def __init__(self, answer):
        self.answer = answer
        self.requests = []
        self._server = _Server(("127.0.0.1", 0), _Handler)
        self._server.provider = self
        self.url = f"http://127.0.0.1:{self._server.server_port}"

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self._server.shutdown()
        self._server.server_close()

    def flags(self, backend="anthropic"):
        return ["--backend", backend, "--base-url", self.url]

    def environment(self, backend="anthropic"):
        """Dummy credentials, and this server's address for the commands that have no flag."""
        prefix = {"bedrock": "anthropic_bedrock", "vertex": "anthropic_vertex"}.get(
            backend, backend
        )
        return CREDENTIALS[backend] | {f"{prefix.upper()}_BASE_URL": self.url}


class _Server(ThreadingHTTPServer):
    request_queue_size = 128


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def log_message(self, *_):
        pass

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["content-length"])))
        headers = {name.lower(): value for name, value in self.headers.items()}
        received = _read(unquote(self.path), headers, body)
        self.server.provider.requests.append(received)
        answer = self.server.provider.answer(received.system, received.user, received.schema)
        if isinstance(answer, Status):
            error = {"type": "error", "error": {"type": "api_error", "message": answer.message}}
            error["error"] |= answer.more or {}
            retry = {"retry-after": str(answer.retry_after)}
            self._send(answer.code, "application/json", json.dumps(error).encode(), retry)
        else:
            self._send(200, *_stream(received, answer), lost=getattr(answer, "how", "") == "lost")

    def _send(self, code, kind, data, headers=None, lost=False):
        self.send_response(code)
        # A body shorter than promised is how a client sees a lost connection.
        fixed = {"content-type": kind, "content-length": len(data) + lost, "connection": "close"}
        for name, value in (fixed | (headers or {})).items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(data)


def _read(path, headers, body):
    def said(role):
        return "".join(each["content"] for each in body["messages"] if each["role"] == role)

    model = body.get("model") or (
        path.removeprefix("/model/").rpartition("/")[0]
        if path.startswith("/model/")
        else path.rpartition("/models/")[2].rpartition(":")[0]
    )
    form = body.get("output_config", {}).get("format", {})
    schema = (form or body.get("response_format", {}).get("json_schema", {})).get("schema")
    system = body.get("system", said("system"))
    return Received(path, headers, body, model, system, said("user"), schema)


def _stream(received, answer):
    if received.path.endswith("/chat/completions"):
        lines = [f"data: {chunk}\n\n" for chunk in _chat_chunks(received.model, answer)]
        return "text/event-stream", "".join(lines).encode()
    events = list(_message_events(received.model, answer))
    if received.path.endswith("/invoke-with-response-stream"):
        return "application/vnd.amazon.eventstream", b"".join(map(_aws_frame, events))
    lines = [f"event: {event['type']}\ndata: {json.dumps(event)}\n\n" for event in events]
    return "text/event-stream", "".join(lines).encode()


def _halves(answer):
    text = answer if isinstance(answer, str) else answer.text
    return text[: len(text) // 2], text[len(text) // 2 :]


def _message_events(model, answer):
    usage = {"input_tokens": INPUT_TOKENS, "output_tokens": 1}
    message = {"id": "msg_1", "type": "message", "role": "assistant", "content": []}
    yield {"type": "message_start", "message": message | {"model": model, "usage": usage}}
    yield from _block(0, "thinking", ["Let me see."])
    yield from _block(1, "text", _halves(answer))
    if isinstance(answer, Dropped):
        if answer.how == "error":
            yield {"type": "error", "error": {"type": "overloaded_error", "message": "Overloaded"}}
        return
    reason = {Refusal: "refusal", CutOff: "max_tokens"}.get(type(answer), "end_turn")
    reason = answer.reason if isinstance(answer, Ended) else reason
    delta = {"stop_reason": reason, "stop_sequence": None}
    yield {"type": "message_delta", "delta": delta, "usage": {"output_tokens": OUTPUT_TOKENS}}
    yield {"type": "message_stop"}


def _block(index, kind, pieces):
    yield {"type": "content_block_start", "index": index, "content_block": {"type": kind, kind: ""}}
    for piece in pieces:
        delta = {"type": f"{kind}_delta", kind: piece}
        yield {"type": "content_block_delta", "index": index, "delta": delta}
    yield {"type": "content_block_stop", "index": index}


def _aws_frame(event):
    if event["type"] == "error":
        names = {":message-type": "exception", ":exception-type": "modelStreamErrorException"}
        content = {"message": event["error"]["message"]}
    else:
        names = {":message-type": "event", ":event-type": "chunk"}
        content = {"bytes": base64.b64encode(json.dumps(event).encode()).decode()}
    headers = b"".join(
        bytes([len(name)]) + name.encode() + struct.pack(">BH", 7, len(value)) + value.encode()
        for name, value in (names | {":content-type": "application/json"}).items()
    )
    payload = json.dumps(content).encode()
    prelude = struct.pack(">II", 16 + len(headers) + len(payload), len(headers))
    frame = prelude + struct.pack(">I", zlib.crc32(prelude)) + headers + payload
    return frame + struct.pack(">I", zlib.crc32(frame))


def _chat_chunks(model, answer):
    def chunk(choices, **more):
        head = {"id": "chat_1", "object": "chat.completion.chunk", "created": 0, "model": model}
        return json.dumps(head | {"choices": choices} | more)

    for piece in _halves(answer):
        yield chunk([{"index": 0, "delta": {"content": piece}, "finish_reason": None}])
    if isinstance(answer, Dropped):
        if answer.how == "error":
            yield json.dumps({"error": {"message": "Overloaded"}})
        return
    delta = {"refusal": "I cannot help with that."} if isinstance(answer, Refusal) else {}
    reason = "length" if isinstance(answer, CutOff) else "stop"
    reason, read = getattr(answer, "reason", reason), getattr(answer, "read", INPUT_TOKENS)
    yield chunk([{"index": 0, "delta": delta, "finish_reason": reason}])
    yield chunk([], usage={"prompt_tokens": read, "completion_tokens": OUTPUT_TOKENS})
    yield "[DONE]"
