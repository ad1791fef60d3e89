"""A diff as text, Markdown, JSON or one page of HTML. What needs attention comes first in each."""

import difflib
import json
import re
import textwrap
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import asdict
from importlib import resources
from typing import Any

from jinja2 import Environment, StrictUndefined
from markupsafe import Markup

from dafcheck import markdown
from dafcheck.dafny.location import Location
from dafcheck.diff.change import Change, ChangeKind, Definition, Diff, Excerpt
from dafcheck.storage.files import shown_path
from dafcheck.text import counted, fenced, listed, printable, without_ci_commands

MOST_IN_MARKDOWN = 60_000
"""Bytes. GitHub takes 65,536 characters in a comment, and a workflow may add some."""
MOST_LINES = 30
"""Of one excerpt or one patch in text or Markdown. JSON and HTML have them all."""
SHORT = 5
"""A definition of more lines than this is shown as a patch."""
MOST_UNFOLDED = 3
"""Of the changed definitions, in Markdown."""
MOST_NAMED = 12
"""Of the contracts that changed for one and the same reason, in Markdown. More are folded."""

_BESIDE_A_GRAVER = {
    ChangeKind.PROVED: "no longer assumed",
    ChangeKind.UNDECIDED: "partly undecided",
}
"""Their own names would seem to say whether the graver change was proved."""
_LONGEST_LINE = 400
_SPAN = re.compile(r"`([^`\n]+)`")


def as_data(diff: Diff) -> dict[str, Any]:
    def place(location: Location) -> dict[str, Any]:
        return {"file": shown_path(location.file), "line": location.line}

    def entry(change: Change) -> dict[str, Any]:
        definitions = [asdict(d) | {"location": place(d.location)} for d in change.definitions]
        return asdict(change) | {"location": place(change.location), "definitions": definitions}

    return {
        "changes": [entry(change) for change in diff.changes],
        "needs_attention": diff.needs_attention,
        "files": list(map(shown_path, diff.files)),
        "notes": list(diff.notes),
    }


def as_json(diff: Diff) -> str:
    return json.dumps(as_data(diff), indent=2)


def as_text(diff: Diff) -> str:
    blocks = []
    for group in _alike(diff.changes):
        details = [group[0].reason, *_lines(group[0]), *_facts(group[0])]
        headings = (f"{one.location.shown}: {one.name}: {_label(one)}" for one in group)
        blocks.append("\n".join([*headings, *(textwrap.indent(line, "  ") for line in details)]))
    for definition in _definitions(diff.changes):
        heading = f"{definition.location.shown}: the definition of {definition.name}"
        blocks.append("\n  ".join([heading, *_sides_of(definition)]))
    ending = [*(f"Note: {note}" for note in diff.notes), conclusion(diff)]
    return printable("\n\n".join([*blocks, "\n".join(ending)]))


def as_markdown(diff: Diff) -> str:
    """A comment for a pull request. Only what needs attention is unfolded."""
    grave = [change for change in diff.changes if change.change.needs_attention]
    mild = [change for change in diff.changes if not change.change.needs_attention]
    room = _Room(MOST_IN_MARKDOWN)
    notes = room.fit([f"- {markdown.prose(note)}" for note in diff.notes], "note", share=0.05)
    parts = ["## dafcheck diff", conclusion(diff)]
    groups = _alike(grave)
    sections = room.take([_section(group) for group in groups], share=0.6)
    parts += filter(None, sections)
    if rest := [
        c for group, shown in zip(groups, sections, strict=True) if not shown for c in group
    ]:
        names = [f"- **{_label(change)}** {markdown.code(change.name)}" for change in rest]
        parts += ["### The others, by name", _joined(room.fit(names, "change", share=0.7))]
    if definitions := _definitions(diff.changes):
        shown = [
            f"{_place(d.name, d.location)}\n\n{fenced(_joined(_sides_of(d)), 'diff')}"
            for d in definitions
        ]
        title = f"{counted(len(definitions), 'definition')} changed"
        body = "\n\n".join(room.fit(shown, "definition", share=0.6))
        parts += _folded(title, body, is_open=bool(grave) and len(shown) <= MOST_UNFOLDED)
    if mild:
        title = f"{counted(len(mild), 'change')} that {_need(len(mild))} no attention"
        parts += _folded(title, "\n".join(room.fit(list(map(_item, mild)), "change")))
    parts += ["### Also worth knowing", "\n".join(notes)] if notes else []
    return printable("\n\n".join(parts))


