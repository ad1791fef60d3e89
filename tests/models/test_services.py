"""Each HTTP backend, through its real SDK, against a loopback server."""

import contextlib
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict, replace

import pytest
from mock_provider import KEY, CutOff, Dropped, Ended, MockProvider, Refusal, Status, in_turn

from dafcheck.errors import Fault
from dafcheck.models import retry
from dafcheck.models.backend import Request, Stop, TooLong, Usage
from dafcheck.models.choice import Access, open_backend

ITEM = {"type": "object", "properties": {"id": {"type": "integer"}}, "additionalProperties": False}
SCHEMA = {
    "$defs": {"Item": ITEM},
    "type": "object",
    "properties": {"items": {"type": "array", "items": {"$ref": "#/$defs/Item"}}},
}
ASK = Request("compare", "sonnet", "Be brief.", "Is ∀ a quantifier?")
every_service = pytest.mark.parametrize("name", ["anthropic", "bedrock", "vertex", "openai"])


@pytest.fixture
def serve(monkeypatch):
    """A backend and the server that it talks to."""
    monkeypatch.setattr(retry, "PAUSES", (0.0,) * len(retry.PAUSES))
    with contextlib.ExitStack() as stack:

        def start(name, *answers, answer=None, **access):
            mock = stack.enter_context(MockProvider(answer or in_turn(*answers)))
            for variable, value in mock.environment(name).items():
                monkeypatch.setenv(variable, value)
            return open_backend(Access(name, mock.url, **access)), mock

        yield start


@every_service
def test_a_reply_has_its_text_and_usage_and_none_of_the_thinking(serve, name):
    backend, mock = serve(name, "Yes, ∀ is one.")
    reply = backend.complete(ASK)
    assert (reply.text, reply.stop, reply.usage) == ("Yes, ∀ is one.", Stop.END, Usage(100, 20))
    [sent] = mock.requests
    assert (sent.system, sent.user, sent.schema) == (ASK.system, ASK.user, None)
    assert reply.model == sent.model
    assert not {"temperature", "tool_choice"} & sent.body.keys()


@pytest.mark.parametrize(
    ("name", "model", "spelled"),
    [
        ("anthropic", "haiku", "claude-haiku-5-5"),
        ("bedrock", "sonnet", "us.anthropic.claude-sonnet-5-5"),
        (
            "bedrock",
            "arn:aws:bedrock:us-east-1:1:profile/x",
            "arn:aws:bedrock:us-east-1:1:profile/x",
        ),
        ("vertex", "opus", "claude-opus-5-5"),
        ("vertex", "claude-haiku-4-5-20251001", "claude-haiku-4-5@20251001"),
        ("openai", "Qwen/Qwen3-8B", "Qwen/Qwen3-8B"),
    ],
)
def test_each_service_gets_the_model_in_its_own_spelling(serve, name, model, spelled):
    backend, mock = serve(name, "ok")
    backend.complete(Request("answer", model, "", "hello", max_tokens=77))
    assert (mock.requests[0].model, mock.requests[0].body["max_tokens"]) == (spelled, 77)


@every_service
def test_a_schema_is_enforced_in_the_form_that_the_service_takes(serve, name):
    backend, mock = serve(name, "{}")
    backend.complete(Request("compare", "sonnet", "s", "u", SCHEMA))
    schema = mock.requests[0].schema
    if name == "openai":
        assert "$defs" not in schema
        assert schema["properties"]["items"]["items"] == ITEM
    else:
        assert (schema["$defs"], schema["additionalProperties"]) == ({"Item": ITEM}, False)


def test_the_region_and_the_project_reach_the_request(serve):
    vertex, mock = serve("vertex", "ok", vertex_project="mine", vertex_region="europe-west1")
    vertex.complete(ASK)
    assert mock.requests[0].path.startswith("/projects/mine/locations/europe-west1/")
    bedrock, mock = serve("bedrock", "ok", bedrock_region="us-west-2")
    bedrock.complete(ASK)
    assert "/us-west-2/bedrock/" in mock.requests[0].headers["authorization"]


@every_service
@pytest.mark.parametrize(("answer", "stop"), [(Refusal(), Stop.REFUSED), (CutOff(), Stop.CUT_OFF)])
def test_a_refusal_or_a_cut_off_reply_is_a_stop_and_is_not_retried(serve, name, answer, stop):
    backend, mock = serve(name, answer)
    assert (backend.complete(ASK).stop, len(mock.requests)) == (stop, 1)


