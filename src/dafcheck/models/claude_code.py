"""The `claude-code` backend: `claude -p`, with whatever account it is signed in to."""

import atexit
import json
import logging
import os
import re
import shutil
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from dafcheck.errors import Fault
from dafcheck.models.backend import Reply, Request, Stop, Usage, model_id
from dafcheck.models.failures import (
    Permanent,
    Transient,
    broken_stream,
    from_status,
    lasting_failure,
    one_line,
)

DEADLINE = 1800.0
"""Seconds for one reply: the longest, at a slow 40 tokens a second."""
ISOLATION = (
    *("--safe-mode", "--tools", "", "--strict-mcp-config"),
    *("--disable-slash-commands", "--no-session-persistence"),
)
"""Otherwise it reads the project's notes, which can show the requirements to the blind pass."""
INPUT_COUNTS = ("input_tokens", "cache_read_input_tokens", "cache_creation_input_tokens")
OLDEST_VERSION = "2.1.169"
"""The first that has `--safe-mode`."""

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class ClaudeCode:
    program: Path

    def complete(self, request: Request) -> Reply:
        model = model_id("claude-code", request.model)
        command = [str(self.program), "-p", "--model", model, "--output-format", "json"]
        if request.schema:
            command += ["--json-schema", json.dumps(dict(request.schema))]
        command += ["--system-prompt", request.system, *ISOLATION]
        try:
            code, output, errors = _run(command, request)
        except OSError as error:
            raise Permanent(f"cannot run {self.program}: {error.strerror}") from None
        if result := _result(output):
            return _reply(result, model)
        if "unknown option" in errors:
            raise Permanent(f"{one_line(errors)} (update Claude Code to {OLDEST_VERSION} or later)")
        if code > 0 and errors.strip() and not output.strip():
            raise Fault(f"claude exited with {code}: {one_line(errors)}")
        raise broken_stream(f"claude exited with {code} and gave no result")


def _run(command: list[str], request: Request) -> tuple[int, str, str]:
    # With CLAUDECODE set, claude takes itself to be nested and will not start.
    environment = {name: value for name, value in os.environ.items() if name != "CLAUDECODE"}
    if request.max_tokens:
        environment["CLAUDE_CODE_MAX_OUTPUT_TOKENS"] = str(request.max_tokens)
    with tempfile.TemporaryDirectory(prefix="dafcheck-") as empty:
        process = subprocess.Popen(
            command,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            cwd=empty,
            env=environment,
            encoding="utf-8",
            errors="replace",
        )
        # An interrupted run leaves this thread behind, and must not leave claude spending.
        atexit.register(process.kill)
        with process:
            try:
                output, errors = process.communicate(request.user, timeout=DEADLINE)
            except subprocess.TimeoutExpired:
                raise Fault(f"claude gave no reply within {DEADLINE:g} s") from None
            finally:
                process.kill()
                atexit.unregister(process.kill)
    return process.returncode, output, errors


def _result(output: str) -> dict[str, Any] | None:
    try:
        printed = json.loads(output)
    except ValueError:
        return None
    # With `verbose` in its settings, claude prints every message and the result last.
    result = printed[-1] if isinstance(printed, list) and printed else printed
    return result if isinstance(result, dict) else None


def _reply(result: dict[str, Any], model: str) -> Reply:
    text = str(result.get("result") or "")
    stop = _stop(result, text, model)
    if result.get("structured_output") is not None:
        text = json.dumps(result["structured_output"], ensure_ascii=False)
    counts = result.get("usage") or {}
    read = sum(counts.get(name) or 0 for name in INPUT_COUNTS)
    return Reply(text, stop, Usage(read, counts.get("output_tokens") or 0), model)


def _stop(result: dict[str, Any], text: str, model: str) -> Stop:
    reason, failed = result.get("stop_reason"), result.get("is_error")
    if reason == "refusal":
        return Stop.REFUSED
    if reason == "max_tokens" or (failed and "output token maximum" in text):
        return Stop.CUT_OFF
    if failed:
        raise _failure(result, text, model)
    return Stop.END


def _failure(result: dict[str, Any], text: str, model: str) -> Fault:
    if "/login" in text:
        return Permanent(f"{one_line(text)} (run claude once to sign in)")
    stated = re.match(r"API Error: (\d{3})", text)
    status = result.get("api_error_status") or (stated and int(stated[1]))
    if isinstance(status, int):
        return from_status(status, text, {}, model)
    if lasting := lasting_failure(text, one_line(text)):
        return lasting
    kind = Transient if text.startswith("API Error") else Fault
    return kind(one_line(text or result.get("errors") or result.get("subtype")))


def connect_claude_code() -> ClaudeCode:
    program = shutil.which("claude")
    if program is None:
        raise Permanent("claude-code: there is no `claude` on the PATH; install Claude Code")
    if os.environ.get("ANTHROPIC_API_KEY"):
        logger.warning(
            "ANTHROPIC_API_KEY is set, so claude will bill that key and not a subscription. "
            "Unset it to use the account that claude is signed in to."
        )
    return ClaudeCode(Path(program).absolute())
