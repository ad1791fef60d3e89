"""Which declarations the names of `--implement` stand for."""

from collections.abc import Collection, Iterable

from dafcheck.dafny.declaration import Declaration
from dafcheck.dafny.program import Program
from dafcheck.errors import InputError
from dafcheck.guard.stubs import is_deferred


def is_called(name: str, wanted: str) -> bool:
    """Whether a qualified name is the wanted one, which may leave out the modules and the type."""
    return f".{name.partition('#')[0]}".endswith(f".{wanted}")


def named_by(program: Program, names: Iterable[str], new: Collection[str]) -> list[Declaration]:
    """The declaration that each name means. A name that this program lacks means none.

    An old declaration comes before a `new` one, so that an edit cannot divert a name.
    """
    found: list[Declaration] = []
    for wanted in sorted(names):
        fitting = [program[name] for name in program.index if is_called(name, wanted)]
        fitting = [one for one in fitting if not one.library]
        fitting = [one for one in fitting if one.name not in new] or fitting
        fitting = [one for one in fitting if one.name.partition("#")[0] == wanted] or fitting
        fitting = [one for one in fitting if not is_deferred(program, one)] or fitting
        # A module that inherits a declaration has a copy of it, at the same place.
        places = {(one.location.file, one.name_token): one for one in reversed(fitting)}
        if len(places) > 1:
            choices = " or ".join(sorted(f"`{one.name}`" for one in places.values()))
            raise InputError(f"--implement {wanted} could mean {choices}; give the full name")
        found += places.values()
    return found
