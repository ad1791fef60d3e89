"""The `files` backend: requests and replies are files, so that anyone can be the model."""

import json
from dataclasses import dataclass
from pathlib import Path

from dafcheck.errors import InputError
from dafcheck.models.backend import Awaited, Reply, Request, Stop, Usage
from dafcheck.storage.cache import digest
from dafcheck.storage.files import parse_json, read_text, write_atomically

HASH_LENGTH = 20
"""80 bits: no collision among billions of requests, and still short enough to type."""

FREE_TEXT = {
    "type": "object",
    "properties": {"answer": {"type": "string", "description": "The whole reply."}},
    "required": ["answer"],
    "additionalProperties": False,
}
"""Stands in where a request has no schema, so that every reply file is JSON."""


@dataclass(frozen=True)
class Files:
    folder: Path

    def complete(self, request: Request) -> Reply:
        content = {
            "pass": request.stage,
            "model": request.model,
            "system": request.system,
            "user": request.user,
            "schema": dict(request.schema or FREE_TEXT),
        }
        name = digest(content, request.sample)[:HASH_LENGTH]
        path = self.folder / f"{name}.reply.json"
        # An empty file is a reply that someone has only begun to write.
        text = read_text(path) if path.exists() else ""
        if not text.strip():
            self._post(self.folder / f"{name}.request.json", content)
            raise Awaited(f"the reply is awaited in {path}")
        text = text if request.schema else _unwrap(text, path)
        return Reply(text, Stop.END, Usage(), request.model)

    def _post(self, path: Path, content: object) -> None:
        try:
            self.folder.mkdir(parents=True, exist_ok=True)
            if not path.exists():
                write_atomically(path, json.dumps(content, indent=2, ensure_ascii=False) + "\n")
        except OSError as error:
            raise InputError(f"{self.folder}: cannot write there: {error.strerror}") from None


def _unwrap(text: str, path: Path) -> str:
    match parse_json(text, str(path)):
        case {"answer": str(answer)}:
            return answer
    raise InputError(f'{path}: the reply must be a JSON object with a string "answer"')
