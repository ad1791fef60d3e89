"""What an answer changed."""

import difflib
from collections.abc import Iterator

CONTEXT = 3
LONGEST = 2000
"""Lines compared, and characters shown of each. Comparing can take quadratic time."""


def diff(before: str, after: str) -> str:
    """The hunks of a unified diff that overlooks indentation, which models change freely."""
    old, new = (text.rstrip().split("\n", LONGEST)[:LONGEST] for text in (before, after))
    return "\n".join(line.rstrip()[:LONGEST] for line in _hunks(old, new))


def _hunks(old: list[str], new: list[str]) -> Iterator[str]:
    matcher = difflib.SequenceMatcher(None, [*map(str.strip, old)], [*map(str.strip, new)])
    for group in matcher.get_grouped_opcodes(CONTEXT):
        (_, old_from, _, new_from, _), (_, _, old_to, _, new_to) = group[0], group[-1]
        yield f"@@ -{old_from + 1},{old_to - old_from} +{new_from + 1},{new_to - new_from} @@"
        for change, old_from, old_to, new_from, new_to in group:
            if change == "equal":
                yield from (f" {line}" for line in new[new_from:new_to])
            else:
                yield from (f"-{line}" for line in old[old_from:old_to])
                yield from (f"+{line}" for line in new[new_from:new_to])