@every_service
@pytest.mark.parametrize(
    "mishap",
    [Status(429), Status(529), Dropped("lost"), Dropped("ends"), Dropped("error")],
    ids=str,
)
def test_a_rate_limit_or_a_broken_stream_is_retried(serve, name, mishap):
    backend, mock = serve(name, mishap, mishap, "whole")
    assert (backend.complete(ASK).text, len(mock.requests)) == ("whole", 3)


def test_a_retry_waits_as_long_as_the_server_asks(serve):
    backend, _ = serve("anthropic", "warm", Status(429, retry_after=0.3), "ok")
    backend.complete(ASK)
    start = time.monotonic()
    backend.complete(ASK)
    assert time.monotonic() - start >= 0.3


@every_service
def test_a_stream_that_always_breaks_is_a_fault_and_never_half_a_reply(serve, name):
    backend, _ = serve(name, Dropped("ends"))
    with pytest.raises(Fault, match=f"^{name}: the reply broke off.*tried 6 times"):
        backend.complete(ASK)


@every_service
def test_a_bad_key_is_sent_once_and_never_shown(serve, name):
    backend, mock = serve(name, Status(401, f"invalid key:\n{KEY}"))
    for _ in range(3):
        with pytest.raises(Fault, match=rf"^{name}: HTTP 401: invalid key: \[hidden\] \(check"):
            backend.complete(ASK)
    assert len(mock.requests) == 1


@every_service
def test_one_bad_request_does_not_stop_the_next(serve, name):
    backend, _ = serve(name, Status(400, "prompt is too long"), "ok")
    with pytest.raises(Fault, match=r"HTTP 400: prompt is too long$"):
        backend.complete(ASK)
    assert backend.complete(ASK).text == "ok"


def test_an_unknown_model_is_named_and_does_not_stop_another(serve):
    backend, _ = serve("openai", Status(404), "ok")
    with pytest.raises(Fault, match="serves the model claude-sonnet-5-5"):
        backend.complete(ASK)
    assert backend.complete(Request("answer", "qwen", "s", "u")).text == "ok"


def test_a_server_that_has_gone_is_named(serve):
    backend, mock = serve("openai", "ok")
    mock.__exit__()
    with pytest.raises(Fault, match=f"no answer from {mock.url}"):
        backend.complete(ASK)


@every_service
def test_threads_each_get_their_own_reply(serve, name):
    backend, _ = serve(name, answer=lambda system, user, schema: user)
    requests = [Request("answer", "haiku", "s", f"number {n}") for n in range(16)]
    with ThreadPoolExecutor(8) as threads:
        replies = list(threads.map(backend.complete, requests))
    assert [reply.text for reply in replies] == [request.user for request in requests]


@pytest.mark.parametrize(
    ("name", "variable"),
    [("anthropic", "ANTHROPIC_API_KEY"), ("vertex", "GOOGLE_CLOUD_PROJECT_ID")],
)
def test_a_missing_setting_is_named_before_anything_is_sent(serve, monkeypatch, name, variable):
    backend, mock = serve(name, "ok")
    monkeypatch.delenv(variable)
    with pytest.raises(Fault, match=f"set {variable}"):
        backend.complete(ASK)
    assert not mock.requests


@pytest.mark.parametrize(
    ("name", "package"),
    [
        ("anthropic", "anthropic"),
        ("bedrock", "boto3"),
        ("vertex", "anthropic"),
        ("openai", "openai"),
    ],
)
def test_a_missing_sdk_names_the_extra_to_install(serve, monkeypatch, name, package):
    backend, _ = serve(name, "ok")
    monkeypatch.setitem(sys.modules, package, None)
    for module in ("anthropic_api", "openai_api"):
        monkeypatch.delitem(sys.modules, f"dafcheck.models.{module}", raising=False)
    with pytest.raises(Fault, match=rf"pip install 'dafcheck\[{name}\]'"):
        backend.complete(ASK)


