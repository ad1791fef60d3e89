"""What a model is asked, and what becomes of its replies, against the loopback mock."""

import json
from dataclasses import replace

import pytest
from auditor import Auditor
from fake_judge import WRONG, answer_files, items_of, judge, pass_of, spoiling
from mock_provider import CutOff, Ended, MockProvider, Refusal, Status

from dafcheck.audit.claims import Claim, Claims
from dafcheck.audit.examination import Depth
from dafcheck.audit.judge import asking
from dafcheck.audit.judge.methods import Mode
from dafcheck.models.choice import Access

BAD = "<marked>"
BANK = """
predicate Safe(x: int) { x >= 0 }
predicate Small(x: int) { x < 100 }
// SECRET comment above
lemma SecretDeposit(x: int) requires Safe(x) /* SECRET inside */ ensures Safe(x + 1)
{ assert 4242 == 4242; }
lemma SecretDouble(x: int) requires Safe(x) ensures Safe(2 * x) {}
lemma SecretHalve(x: int) requires Small(x) ensures Small(x / 2) {}
"""
NAMES = ("SecretDeposit", "SecretDouble", "SecretHalve")


@pytest.fixture
def mock(monkeypatch, tmp_path):
    monkeypatch.setenv("DAFCHECK_CACHE", str(tmp_path / "cache"))
    with MockProvider(judge) as provider:
        for name, value in provider.environment().items():
            monkeypatch.setenv(name, value)
        yield provider


@pytest.fixture
def inline(pool, mock):
    """Its claims go to the model as they are, which keeps Dafny out of tests of the transport."""
    return Auditor(pool, language="LemmaScript")


@pytest.fixture
def dafny(pool, mock):
    return Auditor(pool, depth=Depth.READ)


def numbered(count, marked=()):
    """Every third is wrong."""
    return Claims(
        tuple(
            Claim(
                f"at least {n} {WRONG * (n % 3 == 2)}",
                f"f{n}",
                code=f"ensures r >= {n} {BAD * (n in marked)}",
            )
            for n in range(count)
        )
    )


def verdicts(count):
    return ["disputed" if n % 3 == 2 else "confirmed" for n in range(count)]


def in_file(folder, source, *names):
    (folder / "bank.dfy").write_text(source)
    claims = (Claim(f"SECRET demand {n}", x, folder / "bank.dfy") for n, x in enumerate(names))
    return Claims(tuple(claims))


def statuses(report):
    return [each.status for each in report.results]


def calls(mock):
    """The pass and size of each request since this was last asked."""
    made = [(pass_of(each.system), len(items_of(each.user))) for each in mock.requests]
    mock.requests.clear()
    return made


@pytest.mark.parametrize("count", [1, 100])
def test_up_to_a_hundred_claims_take_exactly_two_calls(inline, mock, count):
    report = inline.audit(numbered(count))
    assert statuses(report) == verdicts(count)
    assert [each.model for each in mock.requests] == ["claude-haiku-5-5", "claude-sonnet-5-5"]
    assert calls(mock) == [("informalize", count), ("compare", count)]
    assert report.to_dict()["tokenUsage"] == {"input": 200, "output": 40}


def test_a_thousand_claims_come_back_in_order_each_with_its_own_answers(inline, mock):
    claims = numbered(1000)
    report = inline.audit(claims)
    assert statuses(report) == verdicts(1000)
    for claim, result in zip(claims.claims, report.results, strict=True):
        assert result.claim == claim
        assert result.judgement.informalization.postcondition == claim.code
        assert result.judgement.comparison.explanation == f"About: {claim.requirement}"
    assert calls(mock) == [("informalize", 100)] * 10 + [("compare", 100)] * 10


def test_long_claims_are_batched_by_their_size(inline, mock, monkeypatch):
    monkeypatch.setattr(asking, "MOST_CHARACTERS", 100)
    assert statuses(inline.audit(numbered(6))) == verdicts(6)
    assert max(size for _, size in calls(mock)) == 3


def test_a_batch_whose_reply_is_cut_off_is_split_until_it_fits(inline, mock):
    mock.answer = lambda system, user, _: CutOff() if items_of(user)[20:] else judge(system, user)
    assert statuses(inline.audit(numbered(80))) == verdicts(80)
    sizes = [size for name, size in calls(mock) if name == "compare"]
    assert sorted(sizes) == [20, 20, 20, 20, 40, 40, 80]


