"""The `claude-code` backend against a stand-in, on a PATH that holds nothing else."""

import json
import sys
from pathlib import Path

import pytest

from dafcheck.errors import Fault
from dafcheck.models import claude_code, retry
from dafcheck.models.backend import Request, Stop, Usage
from dafcheck.models.choice import Access, open_backend

STAND_IN = """
import json, os, pathlib, sys, time
here = pathlib.Path(sys.argv[0]).parent
number = len(list(here.glob("call-*")))
call = dict(arguments=sys.argv[1:], stdin=sys.stdin.read(), folder=os.getcwd(), sees=os.listdir())
(here / f"call-{number}").write_text(json.dumps(call | {"nested": "CLAUDECODE" in os.environ}))
script = json.loads((here / "script").read_text())
step = script[min(number, len(script) - 1)]
if step == "hang":
    time.sleep(30)
if step == "old":
    sys.exit("error: unknown option '--safe-mode'")
print(step if isinstance(step, str) else json.dumps(step))
sys.exit(isinstance(step, str) or step["is_error"])
"""
ASK = Request("compare", "sonnet", "Be brief.", "hello")


def result(text, *, failed=False, **more):
    usage = {"input_tokens": 3, "cache_read_input_tokens": 7, "output_tokens": 5}
    return {"type": "result", "is_error": failed, "result": text, "usage": usage, **more}


@pytest.fixture(autouse=True)
def own_path(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setattr(retry, "PAUSES", (0.0, 0.0))


@pytest.fixture
def claude(tmp_path):
    def install(*script):
        (tmp_path / "script").write_text(json.dumps(script))
        (tmp_path / "claude").write_text(f"#!{sys.executable} -S{STAND_IN}")
        (tmp_path / "claude").chmod(0o755)
        return open_backend(Access("claude-code"))

    return install


def calls(folder):
    return [json.loads(path.read_text()) for path in sorted(folder.glob("call-*"))]


def test_claude_runs_apart_from_the_project_with_the_prompt_on_stdin(claude, tmp_path, monkeypatch):
    monkeypatch.setenv("CLAUDECODE", "1")
    backend = claude(result("Done.", structured_output={"match": True}))
    reply = backend.complete(Request("compare", "haiku", "s", "∀" * 200_000, {"type": "object"}))
    assert (reply.text, reply.stop, reply.usage) == ('{"match": true}', Stop.END, Usage(10, 5))
    [call] = calls(tmp_path)
    assert (call["stdin"], call["sees"], call["nested"]) == ("∀" * 200_000, [], False)
    assert not Path(call["folder"]).exists()
    assert call["arguments"] == [
        *("-p", "--model", "claude-haiku-5-5", "--output-format", "json"),
        *("--json-schema", '{"type": "object"}', "--system-prompt", "s", "--safe-mode"),
        *("--tools", "", "--strict-mcp-config", "--disable-slash-commands"),
        "--no-session-persistence",
    ]


@pytest.mark.parametrize(
    ("printed", "stop"),
    [
        (result("", failed=True, stop_reason="refusal"), Stop.REFUSED),
        (result("half", stop_reason="max_tokens"), Stop.CUT_OFF),
        (result("API Error: exceeded the 32000 output token maximum", failed=True), Stop.CUT_OFF),
    ],
)
def test_a_refusal_or_a_cut_off_reply_is_a_stop(claude, printed, stop):
    assert claude(printed).complete(ASK).stop == stop


@pytest.mark.parametrize(
    "mishap",
    [
        result("Rate limit reached", failed=True, api_error_status=429),
        result("API Error: 529 Overloaded", failed=True),
        result("API Error: Connection error.", failed=True),
        '{"type": "result", "resu',
    ],
)
def test_a_rate_limit_or_broken_output_is_retried(claude, mishap):
    assert claude(mishap, result("whole")).complete(ASK).text == "whole"


def test_being_signed_out_is_found_once(claude, tmp_path):
    backend = claude(result("Not logged in · Please run /login", failed=True))
    for _ in range(2):
        with pytest.raises(Fault, match="sign in"):
            backend.complete(ASK)
    assert len(calls(tmp_path)) == 1


def test_a_key_that_would_be_billed_is_pointed_out(claude, monkeypatch, caplog):
    monkeypatch.setenv("ANTHROPIC_API_KEY", "dummy")
    claude(result("ok")).complete(ASK)
    assert "bill that key" in caplog.text


def test_a_claude_that_is_too_old_is_told_which_version_is_needed(claude):
    with pytest.raises(Fault, match=r"unknown option '--safe-mode'.*2\.1\.169"):
        claude("old").complete(ASK)


def test_a_claude_that_hangs_is_stopped(claude, monkeypatch):
    monkeypatch.setattr(claude_code, "DEADLINE", 0.3)
    with pytest.raises(Fault, match=r"no reply within 0\.3 s"):
        claude("hang").complete(ASK)


def test_a_missing_claude_is_named():
    with pytest.raises(Fault, match="no `claude` on the PATH"):
        open_backend(Access("claude-code")).complete(ASK)
