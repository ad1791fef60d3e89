"""Which status wins, for each mix of Dafny's findings, a model's ruling and a waiver."""

from dataclasses import replace

import pytest

from dafcheck.audit.claims import Claim
from dafcheck.audit.dossiers import dossiers_of, surveys_for
from dafcheck.audit.judge.answers import Comparison
from dafcheck.audit.judge.asking import Unanswered
from dafcheck.audit.judge.methods import Judgement
from dafcheck.audit.settings import Settings
from dafcheck.audit.verdicts import decide
from dafcheck.audit.waivers import Waivers

CODE = """
function Up(n: nat): nat { n + 1 }
lemma Sound(n: nat) ensures Up(n) == n + 1 {}
lemma Assumes(n: nat) ensures Up(n) > 5 { assume n > 5; }
lemma Fails(n: nat) ensures Up(n) == n {}
"""
MATCH = Comparison(explanation="Same.", discrepancy="", weakeningType="none", match=True)
GAP = Comparison(explanation="Less.", discrepancy="Gap.", weakeningType="missing-case", match=False)
RULINGS = (
    None,
    Judgement(None, MATCH),
    Judgement(None, GAP),
    Unanswered("No reply.", Unanswered.Kind.FAULT),
)


@pytest.fixture(scope="module")
def dossiers(pool):
    names = ("Sound", "Assumes", "Fails", "Missing")
    claims = dict(enumerate(Claim("It holds.", name, code=CODE) for name in names))
    settings = Settings(pool, use_cache=False)
    made = dossiers_of(claims, surveys_for(claims.values(), settings), settings)
    return dict(zip(names, made, strict=True))


@pytest.mark.parametrize(
    ("name", "waived", "statuses"),
    [
        ("Sound", False, "unjudged confirmed disputed error"),
        ("Sound", True, "unjudged confirmed waived error"),
        ("Assumes", False, "disputed disputed disputed disputed"),
        ("Assumes", True, "waived waived disputed waived"),
        ("Fails", True, "verify-failed verify-failed verify-failed verify-failed"),
        ("Missing", True, "error error error error"),
    ],
)
def test_the_status_with_no_ruling_a_match_a_gap_and_no_answer(
    dossiers, tmp_path, name, waived, statuses
):
    waivers = [Waivers(tmp_path / "claims.json").add(dossiers[name], "Agreed.")] if waived else []
    decided = [decide(dossiers[name], ruling, waivers).status for ruling in RULINGS]
    assert decided == statuses.split()


def test_a_waiver_for_another_requirement_has_lapsed(dossiers, tmp_path):
    dossier = dossiers["Assumes"]
    waiver = Waivers(tmp_path / "claims.json").add(dossier, "Agreed.")
    reworded = replace(dossier, claim=replace(dossier.claim, requirement="It always holds."))
    result = decide(reworded, None, [waiver])
    assert result.status == "disputed"
    assert "lapsed" in result.notes[0]
