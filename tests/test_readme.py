"""The README and the API page, as a newcomer would follow them."""

import importlib
import re
import shlex

import pytest
from manual import ROOT, blocks, shows

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def test_the_readmes_first_screen_shows_real_code_and_real_output(cli, tmp_path):
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    [code], [console] = blocks("../README.md", "dafny"), blocks("../README.md", "console")
    assert code == (ROOT / "examples/rounding/rounding.dfy").read_text("utf-8")
    command, _, shown = console.partition("\n")
    done = cli(*shlex.split(command)[2:])
    assert done.returncode == 1 and shows(done.stdout.replace(f"{ROOT}/", ""), shown)


def test_the_readmes_commands_succeed(cli, tmp_path):
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    lines = "".join(blocks("../README.md", "sh")).splitlines()
    runs = [cli(*shlex.split(line, comments=True)[1:]) for line in lines]
    assert runs and [done.stderr for done in runs if done.returncode] == []


def test_the_api_example_runs(monkeypatch, capsys):
    monkeypatch.chdir(ROOT)
    exec(blocks("api.md", "python")[0], {})
    assert "ensures false" in capsys.readouterr().out


@pytest.mark.parametrize("module", ["audit", "diff", "guard", "tasks", "tasks.rewards"])
def test_the_api_page_lists_every_public_name(module):
    listed = (ROOT / "docs/api.md").read_text("utf-8")
    names = importlib.import_module(f"dafcheck.{module}").__all__
    assert [name for name in names if not re.search(rf"`(rewards\.)?{name}[`(]", listed)] == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_each_link_leads_to_a_file_and_a_heading(page):
    for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        target = page.parent / file if file else page
        assert target.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]
