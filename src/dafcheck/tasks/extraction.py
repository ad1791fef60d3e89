"""Finding the program in a model's reply. Every scan here is linear, whatever the reply holds.

The patterns only choose among the pieces of a reply. Dafny alone says whether the chosen one is
a program, so a wrong choice can cost a pass and never give one.
"""

import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import IntEnum

_THINKING_TAG = re.compile(r"<(/?)(?:think|thinking)>")
_TOOL_RESPONSE = re.compile(r"<tool_response>.*?(?:</tool_response>|\Z)", re.DOTALL)
_TOOL_CALL = re.compile(r"<tool_call>(.*?)(?:</tool_call>|\Z)", re.DOTALL)
_PARAMETER = re.compile(r"<parameter=[^<>]*+>(.*?)(?:</parameter>|\Z)", re.DOTALL)
_JSON_STRING = re.compile(r'"(?:[^"\\]|\\.)*+(?:"|\\?\Z)', re.DOTALL)
_ANSWER_TAG = re.compile(r"<(/?)answer>")
_SPECIAL_TOKEN = re.compile(r"<[|\uff5c][^\s<>]+[|\uff5c]>|<(?:/s|eos|pad|end_of_turn)>")
_FENCE = re.compile(
    r"""(?<!:)//.*+ | /\*.*+ | "[^"\n]*+" | ^[ \t]*+\*[ \t]++```.*+  # These hide a fence.
    | (?P<indent>^[ \t]*+)? (?P<marks>`{3,}+|~{3,}+)
      (?P<label>[\w#+-]*+) (?P<rest>(?:(?!```).)*+)""",
    re.MULTILINE | re.VERBOSE,
)
_DAFNY_LABELS = ("", "dafny", "dfy")

_COMMENT_OR_STRING = re.compile(r'//[^\n]*+|/\*.*?(?:\*/|\Z)|"[^"\n]*+"', re.DOTALL)
_DECLARATION = re.compile(
    r"""\b(?:method|function|predicate|lemma|class|trait|module|(?:co)?datatype|(?:new)?type|const
    |iterator) \s++ (?:\{:[^{}]*+\}\s*+)*+ ([\w'?.]++) \s*+ (?:[(<{=:]|extends\b|refines\b)""",
    re.VERBOSE,
)
_OPENING = re.compile(
    r"""[\s\ufeff]*+ (?:(?:ghost|static|abstract|opaque|twostate|least|greatest)\s++)*+
    (?:@[A-Z] | (?:method|function|predicate|lemma|class|trait|module|(?:co)?datatype|(?:new)?type
    |const|iterator|import|include)\s)""",
    re.VERBOSE,
)


class _Frame(IntEnum):
    """What sets a piece of a reply apart, from the weakest sign of an answer to the strongest."""

    NOTHING = 0
    FENCE = 1
    ANSWER_TAG = 2


@dataclass(frozen=True)
class _Piece:
    text: str
    frame: _Frame
    label: str = ""
    closed: bool = True

    def wholeness(self, wanted: set[str]) -> tuple[int, ...]:
        """A rank on which whole programs tie, and anything less is lower."""
        code = _without_comments(self.text)
        declared = set(_DECLARATION.findall(code))
        opens = bool(_OPENING.match(code))
        if not declared or (self.frame is _Frame.NOTHING and not opens):
            return (False, self.frame)
        cut_off = not self.closed and code.count("{") > code.count("}")
        abridged = "..." in code or "{" not in code
        labelled = self.label.lower() in _DAFNY_LABELS
        return (True, len(declared & wanted), opens, not cut_off, not abridged, labelled)


def extract(reply: str | Sequence[str], given: str = "") -> str | None:
    """The last whole program in a reply, or in a conversation's replies. None if there is no text.

    `given` is the program that the model was shown: a whole one declares the same names. Thinking
    is ignored. Where nothing looks like a program, this is the last `<answer>` block, else the
    last fenced block, else the reply itself, so that Dafny can say what is wrong with it.
    """
    turns = [reply] if isinstance(reply, str) else reply
    pieces = [piece for turn in turns for piece in _pieces(turn) if piece.text.strip()]
    if len(pieces) < 2:
        return pieces[0].text if pieces else None
    wanted = set(_DECLARATION.findall(_without_comments(given)))
    return max(reversed(pieces), key=lambda piece: piece.wholeness(wanted)).text


