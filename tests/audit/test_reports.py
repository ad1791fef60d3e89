"""Each format, of one audit that has every status and hostile text in every place."""

import json
import re
import shutil
from xml.etree import ElementTree

import pytest
from fake_judge import WRONG, answer_files
from markdown_it import MarkdownIt
from playwright.sync_api import sync_playwright
from workspace import Counting, Workspace

from dafcheck.audit.reports import FORMATS

SCRIPT = "<script>document.title='run'</script><img src=x.png>"
HOSTILE = f"{SCRIPT} ``` [a](x.html) ]]> {{0}} \x1b[2J\u202e"
SOURCE = f"""
    function Up(n: nat): nat {{ n + 1 }}
    lemma Good(n: nat) ensures Up(n) == n + 1 {{}}
    lemma Other(n: nat) ensures Up(Up(n)) == n + 2 {{}}
    lemma Empty(s: string) requires s == "{HOSTILE}" && s == "" ensures Up(|s|) == 0 {{}}
    lemma Trusts(n: nat) ensures Up(n) > 5 {{ assume n > 5; }} // {HOSTILE}
    lemma Fails(n: nat) ensures Up(n) == n {{}} // {HOSTILE}
    /** {HOSTILE} */
    lemma Spare() ensures Up(0) == 1 {{}}
"""
CLAIMS = [
    ("Good", "confirmed"),
    ("Other", "disputed"),
    ("Empty", "disputed"),
    ("Trusts", "waived"),
    ("Fails", "verify-failed"),
    (None, "uncovered"),
    (f"Gone{HOSTILE}", "error"),
]
FILES = ("--backend", "files", "--replies", "replies")


@pytest.fixture(scope="module")
def reports(tmp_path_factory, pool):
    space = Workspace(tmp_path_factory.mktemp("reports"), Counting(pool))
    space.write("my spec/a.dfy", SOURCE)
    entries = [
        {
            "requirement": f"R{n} {WRONG * (name == 'Other')} {HOSTILE}\n\n# Heading\n```",
            "lemmaName": name,
            "file": "my spec/a.dfy",
        }
        for n, (name, _) in enumerate(CLAIMS)
    ]
    space.write("claims.json", json.dumps(entries, indent=2))
    space.run("waive", "claims.json", "Trusts", "--reason", f"Known. {HOSTILE}")
    audit = ("audit", "claims.json", "-d", HOSTILE, *FILES)
    for _ in range(2):
        space.run(*audit)
        answer_files(space.folder / "replies")
    runs = {form: space.run(*audit, "--format", form) for form in FORMATS}
    return {form: done.out for form, done in runs.items()} | {"stderr": runs["json"].err}


