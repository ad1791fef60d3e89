"""Projects that set `standard-libraries = true`."""

from dafcheck.audit import Status, explain


def test_a_project_that_uses_the_standard_library_is_read_and_verified(tmp_path):
    (tmp_path / "dfyconfig.toml").write_text("[options]\nstandard-libraries = true\n")
    (tmp_path / "a.dfy").write_text(
        "import opened Std.Collections.Seq\n"
        "lemma KeepsLength(s: seq<int>) ensures |Reverse(s)| == |s| {}\n"
        "lemma KeepsOrder(s: seq<int>) ensures Reverse(s) == s {}\n"
    )
    results = explain(tmp_path / "a.dfy").results
    assert [result.status for result in results] == [Status.UNJUDGED, Status.VERIFY_FAILED]
