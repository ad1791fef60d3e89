"""A user's folder, in which `dafcheck` runs inside the test's process, on the shared pool."""

import contextlib
import io
import json
import signal
import sys
import textwrap
from dataclasses import dataclass
from pathlib import Path

import pytest

from dafcheck.cli import audit, examples, explain, init, main, waive

EXAMPLES = Path(__file__).parents[1] / "examples"


@dataclass(frozen=True)
class Done:
    code: int
    out: str
    err: str


class Counting:
    """The pool, with a count of the jobs that it was given."""

    def __init__(self, pool):
        self._pool, self.size, self.jobs = pool, 1, 0

    def submit(self, *arguments, **options):
        self.jobs += 1
        return self._pool.submit(*arguments, **options)


class Workspace:
    def __init__(self, folder, runner):
        self.folder, self.runner = folder, runner

    def write(self, name, text):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(textwrap.dedent(text).lstrip("\n"), encoding="utf-8")
        return path

    def edit(self, name, old, new):
        text = (self.folder / name).read_text("utf-8")
        assert old in text
        (self.folder / name).write_text(text.replace(old, new), "utf-8")

    def claim(self, *names, file="a.dfy", requirement="It holds."):
        entries = [{"requirement": requirement, "lemmaName": n, "file": file} for n in names]
        self.write("claims.json", json.dumps(entries, indent=2))

    def run(self, *arguments, stdin=""):
        out, err = (io.TextIOWrapper(io.BytesIO(), "utf-8", write_through=True) for _ in "12")
        on_termination = signal.getsignal(signal.SIGTERM)
        with pytest.MonkeyPatch.context() as patch:
            patch.chdir(self.folder)
            for module in (audit, examples, explain, init, waive):
                patch.setattr(module, "Pool", lambda _jobs: contextlib.nullcontext(self.runner))
            patch.setattr(sys, "argv", ["dafcheck", *map(str, arguments)])
            patch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(stdin.encode()), "utf-8"))
            patch.setattr(sys, "stdout", out)
            patch.setattr(sys, "stderr", err)
            code = main.invoke(main.dafcheck, "dafcheck")
        signal.signal(signal.SIGTERM, on_termination)
        return Done(code, out.buffer.getvalue().decode(), err.buffer.getvalue().decode())

    def audit(self, *flags):
        return self.run("audit", "claims.json", "--backend", "none", *flags)

    def results(self, *flags):
        done = self.audit("--format", "json", *flags)
        assert done.out, done.err
        return json.loads(done.out)["results"]

    def statuses(self, *flags):
        return [each["status"] for each in self.results(*flags)]


@pytest.fixture
def space(tmp_path, pool):
    return Workspace(tmp_path, Counting(pool))
