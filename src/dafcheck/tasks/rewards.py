"""dafcheck's scorer as a reward for TRL and veRL. Neither is imported; see docs/rewards.md.

This file also stands alone. Given `server=`, it needs only Python 3.10 and the standard library,
so it can be copied into a trainer's image. `dafcheck serve` hands it out at `/rewards.py`.
"""

import difflib
import functools
import http.client
import json
import logging
import math
import os
import random
import time
import warnings
from collections.abc import Callable, Iterator, Mapping, Sequence, Sized
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from typing import Any, NamedTuple
from urllib.parse import urlsplit

try:
    from dafcheck.errors import Fault, InputError
except ImportError:

    class Fault(Exception):  # type: ignore[no-redef]
        """The work could not be finished, through no fault of its input. Never a verdict."""

    class InputError(Exception):  # type: ignore[no-redef]
        """Bad usage or input."""


__all__ = ["compute_score", "trl_reward"]

TOKEN_VARIABLE = "DAFCHECK_TOKEN"
"""The token is no keyword, since trainers write their settings to logs."""
ROW_FIELDS = ("task", "modified_input", "output", "library")
"""Those that a verdict can depend on."""
REWARDED_OUTCOMES = (
    *("passed", "no-code", "invalid", "unfaithful"),
    *("unverified", "timeout", "weaker-spec"),
)
PATIENCE = 600.0
"""Seconds to wait for a server that is away. That allows for a container's restart."""
REPLY_SECONDS = 900.0
"""After this a request is sent again. The server does not repeat work that is under way."""
REQUEST_ANSWERS, REQUEST_BYTES = 256, 8 << 20
"""A larger batch is sent in parts, each well within the server's limits."""
REQUESTS_AT_ONCE = 4
LONGEST_PAUSE = 2.0

logger = logging.getLogger("dafcheck.rewards")

_Completion = str | Sequence[Mapping[str, Any]]


class _Sample(NamedTuple):
    row: Mapping[str, Any]
    answer: str | list[str]
    """A reply, or each of the model's turns in a conversation."""


class _Verdict(NamedTuple):
    outcome: str
    reason: str


class _Options(NamedTuple):
    """The keywords that both rewards take."""

    allow: str = "hints"
    outcome_rewards: Mapping[str, float] | None = None
    fault_score: float | None = None
    server: str | None = None
    patience: float = PATIENCE
    jobs: int | None = None
    scheduler: str | None = None
    cache: bool = True
    resource_factor: float | None = None


def trl_reward(
    prompts: object = None,
    completions: Sequence[_Completion] = (),
    *,
    allow: str = "hints",
    outcome_rewards: Mapping[str, float] | None = None,
    fault_score: float | None = None,
    server: str | None = None,
    patience: float = PATIENCE,
    jobs: int | None = None,
    scheduler: str | None = None,
    cache: bool = True,
    resource_factor: float | None = None,
    **columns: Any,
) -> list[float | None]:
    """Each completion's reward, which is 1 or 0 unless `outcome_rewards` says otherwise.

    It is None for a row of another data set, and, with a warning, where dafcheck itself failed.
    """
    options = _Options(
        allow,
        outcome_rewards,
        fault_score,
        server,
        patience,
        jobs,
        scheduler,
        cache,
        resource_factor,
    )
    _require_list("completions", completions)
    _warn_of_typos([name for name, value in columns.items() if not isinstance(value, list)])
    samples = {
        position: _Sample(row, _turns(completions[position]))
        for position, row in enumerate(_rows_in(columns, len(completions)))
        if row["task"] and row["modified_input"]
    }
    rewards: list[float | None] = [None] * len(completions)
    scored = _rewarded(list(samples.values()), options)
    for position, (_, reward) in zip(samples, scored, strict=True):
        rewards[position] = reward
    return rewards


def _also_for_lists(single: Callable[..., Any]) -> Callable[..., Any]:
    """Lets `compute_score` take the call of veRL's `batch` manager, whose keywords are plural."""

    @functools.wraps(single)
    def either(*arguments: Any, **keywords: Any) -> Any:
        return (_verl_scores if "solution_strs" in keywords else single)(*arguments, **keywords)

    return either


