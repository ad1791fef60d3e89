"""The scorer as a reward for TRL and veRL. Neither is imported; see docs/rewards.md."""

import json
from collections.abc import Mapping, Sequence
from typing import Any

from dafcheck.errors import Fault, InputError
from dafcheck.tasks.submissions import Submission, score, shared_queue

__all__ = ["compute_score", "trl_reward"]

_COLUMNS = ("task", "modified_input", "output")

type Completion = str | Sequence[Mapping[str, Any]]


def trl_reward(
    prompts: object = None,
    completions: Sequence[Completion] = (),
    *,
    allow: str = "hints",
    scheduler: str | None = None,
    cache: bool = True,
    **columns: Any,
) -> list[float | None]:
    """1 or 0 for each completion, or None where dafcheck itself failed, which TRL leaves out."""
    for name in _COLUMNS:
        if name not in columns:
            advice = "keep it in the data set, and leave `remove_unused_columns` false"
            raise InputError(f"the column `{name}` is missing: {advice}")
        if len(columns[name]) != len(completions):
            found = f"{len(columns[name])} values for {len(completions)} completions"
            raise InputError(f"the column `{name}` has {found}")
    submissions = [
        Submission.of({name: columns[name][n] for name in _COLUMNS}, _text(completion), allow)
        for n, completion in enumerate(completions)
    ]
    queue = shared_queue(scheduler, cache)
    return [verdict.result().reward for verdict in queue.start_all(submissions)]


def compute_score(
    data_source: object,
    solution_str: str,
    ground_truth: str | Mapping[str, Any],
    extra_info: Mapping[str, Any] | None = None,
    *,
    allow: str = "hints",
    scheduler: str | None = None,
    cache: bool = True,
    fault_score: float | None = None,
    **_others: object,
) -> dict[str, float | str]:
    """`score`, `acc` and `outcome`, for a row that `tasks build --verl` wrote.

    veRL has no way to leave a sample out, so a fault raises `Fault` unless `fault_score` is given.
    """
    row = _row(ground_truth, extra_info)
    found = score(row, solution_str, allow=allow, scheduler=scheduler, cache=cache)
    reward = fault_score if found.reward is None else found.reward
    if reward is None:
        raise Fault(f"an answer could not be scored: {found.reason}")
    return {"score": float(reward), "acc": float(found.passed), "outcome": found.outcome.value}


def _text(completion: Completion) -> str:
    """What the model said last. A tool's message is not the model's answer."""
    if isinstance(completion, str):
        return completion
    said = [message for message in completion if message.get("role", "assistant") == "assistant"]
    content = (said[-1].get("content") if said else None) or ""
    if isinstance(content, str):
        return content
    return "".join(part.get("text") or "" for part in content if part.get("type") == "text")


def _row(truth: str | Mapping[str, Any], extra: Mapping[str, Any] | None) -> Mapping[str, Any]:
    """A ground truth is the row, or its `output` with the other fields in `extra_info`."""
    if not isinstance(truth, str):
        return truth
    try:
        row: Mapping[str, Any] = json.loads(truth)
    except ValueError:
        return {**(extra or {}), "output": truth}
    return row