def _without_comments(code: str) -> str:
    return _COMMENT_OR_STRING.sub(" ", code)


def _pieces(reply: str) -> Iterator[_Piece]:
    """A trainer that decodes a whole conversation leaves its calls of tools in the text."""
    parts = _TOOL_CALL.split(_without_thinking(_TOOL_RESPONSE.sub("", reply)))
    for position, part in enumerate(parts):
        is_call = position % 2
        for text in _arguments(part) if is_call else [part]:
            yield from _prose(text)


def _arguments(call: str) -> list[str]:
    """The texts in a call of a tool, which is written with `<parameter=NAME>` tags or in JSON."""
    if tagged := _PARAMETER.findall(call):
        return tagged
    if not call.lstrip().startswith("{"):
        return [call]
    try:
        return [json.loads(string, strict=False) for string in _JSON_STRING.findall(call)]
    except ValueError:
        return [call]


def _prose(text: str) -> Iterator[_Piece]:
    """A closing `</answer>` may be missing, since it is often the sampler's stop sequence."""
    first, *others = _ANSWER_TAG.split(text)
    yield from _blocks(first, tagged=False)
    for slash, text in zip(others[::2], others[1::2], strict=True):
        yield from _blocks(text, tagged=not slash)


def _without_thinking(reply: str) -> str:
    """A chat template may have opened the block, and a token limit may have cut off its end."""
    kept: list[str] = []
    start: int | None = 0
    for tag in _THINKING_TAG.finditer(reply):
        if tag[1]:
            if start is not None:
                kept.clear()
            start = tag.end()
        elif start is not None:
            kept.append(reply[start : tag.start()])
            start = None
    return "".join(kept) + ("" if start is None else reply[start:])


def _without_last_tokens(text: str) -> str:
    """A reply that was decoded with its special tokens ends in some, such as `<|im_end|>`."""
    end = len(text)
    while (start := text.rfind("<", 0, end)) >= 0:
        if not _SPECIAL_TOKEN.fullmatch(text[start:end].rstrip()):
            break
        end = start
    return text[:end]


def _blocks(text: str, *, tagged: bool) -> Iterator[_Piece]:
    """The text before any fence, and then each fenced block. The last may run to the end."""
    text = _without_last_tokens(text)
    frame = _Frame.ANSWER_TAG if tagged else _Frame.FENCE
    marks, label, start, fenced = "", "", 0, False
    for fence in _FENCE.finditer(text):
        if not fence["marks"] or not fence["marks"].startswith(marks):
            continue
        if marks:
            # A block whose closing fence was forgotten ends where the next one opens.
            reopens = fence["label"].lower() in _DAFNY_LABELS[1:]
            yield _Piece(text[start : fence.start()], frame, label, closed=not reopens)
            marks = ""
            if not reopens:
                continue
        if opened := _opened(fence):
            if not fenced:
                yield _Piece(text[: fence.start()], _Frame.NOTHING)
            marks, (label, start), fenced = fence["marks"], opened, True
    if marks:
        yield _Piece(text[start:], frame, label, closed=False)
    elif not fenced:
        yield _Piece(text, frame if tagged else _Frame.NOTHING, closed=False)


def _opened(fence: re.Match[str]) -> tuple[str, int] | None:
    """The label of the block that this fence opens, and where its text starts.

    None for a fence that a sentence only mentions.
    """
    label, rest = fence["label"], fence["rest"]
    if _OPENING.match(label + rest):
        return "", fence.start("label")
    if _OPENING.match(rest) or fence.string.startswith("```", fence.end()):
        return label, fence.start("rest")
    if fence["indent"] is not None or not rest.strip():
        return label, fence.end() + 1
    return None
