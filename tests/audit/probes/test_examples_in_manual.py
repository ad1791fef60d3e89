"""The example of each probe in docs/probes.md is what `explain` prints."""

import re
from textwrap import indent

from manual import ROOT

from dafcheck.audit.probes.catalogue import SUMMARIES

EXAMPLES = re.findall(
    r"^## `([a-z-]+)`\n.*?```dafny\n(.*?)```\n\n```text\n(.*?)```",
    (ROOT / "docs" / "probes.md").read_text(encoding="utf-8"),
    re.DOTALL | re.MULTILINE,
)


def test_each_probe_has_an_example_with_its_real_output(space):
    assert sorted(probe for probe, _, _ in EXAMPLES) == sorted(SUMMARIES)
    for probe, code, _ in EXAMPLES:
        space.write(f"{probe}.dfy", code)
    printed = space.run("explain", "--readings", ".").out
    for probe, _, shown in EXAMPLES:
        assert f"[{probe}]" in shown and indent(shown, "  ") in printed
