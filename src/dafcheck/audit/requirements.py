"""Reading requirements where people keep them: in Markdown, in YAML and in duvet comments."""

import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import yaml
from markdown_it import MarkdownIt
from markdown_it.tree import SyntaxTreeNode

from dafcheck.errors import InputError
from dafcheck.storage.files import read_text

TEXT_KEYS = ("requirement", "text", "statement", "title", "description", "summary")
"""The keys of a YAML entry, or the columns of a table, that hold the English. The first wins."""

_ID = r"[A-Za-z][A-Za-z0-9]*(?:[-_.][A-Za-z0-9]+)*(?<=\d)[a-z]?"
_LABELLED = re.compile(
    # A word such as `SHA256` or `UTF-8` is an id only where something sets it off from the text.
    rf"(?:\[[ xX]\] +)?(?:(?:\*\*|__|[\[(`])+(?P<marked>{_ID})[:.]?(?:\*\*|__|[\])`])+[:.]?"
    rf"|(?P<bare>{_ID})(?:[:.)]| +[-\u2013\u2014]|$))(?:\s+(?:[-\u2013\u2014] +)?(?P<text>.*))?",
    re.DOTALL,
)
_HEADED = re.compile(rf"(?P<id>(?=\S*[-_.]|[A-Z]+\d){_ID}) +(?P<text>.*)")
_OBLIGATION = re.compile(r"\b(?:must|shall|should)\b", re.IGNORECASE)
_FRONT_MATTER = re.compile(r"\A---\n.*?\n---\n", re.DOTALL)
_DUVET_LINE = re.compile(r"\s*//(?P<mark>[=#])(?P<rest>(?:\s.*)?)")
_DUVET_SETTING = re.compile(r"(?P<key>[a-z-]+) *= *(?P<value>.*)")


@dataclass(frozen=True)
class Requirement:
    """One requirement, as its document has it."""

    id: str
    """Its own id, or else the name of its section, which others may share."""
    text: str
    line: int
    has_own_id: bool = True
    trusted: str = ""
    """The reason, if the document says that it is not to be proved."""
    planned: bool = False
    """Whether the document says that it is still to be done."""


def on_one_line(text: str) -> str:
    """The form in which requirements are compared: neither wrapping nor an accent's code counts."""
    return " ".join(unicodedata.normalize("NFC", text).split())


def read_requirements(path: Path) -> list[Requirement]:
    """The requirements of a document, in order. Its suffix says what kind it is."""
    text, suffix = read_text(path), path.suffix.lower()
    if suffix == ".dfy":
        return duvet_requirements(text)
    try:
        if suffix in (".yaml", ".yml"):
            found = _from_yaml(text, path)
        elif suffix in (".md", ".markdown", ".txt"):
            found = _from_markdown(text)
        else:
            raise InputError(f"{path}: requirements are read from .md, .yaml and .dfy files")
    except RecursionError:
        raise InputError(f"{path}: this is nested too deeply") from None
    firsts: dict[str, Requirement] = {}
    for requirement in found:
        place, first = f"{path}:{requirement.line}", firsts.setdefault(requirement.id, requirement)
        if requirement.has_own_id and first is not requirement:
            raise InputError(f"{place}: the id {first.id} is used on line {first.line} too")
        if not requirement.text:
            raise InputError(f"{place}: the requirement {requirement.id} has no text")
    return found


def duvet_requirements(text: str) -> list[Requirement]:
    """What the duvet comments of a source quote: `//= document#section`, and then `//# text`."""
    found: list[Requirement] = []
    is_open = False
    for number, line in enumerate(text.split("\n"), start=1):
        if not (comment := _DUVET_LINE.fullmatch(line)):
            is_open = is_open and line.lstrip().startswith("//")
            continue
        rest = comment["rest"].strip()
        setting = _DUVET_SETTING.fullmatch(rest)
        if comment["mark"] == "=" and not setting:
            found.append(Requirement(rest, "", number, has_own_id=False))
            is_open = bool(rest)
        elif is_open and comment["mark"] == "#":
            found[-1] = replace(found[-1], text=on_one_line(f"{found[-1].text} {rest}"))
        elif is_open and setting:
            found[-1] = _with_setting(found[-1], setting["key"], setting["value"])
    return [requirement for requirement in found if requirement.text]


