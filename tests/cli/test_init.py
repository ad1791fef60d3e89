"""`dafcheck init`."""

import json

import pytest

SOURCE = """
    function Up(n: nat): nat { n + 1 }
    module A {
      /** It grows,
       *  always. */
      lemma Grows(n: nat) ensures n + 1 > n {}
    }
    module B {
      // It grows
      // by two.
      lemma Grows(n: nat) ensures n + 2 > n {}
    }
    // A heading, which is about no one lemma.

    lemma Bare(n: nat) ensures Up(n) > n {}
    method Main() {}
"""


@pytest.fixture
def project(space):
    space.write("src/a.dfy", SOURCE)
    return space


def test_a_draft_has_each_contract_with_its_comment(project):
    done = project.run("init", "src/a.dfy", "src/../src/a.dfy")
    assert json.loads((project.folder / "claims.json").read_text()) == [
        {"requirement": "It grows, always.", "lemmaName": "A.Grows", "file": "src/a.dfy"},
        {"requirement": "It grows by two.", "lemmaName": "B.Grows", "file": "src/a.dfy"},
        {"requirement": "", "lemmaName": "Bare", "file": "src/a.dfy"},
    ]
    assert "No comment was found for Bare." in done.err


def test_a_draft_is_audited_once_every_requirement_is_written(project):
    project.write("spec/README", "")
    project.run("init", "src/a.dfy", "-o", "spec/claims.json")
    audit = ("audit", "spec/claims.json", "--backend", "none", "--no-probes")
    assert 'claim 3 (`Bare`): "requirement" is empty' in project.run(*audit).err
    project.edit("spec/claims.json", '""', '"Up grows."')
    assert project.run(*audit).code == 0


def test_init_never_overwrites_a_file_or_follows_a_link(project):
    kept = project.write("claims.json", "mine")
    (project.folder / "link.json").symlink_to("elsewhere.json")
    for output in ("claims.json", "link.json"):
        done = project.run("init", "src/a.dfy", "-o", output)
        assert done.code == 2
        assert "never overwrites" in done.err
    assert len(json.loads(project.run("init", "src/a.dfy", "-o", "-").out)) == 3
    assert kept.read_text() == "mine"
    assert not (project.folder / "elsewhere.json").exists()


@pytest.mark.parametrize(
    ("source", "said"), [("method Main() {}", "nothing to claim"), ("lemma (", "cannot read")]
)
def test_a_file_with_no_contract_to_draft_leaves_no_claims_file(space, source, said):
    space.write("a.dfy", source)
    done = space.run("init", "a.dfy")
    assert done.code == 2
    assert said in done.err
    assert not (space.folder / "claims.json").exists()


def test_an_id_finds_a_function_with_no_contract_and_those_that_find_nothing_are_listed(space):
    source = """
        // REQ-1
        function Rate(n: nat): nat { 2 * n }
        // A helper for REQ-2.
        predicate Even(n: nat) { n % 2 == 0 }
        // REQ-2
        lemma IsEven(n: nat) ensures Even(Rate(n)) {}
    """
    space.write("a.dfy", source)
    space.write("spec.md", "- REQ-1: It costs 2 each.\n- REQ-2: It is even.\n- REQ-3: It is green.")
    done = space.run("init", "a.dfy", "--from", "spec.md")
    claims = json.loads((space.folder / "claims.json").read_text())
    assert [claim["lemmaName"] for claim in claims] == ["Rate", "IsEven", None]
    assert "No declaration was found for REQ-3." in done.err
