"""The diff as a library."""

from collections.abc import Sequence
from pathlib import Path

from dafcheck.diff.change import Diff
from dafcheck.diff.programs import diff_of
from dafcheck.errors import require_lists
from dafcheck.guard.git import edit_since
from dafcheck.guard.pair import edit_between
from dafcheck.guard.setups import Choices
from dafcheck.storage.files import StrPath
from dafcheck.workers.pool import Runner, shared_pool


def diff_files(
    before: StrPath,
    after: StrPath,
    *,
    project: StrPath | None = None,
    dafny_options: Sequence[str] = (),
    trust: Sequence[str] = (),
    runner: Runner | None = None,
) -> Diff:
    """Every change to what is promised or assumed, from the file `before` to the file `after`.

    Each option is the flag of `dafcheck diff` that has its name.
    """
    require_lists(dafny_options=dafny_options, trust=trust)
    runner, choices = runner or shared_pool(), Choices(project, dafny_options, trust)
    return diff_of(edit_between(Path(before), Path(after), runner, choices), runner, strict=True)


def diff_working_tree(
    base: str,
    paths: Sequence[StrPath] = (),
    *,
    project: StrPath | None = None,
    dafny_options: Sequence[str] = (),
    trust: Sequence[str] = (),
    runner: Runner | None = None,
) -> Diff:
    """The same from the git revision `base` to the Dafny files under `paths` as they are now."""
    require_lists(paths=paths, dafny_options=dafny_options, trust=trust)
    runner, choices = runner or shared_pool(), Choices(project, dafny_options, trust)
    changeset = edit_since(base, [Path(path) for path in paths], runner, choices)
    return diff_of(changeset, runner, strict=False)
