"""What is usual in Dafny is a warning about a named declaration, and a note in a whole file."""

import pytest

from dafcheck.audit import explain

SOURCE = """
datatype Result = Failure | Success(value: nat) { predicate IsFailure() { Failure? } }
method Fetch() returns (r: Result) { r := Success(1); }

method PassesOn() returns (r: Result) ensures r.Success? ==> r.value > 7 {
  var got := Fetch();
  r := if got.Failure? then got else Success(8);
}
method NeverFails() returns (r: Result) ensures r.Success? ==> r.value > 7 { r := Success(8); }
method Bounded(n: nat) returns (r: nat) ensures r <= n { r := n / 2; }

abstract module Frame {
  predicate Extra(n: int)
  function Next(n: int): int
}
module Filled refines Frame {
  predicate Extra(n: int) { true }
  predicate Own(n: int) { true }
  function Next(n: int): int { n + 1 }
  lemma WithSlot(n: int) ensures Extra(Next(n)) && Next(n) == n + 1 {}
  lemma WithOwn(n: int) ensures Own(Next(n)) && Next(n) == n + 1 {}
}

module {:extern "service"} Service {
  trait Client { method Size() returns (n: int) ensures n == 3 }
  method {:extern} Now() returns (n: int) ensures n == 3
  method ByTrait(client: Client) returns (n: int) ensures n == 3 { n := client.Size(); }
  method ByExtern() returns (n: int) ensures n == 3 { n := Now(); }
}
"""
IN_A_WHOLE_FILE = {
    ("PassesOn", "lazy-body"): "note",
    ("NeverFails", "lazy-body"): "warning",
    ("Bounded", "lazy-body"): "warning",
    ("Bounded", "second-answer"): "note",
    ("WithSlot", "hollow-definition"): "note",
    ("WithOwn", "hollow-definition"): "warning",
    ("ByTrait", "trust"): "note",
    ("ByExtern", "trust"): "warning",
}


@pytest.mark.parametrize("is_named", [False, True])
def test_the_level_depends_on_whether_the_declaration_was_named(tmp_path, is_named):
    (path := tmp_path / "usual.dfy").write_text(SOURCE)
    names = dict.fromkeys(name for name, _ in IN_A_WHOLE_FILE) if is_named else ()
    levels = {
        (result.name, finding.probe): finding.level
        for result in explain(path, *names).results
        for finding in result.findings
    }
    expected = dict.fromkeys(IN_A_WHOLE_FILE, "warning") if is_named else IN_A_WHOLE_FILE
    assert {key: levels.get(key) for key in expected} == expected
