"""A project's inputs, as Dafny finds them, and noticing that one has changed."""

import os
import time
from pathlib import Path

import pytest
from workspace import Counting, Workspace

from dafcheck.dafny.inputs import Origin
from dafcheck.dafny.jobs import inputs_of
from dafcheck.dafny.project import Project

FILES = {
    "my app/dfyconfig.toml": """
        base = "../shared/near.toml"
        includes = ["*.dfy", "../specs/**/*.dfy"]
        [options]
        library = ["../one.dfy", "../folder", "../dep/dfyconfig.toml"]
    """,
    "shared/near.toml": 'base = "far.toml"\n[options]\nresource-limit = "5000000"',
    "shared/far.toml": '[options]\nresource-limit = "1"\nwarn-shadowing = true',
    "my app/a.dfy": 'include "../parts/part.dfy"\nmodule A {}',
    "my app/notes/draft.dfy": "module Draft {}",
    "parts/part.dfy": "module Part {}",
    "specs/deep/spec.dfy": "module Spec {}",
    "one.dfy": "module One {}",
    "folder/inner/two.dfy": "module Two {}",
    "dep/dfyconfig.toml": 'base = "base.toml"',
    "dep/base.toml": "",
    "dep/dep.dfy": "module Dep { function Next(x: int): int { x + 1 } }",
}


@pytest.fixture
def space(tmp_path, pool):
    space = Workspace(tmp_path, Counting(pool))
    for name, text in FILES.items():
        space.write(name, text)
    return space


@pytest.fixture
def inputs(space, pool):
    return pool.run(inputs_of, Project.of_file(space.folder / "my app/a.dfy"))


def test_every_input_is_listed_with_its_origin(space, inputs):
    assert {os.path.relpath(file.path, space.folder): file.origin for file in inputs.files} == {
        **dict.fromkeys(["my app/a.dfy", "specs/deep/spec.dfy"], Origin.OWN),
        "parts/part.dfy": Origin.INCLUDED,
        **dict.fromkeys(["one.dfy", "folder/inner/two.dfy", "dep/dep.dfy"], Origin.LIBRARY),
        **{name: Origin.OPTIONS for name in FILES if name.endswith(".toml")},
    }


def test_the_options_are_those_in_force_after_every_base(inputs):
    assert inputs.options["resource-limit"] == ("5000000",)
    assert inputs.options["warn-shadowing"] == ("true",)
    assert inputs.options["dont-verify-dependencies"] == ("false",)


def test_an_edit_to_any_input_is_noticed(space, inputs):
    for name in FILES.keys() - {"my app/notes/draft.dfy"}:
        space.write(name, FILES[name] + "\n# edited")
        assert not inputs.are_current(), name
        space.write(name, FILES[name])
        assert inputs.are_current()


def test_a_new_file_is_noticed_only_where_it_could_join_the_project(space, inputs):
    for name in ("my app/report.json", "my app/notes/new.dfy", "parts/new.dfy"):
        space.write(name, "")
        assert inputs.are_current(), name
    for name in ("my app/B.DFY", "specs/new/new.dfy", "folder/inner/new.dfy", "dep/new.dfy"):
        new = space.write(name, "")
        assert not inputs.are_current(), name
        new.unlink()


def test_a_file_that_was_written_again_counts_as_touched_whatever_its_date(space, inputs):
    written = max(Path(file.path).stat().st_ctime for file in inputs.files)
    assert not inputs.touched_since(time.time())
    os.utime(space.write("one.dfy", FILES["one.dfy"]), (0, 0))
    assert inputs.touched_since(written)


def test_text_in_memory_and_the_standard_library_are_not_looked_for_on_disk(pool):
    project = Project("/a.dfy", {"/a.dfy": "module A {}"}, flags=("--standard-libraries",))
    inputs = pool.run(inputs_of, project)
    assert {file.origin for file in inputs.files} == {Origin.OWN, Origin.STANDARD_LIBRARY}
    assert inputs.are_current()


def test_another_project_is_verified_as_a_library_and_nothing_is_written_into_it(space):
    space.edit("dep/dep.dfy", "{ x + 1 }", "{ x + 1 } lemma Wrong() ensures false {}")
    space.write(
        "my app/a.dfy",
        """
        lemma Grows(x: int) ensures Dep.Next(x) > x {}
        lemma Shrinks(x: int) ensures Dep.Next(x) < x { Dep.Wrong(); }
    """,
    )
    space.claim("Grows", "Shrinks", file="my app/a.dfy")
    assert space.statuses("--no-probes") == ["unjudged", "verify-failed"]
    assert len(list((space.folder / "dep").iterdir())) == 3


def test_the_cache_does_not_hide_a_new_file_outside_the_projects_folder(space):
    space.write("my app/a.dfy", "lemma Holds() ensures 1 < 2 {}")
    space.claim("Holds", file="my app/a.dfy")
    assert space.statuses("--no-probes") == space.statuses("--no-probes") == ["unjudged"]
    assert space.runner.jobs == 1
    space.write("specs/twin.dfy", "module Spec {}")
    assert space.statuses("--no-probes") == ["error"]
