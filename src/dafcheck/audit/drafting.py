"""A first claims file, from the declarations and their doc comments."""

import os
from collections.abc import Sequence
from pathlib import Path

from dafcheck.audit.dossiers import contracts_in
from dafcheck.audit.examination import Depth
from dafcheck.audit.settings import Settings
from dafcheck.errors import InputError
from dafcheck.text import listed
from dafcheck.workers.pool import Runner


def draft_claims(files: Sequence[Path], folder: Path, runner: Runner) -> list[dict[str, str]]:
    """One entry for each contract, for a claims file that is kept in `folder`.

    Without a comment the requirement is empty, which an audit refuses. English made from the
    contract would always match it, and so would pass for a check while checking nothing.
    """
    distinct = {file.resolve(): file for file in files}
    entries = [
        {
            "requirement": " ".join(heading.doc.split()),
            "lemmaName": heading.short_name,
            "file": Path(os.path.relpath(whole, folder.resolve())).as_posix(),
        }
        for whole, file in distinct.items()
        for heading in contracts_in(file, Settings(runner, depth=Depth.READ))
    ]
    if not entries:
        raise InputError(
            f"{listed(map(str, files))}: no lemma, method or function has a contract, "
            "so there is nothing to claim"
        )
    return entries
