"""What the builder's jobs give back."""

from dataclasses import asdict, dataclass, field
from typing import Any


@dataclass(frozen=True)
class Original:
    """A program that verifies."""

    text: str
    """Without comments."""
    family: str
    """The same for programs that differ only in layout or hints."""


@dataclass(frozen=True)
class Draft:
    """What a row has besides its original."""

    modified_input: str
    meta: dict[str, Any] = field(default_factory=dict)
    error: str = ""


@dataclass(frozen=True)
class Skip:
    cause: str
    """One of a few fixed phrases, so that skips can be counted."""
    detail: str = ""

    @property
    def reason(self) -> str:
        return f"{self.cause}: {self.detail}" if self.detail else self.cause


type Product = Original | Draft | Skip

_KINDS = {kind.__name__: kind for kind in (Original, Draft, Skip)}


def stored(product: Product) -> list[Any]:
    return [type(product).__name__, asdict(product)]


def restored(value: list[Any]) -> Product:
    product: Product = _KINDS[value[0]](**value[1])
    return product
