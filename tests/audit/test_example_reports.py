"""Every format shows a claim's examples, and a model's counter-example."""

import json
from xml.etree import ElementTree

import pytest
from fake_judge import answer_files, offering
from markdown_it import MarkdownIt
from workspace import Counting, Workspace

from dafcheck.audit.reports import FORMATS

MARKUP = "<img src=x> | *a*"
SOURCE = """
    method Echo(s: string) returns (r: string) ensures r == s + "!" { r := s + "!"; }
    method AtLeast(n: int) returns (r: int) ensures r >= n { r := n; }
"""
EXAMPLES = [
    {"given": {"s": '""'}, "expect": {"r": '"!"'}, "draft": True},
    {"given": {"s": f'"{MARKUP}"'}, "expect": {"r": '"a"'}},
]
CLAIMS = [
    {"requirement": "Echoes.", "lemmaName": "Echo", "file": "a.dfy", "examples": EXAMPLES},
    {"requirement": "Gives n. [wrong]", "lemmaName": "AtLeast", "file": "a.dfy"},
]
COUNTEREXAMPLE = {"given": {"n": "1"}, "reject": {"r": "2"}}
PROVED = "For `n = 1`, the model rejects `r = 2`, but the contract allows it."
TOTALS = "2 examples (1 unread draft): 1 failed, 1 held."


@pytest.fixture(scope="module")
def reports(tmp_path_factory, pool):
    space = Workspace(tmp_path_factory.mktemp("examples"), Counting(pool))
    space.write("a.dfy", SOURCE)
    space.write("claims.json", json.dumps(CLAIMS))
    audit = ("audit", "claims.json", "--no-probes", "--backend", "files", "--replies", "replies")
    for _ in range(2):
        space.run(*audit)
        answer_files(space.folder / "replies", offering(COUNTEREXAMPLE))
    return {form: space.run(*audit, "--format", form).out for form in FORMATS}


@pytest.mark.parametrize("form", ["text", "markdown", "junit", "sarif"])
def test_a_format_for_people_has_the_totals_and_the_counterexample(reports, form):
    said = " ".join(reports[form].split())
    assert TOTALS in said
    assert f"ounter-example, proved by Dafny: {PROVED}" in said
    assert "AtLeast_example()" in said


def test_json_has_each_example_and_the_counterexample(reports):
    echo, at_least = json.loads(reports["json"])["results"]
    held, failed = echo["examples"]
    assert held.items() >= {**EXAMPLES[0], "outcome": "held"}.items()
    assert (failed["outcome"], failed["proved"]) == ("expected-forbidden", True)
    assert failed["demands"] == {"r": f'"{MARKUP}!"'}
    wanted = {**COUNTEREXAMPLE, "standing": "proved", "message": PROVED}
    assert at_least["counterexample"].items() >= wanted.items()
    assert "counterexample" not in at_least["comparison"]


def test_sarif_has_the_values_of_each_example_that_failed(reports):
    results = json.loads(reports["sarif"])["runs"][0]["results"]
    assert [(each["ruleId"], each["properties"]["example"]["given"]) for each in results] == [
        ("example", EXAMPLES[1]["given"]),
        ("mismatch", COUNTEREXAMPLE["given"]),
    ]


def test_a_value_stays_in_its_cell_of_a_markdown_table(reports):
    html = MarkdownIt().enable("table").render(reports["markdown"])
    table = ElementTree.fromstring(html[html.index("<table>") : html.index("</table>") + 8])
    assert ["".join(cell.itertext()) for cell in table.findall(".//tr")[2]] == [
        *("fails", f's = "{MARKUP}"', 'expects r = "a"', f'demands r = "{MARKUP}!"')
    ]


def test_the_page_sets_the_example_beside_the_contract(reports):
    page = reports["html"]
    tables = [part.partition("</table>")[0] for part in page.split('<table class="examples">')[1:]]
    rows = [
        [" ".join("".join(cell.itertext()).split()) for cell in body[0]]
        for table in tables
        for body in ElementTree.fromstring(f"<t>{table}</t>").findall("tbody")
    ]
    assert rows == [
        ["Holds draft", 's = ""', 'expects r = "!"', "agrees"],
        ["Fails", f's = "{MARKUP}"', 'expects r = "a"', f'demands r = "{MARKUP}!"'],
        ["n = 1", "rejects r = 2", "allows r = 2"],
    ]