def as_html(diff: Diff) -> str:
    """One page, with no script."""
    environment = Environment(
        autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    environment.filters.update(prose=_with_code, label=_label, facts=_facts, patch=_patch)
    template = resources.files(__package__).joinpath("page.html").read_text("utf-8")
    definitions = _definitions(diff.changes)
    page = environment.from_string(template).render(
        diff=diff,
        conclusion=conclusion(diff),
        definitions=definitions,
        number_of={definition: number for number, definition in enumerate(definitions)},
    )
    return without_ci_commands(printable(page), markup=True)


_RENDERERS: dict[str, Callable[[Diff], str]] = {
    "text": as_text,
    "markdown": as_markdown,
    "json": as_json,
    "html": as_html,
}
FORMATS = tuple(_RENDERERS)


def render(diff: Diff, form: str) -> str:
    return _RENDERERS[form](diff)


def conclusion(diff: Diff) -> str:
    if not diff.changes:
        why = "" if diff.files else ": no Dafny file has changed"
        return f"Nothing that is promised or assumed has changed{why}."
    counts = Counter(change.change for change in diff.changes)
    kinds = ", ".join(f"{counts[kind]:,} {kind}" for kind in ChangeKind if counts[kind])
    grave = sum(count for kind, count in counts.items() if kind.needs_attention)
    attention = f"{grave:,} {_need(grave)} attention" if grave else "None needs attention"
    return f"{counted(len(diff.changes), 'change')}: {kinds}. {attention}."


def _need(count: int) -> str:
    return "needs" if count == 1 else "need"


def _label(change: Change) -> str:
    first, *others = change.kinds
    if first.needs_attention and not _BESIDE_A_GRAVER.keys().isdisjoint(others):
        return f"{first}, and {listed(_BESIDE_A_GRAVER.get(kind, kind) for kind in others)}"
    return listed(change.kinds)


def _facts(change: Change) -> list[str]:
    """Its values and assumptions, as sentences with code in backquotes."""
    values = [f"`{name} = {value}`" for name, value in change.values.items()]
    facts = [f"For example, {listed(values)}."] if values else []
    facts += [f"It now rests on {phrase}." for phrase in change.gained]
    facts += [f"It rests on {listed(change.inherited)}."] if change.inherited else []
    return facts + [f"It no longer rests on {phrase}." for phrase in change.lost]


def _definitions(changes: Iterable[Change]) -> list[Definition]:
    return list(dict.fromkeys(found for change in changes for found in change.definitions))


def _lines(change: Change) -> list[str]:
    """What is new is only shown as code, since there can be a great deal of it."""
    if change.change is ChangeKind.ADDED:
        return list(_signed("+", (Excerpt(excerpt.code) for excerpt in change.after)))
    return [*_signed(" ", change.kept), *_sides(change.before, change.after)]


def _sides(before: Sequence[Excerpt], after: Sequence[Excerpt]) -> list[str]:
    if patch := _patch(before, after):
        return _cut(patch)
    return [*_signed("-", before), *_signed("+", after)]


def _sides_of(definition: Definition) -> list[str]:
    return _sides([definition.before], [definition.after] if definition.after else [])


def _signed(sign: str, excerpts: Iterable[Excerpt]) -> Iterator[str]:
    """Lines as in a patch. The English follows its code, as a comment."""
    for excerpt in excerpts:
        yield from (f"{sign} {line}" for line in _cut(excerpt.code.splitlines()))
        yield from (f"    // {line}" for line in _cut(excerpt.english.splitlines()))


def _patch(before: Sequence[Excerpt], after: Sequence[Excerpt | None]) -> list[str]:
    """Of two versions of one long text, the lines that differ with their neighbours. Else none."""
    if len(before) != 1 or len(after) != 1 or not after[0]:
        return []
    old, new = before[0].code.splitlines(), after[0].code.splitlines()
    if min(len(old), len(new)) <= SHORT:
        return []
    lines = list(difflib.unified_diff(old, new, n=1, lineterm=""))[3:]
    return ["  ..." if line[0] == "@" else f"{line[0]} {line[1:]}" for line in lines]


def _cut(lines: Sequence[str]) -> list[str]:
    kept = [_shortened(line, _LONGEST_LINE) for line in lines[:MOST_LINES]]
    rest = len(lines) - MOST_LINES
    return [*kept, f"  ... and {counted(rest, 'more line')}"] if rest > 0 else kept


def _shortened(line: str, most: int) -> str:
    return line if len(line) <= most else f"{line[:most]}..."


def _joined(lines: Iterable[str]) -> str:
    return "\n".join(lines)


class _Room:
    """What is left of a comment's size."""

    def __init__(self, size: int) -> None:
        self._left = size

    def take(self, parts: Sequence[str], share: float) -> list[str]:
        """The parts, with an empty one for each that does not fit in a share of what is left."""
        floor, taken = self._left * (1 - share), []
        for part in parts:
            size = len(printable(part).encode()) + 2
            fits = self._left - size >= floor
            self._left -= size * fits
            taken.append(part * fits)
        return taken

    def fit(self, parts: Sequence[str], noun: str, share: float = 1) -> list[str]:
        """Those of the parts that fit, and a count of the others."""
        kept = list(filter(None, self.take(parts, share)))
        if missing := len(parts) - len(kept):
            kept.append(f"\n*No room for {counted(missing, f'more {noun}')}: see `--format html`.*")
        return kept


def _alike(changes: Sequence[Change]) -> list[list[Change]]:
    """Changes of which there is nothing to say but one shared reason go together."""
    groups: dict[object, list[Change]] = {}
    for number, change in enumerate(changes):
        is_bare = not (_lines(change) or _facts(change))
        groups.setdefault((change.kinds, change.reason) if is_bare else number, []).append(change)
    return list(groups.values())


def _section(group: Sequence[Change]) -> str:
    first = group[0]
    if group[1:]:
        heading = f"### {_label(first).capitalize()}: {counted(len(group), 'declaration')}"
        names = f"{listed(markdown.code(change.name) for change in group)}."
        shown = _folded("Their names", names) if group[MOST_NAMED:] else [names]
        return "\n\n".join([heading, f"For each: {markdown.prose(first.reason)}", *shown])
    parts = [f"### {_label(first).capitalize()}: {markdown.code(first.name)}"]
    parts += [f"{markdown.code(first.location.shown)}: {markdown.prose(first.reason)}"]
    if lines := _lines(first):
        parts.append(fenced(_joined(lines), "diff"))
    facts = (f"- {markdown.prose(fact)}" for fact in _facts(first))
    return "\n\n".join(filter(None, [*parts, _joined(facts)]))


def _item(change: Change) -> str:
    item = f"- **{_label(change)}** {_place(change.name, change.location)}"
    if change.change is ChangeKind.ADDED:
        return ". ".join([item, *map(markdown.prose, _facts(change))])
    lines = [f"{item}: {markdown.prose(change.reason)}"]
    if shown := _lines(change):
        patch = fenced(_joined(shown), "diff")
        lines.append(textwrap.indent(patch, "  "))
    return _joined(lines)


def _place(name: str, location: Location) -> str:
    return f"{markdown.code(name)} ({markdown.code(location.shown)})"


def _folded(title: str, body: str, *, is_open: bool = False) -> list[str]:
    return [f"<details{' open' * is_open}><summary>{title}</summary>", body, "</details>"]


def _with_code(text: str) -> Markup:
    """Split first and escaped piece by piece, so that the only markup is ours."""
    parts = enumerate(_SPAN.split(text))
    return Markup().join(Markup("<code>{}</code>").format(p) if n % 2 else p for n, p in parts)
