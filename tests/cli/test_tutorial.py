"""docs/tutorial.md, followed from its first step to its last."""

import re
import shlex
import subprocess

from manual import ROOT, shows

SAVED_AS = {"dafny": "shipping.dfy", "json": "claims.json"}
AUTHOR = ("-c", "user.name=Test", "-c", "user.email=test@example.com")


def test_each_step_prints_what_the_tutorial_shows(space):
    page = (ROOT / "docs/tutorial.md").read_text("utf-8")
    codes = []
    for language, block in re.findall(r"^```(\w+)\n(.*?)^```", page, re.DOTALL | re.MULTILINE):
        if language in SAVED_AS:
            space.write(SAVED_AS[language], block)
        for command, shown in re.findall(r"^\$ (.*)\n((?:(?!\$ ).*\n)*)", block, re.MULTILINE):
            program, *arguments = shlex.split(command)
            if program == "git":
                subprocess.run(["git", *AUTHOR, *arguments], cwd=space.folder, check=True)
                continue
            done = space.run(*arguments)
            assert shows(done.out + done.err, shown), done
            codes.append(done.code)
    assert codes == [0, 0, 1, 0, 1, 1]
