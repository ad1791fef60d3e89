"""The diff's formats, and the examples of docs/diff.md."""

import contextlib
import json
import re
from dataclasses import fields

import pytest
from manual import ROOT, blocks
from markdown_it import MarkdownIt

from dafcheck.dafny.location import Location
from dafcheck.diff import Change, ChangeKind, Diff, diff_files, report
from dafcheck.diff.change import Definition, Excerpt

MANUAL = (ROOT / "docs/diff.md").read_text("utf-8")
HOSTILE = "</details><img src=x> @someone [link](x) ``` `\n::error::x \x1b[2J"
PLACE = Location("/a.dfy", 1)


@pytest.fixture(scope="module")
def example(pool):
    return diff_files(
        *(ROOT / f"examples/diff/{side}.dfy" for side in ("before", "after")), runner=pool
    )


def rendered(diff, form):
    with contextlib.chdir(ROOT):
        return report.render(diff, form)


def test_the_manual_shows_the_real_output(example):
    assert blocks("diff.md", "text")[0] == rendered(example, "text") + "\n"


def test_the_manual_has_every_kind_and_every_field(example):
    data = json.loads(rendered(example, "json"))
    assert data["changes"][1]["location"] == {"file": "examples/diff/after.dfy", "line": 7}
    assert list(data["changes"][0]) == [field.name for field in fields(Change)]
    assert [w for w in (*ChangeKind, *data, *data["changes"][0]) if f"`{w}`" not in MANUAL] == []


def test_the_page_shows_the_values_and_the_proof(example):
    page = rendered(example, "html")
    assert "<code>left = -1</code>" in page and "Deposit_Keeps" in page and "<script" not in page


def hostile():
    excerpts = (Excerpt(HOSTILE, HOSTILE),)
    definitions = (Definition(HOSTILE, PLACE, excerpts[0], excerpts[0]),)
    shared = {"before": excerpts, "after": excerpts, "kept": excerpts, "definitions": definitions}
    facts = {"values": {"x": HOSTILE}, "gained": (HOSTILE,), "proofs": (HOSTILE,)}
    place = Location(f"/{HOSTILE}", 1)
    changes = (Change(HOSTILE, kind, place, HOSTILE, **shared, **facts) for kind in ChangeKind)
    return Diff(tuple(changes), notes=(HOSTILE,))


def test_a_users_text_stays_text_in_markdown():
    html = MarkdownIt("commonmark").render(report.render(hostile(), "markdown"))
    assert "<img" not in html and "<a " not in html
    assert html.count("</details>") == html.count("<details") == 2


@pytest.mark.parametrize("form", report.FORMATS)
def test_no_format_passes_a_control_character_on(form):
    assert "\x1b" not in report.render(hostile(), form)


def test_a_users_text_stays_text_in_html():
    assert "<img" not in report.render(hostile(), "html")


def test_a_comment_fits_on_github_and_says_what_it_left_out():
    excerpts = (Excerpt("ensures é" * 40, "é" * 400),) * 3
    changes = [
        Change(f"Lemma{number}", kind, PLACE, "It changed.", before=excerpts)
        for kind in (ChangeKind.WEAKER, ChangeKind.STRONGER, ChangeKind.ADDED)
        for number in range(500)
    ]
    comment = report.render(Diff(tuple(changes)), "markdown")
    assert len(comment.encode()) < 65_536 and "500 weaker" in comment and "`Lemma499`" in comment
    assert re.search(r"No room for \d+ more", comment)


def test_a_long_definition_shows_the_lines_that_differ():
    lines = [f"case {number} => 0" for number in range(200)]
    before, after = ("\n".join(lines).replace("150 => 0", f"150 => {n}") for n in (0, 1))
    change = Change(
        "F", ChangeKind.UNDECIDED, PLACE, "", (), None, (Excerpt(before),), (Excerpt(after),)
    )
    text = report.render(Diff((change,)), "text")
    assert "- case 150 => 0\n  + case 150 => 1" in text and "case 3 " not in text


def test_the_command_exits_1_for_what_needs_attention(cli):
    done = cli(
        "diff", *(ROOT / f"examples/diff/{side}.dfy" for side in ("before", "after")), "--jobs", 1
    )
    assert done.returncode == 1 and done.stdout.endswith("2 need attention.\n")


def test_one_file_is_bad_usage(cli):
    done = cli("diff", "a.dfy")
    assert done.returncode == 2 and "BEFORE and AFTER" in done.stderr
