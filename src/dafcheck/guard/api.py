"""The guard as a library."""

from collections.abc import Sequence
from pathlib import Path

from dafcheck.errors import InputError
from dafcheck.guard.changeset import review_changeset
from dafcheck.guard.git import edit_since
from dafcheck.guard.pair import edit_between
from dafcheck.guard.policy import Policy, Rules
from dafcheck.guard.violation import Verdict
from dafcheck.storage.files import StrPath
from dafcheck.workers.pool import Runner, shared_pool


def check_edit(
    before: StrPath,
    after: StrPath,
    *,
    allow: str = "proofs",
    implement: Sequence[str] = (),
    runner: Runner | None = None,
) -> Verdict:
    """Whether the file `after` keeps the code and the specification of `before`, and verifies."""
    policy, runner = _policy(allow), runner or shared_pool()
    return review_changeset(
        edit_between(Path(before), Path(after), runner), policy, runner, implement
    )


def check_working_tree(
    base: str,
    paths: Sequence[StrPath] = (),
    *,
    allow: str = "proofs",
    implement: Sequence[str] = (),
    runner: Runner | None = None,
) -> Verdict:
    """The same for each Dafny file under `paths` that differs from the git revision `base`."""
    if isinstance(paths, str):
        raise InputError(f"`paths` must be a list of paths, not the string {paths!r}")
    policy, runner = _policy(allow), runner or shared_pool()
    return review_changeset(
        edit_since(base, [Path(path) for path in paths], runner), policy, runner, implement
    )


def _policy(allow: str) -> Rules:
    rules = Rules({})
    for name in allow.split(","):
        if name not in list(Policy):
            *others, last = (repr(policy.value) for policy in Policy)
            raise InputError(f"`allow` must be {', '.join(others)} or {last}, not {allow!r}")
        rules |= Policy(name).rules
    return rules