@_also_for_lists
def compute_score(
    data_source: object,
    solution_str: str,
    ground_truth: str | Mapping[str, Any],
    extra_info: Mapping[str, Any] | None = None,
    *,
    allow: str = "hints",
    outcome_rewards: Mapping[str, float] | None = None,
    fault_score: float | None = None,
    server: str | None = None,
    patience: float = PATIENCE,
    jobs: int | None = None,
    scheduler: str | None = None,
    cache: bool = True,
    resource_factor: float | None = None,
    **_others: object,
) -> dict[str, float | str]:
    """`score`, `acc` and `outcome`, for a row that `tasks build --verl` wrote.

    Given `solution_strs`, `ground_truths` and `extra_infos`, it returns a list of those. veRL has
    no way to leave a sample out, so a fault raises `Fault` unless `fault_score` is given.
    """
    options = _Options(
        allow,
        outcome_rewards,
        fault_score,
        server,
        patience,
        jobs,
        scheduler,
        cache,
        resource_factor,
    )
    keywords: dict[str, Any] = options._asdict() | _others
    return _verl_scores([data_source], [solution_str], [ground_truth], [extra_info], **keywords)[0]


def _verl_scores(
    data_sources: object,
    solution_strs: Sequence[str],
    ground_truths: Sequence[str | Mapping[str, Any]],
    extra_infos: Sequence[Mapping[str, Any] | None] | None = None,
    **keywords: Any,
) -> list[dict[str, float | str]]:
    ours = {name: keywords.pop(name) for name in _Options._fields if name in keywords}
    _warn_of_typos(list(keywords))
    extras = [None] * len(solution_strs) if extra_infos is None else extra_infos
    if not len(solution_strs) == len(ground_truths) == len(extras):
        raise InputError("`solution_strs`, `ground_truths` and `extra_infos` differ in length")
    samples = list(map(_Sample, map(_verl_row, ground_truths, extras), solution_strs))
    scores: list[dict[str, float | str]] = []
    for (outcome, reason), reward in _rewarded(samples, _Options(**ours)):
        if reward is None:
            raise Fault(f"an answer could not be scored: {reason}")
        scores.append({"score": reward, "acc": float(outcome == "passed"), "outcome": outcome})
    return scores


def _warn_of_typos(keywords: Sequence[str]) -> None:
    """Trainers pass keywords of their own, so one that we do not know cannot be an error."""
    for keyword in keywords:
        near = difflib.get_close_matches(keyword, _Options._fields, n=1, cutoff=0.75)
        near += [name for name in _Options._fields if name in keyword or keyword in name.split("_")]
        if near:
            message = f"dafcheck's reward ignores `{keyword}`. Did you mean `{near[0]}`?"
            warnings.warn(message, stacklevel=3)


def _rows_in(columns: Mapping[str, Any], count: int) -> list[dict[str, Any]]:
    for name in ("task", "modified_input"):
        if name not in columns:
            advice = "keep it in the data set, and leave `remove_unused_columns` false"
            raise InputError(f"the column `{name}` is missing: {advice}")
    present = [name for name in ROW_FIELDS if name in columns]
    for name in present:
        _require_list(name, columns[name])
        if len(columns[name]) and not count:
            raise InputError("there is nothing to score: pass `completions=[answer, ...]`")
        if len(columns[name]) != count:
            lengths = f"its length is {len(columns[name])}, and that of `completions` is {count}"
            raise InputError(f"the column `{name}` needs one value for each completion: {lengths}")
    return [{name: columns[name][position] for name in present} for position in range(count)]


def _require_list(name: str, value: object) -> None:
    """A string has a length too, and would be taken apart into its characters."""
    if isinstance(value, (str, bytes, Mapping)) or not isinstance(value, Sized):
        found = f"not of type {type(value).__name__}"
        raise InputError(f"`{name}` must be a list, {found}; for one answer, write `{name}=[...]`")


