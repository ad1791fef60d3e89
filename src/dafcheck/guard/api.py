"""The guard as a library."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

from dafcheck.errors import InputError, require_lists
from dafcheck.guard.changeset import review_changeset
from dafcheck.guard.git import edit_since
from dafcheck.guard.pair import edit_between
from dafcheck.guard.policy import rules_of
from dafcheck.guard.setups import Choices
from dafcheck.guard.sides import Changeset
from dafcheck.guard.violation import Verdict
from dafcheck.storage.cache import stored_proofs
from dafcheck.storage.files import StrPath
from dafcheck.workers.pool import Runner, shared_pool


def check_edit(
    before: StrPath,
    after: StrPath,
    *,
    allow: str = "proofs",
    implement: Sequence[str] = (),
    verify: str | None = None,
    project: StrPath | None = None,
    dafny_options: Sequence[str] = (),
    trust: Sequence[str] = (),
    cache: bool = False,
    runner: Runner | None = None,
) -> Verdict:
    """Whether the file `after` keeps the code and the specification of `before`, and verifies.

    Each option is the flag of `dafcheck guard` that has its name.
    """
    compare = partial(edit_between, Path(before), Path(after))
    choices = Choices(project, dafny_options, trust, implement)
    return _check(compare, choices, allow, verify, cache, runner)


def check_working_tree(
    base: str,
    paths: Sequence[StrPath] = (),
    *,
    allow: str = "proofs",
    implement: Sequence[str] = (),
    verify: str | None = None,
    project: StrPath | None = None,
    dafny_options: Sequence[str] = (),
    trust: Sequence[str] = (),
    cache: bool = False,
    runner: Runner | None = None,
) -> Verdict:
    """The same for each Dafny file under `paths` that differs from the git revision `base`."""
    require_lists(paths=paths)
    compare = partial(edit_since, base, [Path(path) for path in paths])
    choices = Choices(project, dafny_options, trust, implement)
    return _check(compare, choices, allow, verify, cache, runner)


def _check(
    compare: Callable[[Runner, Choices], Changeset],
    choices: Choices,
    allow: str,
    verify: str | None,
    cache: bool,
    runner: Runner | None,
) -> Verdict:
    implement = choices.implement
    require_lists(implement=implement, dafny_options=choices.dafny_options, trust=choices.trust)
    if verify not in (None, "all", "changed"):
        raise InputError(f"`verify` must be 'all' or 'changed', not {verify!r}")
    rules, runner = rules_of(allow), runner or shared_pool()
    if implement and not rules.frees_code:
        raise InputError("--implement frees code, so it needs --allow code")
    changeset, stored = compare(runner, choices), stored_proofs(enabled=cache)
    return review_changeset(changeset, rules, runner, implement, verify=verify, stored=stored)
