"""What to give Dafny: a file, and how to read it."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path

PROJECT_FILE = "dfyconfig.toml"


@dataclass(frozen=True)
class Project:
    root: str
    """An absolute path."""
    texts: Mapping[str, str] = field(default_factory=dict)
    """Files that are taken from here and not from disk, by absolute path."""
    config: str | None = None
    flags: tuple[str, ...] = ()
    """As for `dafny verify`."""
    includes: bool = True
    """Whether an `include` is followed. Parsing would open the file, and errors would quote it."""

    @classmethod
    def of_file(cls, path: Path) -> "Project":
        """A file, under the nearest project file in its folder or above, as editors do."""
        path = path.resolve()
        configs = (folder / PROJECT_FILE for folder in path.parents)
        return cls(str(path), config=next((str(c) for c in configs if c.is_file()), None))

    @classmethod
    def of_text(cls, text: str, name: str = "program.dfy") -> "Project":
        """Text that stands alone, and can make Dafny read no file."""
        return cls(f"/{name}", {f"/{name}": text}, includes=False)

    def with_text(self, path: str, text: str) -> "Project":
        return replace(self, texts={**self.texts, path: text})