def _turns(completion: _Completion) -> str | list[str]:
    """All that the model wrote, its calls of tools included. A tool's message is not its answer."""
    if isinstance(completion, str):
        return completion
    said = [message for message in completion if message.get("role", "assistant") == "assistant"]
    return [text for message in said for text in _texts(message)]


def _texts(message: Mapping[str, Any]) -> Iterator[str]:
    content = message.get("content") or ""
    if not isinstance(content, str):
        content = "".join(part.get("text") or "" for part in content if part.get("type") == "text")
    yield content
    for call in message.get("tool_calls") or ():
        arguments = call.get("function", call).get("arguments")
        if isinstance(arguments, str):  # In OpenAI's format they are JSON.
            with suppress(ValueError, RecursionError):
                arguments = json.loads(arguments)
        if isinstance(arguments, Mapping):
            yield from (value for value in arguments.values() if isinstance(value, str))


def _verl_row(truth: str | Mapping[str, Any], extra: Mapping[str, Any] | None) -> dict[str, Any]:
    """A ground truth is the row, or its `output` with the other fields in `extra_info`."""
    try:
        row = json.loads(truth) if isinstance(truth, str) else truth
    except ValueError:
        row = {**(extra or {}), "output": truth}
    if not isinstance(row, Mapping):
        raise InputError(f"a ground truth must be a row or a program, not {truth!r:.60}")
    return {name: row[name] for name in ROW_FIELDS if name in row}


def _rewarded(samples: Sequence[_Sample], options: _Options) -> list[tuple[_Verdict, float | None]]:
    values = _reward_by_outcome(options)
    verdicts = (_from_server if options.server else _from_here)(samples, options) if samples else []
    if faults := [verdict.reason for verdict in verdicts if verdict.outcome == "fault"]:
        message = "dafcheck could not score %d of %d answers. The first fault: %r"
        logger.warning(message, len(faults), len(verdicts), faults[0])
    return [(verdict, values[verdict.outcome]) for verdict in verdicts]


def _reward_by_outcome(options: _Options) -> dict[str, float | None]:
    given = options.outcome_rewards or {}
    if not isinstance(given, Mapping):
        raise InputError(f"`outcome_rewards` must map outcomes to numbers, not {given!r:.60}")
    values: dict[str, float | None] = {name: float(name == "passed") for name in REWARDED_OUTCOMES}
    for name, value in given.items():
        outcome = str(name).replace("_", "-")
        if outcome not in values:
            known = f"they are {', '.join(values)}; a fault gets `fault_score`"
            raise InputError(f"`outcome_rewards` names no outcome {name!r}: {known}")
        if not isinstance(value, int | float) or not math.isfinite(value):
            raise InputError(f"the reward for {name!r} must be a number, not {value!r:.60}")
        values[outcome] = float(value)
    return values | {"fault": None if options.fault_score is None else float(options.fault_score)}


def _from_here(samples: Sequence[_Sample], options: _Options) -> list[_Verdict]:
    try:
        from dafcheck.tasks.submissions import Submission, shared_queue
    except ImportError as error:
        advice = "pass `server=`, the address of a `dafcheck serve`"
        raise InputError(f"dafcheck cannot run in this Python ({error}): {advice}") from None
    terms = (options.allow, options.resource_factor)
    submissions = [Submission.of(row, answer, *terms) for row, answer in samples]
    queue = shared_queue(options.scheduler, options.cache, options.jobs)
    scores = [started.result() for started in queue.start_all(submissions)]
    return [_Verdict(score.outcome.value, score.reason) for score in scores]


def _from_server(samples: Sequence[_Sample], options: _Options) -> list[_Verdict]:
    """A fault is asked about once more, since a server that is going down may have caused it."""
    verdicts = _ask_in_parts(samples, options)
    if again := [n for n, verdict in enumerate(verdicts) if verdict.outcome == "fault"]:
        retried = _ask_in_parts([samples[position] for position in again], options)
        for position, verdict in zip(again, retried, strict=True):
            verdicts[position] = verdict
    return verdicts