def _with_setting(requirement: Requirement, key: str, value: str) -> Requirement:
    if (key, value.lower()) == ("type", "exception"):
        return replace(requirement, trusted="Its duvet comment makes it an exception.")
    if (key, value.lower()) == ("type", "todo"):
        return replace(requirement, planned=True)
    if key == "reason" and requirement.trusted and value:
        return replace(requirement, trusted=value)
    return requirement


def _from_yaml(text: str, path: Path) -> list[Requirement]:
    """It reads the nodes and builds no object, so `1.10` stays an id and an alias is seen once."""
    try:
        roots = list(yaml.compose_all(text, yaml.SafeLoader))
    except yaml.YAMLError as error:
        mark = getattr(error, "problem_mark", None)
        place = f"{path}:{mark.line + 1}" if mark else path
        problem = getattr(error, "problem", None) or str(error).partition("\n")[0]
        raise InputError(f"{place}: this is not valid YAML: {problem}") from None
    seen: set[yaml.Node] = set()
    found = [requirement for root in roots for requirement in _yaml_entries(root, "", seen)]
    return [requirement for requirement in found if requirement.has_own_id] or found


def _yaml_entries(node: yaml.Node, key: str, seen: set[yaml.Node]) -> Iterator[Requirement]:
    """`key` is what the node stands under, or empty for an item of a list."""
    if node in seen:
        return
    seen.add(node)
    line, keyed_by_id = node.start_mark.line + 1, re.fullmatch(rf"{_ID}|[\d.]+", key)
    if isinstance(node, yaml.ScalarNode):
        if (keyed_by_id or not key) and (text := _scalar(node)):
            yield Requirement(key or "requirements", text, line, has_own_id=bool(key))
    elif isinstance(node, yaml.SequenceNode):
        for item in node.value:
            yield from _yaml_entries(item, "", seen)
    else:
        fields = {_scalar(name).lower(): value for name, value in node.value}
        own_id = _scalar(fields.get("id")) or (key if keyed_by_id else "")
        text = next(filter(None, (_scalar(fields.get(name)) for name in TEXT_KEYS)), "")
        inner = [
            requirement
            for name, value in node.value
            for requirement in _yaml_entries(value, _scalar(name) or "?", seen)
        ]
        has_parts = any(requirement.has_own_id for requirement in inner)
        if (own_id and (text or not has_parts)) or (text and not inner):
            yield Requirement(own_id or "requirements", text, line, bool(own_id), _trust(fields))
        yield from inner


def _scalar(node: yaml.Node | None) -> str:
    is_text = isinstance(node, yaml.ScalarNode) and not node.tag.endswith(":null")
    return on_one_line(node.value) if node and is_text else ""


def _trust(fields: dict[str, yaml.Node]) -> str:
    """The reason for which an entry is not to be proved. The last two keys are lemmafit's."""
    trusted = fields.get("trusted")
    if isinstance(trusted, yaml.MappingNode):
        trusted = next((value for key, value in trusted.value if _scalar(key) == "reason"), None)
    if trusted and _scalar(trusted) and trusted.tag.endswith(":str"):
        return _scalar(trusted)
    marks = (("trusted", "true"), ("guarantee_type", "trusted"), ("verifiable", "false"))
    for key, value in marks:
        if _scalar(fields.get(key)).lower() == value:
            return _scalar(fields.get("reason")) or f"Its source says `{key}: {value}`."
    return ""


def _from_markdown(text: str) -> list[Requirement]:
    """Whatever has an id. With no ids, each item of a list and each paragraph that obliges."""
    text = _FRONT_MATTER.sub(lambda found: "\n" * found[0].count("\n"), text)
    text = text.replace("\N{NO-BREAK SPACE}", " ")  # Pasted text has it after a list's marks.
    tree = SyntaxTreeNode(MarkdownIt("commonmark").enable("table").parse(text))
    labelled = list(_labelled(tree))
    return labelled or list(_unlabelled(tree))


