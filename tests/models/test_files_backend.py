"""A folder of files as the model."""

import json
from dataclasses import replace

import pytest

from dafcheck.errors import InputError
from dafcheck.models.backend import Awaited, Request
from dafcheck.models.files import Files

ASK = Request("compare", "sonnet", "Be brief.", "∀", {"type": "object"})
FREE = replace(ASK, schema=None)


def post(folder, request):
    """The request's content, and where its reply goes."""
    before = set(folder.glob("*.request.json"))
    with pytest.raises(Awaited):
        Files(folder).complete(request)
    [path] = set(folder.glob("*.request.json")) - before
    return json.loads(path.read_bytes()), folder / path.name.replace("request", "reply")


def test_a_request_is_written_and_its_reply_returned_as_it_is(tmp_path):
    content, reply = post(tmp_path / "new", ASK)
    assert content.pop("reply_file") == reply.name
    assert list(content) == ["pass", "model", "system", "user", "schema"]
    assert list(content.values()) == ["compare", "sonnet", "Be brief.", "∀", {"type": "object"}]
    reply.write_bytes(b"\xef\xbb\xbfnot\r\nJSON")
    assert Files(tmp_path / "new").complete(ASK).text == "not\nJSON"


def test_each_sample_has_its_own_file(tmp_path):
    assert post(tmp_path, ASK)[1] != post(tmp_path, replace(ASK, sample=1))[1]


def test_an_empty_reply_is_still_awaited(tmp_path):
    post(tmp_path, ASK)[1].touch()
    with pytest.raises(Awaited):
        Files(tmp_path).complete(ASK)


def test_free_text_comes_in_a_property_named_answer(tmp_path):
    content, reply = post(tmp_path, FREE)
    assert content["schema"]["required"] == ["answer"]
    reply.write_text('{"answer": "lemma L() {}"}')
    assert Files(tmp_path).complete(FREE).text == "lemma L() {}"


@pytest.mark.parametrize("text", ["lemma L() {}", "[]", '{"answer": 1}'])
def test_malformed_free_text_is_an_error_that_names_the_file(tmp_path, text):
    _, reply = post(tmp_path, FREE)
    reply.write_text(text)
    with pytest.raises(InputError, match=reply.name):
        Files(tmp_path).complete(FREE)
