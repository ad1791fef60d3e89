"""What every backend takes and gives, and how each spells a model."""

import re
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from enum import StrEnum
from pathlib import Path
from typing import Any, Protocol

from dafcheck.errors import Fault

MAX_TOKENS = 64_000
"""For one reply, thinking included. Enough for a batch of 100 claims."""

TIERS = {"haiku": "claude-haiku-5-5", "sonnet": "claude-sonnet-5-5", "opus": "claude-opus-5-5"}
BEDROCK_TIERS = {tier: f"us.anthropic.{name}" for tier, name in TIERS.items()}
"""As stored answers name them. What is sent has the prefix of the user's own region."""


@dataclass(frozen=True)
class Request:
    stage: str
    """What it is for: `informalize`, `compare`, `single-prompt`, `naive` or `answer`."""
    model: str
    """A tier (`haiku`, `sonnet`, `opus`), which each backend spells in its own way, or an id."""
    system: str
    user: str
    schema: Mapping[str, Any] | None = None
    """A JSON schema for the reply. The prompt states it too, since not every backend can."""
    sample: int = 0
    """Tells apart requests that are otherwise the same."""
    max_tokens: int | None = None
    """None leaves it to the backend."""

    @property
    def sampling(self) -> dict[str, float]:
        """The `temperature` and the `seed`, as far as they are set."""
        return {}

    def sampled(self, *, temperature: float | None = None, seed: int | None = None) -> "Request":
        """This request with a temperature or a seed. Each is sent where the backend takes it."""
        if temperature is None and seed is None:
            return self
        given: dict[str, Any] = {"temperature": temperature, "seed": seed}
        return _SampledRequest(**asdict(self) | given)


@dataclass(frozen=True)
class _SampledRequest(Request):
    """A stored answer's key hashes every field of its request, so others must not have these."""

    temperature: float | None = None
    seed: int | None = None

    @property
    def sampling(self) -> dict[str, float]:
        given = {"temperature": self.temperature, "seed": self.seed}
        return {name: value for name, value in given.items() if value is not None}


class Stop(StrEnum):
    END = "end"
    CUT_OFF = "cut off"
    """It reached the token limit."""
    REFUSED = "refused"


@dataclass(frozen=True)
class Usage:
    input: int = 0
    output: int = 0

    def __add__(self, other: "Usage") -> "Usage":
        return Usage(self.input + other.input, self.output + other.output)


@dataclass(frozen=True)
class Reply:
    text: str
    stop: Stop
    usage: Usage
    model: str
    """The one that answered."""


class Awaited(Fault):
    """The request has been written to a folder, and its reply is not there yet."""

    @classmethod
    def at(cls, reply_file: Path) -> "Awaited":
        return cls(f"the reply is awaited in {reply_file}")


class TooLong(Fault):
    """The request does not fit in the model's context. A shorter one might."""


class Backend(Protocol):
    def complete(self, request: Request) -> Reply:
        """Safe under threads. It retries what is transient, and then raises `Fault`."""


def model_id(backend: str, model: str) -> str:
    """A tier's id. Any other id passes through, but for the date that Vertex sets off with `@`."""
    if backend == "bedrock":
        return BEDROCK_TIERS.get(model, model)
    if backend == "vertex":
        model = re.sub(r"^(claude-.+)-(\d{8})$", r"\1@\2", model)
    return TIERS.get(model, model)