@pytest.mark.parametrize(("reply", "said"), [(CutOff(), "--max-tokens"), (Refusal(), "refused")])
def test_a_claim_that_is_always_cut_off_or_refused_is_the_only_error(inline, mock, reply, said):
    mock.answer = lambda system, user, _: reply if BAD in user else judge(system, user)
    report = inline.audit(numbered(4, marked=[1]))
    assert statuses(report) == ["confirmed", "error", "disputed", "confirmed"]
    assert said in report.results[1].error


def test_one_failed_batch_loses_no_other_and_only_it_is_asked_next_time(inline, mock):
    mock.answer = lambda system, user, _: Status(400) if BAD in user else judge(system, user)
    claims, wanted = numbered(210, marked=[150]), verdicts(210)
    assert statuses(inline.audit(claims)) == wanted[:100] + ["error"] * 100 + wanted[200:]
    mock.answer = judge
    calls(mock)
    assert statuses(inline.audit(claims)) == wanted
    assert calls(mock) == [("informalize", 100), ("compare", 100)]


def without(field):
    return lambda entry: [{key: value for key, value in entry.items() if key != field}]


SPOILS = {
    "left out": ("compare", lambda entry: []),
    "repeated": ("compare", lambda entry: [entry, entry]),
    "numbered from 1": ("compare", lambda entry: [entry | {"id": 1}]),
    "a stranger's id": ("compare", lambda entry: [entry | {"id": "c00000"}]),
    "no object": ("compare", lambda entry: ["confirmed"]),
    "match as a string": ("compare", lambda entry: [entry | {"match": "false"}]),
    "match as a number": ("compare", lambda entry: [entry | {"match": 1}]),
    "no match": ("compare", without("match")),
    "a match with a weakening": ("compare", lambda e: [e | {"weakeningType": "tautology"}]),
    "a match with a discrepancy": ("compare", lambda e: [e | {"discrepancy": "It misses 0."}]),
    "a mismatch with no reason": ("compare", lambda entry: [entry | {"match": False}]),
    "an unknown weakening": ("compare", lambda entry: [entry | {"weakeningType": "odd"}]),
    "no reading": ("informalize", lambda entry: []),
    "an empty reading": ("informalize", lambda entry: [entry | {"naturalLanguage": " "}]),
    "a percentage": ("informalize", lambda entry: [entry | {"confidence": 95}]),
    "justified yet vacuous": ("single-prompt", lambda entry: [entry | {"vacuous": True}]),
    "a yes in words": ("naive", lambda entry: [entry | {"match": "yes"}]),
}


@pytest.mark.parametrize(("stage", "spoil"), SPOILS.values(), ids=SPOILS)
def test_an_invalid_item_is_asked_for_once_more_and_is_then_an_error(inline, mock, stage, spoil):
    mock.answer = spoiling(stage, BAD, spoil)
    auditor = replace(inline, mode=Mode(stage)) if stage in Mode else inline
    report = auditor.audit(numbered(3, marked=[1]))
    assert statuses(report) == ["confirmed", "error", "disputed"]
    assert "twice gave no valid answer" in report.results[1].error
    asked = [each for each in mock.requests if pass_of(each.system) == stage and BAD in each.user]
    assert len(asked) == 2
    assert len(items_of(asked[1].user)) == 1


def test_a_valid_second_answer_counts(inline, mock):
    mock.answer = spoiling("compare", BAD, lambda entry: [], times=1)
    assert statuses(inline.audit(numbered(3, marked=[2]))) == verdicts(3)
    assert calls(mock) == [("informalize", 3), ("compare", 3), ("compare", 1)]


@pytest.mark.parametrize("text", ["", "All good.", "[]", '{"items": []}', '{"items": null}'])
def test_an_empty_first_pass_is_noticed_and_nothing_is_compared(inline, mock, text):
    mock.answer = lambda *_: text
    assert statuses(inline.audit(numbered(3))) == ["error"] * 3
    assert calls(mock) == [("informalize", 3)] * 2


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ('{\n"items": [],\n}', "not valid JSON at line 3"),
        ('{"items": []} or rather {"items": []}', "more JSON"),
        ('{"items": ' + "[" * 100_000, "too deep"),
        ('{"answers": []}', 'no list of "items"'),
    ],
    ids=["a trailing comma", "two objects", "too deep", "no items"],
)
def test_asking_again_says_what_was_wrong_with_the_reply(inline, mock, caplog, text, said):
    mock.answer = lambda *_: text
    report = inline.audit(numbered(2))
    assert said in report.results[0].error
    assert "after 2 invalid answers in the informalize pass" in caplog.text
    assert said in caplog.text


