"""The kinds of failure that call for different handling, and their one-line messages."""

import os
import re
from collections.abc import Callable, Mapping
from types import ModuleType
from typing import Any

from dafcheck.errors import Fault
from dafcheck.models.backend import Reply, Stop, TooLong

SECRETS = (
    "ANTHROPIC_API_KEY",
    "ANTHROPIC_AUTH_TOKEN",
    "AWS_ACCESS_KEY_ID",
    "AWS_BEARER_TOKEN_BEDROCK",
    "AWS_SECRET_ACCESS_KEY",
    "AWS_SESSION_TOKEN",
    "CLAUDE_CODE_OAUTH_TOKEN",
    "GOOGLE_OAUTH_ACCESS_TOKEN",
    "OPENAI_API_KEY",
)
SHORTEST_SECRET = 8
"""Local servers take keys such as `x`, and hiding each `x` would garble the message."""
LONGEST_MESSAGE = 400

_NO_MONEY = re.compile(r"insufficient_quota|credit balance is too low", re.IGNORECASE)
"""OpenAI says so with the status of a rate limit, and Anthropic with that of a bad request."""
_TOO_LONG = re.compile(
    r"context[ _](length|size|window|limit)|(prompt|input) is too long|maximum model length",
    re.IGNORECASE,
)
"""The services share no code for this, so their words must do."""


class Transient(Fault):
    """Worth another try: a rate limit, an overloaded server, a broken stream."""

    def __init__(self, message: str, wait: float | None = None) -> None:
        super().__init__(message)
        self.wait = wait
        """Seconds, if the server said how many."""


class Unreachable(Transient):
    """No connection was made."""


class Permanent(Fault):
    """Every request for this model would fail alike: a bad key, an unknown model, no SDK."""


def one_line(text: object) -> str:
    """What a server or an SDK said, without any key that it echoed."""
    line = str(text)
    for secret in (os.environ.get(name, "").strip() for name in SECRETS):
        if len(secret) >= SHORTEST_SECRET:
            line = line.replace(secret, "[hidden]")
    line = " ".join(re.sub(r"://[^/@\s]+@", "://[hidden]@", line).split())
    return line if len(line) <= LONGEST_MESSAGE else line[:LONGEST_MESSAGE] + "..."


def from_status(status: int, body: object, headers: Mapping[str, str], model: str) -> Fault:
    message = f"HTTP {status}: {one_line(_explanation(body))}"
    if status == 413:
        return TooLong(message)
    if (lasting := lasting_failure(body, message)) and (
        status != 429 or isinstance(lasting, Permanent)
    ):
        return lasting
    if status in (408, 409, 429) or status >= 500:
        return Transient(message, _seconds(headers.get("retry-after", "")))
    if status in (401, 402, 403):
        return Permanent(f"{message} (check the key and what it may use)")
    if status == 404:
        return Permanent(f"{message} (check the address, and that it serves the model {model})")
    return Fault(message)


def lasting_failure(body: object, message: str) -> Fault | None:
    """The failure that an error's words show, if trying again would not mend it."""
    if _NO_MONEY.search(str(body)):
        return Permanent(f"{message} (add credit to the account)")
    return TooLong(message) if _TOO_LONG.search(str(body)) else None


def broken_stream(cause: object = "it ended early") -> Transient:
    return Transient(f"the reply broke off: {one_line(getattr(cause, 'message', cause))}")


def streamed(
    sdk: ModuleType,
    address: object,
    model: str,
    send: Callable[[], Any],
    gather: Callable[[Any, str], Reply],
) -> Reply:
    """Send a request and gather its stream, with the SDK's errors turned into ours.

    Anthropic's SDK and OpenAI's give their errors the same names.
    """
    try:
        stream = send()
    except sdk.APIStatusError as error:
        raise from_status(error.status_code, error.body, error.response.headers, model) from None
    except sdk.APIConnectionError as error:
        cause = error.__cause__ or error
        raise Unreachable(one_line(f"no answer from {address}: {cause}")) from None
    except UnicodeError as error:
        raise Fault(f"cannot encode the request: {error}") from None
    with stream:
        try:
            return gather(stream, model)
        except Fault:
            raise
        except Exception as error:
            # A gateway may report an error inside a stream that it began with status 200.
            body = error.body if isinstance(error, sdk.APIError) else None
            if lasting := lasting_failure(body, one_line(_explanation(body))):
                raise lasting from None
            # The HTTP library, the SDK, the JSON parser and botocore each have their own errors.
            raise broken_stream(error) from None


def stop_of(reason: str | None, known: Mapping[str, Stop]) -> Stop:
    """What a stream's last reason means. A stream that gave none was broken off."""
    if reason is None:
        raise broken_stream()
    if reason not in known:
        raise Fault(f"the model stopped for an unexpected reason: {one_line(reason)}")
    return known[reason]


def _explanation(body: object) -> object:
    match body:
        # OpenRouter says only "Provider returned error", and keeps the provider's reason here.
        case {"message": message, "metadata": {"raw": reason}} if reason:
            return f"{message}: {_explanation(reason)}"
        case {"error": inner} | {"message": inner} | [inner]:
            return _explanation(inner)
    return body or "no reason given"


def _seconds(header: str) -> float | None:
    return float(header) if re.fullmatch(r"[0-9]+(\.[0-9]+)?", header) else None
