"""How each backend spells a model."""

import re

TIERS = {"haiku": "claude-haiku-5-5", "sonnet": "claude-sonnet-5-5", "opus": "claude-opus-5-5"}
BEDROCK_TIERS = {tier: f"us.anthropic.{name}" for tier, name in TIERS.items()}


def model_id(backend: str, model: str) -> str:
    """A tier's id. Any other id passes through, but for the date that Vertex sets off with `@`."""
    if backend == "bedrock":
        return BEDROCK_TIERS.get(model, model)
    if backend == "vertex":
        model = re.sub(r"^(claude-.+)-(\d{8})$", r"\1@\2", model)
    return TIERS.get(model, model)