@pytest.fixture(scope="module")
def browser():
    if not (chromium := shutil.which("chromium")):
        pytest.skip("needs chromium on the PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


@pytest.fixture
def page(browser, reports, tmp_path):
    """Without its content security policy, which would hide a request or a script."""
    path = tmp_path / "report.html"
    path.write_text(reports["html"], "utf-8")
    with browser.new_context(offline=True, bypass_csp=True) as context:
        page = context.new_page()
        page.requested = []
        page.on("request", lambda request: page.requested.append(request.url))
        page.goto(path.as_uri())
        yield page


@pytest.mark.parametrize("form", [*FORMATS, "stderr"])
def test_no_control_character_reaches_a_terminal(reports, form):
    assert "[2J" in reports[form].replace("\\[", "[")
    assert not re.search("[\x00-\x08\x0b-\x1f\u202e]", reports[form])


def test_text_puts_the_gravest_next_to_the_summary(reports):
    text = reports["text"]
    statuses = re.findall(r"^([a-z-]+): ", text, re.MULTILINE)
    assert statuses == [
        *("confirmed", "waived", "uncovered", "disputed", "disputed", "verify-failed", "error")
    ]
    assert "uncovered: (no declaration)  claims.json:28\n" in text
    assert "  gap[missing-case]: It misses: R1" in text
    assert text.endswith(
        "7 claims: 1 error, 1 verify-failed, 2 disputed, 1 uncovered, 1 waived, 1 confirmed.\n"
    )


def test_json_has_a_result_for_each_claim_in_order(reports):
    report = json.loads(reports["json"])
    results = report["results"]
    assert [(each["lemmaName"], each["status"]) for each in results] == CLAIMS
    assert HOSTILE in results[0]["requirement"]
    assert [each.get("weakeningType") for each in results[:4]] == [
        *(None, "missing-case", "narrowed-scope", "unproved")
    ]
    finding = results[2]["findings"][0]
    assert (finding["probe"], finding["level"]) == ("impossible-premise", "defect")
    assert finding["location"] == {"file": "my spec/a.dfy", "line": 4}
    assert "ensures false" in finding["evidence"]
    assert [each["lemmaName"] for each in report["unclaimed"]] == ["Spare"]
    assert (report["summary"]["disputed"], report["versions"]["dafny"]) == (2, "4.11.0")


def test_markdown_has_only_the_markup_that_we_wrote(reports):
    html = MarkdownIt().render(reports["markdown"])
    tags = {"h1", "h2", "p", "ul", "li", "strong", "code", "pre"}
    assert set(re.findall(r"<(\w+)", html)) == tags
    assert html.count("<h1>") == 1
    assert re.findall("<h2>(.*)</h2>", html) == [
        *("Summary", "Confirmed Mappings", "Disputed Mappings", "Verification Failures", "Errors"),
        *("Uncovered Requirements", "Waived Mappings", "Assumptions", "Dafny's Warnings"),
        "Contracts With No Requirement",
    ]


def test_junit_has_a_case_for_each_claim_and_counts_that_agree(reports):
    (suite,) = ElementTree.fromstring(reports["junit"])
    cases = suite.findall("testcase")
    endings = [next((end.tag for end in case if end.tag != "system-out"), None) for case in cases]
    assert endings == [None, "failure", "failure", "skipped", "failure", "failure", "error"]
    counts = [suite.get(name) for name in ("tests", "failures", "errors", "skipped")]
    assert counts == ["7", "4", "1", "1"]
    assert SCRIPT in suite[0].get("name")
    assert {float(each.get("time")) for each in (suite, *cases)} == {0}


def test_sarif_has_what_code_scanning_requires(reports):
    log = json.loads(reports["sarif"])
    (run,) = log["runs"]
    assert (log["version"], run["tool"]["driver"]["name"]) == ("2.1.0", "dafcheck")
    assert log["$schema"].endswith("sarif-schema-2.1.0.json")
    found = []
    for result in run["results"]:
        rule = run["tool"]["driver"]["rules"][result["ruleIndex"]]
        assert rule["id"] == result["ruleId"]
        assert all(rule[key]["text"] for key in ("shortDescription", "fullDescription", "help"))
        assert result["partialFingerprints"]["primaryLocationLineHash"]
        assert "\\[a\\](x.html)" in result["message"]["text"]
        assert "{{0}}" in result["message"]["text"]
        place = result["locations"][0]["physicalLocation"]
        found.append((rule["id"], place["artifactLocation"]["uri"], place["region"]["startLine"]))
    assert found == [
        ("mismatch", "my%20spec/a.dfy", 3),
        ("impossible-premise", "my%20spec/a.dfy", 4),
        ("verify-failed", "my%20spec/a.dfy", 6),
        ("uncovered", "claims.json", 28),
        ("no-verdict", "claims.json", 33),
    ]
    assert run["invocations"][0]["executionSuccessful"] is True


def test_a_sarif_fingerprint_outlives_moved_lines_and_another_working_folder(space):
    def marks(where, claims):
        done = where.run("audit", claims, "--format", "sarif")
        results = json.loads(done.out)["runs"][0]["results"]
        return {each["partialFingerprints"]["primaryLocationLineHash"] for each in results}

    space.write(".git/HEAD", "")
    space.write("spec/a.dfy", "lemma A() ensures false\nlemma B() ensures false")
    space.claim("A", "B", "B", file="spec/a.dfy")
    first = marks(space, "claims.json")
    assert len(first) == 3
    space.edit("spec/a.dfy", "lemma A", "// New.\n\nlemma A")
    space.claim("B", "B", "A", file="spec/a.dfy")
    assert marks(Workspace(space.folder / "spec", space.runner), "../claims.json") == first


def test_the_page_runs_nothing_fetches_nothing_and_shows_hostile_text_as_text(page):
    for number in (3, 4):
        page.locator(f"#claim-{number} > summary").click()
    assert page.requested == [page.url]
    assert page.locator("script, img, a:not([href^='#'])").count() == 0
    assert page.title().endswith("dafcheck audit")
    for place in ("#claim-1 h2", "#claim-3 pre", "#claim-4 .evidence", "#unclaimed"):
        assert SCRIPT in page.locator(place).first.inner_text()


def test_the_filter_shows_one_status(page):
    shown = page.locator(".claim:visible .badge")
    assert page.locator("h1").inner_text() == "5 of 7 claims need attention."
    page.locator("label.disputed").click()
    assert shown.all_inner_texts() == ["Disputed", "Disputed"]
    page.keyboard.press("ArrowRight")
    assert shown.all_inner_texts() == ["Uncovered"]
    page.locator("label.all").click()
    assert shown.count() == 7


def test_each_claim_is_one_line_until_it_is_opened(page):
    assert max(claim.bounding_box()["height"] for claim in page.locator(".claim").all()) < 45
    page.locator("#assumptions summary").click()
    page.locator("#assumptions a").click()
    assert page.locator("#claim-4 .evidence").is_visible()


def test_the_page_is_filtered_by_file_and_by_finding(page):
    file, finding = page.locator("select").all()
    file.select_option(label="claims.json (2 of 2 with findings)")
    assert page.locator(".claim:visible .badge").all_inner_texts() == ["Error", "Uncovered"]
    file.select_option(index=0)
    finding.select_option(label="impossible-premise (1)")
    assert page.locator(".claim:visible").get_attribute("id") == "claim-3"


def test_columns_stand_side_by_side_and_stack_on_a_phone(page):
    def lefts():
        return {
            each.bounding_box()["x"] for each in page.locator("#claim-3 .columns section").all()
        }

    page.locator("#claim-3 > summary").click()
    assert len(lefts()) == 2
    page.set_viewport_size({"width": 360, "height": 740})
    assert len(lefts()) == 1
    assert page.evaluate("document.documentElement.scrollWidth") == 360
