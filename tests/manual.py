"""The examples in the README and the docs."""

import re
from pathlib import Path

ROOT = Path(__file__).parents[1]


def blocks(page, language):
    text = (ROOT / "docs" / page).read_text(encoding="utf-8")
    return re.findall(rf"^```{language}\n(.*?)^```", text, re.DOTALL | re.MULTILINE)


def shows(output, shown):
    """Whether a page shows this output truly. A line of `...` stands for any lines."""
    parts = re.split(r"^\.\.\.\n", shown, flags=re.MULTILINE)
    return bool(re.fullmatch(".*".join(map(re.escape, parts)), output, re.DOTALL))
