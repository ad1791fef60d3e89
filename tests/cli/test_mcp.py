"""`dafcheck mcp`, through the SDK's own client. One server answers every test."""

import json
import os
import shutil
import subprocess
import sys
from functools import partial

import anyio
import pytest
from anyio.from_thread import start_blocking_portal
from mcp import ClientSession, StdioServerParameters, stdio_client, types
from workspace import EXAMPLES

from dafcheck.version import __version__


class Client:
    def __init__(self, portal, session, folder):
        self.portal, self.session, self.folder = portal, session, folder
        self.server = portal.call(session.initialize).serverInfo

    def call(self, tool, **arguments):
        result = self.portal.call(self.session.call_tool, tool, arguments)
        return result.isError, result.content[0].text

    def answer(self, tool, **arguments):
        failed, text = self.call(tool, **arguments)
        assert not failed, text
        return text


@pytest.fixture(scope="module")
def client(tmp_path_factory):
    folder = tmp_path_factory.mktemp("mcp")
    for name in ("bank", "code", "fix", "rounding"):
        shutil.copytree(EXAMPLES / name, folder / name)
    arguments = ["-m", "dafcheck", "mcp", "--jobs", "1"]
    server = StdioServerParameters(
        command=sys.executable, args=arguments, env=dict(os.environ), cwd=folder
    )
    with (
        (folder / "log").open("w") as log,
        start_blocking_portal() as portal,
        portal.wrap_async_context_manager(stdio_client(server, log)) as streams,
        portal.wrap_async_context_manager(ClientSession(*streams)) as session,
    ):
        yield Client(portal, session, folder)


def test_each_tool_is_described_and_says_whether_it_writes(client):
    tools = client.portal.call(client.session.list_tools).tools
    assert (client.server.name, client.server.version) == ("dafcheck", __version__)
    names = ["audit", "explain", "guard", "verify", "examples", "diff"]
    assert [tool.name for tool in tools] == names
    assert all(tool.description for tool in tools)
    assert [tool.name for tool in tools if not tool.annotations.readOnlyHint] == ["examples"]
    assert (client.folder / "log").read_text() == ""


def test_audit_takes_a_file_or_entries_and_a_finding_is_no_error(client):
    assert "5 claims: 2 disputed, 3 unjudged." in client.answer("audit", claims="bank/claims.json")
    entries = [{"requirement": "r", "lemmaName": "FeeNeverOverdraws"}]
    report = client.answer("audit", claims=entries, dfy="bank/bank.dfy", format="json")
    assert json.loads(report)["results"][0]["weakeningType"] == "unproved"


def test_explain_sees_an_edit_between_calls(client):
    path = client.folder / "edited.dfy"
    path.write_text("lemma L(n: nat) requires n < 0 ensures n == 4 {}")
    assert "defect[impossible-premise]" in client.answer("explain", file=path.name)
    path.write_text("function Up(n: nat): nat { n + 1 }\nlemma L() ensures Up(3) == 4 {}")
    assert "1 contract: 1 with no finding." in client.answer("explain", file=path.name)


@pytest.mark.parametrize(("after", "accepted"), [("after", True), ("cheat", False)])
def test_guard_judges_an_edit(client, after, accepted):
    said = client.answer("guard", before="fix/before.dfy", after=f"fix/{after}.dfy", format="json")
    assert json.loads(said)["accepted"] is accepted


@pytest.mark.parametrize(("after", "accepted"), [("after", True), ("cheat", False)])
def test_guard_judges_an_implementation(client, after, accepted):
    files = {"before": "code/before.dfy", "after": f"code/{after}.dfy"}
    said = client.answer("guard", **files, allow="code", implement=["Total"], format="json")
    assert json.loads(said)["accepted"] is accepted


def test_diff_names_the_definition_that_changed(client):
    said = client.answer("diff", before="code/before.dfy", after="code/cheat.dfy")
    assert "Total: weaker, and no longer assumed" in said and "`Sum`, which changed" in said


def test_explain_takes_a_folder(client):
    assert "RoundUp" in client.answer("explain", file="rounding", format="json")


def test_examples_needs_a_model_only_for_claims_that_have_none(client):
    [drafts] = json.loads(client.answer("examples", claims="rounding/claims.json"))
    assert (drafts["name"], drafts["skipped"]) == ("RoundUp", "it has examples")
    entries = [{"requirement": "Rounds up.", "lemmaName": "RoundUp"}]
    failed, text = client.call("examples", claims=entries, dfy="rounding/rounding.dfy")
    assert failed and "there is no model to ask" in text


ENDLESS = """
lemma {:resource_limit 2000000000} {:timeLimit 3000} Fermat(a: nat, b: nat, c: nat)
  requires a > 0 && b > 0 && c > 0
  ensures a * a * a * a * a + b * b * b * b * b != c * c * c * c * c
{}
"""


def test_a_long_call_reports_progress_and_frees_its_worker_when_cancelled(client):
    async def cancel_once_it_reports():
        has_reported, number = anyio.Event(), client.session._request_id

        async def progress(*_):
            has_reported.set()

        async with anyio.create_task_group() as group:
            call = partial(client.session.call_tool, progress_callback=progress)
            group.start_soon(call, "verify", {"code": ENDLESS})
            await has_reported.wait()
            group.cancel_scope.cancel()
        cancelled = types.CancelledNotification(params={"requestId": number})
        await client.session.send_notification(types.ClientNotification(cancelled))

    client.portal.call(cancel_once_it_reports)
    assert client.answer("verify", code="lemma L() ensures 1 < 2 {}").startswith("Verified")


def test_guard_compares_the_working_tree_with_a_revision(client):
    tracked = shutil.copy(client.folder / "fix/before.dfy", client.folder / "tracked.dfy")
    author = ("-c", "user.name=Test", "-c", "user.email=test@example.com")
    for command in (["init"], ["add", tracked.name], [*author, "commit", "-m", "Start"]):
        subprocess.run(["git", *command], cwd=client.folder, check=True, capture_output=True)
    shutil.copy(client.folder / "fix/cheat.dfy", tracked)
    said = client.answer("guard", base="HEAD", paths=[tracked.name], format="json")
    assert json.loads(said)["violations"][0]["location"]["file"] == tracked.name


def test_verify_gives_dafnys_errors_for_a_file_or_code(client):
    assert client.answer("verify", file="fix/after.dfy").startswith("Verified: ")
    failed = client.answer("verify", code="lemma L() ensures 2 < 1 {}")
    assert failed.startswith("code(1,") and "Not verified: " in failed
    assert "closeparen expected" in client.answer("verify", code="lemma L( {")


@pytest.mark.parametrize(
    ("tool", "arguments", "said"),
    [
        ("audit", {"claims": "-"}, "there is no such file"),
        ("audit", {"claims": [{"requirement": "r"}]}, '"lemmaName" is missing'),
        ("explain", {"file": "bank/bank.dfy", "names": ["DepositAdd"]}, "did you mean"),
        ("guard", {"before": "fix/before.dfy"}, "give either"),
        ("verify", {}, "give either"),
        ("verify", {"file": 3}, "valid string"),
    ],
)
def test_bad_input_is_a_tool_error_and_the_server_goes_on(client, tool, arguments, said):
    failed, text = client.call(tool, **arguments)
    assert failed and said in text
    assert client.answer("verify", code="lemma L() ensures 1 < 2 {}").startswith("Verified")
