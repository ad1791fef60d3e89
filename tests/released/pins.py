"""What `record.py` and the tests share: the releases, and how to read and compare them."""

import inspect
import json
import math
import re
import shutil
import subprocess
import sys
import tomllib
from itertools import chain
from pathlib import Path

HERE = Path(__file__).parent
RELEASES = sorted(path.parent for path in HERE.glob("*/commands.json"))
PROJECT = tomllib.loads((HERE.parents[1] / "pyproject.toml").read_text("utf-8"))["project"]

EXACT = {
    *("status", "outcome", "rule", "ruleId", "probe", "level", "weakeningType", "cause", "verdict"),
    *("lemmaName", "requirement", "expected", "domain", "waiver", "dafnyCode", "naturalLanguage"),
    *("id", "orig_id", "task", "model", "allow", "modified_input", "output", "test_file"),
    *("file", "files", "uri", "primaryLocationLineHash"),
}
"""The strings that programs match on. Any other string may be reworded."""
FREE = {"attempted", "proved", "unproved", "exhausted", "unresolved", "ruleIndex"}
"""The numbers that may change. Every other number and truth value stays."""
GROWING = {"findings", "notes", "rules"}
"""The lists that may gain entries."""
CORRECTED = {"    modifies count\n": "    modifies `count\n"}
"""Text that a release got wrong, and what it should have been."""

_OPTION = re.compile(r"^  (-[\w-]+(?:, -[\w-]+)*)(?: (\S+))?", re.MULTILINE)


def read(path):
    return parse(path.read_text("utf-8"), path.suffix)


def parse(text, suffix):
    return list(map(json.loads, text.splitlines())) if suffix == ".jsonl" else json.loads(text)


def losses(then, now, path="", field=""):
    """Where a program that reads the released data `then` would be let down by `now`."""
    if then is None and field not in EXACT | {"reward"}:
        return []
    if type(then) is not type(now):
        return [f"{path} was {then!r}, and is {now!r}"]
    if isinstance(then, dict):
        kept = (losses(then[n], now[n], f"{path}.{n}", n) for n in then if n in now)
        return [f"{path}.{n} is gone" for n in then if n not in now] + list(chain(*kept))
    if isinstance(then, list):
        return _list_losses(then, now, path, field)
    for wrong, right in CORRECTED.items() if field == "dafnyCode" else ():
        then = then.replace(wrong, right)
    fixed = field in EXACT if isinstance(then, str) else field not in FREE
    same = math.isclose(then, now) if isinstance(then, float) else then == now
    return [f"{path} was {then!r}, and is {now!r}"] if fixed and not same else []


def _list_losses(then, now, path, field):
    if field in GROWING:
        lost = [each for each in then if all(losses(each, other) for other in now)]
        return [f"{path} has lost {each!r}" for each in lost]
    if len(then) != len(now):
        return [f"{path} had {len(then)} entries, and has {len(now)}"]
    pairs = enumerate(zip(then, now, strict=True))
    return [loss for n, pair in pairs for loss in losses(*pair, f"{path}[{n}]", field)]


def copy(release, folder):
    """A release's files, in a folder that stands for the top of a user's repository."""
    shutil.copytree(release, folder, dirs_exist_ok=True)
    (folder / ".git").mkdir()


def run_script(name, *arguments, folder, stdin=""):
    """Run a program that the package installs, whichever module holds it."""
    module, function = PROJECT["scripts"][name].split(":")
    code = f"import sys, {module}; sys.argv[0] = {name!r}; sys.exit({module}.{function}())"
    command = [sys.executable, "-P", "-c", code, *arguments]
    return subprocess.run(
        command, cwd=folder, input=stdin, capture_output=True, encoding="utf-8", timeout=300
    )


def flags(help_text):
    """Each flag of a `--help`, with its choices, or else whether it takes a value."""
    found = {}
    for names, value in _OPTION.findall(help_text):
        choices = value.strip("[]").split("|") if "|" in value else None
        found |= dict.fromkeys(names.split(", "), choices or bool(value))
    return found


def parameters(function):
    """The name, kind and default of each parameter."""
    return [
        [each.name, each.kind.name, None if each.default is each.empty else _shown(each.default)]
        for each in inspect.signature(function).parameters.values()
    ]


def _shown(default):
    """A member of a string enum is as good a default as its value."""
    return repr(str(default) if isinstance(default, str) else default)
