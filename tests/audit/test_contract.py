"""The text of a contract, which is all of the code that a model sees."""

import pytest
from auditor import Auditor

from dafcheck.audit.claims import parse_claims
from dafcheck.audit.examination import Depth
from dafcheck.dafny.contract import PLACEHOLDER

SOURCE = """
const LIMIT := 10 // SECRET
type Small = n: int | 0 <= n < LIMIT
datatype Tank = Tank(level: Small)
predicate Full(t: Tank) { /* SECRET /* nested */ still SECRET */ t.level == LIMIT - 1 }
function Unrelated(): int { 3 }
lemma Helper() ensures Unrelated() == 3 {}

/** SECRET */
lemma {:induction false} Telling(t: Tank, s: string)
  requires Full(t) // SECRET
  requires s == "// kept" && '"' !in s
  ensures t.level in {9}
  decreases Unrelated()
{ Helper(); }

function Sum(n: nat): (r: nat)
  ensures r >= n
{ if n == 0 then 0 else (Helper(); n + Sum(n - 1)) }

class Counter {
  var count: nat
  var unused: int
  method Bump()
    modifies this
    ensures count == old(count) + 1
  { count := count + 1; }
  var next: Counter?
  method Link() modifies `next {}
  method Reset() modifies `count {}
}

trait Shape { function Area(): nat }
class Dot extends Shape { function Area(): nat { 0 } }
lemma Measures(s: Shape) ensures s.Area() >= 0 {}
"""


@pytest.fixture(scope="module")
def contracts(pool):
    names = ("Telling", "Sum", "Bump", "Link", "Reset", "Measures")
    entries = [{"requirement": "r", "lemmaName": name, "dafnyCode": SOURCE} for name in names]
    report = Auditor(pool, depth=Depth.READ).audit(parse_claims(entries, "claims"))
    return {result.name: result.contracts[0] for result in report.results}


def test_a_lemma_has_its_clauses_and_no_name_comment_attribute_or_proof(contracts):
    assert contracts["Telling"].code.split("\n") == [
        f"lemma {PLACEHOLDER}(t: Tank, s: string)",
        "  requires Full(t)",
        """  requires s == "// kept" && '"' !in s""",
        "  ensures t.level in {9}",
    ]


def test_the_definitions_are_those_that_the_contract_reaches_and_not_the_proof(contracts):
    definitions = dict(contracts["Telling"].definitions)
    assert set(definitions) == {"Tank", "Full", "Small", "LIMIT"}
    assert "t.level == LIMIT - 1" in definitions["Full"]
    assert "SECRET" not in "".join(definitions.values())


def test_a_function_keeps_its_body_without_its_name_or_its_hints(contracts):
    code = contracts["Sum"].code
    assert f"n + {PLACEHOLDER}(n - 1)" in code
    assert "Sum" not in code and "Helper" not in code
    assert contracts["Sum"].definitions == ()


def test_a_method_has_its_class_its_frame_and_only_the_fields_that_it_names(contracts):
    assert contracts["Bump"].code.split("\n") == [
        "class Counter {",
        f"  method {PLACEHOLDER}()",
        "    modifies this",
        "    ensures count == old(count) + 1",
        "}",
    ]
    assert set(dict(contracts["Bump"].definitions)) == {"Counter", "Counter.count"}


def test_the_function_of_a_trait_comes_with_its_overrides(contracts):
    contract = contracts["Measures"]
    assert set(dict(contract.definitions)) == {"Shape", "Shape.Area", "Dot", "Dot.Area"}
    assert set(dict(contract.released.definitions)) == {"Shape", "Shape.Area"}
    assert not contract.was_misprinted


def test_a_field_frame_keeps_its_backquote(contracts):
    assert "modifies `next" in contracts["Link"].code
    assert "modifies next" in contracts["Link"].released.code
    assert contracts["Link"].was_misprinted
    assert "modifies `" in contracts["Reset"].code
    assert not contracts["Reset"].was_misprinted