def test_a_verdict_that_is_given_twice_in_one_item_is_not_believed(inline, mock):
    mock.answer = lambda *asked: judge(*asked).replace('"match"', '"match": false, "match"')
    assert statuses(inline.audit(numbered(1))) == ["error"]


def test_a_fence_around_the_reply_and_capitals_in_a_choice_are_tolerated(inline, mock):
    def untidy(*asked):
        return f"Here:\n```json\n{judge(*asked).replace('missing-case', 'Missing-Case')}\n```"

    mock.answer = untidy
    assert statuses(inline.audit(numbered(3))) == verdicts(3)


def test_claims_with_one_name_keep_their_order_and_their_own_readings(inline, mock):
    given = [("a", "f", "x"), ("b", "g", "y"), (WRONG, "f", "x"), ("d", "f", "z"), ("a", "f", "x")]
    report = inline.audit(Claims(tuple(Claim(r, name, code=code) for r, name, code in given)))
    assert [
        (each.requirement, each.name, each.judgement.informalization.postcondition)
        for each in report.results
    ] == given
    assert statuses(report) == ["confirmed", "confirmed", "disputed", "confirmed", "confirmed"]
    assert calls(mock) == [("informalize", 3), ("compare", 4)]


def test_the_prechecks_warn_and_decide_nothing(inline, mock):
    same = {"strength": "trivial", "postcondition": "true"}
    mock.answer = spoiling("informalize", "ensures", lambda entry: [entry | same])
    report = inline.audit(numbered(2))
    assert statuses(report) == ["confirmed"] * 2
    trivial, shared = report.results[0].notes
    assert "trivial" in trivial
    assert "same postcondition in `f1`" in shared


@pytest.mark.parametrize("mode", [Mode.SINGLE_PROMPT, Mode.NAIVE])
def test_the_other_modes_make_one_call_for_each_claim(inline, mock, mode):
    results = replace(inline, mode=mode).audit(numbered(3)).to_dict()["results"]
    assert [each["status"] for each in results] == verdicts(3)
    assert calls(mock) == [(mode, 1)] * 3
    assert "at least 2" in results[2]["discrepancy"]
    assert results[2]["informalization"]["naturalLanguage"]
    verdict = results[2]["comparison"].get("claimcheck", {}).get("verdict")
    assert verdict == ("PARTIALLY_JUSTIFIED" if mode is Mode.SINGLE_PROMPT else None)


@pytest.mark.parametrize(
    ("backend", "path"),
    [
        ("anthropic", "/v1/messages"),
        ("bedrock", "/invoke-with-response-stream"),
        ("vertex", ":streamRawPredict"),
        ("openai", "/chat/completions"),
    ],
)
def test_each_backend_carries_both_passes(inline, mock, monkeypatch, backend, path):
    for name, value in mock.environment(backend).items():
        monkeypatch.setenv(name, value)
    report = replace(inline, access=Access(backend)).audit(numbered(3))
    assert (statuses(report), report.backend) == (verdicts(3), backend)
    assert all(each.path.endswith(path) for each in mock.requests)
    assert calls(mock) == [("informalize", 3), ("compare", 3)]


def test_the_blind_pass_sees_no_requirement_name_comment_or_proof(dafny, mock, tmp_path):
    dafny.audit(in_file(tmp_path, BANK, *NAMES))
    blind, compare = (json.dumps(each.body) for each in mock.requests)
    assert "ensures Safe(x + 1)" in blind
    assert "secret" not in blind.lower()
    assert "4242" not in blind + compare
    assert compare.lower().count("secret") == compare.count("SECRET demand") == 3


