"""A module is translated again only if its queries may have changed. A probe needs only a part."""

from unittest.mock import patch

import pytest

from dafcheck.dafny.program import Program
from dafcheck.dafny.project import Project
from dafcheck.dafny.translations import Translations, forget
from dafcheck.storage.cache import NO_CACHE, Cache

SOURCE = """
module Base {
  type Small = n: int | 0 <= n < 10
  function Twice(n: nat): nat decreases n, 1 { Even(n); 2 * n }
  lemma Even(n: nat) ensures 2 * n % 2 == 0 decreases n, 0 { /* even */ }
  lemma Helps(n: nat) ensures Twice(n) >= n { /* helps */ }
}
module Middle { import opened Base  function Four(n: nat): nat { Twice(Twice(n)) } }
module /* outer */ Outer {
  /* sibling */
  module User {
    import Picked = Middle
    lemma Uses(n: nat) ensures Picked.Four(n) * n >= n { /* uses */ }
    lemma Loops(n: nat) ensures Picked.Four(n) >= 0 { Uses(n); }
  }
}
module Other {
  function Four(n: nat): nat { 4 }
  lemma Apart(n: nat) ensures Four(n) > 0 { /* apart */ }
}
abstract module Plan { function Size(): int  lemma Sized() ensures Size() > 0 }
module Done refines Plan { function Size(): int { 3 }  lemma Sized() {} }
"""
ABOVE_BASE = {"Base", "Middle", "Outer.User"}
EDITS = {
    "a comment": ("/* even */", "", set()),
    "a proof": ("/* helps */", "assert n >= 0;", {"Base"}),
    "a proof that makes a function recursive": ("/* even */", "var _ := Twice(0);", ABOVE_BASE),
    "a proof that makes a lemma recursive": ("/* uses */", "Loops(n);", {"Outer.User"}),
    "a definition": ("2 * n }", "3 * n }", ABOVE_BASE),
    "a module that captures an import": (
        "/* sibling */",
        "module Middle { function Four(n: nat): nat { 0 } }",
        {"Outer.Middle", "Outer.User"},
    ),
    "an outer attribute": ("/* outer */", "{:disableNonlinearArithmetic}", {"Outer.User"}),
    "what is refined": ("Size() > 0", "Size() > 5", {"Plan", "Done"}),
    "fuel from afar": (
        "module Other {",
        "module Other { import Base  lemma {:fuel Base.Twice, 3} Fuels() {}",
        {"Other", *ABOVE_BASE},
    ),
}


def resolved(text, stored=NO_CACHE, only=None, flags=()):
    program = Program(Project("/a.dfy", {"/a.dfy": text}, flags=flags), stored)
    assert program.resolve(only, as_probe=True), program.errors
    return program


def after_edit(text, stored, flags=()):
    """The modules that a new worker translates, its queries, and those made with no store."""
    forget()
    resolved(SOURCE, stored).queries()
    forget()
    with patch.object(Translations, "keep", autospec=True) as kept:
        recalled = resolved(text, stored, flags=flags).queries()
    names = (call.args[2].split()[1] for call in kept.call_args_list)
    forget()
    fresh = resolved(text, flags=flags).queries()
    return {name.rpartition(".")[0] for name in names}, recalled, fresh


@pytest.fixture(scope="module")
def stored(tmp_path_factory):
    return Cache(tmp_path_factory.mktemp("proofs"))


@pytest.mark.parametrize("edit", EDITS)
def test_only_the_modules_that_an_edit_can_affect_are_translated_again(pool, stored, edit):
    old, new, affected = EDITS[edit]
    translated, recalled, fresh = pool.run(after_edit, SOURCE.replace(old, new), stored)
    assert recalled == fresh
    assert translated == affected


def test_an_option_affects_every_module(pool, stored):
    translated, recalled, fresh = pool.run(after_edit, SOURCE, stored, ("--isolate-assertions",))
    assert recalled == fresh
    assert translated == {*ABOVE_BASE, "Other", "Plan", "Done"}


def verified_twice(text):
    forget()
    return [resolved(text).verify() for _ in "12"]


def test_a_known_translation_gives_the_same_batches_and_errors(pool):
    first, second = pool.run(verified_twice, SOURCE.replace("/* apart */", "assert n > 0;"))
    assert first == second
    assert [batch.declaration for batch in second.failures] == ["Other.Apart"]
    assert second.errors


def narrowed(text, name):
    whole, part = resolved(text), resolved(text, only=[name])
    return set(part.index), part.queries([name]), whole.queries([name])


def test_a_narrowed_program_has_what_a_declaration_can_name_and_asks_the_same(pool):
    names, queries, whole = pool.run(narrowed, SOURCE, "Outer.User.Uses")
    assert names == {"Base.Small", "Base.Twice", "Base.Even", "Middle.Four", "Outer.User.Uses"}
    assert queries == whole


def test_narrowing_keeps_what_is_revealed_and_what_gives_fuel(pool):
    text = """
    opaque function One(): int { 1 }
    function Two(): int { 2 }
    lemma {:fuel Two, 3} Fuels() {}
    lemma Unused() {}
    lemma Chosen() ensures 0 < 1 { reveal_One(); }
    """
    names, queries, whole = pool.run(narrowed, text, "Chosen")
    assert names == {"One", "Two", "Fuels", "Chosen"}
    assert queries == whole
