"""The flags of `dafny verify` that a user passes on with `--dafny-option`."""

import difflib
import re
from collections.abc import Collection, Iterable

from dafcheck.errors import InputError

_KEEP_EVERY_CHECK = frozenset(
    # How the text is read.
    {"function-syntax", "quantifier-syntax", "unicode-char", "standard-libraries", "library"}
    | {"type-system-refresh", "general-traits", "general-newtypes", "default-function-opacity"}
    # Further checks.
    | {"reads-clauses-on-methods", "track-print-effects", "enforce-determinism"}
    | {"verify-included-files"}
    # How a proof is searched for, and for how long.
    | {"manual-lemma-induction", "manual-triggers", "disable-nonlinear-arithmetic"}
    | {"isolate-assertions", "resource-limit", "verification-time-limit", "error-limit", "cores"}
    # What Dafny warns of.
    | {"allow-warnings", "warn-as-errors", "allow-axioms", "allow-deprecation", "warn-shadowing"}
    | {"allow-external-contracts", "warn-missing-constructor-parentheses", "ignore-indentation"}
)
"""Any other flag is taken to switch a check off."""

_FLAG = re.compile(r"--(?P<name>[a-z][a-z0-9-]*)(?:[:= ]\s*(?P<value>.+))?", re.DOTALL)


def normalized(flag: str) -> str:
    """The flag as `--name` or `--name=value`, however its value was set off."""
    parts = _FLAG.fullmatch(flag.strip())
    if not parts:
        raise InputError(
            f"{flag!r} is not a flag of `dafny verify`; write one such as --function-syntax=3"
        )
    return f"--{parts['name']}" + (f"={parts['value']}" if parts["value"] else "")


def switching_checks_off(flags: Iterable[str]) -> list[str]:
    """Those of these normalized flags that are not known to leave every check on."""
    return [flag for flag in flags if flag[2:].partition("=")[0] not in _KEEP_EVERY_CHECK]


def check_known(flags: Iterable[str], options: Collection[str]) -> None:
    """Refuses a flag that is not among Dafny's options, since Dafny passes over it in silence."""
    for name in (flag[2:].partition("=")[0] for flag in switching_checks_off(flags)):
        if name not in options and name != "no-verify":
            close = difflib.get_close_matches(name[:200], options, n=1)
            hint = f"; did you mean --{close[0]}?" if close else ""
            raise InputError(f"`dafny verify` has no flag --{name}{hint}")
