"""Which backend to use, and opening it. No SDK is imported until a model is really asked."""

import os
from dataclasses import dataclass
from pathlib import Path

from dafcheck.errors import Fault, InputError
from dafcheck.models.backend import TIERS, Backend, model_id
from dafcheck.models.failures import Permanent, one_line
from dafcheck.models.files import Files
from dafcheck.models.retry import Retrying
from dafcheck.text import listed

BACKENDS = ("none", "anthropic", "bedrock", "vertex", "openai", "claude-code", "files")
ANTHROPIC_KEYS = ("ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN")
SAMPLING = {
    "temperature": ("anthropic", "bedrock", "vertex", "openai", "files"),
    "seed": ("openai", "files"),
}
"""The backends that pass each setting on."""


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
    if access.base_url and not access.base_url.startswith(("http://", "https://")):
        raise InputError(f"--base-url {one_line(access.base_url)}: begin with http:// or https://")
    if access.name != "files":
        return Retrying(access.name, lambda: _connect(access))
    if access.replies is None:
        raise InputError("--backend files needs --replies DIR, the folder for requests and replies")
    return Files(access.replies)


def sent_id(access: Access, model: str) -> str:
    """The id by which the service is asked for a model. On Bedrock it depends on the region."""
    if access.name != "bedrock" or model not in TIERS:
        return model_id(access.name, model)
    try:
        from dafcheck.models.anthropic_api import bedrock_id, bedrock_region

        return bedrock_id(TIERS[model], bedrock_region(access.bedrock_region))
    except (ImportError, Fault):  # Nothing can be sent, and stored replies may still be replayed.
        return TIERS[model]


def _connect(access: Access) -> Backend:
    try:
        return _import_and_connect(access)
    except ImportError as error:
        raise Permanent(
            f"{access.name}: the package {error.name} is missing; "
            f"install it with: pip install 'dafcheck[{access.name}]'"
        ) from None


def _import_and_connect(access: Access) -> Backend:
    if access.name == "claude-code":
        from dafcheck.models.claude_code import connect_claude_code

        return connect_claude_code()
    if access.name == "openai":
        from dafcheck.models.openai_api import connect_openai

        return connect_openai(access.base_url)
    from dafcheck.models.anthropic_api import connect_anthropic, connect_bedrock, connect_vertex

    if access.name == "bedrock":
        return connect_bedrock(access.base_url, access.bedrock_region)
    if access.name == "vertex":
        return connect_vertex(access.base_url, access.vertex_project, access.vertex_region)
    return connect_anthropic(access.base_url)
