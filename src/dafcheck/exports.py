"""A package's public names, imported at first use. Every Dafny worker imports the packages."""

import importlib
from collections.abc import Callable


def lazily(package: str, **modules: tuple[str, ...]) -> Callable[[str], object]:
    """A module's `__getattr__`, given the names that each of its submodules has."""

    def get(name: str) -> object:
        for module, names in modules.items():
            if name in names:
                return getattr(importlib.import_module(f"{package}.{module}"), name)
        raise AttributeError(f"module {package!r} has no attribute {name!r}")

    return get
