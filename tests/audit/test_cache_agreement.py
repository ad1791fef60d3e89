"""After any edits, an audit with the cache finds what an audit without it finds."""

import random
import re
from dataclasses import replace

import pytest

from dafcheck.audit.examination import Depth
from dafcheck.audit.settings import Settings
from dafcheck.audit.surveys import survey_files
from dafcheck.dafny import answers, translations
from dafcheck.dafny.project import Project

CHOICE = re.compile(r"«(.*?)»", re.DOTALL)
"""Texts that can stand in one place, divided by `¦`. With the first of each, `Claim` verifies."""

SHAPES = {
    "trait": {
        "a.dfy": """
        trait Account { function Fee(): int ensures «Fee() >= 0¦Fee() >= 5¦true» }
        class Basic extends Account { function Fee(): int ensures Fee() == 1 { «1¦2» } }
        lemma Claim(account: Account, basic: Basic) ensures account.Fee() + basic.Fee() > 0 {}
        """
    },
    "refinement": {
        "a.dfy": """
        abstract module Base {
          const Step: int
          lemma Moves() ensures Step «> 0¦>= 0»
          function Next(n: int): int { n «+¦-» Step }
        }
        module Fast refines Base {
          const Step := «2¦0»
          lemma Moves() {}
          lemma Claim(n: int) ensures Next(n) > n { Moves(); }
        }
        """
    },
    "export": {
        "a.dfy": """
        module Prices { export «reveals¦provides» Net  function Net(n: int): int { n «-¦+» 1 } }
        module Shop { import Prices  lemma Claim(n: int) ensures Prices.Net(n) < n {} }
        """
    },
    "pattern": {
        "a.dfy": """
        const ADMIN := «7¦70»
        type Role = r: int | r «>= 0¦>= -5»
        predicate MayDelete(role: int) { match role case ADMIN => true case _ => «false¦true» }
        lemma Claim(role: Role) ensures role >= 0 && (MayDelete(role) ==> role < 10) {}
        """
    },
    "attribute": {
        "a.dfy": """
        module «¦{:disableNonlinearArithmetic}» M {
          «¦opaque» function «¦{:fuel 0, 0}» Sum(n: nat): nat {
            if n == 0 then 0 else 1 + Sum(n - 1)
          }
          lemma «¦{:induction false}» Claim(n: nat) ensures Sum(n) == n && n * n >= n {}
        }
        """
    },
    "limit": {
        "dfyconfig.toml": "[options]\n«¦resource-limit = 50¦resource-limit = 5000000»",
        "a.dfy": """
        lemma «¦{:resource_limit "50"}¦{:isolate_assertions}» Claim(s: seq<int>)
          ensures s + [] == s {}
        """,
    },
    "project": {
        "dfyconfig.toml": """
        includes = ["a.dfy", "rates/*.dfy"]
        base = "base.toml"
        [options]
        library = ["lib.dfy"]
        """,
        "base.toml": "[options]\n«¦default-function-opacity = 'opaque'»",
        "rates/tax.dfy": "module Tax { function Rate(): int { «3¦0» } }",
        "lib.dfy": "module Lib { lemma Square(n: int) ensures n * n «>=¦>» 0 {} }",
        "a.dfy": """
        module App {
          import Tax  import Lib
          lemma Claim(n: int) ensures n * n + Tax.Rate() > 0 { Lib.Square(n); }
        }
        """,
    },
}
STEPS = 6


def versions(files, chance):
    """The files as they start, and then after each of some edits. Every other edit is undone."""
    places = [(name, m.start()) for name in files for m in CHOICE.finditer(files[name])]
    chance.shuffle(places)

    def text_of(name, changed):
        def chosen(match):
            usual, *others = match[1].split("¦")
            return chance.choice(others) if (name, match.start()) in changed else usual

        return CHOICE.sub(chosen, files[name])

    edits = [[], *([place] for place in places), []]
    edits += [chance.sample(places, 2) for _ in range(STEPS - len(edits))]
    return [{name: text_of(name, changed) for name in files} for changed in edits]


def examined(folder, settings):
    wanted = {"a": (Project.of_file(folder / "a.dfy"), ["Claim"])}
    [(_, found)] = survey_files(wanted, settings)
    assert not found.errors
    return found.found["Claim"]


@pytest.mark.parametrize("shape", SHAPES)
def test_cached_and_uncached_audits_agree_after_every_edit(pool, tmp_path, shape):
    chance, verified = random.Random(shape), set()
    for files in versions(SHAPES[shape], chance):
        for name, text in files.items():
            (tmp_path / name).parent.mkdir(exist_ok=True)
            (tmp_path / name).write_text(text, encoding="utf-8")
        settings = Settings(OneAfresh(pool), depth=chance.choice([Depth.VERIFY, Depth.PROBE]))
        cached = examined(tmp_path, settings)
        assert cached == examined(tmp_path, replace(settings, use_cache=False)), files
        verified.add(not cached.failures)
    assert verified == {True, False}


class OneAfresh:
    """The pool, with each job run by a worker that remembers nothing but what is on disk."""

    size = 1

    def __init__(self, pool):
        self._pool = pool

    def submit(self, *job, **options):
        return self._pool.submit(afresh, *job, **options)


def afresh(function, *arguments):
    answers.forget()
    translations.forget()
    return function(*arguments)
