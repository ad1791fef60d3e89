"""JSON schemas in the form that structured-output services accept."""

from collections.abc import Mapping
from typing import Any


def closed_object(properties: Mapping[str, object]) -> dict[str, Any]:
    """The schema of an object that has all of these properties, and no others."""
    closed = {"required": list(properties), "additionalProperties": False}
    return {"type": "object", "properties": properties, **closed}
