"""A git repository for the guard to look at."""

import os
import subprocess
from pathlib import Path

from dafcheck.guard import check_working_tree


def write(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())


def refusals(verdict):
    return [(Path(found.location.file).name, found.rule) for found in verdict.violations]


class Repository:
    def __init__(self, root, pool):
        self.root, self.pool = root, pool
        root.mkdir(exist_ok=True)
        self.git("init", "--quiet")

    def git(self, *arguments):
        settings = ("user.name=Test", "user.email=test@example.com", "protocol.file.allow=always")
        options = [part for setting in settings for part in ("-c", setting)]
        env = os.environ | {"GIT_CONFIG_GLOBAL": os.devnull}
        subprocess.run(["git", *options, *arguments], cwd=self.root, env=env, check=True)

    def write(self, name, text):
        write(self.root, {name: text})

    def commit(self, files):
        write(self.root, files)
        self.git("add", ".")
        self.git("commit", "--quiet", "-m", "Save")

    def verdict(self, path=".", base="HEAD", **options):
        return check_working_tree(base, [self.root / path], runner=self.pool, **options)

    def refusals(self, path=".", **options):
        return refusals(self.verdict(path, **options))