@pytest.mark.parametrize("premise", ["x > 0", "Undeclared(x)"])
def test_the_blind_pass_sees_no_name_or_comment_of_inline_dafny(dafny, mock, premise):
    code = f"// SECRET\nlemma Secret(x: int) requires {premise} /* SECRET */ ensures x != 0 {{}}"
    assert statuses(dafny.audit(Claims((Claim("SECRET", "Secret", code=code),)))) == ["confirmed"]
    assert premise in mock.requests[0].user
    assert "secret" not in json.dumps(mock.requests[0].body).lower()


def test_each_request_states_each_definition_once(dafny, mock, tmp_path):
    dafny.audit(in_file(tmp_path, BANK, *NAMES))
    for request in mock.requests:
        assert request.user.count("x >= 0") == request.user.count("x < 100") == 1
        assert [each["uses"] for each in items_of(request.user)] == ["d1", "d1", "d2"]
    assert len(mock.requests) == 2


def test_a_repeated_run_calls_nothing_and_an_edit_asks_only_what_reaches_it(dafny, mock, tmp_path):
    first = dafny.audit(in_file(tmp_path, BANK, *NAMES))
    assert len(calls(mock)) == 2
    assert dafny.audit(in_file(tmp_path, BANK, *NAMES)).results == first.results
    dafny.audit(in_file(tmp_path, "\n\n" + BANK.replace("SECRET", "reworded"), *NAMES))
    assert calls(mock) == []
    claims = in_file(tmp_path, BANK.replace("x < 100", "true"), *NAMES)
    dafny.audit(claims)
    assert calls(mock) == [("informalize", 1), ("compare", 1)]
    dafny.audit(Claims((replace(claims.claims[0], requirement="other"), *claims.claims[1:])))
    assert calls(mock) == [("compare", 1)]


def test_another_model_or_no_cache_asks_afresh(inline, mock):
    inline.audit(numbered(2))
    calls(mock)
    replace(inline, compare_model="opus").audit(numbered(2))
    assert calls(mock) == [("compare", 2)]
    replace(inline, use_cache=False).audit(numbered(2))
    assert calls(mock) == [("informalize", 2), ("compare", 2)]


def test_a_defect_is_not_overruled_by_a_match_nor_hidden_by_a_failure(dafny, mock, tmp_path):
    claims = in_file(tmp_path, "lemma L(x: int) requires x > 0 && x < 0 ensures x == 7 {}", "L")
    auditor = replace(dafny, depth=Depth.PROBE)
    [result] = auditor.audit(claims).results
    assert (result.status, result.judgement.comparison.match) == ("disputed", True)
    assert result.discrepancy == result.defects[0].message
    blind, compare = (items_of(each.user)[0] for each in mock.requests)
    assert compare["findings"]
    assert "findings" not in blind
    mock.answer = lambda *_: Status(400)
    [result] = replace(auditor, compare_model="opus").audit(claims).results
    assert (result.status, result.cause) == ("disputed", "fault")


def test_recorded_replies_are_replayed_with_no_key_in_any_batches(
    inline, mock, tmp_path, monkeypatch
):
    auditor = replace(inline, access=Access(replies=tmp_path / "replies"), use_cache=False)
    auditor.audit(numbered(5))
    monkeypatch.delenv("ANTHROPIC_API_KEY")
    calls(mock)
    report = auditor.audit(Claims(numbered(6).claims[:0:-1]))
    assert statuses(report) == ["unjudged", *verdicts(5)[:0:-1]]
    assert calls(mock) == []


def test_replies_from_the_cache_are_recorded_too(inline, tmp_path):
    inline.audit(numbered(3))
    replace(inline, access=Access(replies=tmp_path / "replies")).audit(numbered(3))
    replaying = replace(inline, access=Access("none", replies=tmp_path / "replies"))
    assert statuses(replace(replaying, use_cache=False).audit(numbered(3))) == verdicts(3)


def through_files(auditor, folder, claims, answer=judge):
    """Run and answer until nothing is awaited. Gives the report, and what each run asked."""
    auditor, rounds = replace(auditor, access=Access("files", replies=folder)), []
    report = auditor.audit(claims)
    while any(each.cause == "awaited" for each in report.results):
        asked = answer_files(folder, answer)
        assert asked
        rounds.append(sorted((each["pass"], len(items_of(each["user"]))) for each in asked))
        report = auditor.audit(claims)
    return report, rounds


