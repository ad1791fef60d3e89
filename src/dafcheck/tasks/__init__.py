"""The tasks: their rows, prompts and scores, as a benchmark and as a training reward."""

from typing import TYPE_CHECKING

from dafcheck.exports import lazily

if TYPE_CHECKING:
    from dafcheck.tasks.prompts import PROMPTS, user_message
    from dafcheck.tasks.submissions import score

__all__ = ["PROMPTS", "score", "user_message"]

__getattr__ = lazily(__name__, prompts=("PROMPTS", "user_message"), submissions=("score",))