def _labelled(parent: SyntaxTreeNode) -> Iterator[Requirement]:
    blocks = parent.children
    for number, block in enumerate(blocks):
        if block.type == "table":
            yield from _rows(block)
        elif block.type not in ("heading", "paragraph"):
            yield from _labelled(block)
        elif len(lines := _labelled_lines(block)) > 1:
            yield from lines
        elif label := _label(block):
            own_id, text = label
            parts = _continuation(blocks, number)
            # A heading with an id, over requirements that have their own, only groups them.
            if parts or not _groups_others(blocks, number):
                title = (
                    f"{text}:"
                    if parts and block.type == "heading" and text[-1:].isalnum()
                    else text
                )
                yield Requirement(own_id, on_one_line(" ".join([title, *parts])), _line(block))


def _labelled_lines(block: SyntaxTreeNode) -> list[Requirement]:
    """Markdown joins lines with no blank one between them, though each may start with an id."""
    found: list[Requirement] = []
    for number, line in enumerate(block.children[0].content.split("\n"), start=_line(block)):
        if (label := _LABELLED.fullmatch(on_one_line(line))) and label["text"]:
            found.append(Requirement(label["marked"] or label["bare"], label["text"], number))
        elif found:
            found[-1] = replace(found[-1], text=on_one_line(f"{found[-1].text} {line}"))
    return found


def _label(block: SyntaxTreeNode) -> tuple[str, str] | None:
    """The id with which a heading or a paragraph starts, and the rest of its text."""
    text = _text(block)
    if found := _LABELLED.fullmatch(text):
        return found["marked"] or found["bare"], found["text"] or ""
    found = _HEADED.fullmatch(text) if block.type == "heading" else None
    return (found["id"], found["text"]) if found else None


def _has_labels(block: SyntaxTreeNode) -> bool:
    return any(_label(inner) for inner in block.walk() if inner.type in ("heading", "paragraph"))


def _groups_others(blocks: list[SyntaxTreeNode], number: int) -> bool:
    heading, following = blocks[number], blocks[number + 1 : number + 2]
    return heading.type == "heading" and any(
        _has_labels(block) and (block.type != "heading" or block.tag > heading.tag)
        for block in following
    )


def _continuation(blocks: list[SyntaxTreeNode], number: int) -> list[str]:
    """The text that belongs to a labelled block: a heading's section, or the rest of an item."""
    first = blocks[number]
    parts: list[str] = []
    in_item = first.parent is not None and first.parent.type == "list_item"
    for block in (blocks[later] for later in range(number + 1, len(blocks))):
        is_introduced = _text(first).endswith(":") and block.type.endswith("_list") and not parts
        belongs = first.type == "heading" or in_item or is_introduced
        if not belongs or block.type in ("heading", "table", "hr") or _has_labels(block):
            break
        parts.append(_text(block))
    return list(filter(None, parts))


def _rows(table: SyntaxTreeNode) -> Iterator[Requirement]:
    head, *rows = (row for row in table.walk() if row.type == "tr")
    titles = [_text(cell).strip("*_` ").lower() for cell in head.children]
    id_column = next((n for n, title in enumerate(titles) if "id" in title.split()), None)
    text_columns = [titles.index(key) for key in TEXT_KEYS if key in titles and titles.index(key)]
    if id_column is None and not text_columns:
        return
    for row in rows:
        cells = [_text(cell) for cell in row.children]
        own_id = cells[id_column or 0].strip("*_`[]")
        column = text_columns[0] if text_columns else (id_column or 0) + 1
        if column < len(cells) and own_id and (id_column is not None or re.fullmatch(_ID, own_id)):
            yield Requirement(own_id, cells[column], _line(row))


def _unlabelled(tree: SyntaxTreeNode) -> Iterator[Requirement]:
    section = "requirements"
    for block in tree.children:
        if block.type == "heading":
            section = "-".join(re.findall(r"\w+", _text(block).lower())) or section
        obliges = block.type in ("paragraph", "blockquote") and _OBLIGATION.search(_text(block))
        for item in block.children if block.type.endswith("_list") else [block] * bool(obliges):
            if text := _text(item):
                yield Requirement(section, text, _line(item), has_own_id=False)


def _text(block: SyntaxTreeNode) -> str:
    return on_one_line(" ".join(inner.content for inner in block.walk() if inner.type == "inline"))


def _line(block: SyntaxTreeNode) -> int:
    return block.map[0] + 1 if block.map else 1
