"""The forms in which models really give a program."""

import json

import pytest

from dafcheck.tasks.extraction import extract

HELPER = "function Twice(n: int): int { 2 * n }\n"
GIVEN = HELPER + "method M(n: int) returns (r: int)\n{\n  r := n + n;\n}\n"
RIGHT = GIVEN.replace(")\n{", ")\n  ensures r == Twice(n)\n{")
DRAFT = GIVEN.replace(")\n{", ")\n  ensures true\n{")


def fenced(code, label="dafny"):
    return f"```{label}\n{code}```\n"


def called(code):
    call = json.dumps({"name": "verify", "arguments": {"file": "a.dfy", "code": code}})
    return f"<tool_call>\n{call}\n</tool_call>user\n<tool_response>ok</tool_response>assistant\n"


FORMS = {
    "an answer tag, then a fence": f"<answer>{DRAFT}</answer>\nBetter:\n{fenced(RIGHT)}",
    "a fence, then an answer tag": f"{fenced(DRAFT)}<answer>{RIGHT}</answer>",
    "an answer tag that only points": f"{fenced(RIGHT)}<answer>See above.</answer>",
    "a mention of the tag": f"I need no <answer> tag.\n{fenced(RIGHT)}",
    "a draft first": fenced(DRAFT) + "No.\n" + fenced(RIGHT, ""),
    "a shell block after": fenced(RIGHT) + fenced("dafny verify a.dfy\n", "sh"),
    "Dafny's output after": fenced(RIGHT) + fenced("2 | method M(n: int)\n1 verified\n", ""),
    "a line quoted after": fenced(RIGHT) + fenced("ensures r == Twice(n)\n"),
    "a declaration quoted after": fenced(RIGHT) + fenced(HELPER),
    "an outline after": fenced(RIGHT) + fenced(RIGHT.replace("r := n + n;", "...")),
    "a diff after": fenced(RIGHT) + fenced(DRAFT.replace("  ensures", "- ensures"), "diff"),
    "a caller after": fenced(RIGHT) + fenced("method Main() { var r := M(1); }\n"),
    "a second try that is cut off": fenced(RIGHT) + "Or:\n```dafny\n" + DRAFT[:-6],
    "closed after the brace": f"```dafny\n{RIGHT.strip()}``` That is all.",
    "closed before text": f"```dafny\n{RIGHT}```Done.\nIt verifies.",
    "closed before a token": f"```dafny\n{RIGHT}```<|im_end|>",
    "opened after text": f"Here it is: ```dafny\n{RIGHT}```",
    "opened before the code": f"```dafny {RIGHT}```",
    "opened with no label before the code": f"```{RIGHT}```",
    "opened by the prompt": f"{RIGHT}```\nThe method M (above) is right.",
    "a mention of the fence": f"In one ```dafny code block:\n{fenced(RIGHT, '')}",
    "code in a sentence": f"I add ```ensures```\n{fenced(RIGHT, '')}",
    "a draft that is never closed": f"```dafny\n{DRAFT}\n{fenced(RIGHT)}",
    "bare before tokens": f"{RIGHT}<|im_end|>\n<|endoftext|></s>",
    "bare before a shell block": RIGHT + fenced("dafny verify a.dfy\n", "sh"),
    "another language's label": fenced(RIGHT, "csharp") + fenced("ls\n", ""),
    "tildes": f"~~~Dafny\n{RIGHT}~~~\n",
    "a tool's response": f"{fenced(RIGHT)}<tool_response>{fenced(DRAFT)}</tool_response>",
    "a tool's argument in JSON": f"{fenced(DRAFT)}{called(DRAFT)}{called(RIGHT)}It verifies.",
    "a tool's argument, then a fence": called(DRAFT) + fenced(RIGHT),
    "a tool's argument that is cut off": fenced(RIGHT) + called(DRAFT)[:150],
    "a tool's argument in a tag": "<tool_call>\n<function=verify>\n"
    f"<parameter=code>\n{RIGHT}</parameter>\n</function>\n</tool_call>Done.",
    "turns": [fenced(DRAFT), f"Hm.</think>{fenced(RIGHT)}", "Hm.</think>It verifies now."],
}


@pytest.mark.parametrize("form", FORMS)
def test_the_program_is_the_last_whole_one(form):
    assert extract(FORMS[form], GIVEN).strip() == RIGHT.strip()


@pytest.mark.parametrize("line", ["// ```", "/* ```x``` */", 'const s := "```"', "/*\n * ```\n */"])
def test_a_fence_in_a_comment_or_string_belongs_to_the_program(line):
    code = f"{HELPER}{line}\n{RIGHT.removeprefix(HELPER)}"
    assert extract(code, GIVEN) == extract(fenced(code), GIVEN) == code


@pytest.mark.parametrize(
    "unit",
    [
        "`",
        "``` ",
        "```\n",
        "<answer>",
        "<|a|>",
        "/*",
        '"',
        " ",
        "method {:",
        "ghost ",
        "type a",
        "<tool_call>",
        '<tool_call>{"\\',
        "<tool_call><parameter=",
    ],
)
def test_a_reply_that_repeats_itself_to_the_token_limit_is_read(unit):
    """A quadratic scan of these would take minutes."""
    reply = f"{fenced(RIGHT)}```\n{unit * 50_000}"
    assert extract(reply, GIVEN) == RIGHT
