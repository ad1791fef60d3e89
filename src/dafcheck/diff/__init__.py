"""What did this change do to the specification?"""

from dafcheck.diff.api import diff_files, diff_working_tree
from dafcheck.diff.change import Change, ChangeKind, Diff

__all__ = ["Change", "ChangeKind", "Diff", "diff_files", "diff_working_tree"]