def test_files_takes_one_run_for_each_pass_and_one_to_finish(inline, mock, tmp_path):
    report, rounds = through_files(inline, tmp_path, numbered(110))
    assert statuses(report) == verdicts(110)
    assert rounds == [[(name, 10), (name, 100)] for name in ("informalize", "compare")]
    assert calls(mock) == []


def test_files_asks_nothing_again_when_the_claims_are_batched_anew(inline, tmp_path):
    through_files(inline, tmp_path, numbered(110))
    for path in tmp_path.glob("*.re*.json"):
        path.unlink()
    report, rounds = through_files(inline, tmp_path, Claims(numbered(111).claims[:4:-1]))
    assert statuses(report) == verdicts(111)[:4:-1]
    assert rounds == [[("informalize", 1)], [("compare", 1)]]


@pytest.mark.parametrize("stage", ["informalize", "compare"])
def test_files_asks_once_more_for_an_invalid_item(inline, tmp_path, stage):
    answer = spoiling(stage, BAD, lambda entry: [], times=1)
    report, rounds = through_files(inline, tmp_path, numbered(3, marked=[1]), answer)
    assert statuses(report) == verdicts(3)
    assert len(rounds) == 3
    assert [(stage, 1)] in rounds


@pytest.mark.parametrize("stage", ["informalize", "compare"])
def test_files_never_asks_a_third_time_however_often_it_is_run(inline, tmp_path, stage):
    both = spoiling(stage, BAD, lambda entry: [])
    one = spoiling(stage, ">= 1", lambda entry: [])

    def answer(system, user):
        return (both if len(items_of(user)) == 3 else one)(system, user)

    claims = numbered(3, marked=[0, 1])
    report, rounds = through_files(inline, tmp_path, claims, answer)
    assert statuses(report) == ["confirmed", "error", "disputed"]
    assert len(rounds) == 3
    again, rounds = through_files(inline, tmp_path, claims, answer)
    assert (again.results, rounds) == (report.results, [])


def test_a_batch_that_is_too_long_for_the_model_is_halved(inline, mock):
    def answer(system, user, _):
        too_long = items_of(user)[2:] or BAD in user
        return Status(400, "prompt is too long") if too_long else judge(system, user)

    mock.answer = answer
    report = inline.audit(numbered(6, marked=[0]))
    assert statuses(report) == ["error", *verdicts(6)[1:]]
    assert "prompt is too long" in report.results[0].error


def test_every_request_of_a_pass_has_the_same_schema(inline, mock):
    replace(inline, mode=Mode.SINGLE_PROMPT).audit(numbered(3))
    assert len({json.dumps(sent.schema) for sent in mock.requests}) == 1


def test_a_reply_that_failed_its_schema_is_discarded_and_asked_for_again(inline, mock):
    def answer(system, user, _):
        text = judge(system, user)
        return text if mock.requests[1:] else Ended(text, "schema_enforcement_failed")

    mock.answer = answer
    assert statuses(inline.audit(numbered(3))) == verdicts(3)
    assert calls(mock) == [("informalize", 3), ("informalize", 3), ("compare", 3)]


@pytest.mark.parametrize(
    ("form", "wanted"),
    [
        ('<think>Say {"items": []}?</think>\nREPLY', verdicts(3)),
        ('Say {"items": []}?</think>REPLY', verdicts(3)),
        ("The set {} is empty, so: REPLY and {1} is not.", verdicts(3)),
        ("<think>Perhaps REPLY", ["error"] * 3),
    ],
)
def test_thinking_and_braces_around_the_reply_are_not_the_reply(inline, mock, form, wanted):
    mock.answer = lambda *asked: form.replace("REPLY", judge(*asked))
    assert statuses(inline.audit(numbered(3))) == wanted


def test_audits_that_share_a_folder_neither_repeat_nor_lose_a_request(inline, tmp_path):
    auditor = replace(inline, access=Access("files", replies=tmp_path))
    claims = numbered(4).claims
    for _ in ("informalize", "compare"):
        for chosen in (claims[:3], claims[1:]):
            auditor.audit(Claims(chosen))
        assert sorted(len(items_of(sent["user"])) for sent in answer_files(tmp_path)) == [1, 3]
    assert statuses(auditor.audit(Claims(claims[::-1]))) == verdicts(4)[::-1]
