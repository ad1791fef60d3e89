"""Finding the program in a model's reply. Every scan here is linear, whatever the reply holds."""

import re

_THINKING_TAG = re.compile(r"<(/?)(?:think|thinking)>")
_FENCE = re.compile(r"^[ \t]*+(`{3,}+|~{3,}+)([^`\n]*+)$", re.MULTILINE)


def extract(reply: str) -> str | None:
    """The last `<answer>` block, else the last fenced block, else the whole reply.

    Thinking is ignored, and a fence inside the `<answer>` block is taken off. None if that leaves
    nothing.
    """
    said = _without_thinking(reply)
    answer = _last_answer(said)
    text = said if answer is None else answer
    fenced = _last_fenced(text)
    code = text if fenced is None else fenced
    return code if code.strip() else None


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


def _last_answer(text: str) -> str | None:
    """The closing tag may be missing, since it is often the sampler's stop sequence."""
    end = text.rfind("</answer>")
    end = len(text) if end < 0 else end
    start = text.rfind("<answer>", 0, end)
    return None if start < 0 else text[start + len("<answer>") : end]


def _last_fenced(text: str) -> str | None:
    """As in Markdown, a block that is never closed runs to the end."""
    block, opening = None, None
    for fence in _FENCE.finditer(text):
        if opening is None:
            opening = fence
        elif fence[1].startswith(opening[1]) and not fence[2].strip():
            block, opening = text[opening.end() + 1 : fence.start()], None
    rest = text[opening.end() + 1 :] if opening else ""
    return rest if rest.strip() else block
