"""The six tasks: their rows, prompts and scores, as a benchmark and as a training reward."""

import importlib
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from dafcheck.tasks.checker import score
    from dafcheck.tasks.prompts import PROMPTS, user_message

__all__ = ["PROMPTS", "score", "user_message"]

_HOMES = {"PROMPTS": "prompts", "user_message": "prompts", "score": "checker"}


def __getattr__(name: str) -> object:
    """Every Dafny worker imports this package, and needs none of these."""
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module(f"{__name__}.{_HOMES[name]}"), name)
