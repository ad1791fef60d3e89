"""The audit as a library."""

import pytest
from workspace import EXAMPLES

from dafcheck.audit import Status, audit, explain
from dafcheck.errors import InputError

BANK = EXAMPLES / "bank"


def test_a_claims_file_gives_a_report():
    report = audit(BANK / "claims.json", backend="none")
    disputed = {r.name: r.findings[0].probe for r in report.results if r.status is Status.DISPUTED}
    assert disputed == {"OverdrawnStaysPut": "impossible-premise", "FeeNeverOverdraws": "trust"}
    assert report.has_findings and not report.compared
    assert report.to_dict()["summary"]["unjudged"] == 3
    assert report.render("markdown").startswith("# Audit Report: bank")


def test_entries_need_no_claims_file_and_a_bad_name_is_a_result():
    entries = [{"requirement": "r", "lemmaName": name} for name in ("FeeNeverOverdraws", "Gone")]
    report = audit(entries, dfy=str(BANK / "bank.dfy"), probes=False)
    assert [result.status for result in report.results] == ["unjudged", "error"]
    assert "No probes were run" in report.render()


def test_explain_reads_the_declarations_that_it_is_given():
    (result,) = explain(BANK / "bank.dfy", "FrozenStaysPut").results
    assert "`Withdraw(a, amount)` is equal to `a`" in result.reading


@pytest.mark.parametrize("option", ["mode", "backend"])
def test_a_bad_option_is_raised_with_the_choices(option):
    with pytest.raises(InputError, match=r"'psychic'") as raised:
        audit(BANK / "claims.json", **{option: "psychic"})
    assert " or " in str(raised.value)


def test_an_abstract_import_adds_no_contract_and_a_name_finds_the_one_that_was_written(tmp_path):
    (path := tmp_path / "kernel.dfy").write_text(
        "abstract module Domain { predicate Ready()  lemma Starts() ensures Ready() }\n"
        "abstract module Kernel { import D : Domain }\n"
    )
    [whole], [named] = explain(path).results, explain(path, "Starts").results
    assert whole.reading == named.reading
    assert named.examinations[0].heading.name == "Domain.Starts"
