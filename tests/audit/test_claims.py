"""The claims file, in each of its forms and with each of its faults."""

import json

import pytest

GOOD = {"requirement": "It holds.", "lemmaName": "L", "file": "a.dfy"}
VACUOUS = "lemma L(n: nat) requires n < 0 ensures n == 4 {}"


def second(**changes):
    entry = {name: value for name, value in (GOOD | changes).items() if value != ...}
    return f"[\n{json.dumps(GOOD)},\n{json.dumps(entry)}\n]"


def inline(code, name="L"):
    claim = {"requirement": "It holds.", "lemmaName": name, "dafnyCode": code}
    return json.dumps({"domain": "tanks", "claims": [claim]})


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("", ": there are no claims in it"),
        ("[]", ": there are no claims in it"),
        ('[\n{"requirement": "x",}]', ":2:21: this is not valid JSON: remove the comma"),
        ("[\n// to do\n]", ":2:1: this is not valid JSON: JSON has no comments"),
        ("[" * 100_000, ":1: this JSON is too deep"),
        ("7", ": expected an array of claims"),
        (json.dumps(GOOD), ": expected an array of claims"),
        (json.dumps({"claims": [GOOD], "domain": 4}), ': "domain" should be a string'),
        ('["L"]', ": claim 1: expected an object"),
        (second(requirement=...), ': claim 2 (`L`): "requirement" is missing'),
        (second(requirement=" "), ':3: claim 2 (`L`): "requirement" is empty'),
        (second(requirement="x" * 100_001), ':3: claim 2 (`L`): "requirement" should be'),
        (second(lemmaName=...), ':3: claim 2: "lemmaName" is missing'),
        (second(lemmaName=[]), ':3: claim 2: "lemmaName" should be'),
        (second(lemmaName=4), ':3: claim 2: "lemmaName" should be'),
        (second(file=...), ':3: claim 2: it has no "file"'),
        (second(file="a\0.dfy"), ':3: claim 2 (`L`): "file" should be'),
        (second(dafnyCode=""), ':3: claim 2 (`L`): "dafnyCode" should be'),
    ],
    ids=lambda value: value[:30],
)
def test_a_bad_claims_file_is_named_with_the_place_and_the_cause(space, text, said):
    (space.folder / "claims.json").write_text(text)
    done = space.audit()
    assert (done.code, done.out, space.runner.jobs) == (2, "", 0)
    assert done.err.startswith(f"dafcheck: claims.json{said}")
    assert done.err.count("\n") == 1


def test_a_claims_file_that_is_missing_utf_16_or_dafny_says_so(space):
    assert "claims.json: No such file" in space.audit().err
    (space.folder / "claims.json").write_text(json.dumps([GOOD]), "utf-16")
    assert "claims.json:1: this is not UTF-8" in space.audit().err
    space.write("a.dfy", VACUOUS)
    assert "`dafcheck init` drafts claims" in space.run("audit", "a.dfy").err


def test_files_from_windows_are_read_relative_to_the_claims(space):
    space.write("spec/src/a.dfy", "\ufeff// é\r\n" + VACUOUS + "\r\n")
    text = json.dumps([GOOD | {"file": "src\\a.dfy", "note": "ours"}], indent=2)
    space.write("spec/claims.json", "\ufeff" + text.replace("\n", "\r\n"))
    assert "disputed: L  spec/src/a.dfy:2\n" in space.run("audit", "spec/claims.json").out


def test_dfy_serves_the_claims_that_name_no_file(space):
    space.write("b.dfy", VACUOUS)
    claims = json.dumps([{"requirement": "It holds.", "lemmaName": "L"}])
    assert "disputed: L  b.dfy:1" in space.run("audit", "-", "--dfy", "b.dfy", stdin=claims).out


def test_inline_code_that_resolves_is_probed(space):
    done = space.run("audit", "-", "--format", "json", stdin=inline(VACUOUS))
    report = json.loads(done.out)
    (result,) = report["results"]
    assert (done.code, report["domain"], result["status"]) == (1, "tanks", "disputed")
    assert result["location"] is None
    assert result["findings"][0]["location"] == {"file": None, "line": 1}


@pytest.mark.parametrize("code", ["lemma L(t: Tank) ensures Full(t) {}", "lemma L(t: ensures"])
def test_inline_code_that_does_not_resolve_says_that_it_was_not_probed(space, code):
    space.write("claims.json", inline(code))
    (result,) = space.results()
    assert (result["status"], result["findings"], result["dafnyCode"]) == ("unjudged", [], code)
    assert "neither verified nor probed" in result["notes"][0]


def test_inline_code_cannot_include_a_file(space):
    other = space.write("other.dfy", "predicate Hidden() { true }")
    space.write("claims.json", inline(f'include "{other}"\nlemma L() ensures Hidden() {{}}'))
    (result,) = space.results()
    assert (result["reading"], result["findings"]) == ("", [])
    assert "does not resolve alone" in result["notes"][0]