def _ask_in_parts(samples: Sequence[_Sample], options: _Options) -> list[_Verdict]:
    parts: list[list[str]] = [[]]
    size = 0
    for sample in samples:
        entry = json.dumps(sample._asdict(), default=str)
        if parts[-1] and (len(parts[-1]) == REQUEST_ANSWERS or size + len(entry) > REQUEST_BYTES):
            parts.append([])
            size = 0
        parts[-1].append(entry)
        size += len(entry)
    if len(parts) == 1:
        return _ask(parts[0], options)
    with ThreadPoolExecutor(REQUESTS_AT_ONCE) as threads:
        replies = threads.map(lambda part: _ask(part, options), parts)
        return [verdict for reply in replies for verdict in reply]


def _ask(entries: Sequence[str], options: _Options) -> list[_Verdict]:
    """Scoring changes nothing but a cache, so a request is safe to send any number of times.

    A server that is only busy is waited for without end, and one that is away for `patience`.
    """
    settings = {
        "allow": options.allow,
        "cache": bool(options.cache),
        "resource_factor": options.resource_factor,
    }
    body = f'{json.dumps(settings)[:-1]}, "answers": [{", ".join(entries)}]}}'.encode()
    server, pause, away_since = str(options.server), 0.05, None
    while True:
        try:
            status, reply = _post(server, body)
        except (OSError, http.client.HTTPException) as error:
            status, reply = 503, f"{type(error).__name__}: {error}".encode()
        if status == 200:
            return _verdicts_in(reply, len(entries), server)
        if status == 429:
            away_since = None
        elif status < 500 and status != 408:
            raise InputError(f"{server} refused the request with HTTP {status}: {_cause(reply)}")
        elif away_since is None:
            away_since = time.monotonic()
            message = "dafcheck's server at %s is away (%s). Trying again for %g seconds."
            logger.warning(message, server, _cause(reply), options.patience)
        if away_since is not None and time.monotonic() - away_since >= options.patience:
            raise Fault(f"{server} was away for {options.patience:g} seconds: {_cause(reply)}")
        # The system's generator, so as not to disturb the trainer's seeded one.
        time.sleep(pause * random.SystemRandom().uniform(0.5, 1))
        pause = min(2 * pause, LONGEST_PAUSE)


def _post(server: str, body: bytes) -> tuple[int, bytes]:
    """This uses no proxy and follows no redirect, so the token goes only to `server`."""
    kinds = {"http": http.client.HTTPConnection, "https": http.client.HTTPSConnection}
    try:
        url = urlsplit(server)
        connection = kinds[url.scheme](url.netloc, timeout=REPLY_SECONDS)
    except (KeyError, ValueError, http.client.InvalidURL):
        example = "an address such as http://127.0.0.1:8750"
        raise InputError(f"`server` must be {example}, not {server!r}") from None
    headers: dict[str, Any] = {"Content-Type": "application/json"}
    if token := os.environ.get(TOKEN_VARIABLE, "").strip():
        headers["Authorization"] = f"Bearer {token}".encode()
    with closing(connection):
        connection.request("POST", url.path.rstrip("/") + "/score", body, headers)
        response = connection.getresponse()
        return response.status, response.read()


def _verdicts_in(reply: bytes, count: int, server: str) -> list[_Verdict]:
    try:
        results = json.loads(reply)["results"]
        verdicts = [_Verdict(result["outcome"], result["reason"]) for result in results]
    except (ValueError, LookupError, TypeError):
        verdicts = []
    known = (*REWARDED_OUTCOMES, "fault")
    if len(verdicts) != count or any(verdict.outcome not in known for verdict in verdicts):
        raise Fault(f"{server} is not the `dafcheck serve` of this file: it said {reply[:200]!r}")
    return verdicts


def _cause(reply: bytes) -> str:
    try:
        return str(json.loads(reply)["error"])
    except (ValueError, LookupError, TypeError):
        return reply[:200].decode(errors="replace")