@pytest.mark.parametrize(
    ("region", "prefix"),
    [("eu-west-1", "eu"), ("us-gov-west-1", "us-gov"), ("ap-northeast-1", "jp")],
)
def test_bedrock_stays_in_the_geography_of_the_profile(
    serve, monkeypatch, tmp_path, region, prefix
):
    backend, mock = serve("bedrock", "ok")
    (tmp_path / "config").write_text(f"[default]\nregion = {region}\n")
    monkeypatch.setenv("AWS_CONFIG_FILE", str(tmp_path / "config"))
    backend.complete(ASK)
    assert mock.requests[0].model == f"{prefix}.anthropic.claude-sonnet-5-5"
    assert f"/{region}/bedrock/" in mock.requests[0].headers["authorization"]


def test_bedrock_never_chooses_to_send_a_request_abroad(serve):
    backend, mock = serve("bedrock", "ok", bedrock_region="sa-east-1")
    with pytest.raises(Fault, match=r"such as global\.anthropic\.claude-sonnet-5-5"):
        backend.complete(ASK)
    assert not mock.requests


def test_an_unknown_aws_profile_is_named(serve, monkeypatch):
    backend, _ = serve("bedrock", "ok")
    monkeypatch.setenv("AWS_PROFILE", "absent")
    with pytest.raises(Fault, match=r"cannot read the AWS profile.*absent"):
        backend.complete(ASK)


@pytest.mark.parametrize(
    "why", ["output_config.format: not permitted", "The compiled grammar is too large"]
)
def test_a_model_that_refuses_structured_output_is_asked_without(serve, why):
    backend, mock = serve("bedrock", Status(400, why), "{}")
    for _ in range(2):
        assert backend.complete(replace(ASK, schema=SCHEMA)).text == "{}"
    assert [bool(sent.schema) for sent in mock.requests] == [True, False, False]


def test_a_server_that_refuses_max_tokens_gets_the_new_name(serve):
    backend, mock = serve("openai", Status(400, "Use 'max_completion_tokens' instead."), "ok")
    for _ in range(2):
        backend.complete(replace(ASK, max_tokens=9))
    assert [sent.body.get("max_completion_tokens") for sent in mock.requests] == [None, 9, 9]


@pytest.mark.parametrize(
    ("name", "error"),
    [
        ("openai", Status(429, "No quota.", more={"code": "insufficient_quota"})),
        ("anthropic", Status(400, "Your credit balance is too low")),
    ],
)
def test_an_empty_account_is_found_once(serve, name, error):
    backend, mock = serve(name, error)
    for _ in range(2):
        with pytest.raises(Fault, match="add credit"):
            backend.complete(ASK)
    assert len(mock.requests) == 1


def test_the_reason_behind_a_gateway_is_shown(serve):
    error = Status(400, "Provider returned error", more={"metadata": {"raw": "no such schema"}})
    with pytest.raises(Fault, match="Provider returned error: no such schema"):
        serve("openai", error)[0].complete(ASK)


@pytest.mark.parametrize(
    "answer",
    [
        Status(400, "This model's maximum context length is 8192 tokens"),
        Status(400, "request (9000 tokens) exceeds the available context size"),
        Status(413),
        Ended("ok", "stop", read=2050),
    ],
    ids=str,
)
def test_a_prompt_that_is_refused_or_silently_cut_is_too_long(serve, answer):
    backend, mock = serve("openai", answer)
    with pytest.raises(TooLong):
        backend.complete(replace(ASK, user="word " * 4200))
    assert len(mock.requests) == 1


def test_a_long_prompt_that_was_read_whole_is_believed(serve):
    backend, _ = serve("openai", Ended("ok", "stop", read=4200))
    assert backend.complete(replace(ASK, user=("word" + " " * 40) * 4200)).text == "ok"


def test_an_aborted_reply_is_sent_again_and_a_repeating_one_is_cut_off(serve):
    backend, mock = serve("openai", Ended("ha", "abort"), Ended("haha", "repetition"))
    assert (backend.complete(ASK).stop, len(mock.requests)) == (Stop.CUT_OFF, 2)


@every_service
def test_a_temperature_and_a_seed_go_where_they_are_taken(serve, name):
    backend, mock = serve(name, "ok")
    backend.complete(ASK.sampled(temperature=0, seed=7))
    body = mock.requests[0].body
    assert (body["temperature"], body.get("seed")) == (0, 7 if name == "openai" else None)


def test_only_a_request_with_a_temperature_or_a_seed_has_new_fields_to_hash():
    assert not {"temperature", "seed"} & asdict(ASK.sampled()).keys()
    assert asdict(replace(ASK.sampled(seed=0), model="m"))["seed"] == 0
