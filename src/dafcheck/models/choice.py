"""Which backend to use, and opening it. No SDK is imported until a model is really asked."""

import os
import threading
from dataclasses import dataclass
from pathlib import Path

from dafcheck.errors import Fault, InputError
from dafcheck.models.backend import Backend, Reply, Request
from dafcheck.models.files import Files
from dafcheck.text import listed

BACKENDS = ("none", "anthropic", "bedrock", "vertex", "openai", "claude-code", "files")
ANTHROPIC_KEYS = ("ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN")


@dataclass(frozen=True)
class Access:
    """How to reach a model. What is None comes from the environment."""

    backend: str | None = None
    base_url: str | None = None
    replies: Path | None = None
    vertex_project: str | None = None
    vertex_region: str | None = None
    bedrock_region: str | None = None

    @property
    def name(self) -> str:
        """The backend asked for; else `anthropic` where its key is set, else `none`."""
        return self.backend or ("anthropic" if any(map(os.getenv, ANTHROPIC_KEYS)) else "none")


def open_backend(access: Access) -> Backend | None:
    """None for `none`. A missing SDK or key is noticed only by the first `complete`."""
    if access.name not in BACKENDS:
        raise InputError(f"there is no backend {access.name!r}; use {listed(BACKENDS, 'or')}")
    if access.name == "none":
        return None
    if access.name != "files":
        return _OnDemand(access)
    if access.replies is None:
        raise InputError("--backend files needs --replies DIR, the folder for requests and replies")
    return Files(access.replies)


class _OnDemand:
    """Connects at the first request, so that a replay of stored replies needs no SDK or key."""

    def __init__(self, access: Access) -> None:
        self._access = access
        self._lock = threading.Lock()
        self._backend: Backend | None = None

    def complete(self, request: Request) -> Reply:
        with self._lock:
            self._backend = self._backend or _connect(self._access)
        return self._backend.complete(request)


def _connect(access: Access) -> Backend:
    raise Fault(f"the {access.name} backend is not available")
