"""The `files` backend: requests and replies are files, so that anyone can be the model."""

import json
from collections.abc import Iterator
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
        path = self.reply_file(request)
        if not (text := reply_in(path)):
            content = {**_content(request), "reply_file": path.name}
            self._post(path.with_name(path.name.replace(".reply.", ".request.")), content)
            raise Awaited.at(path)
        text = text if request.schema else _unwrap(text, path)
        return Reply(text, Stop.END, Usage(), request.model)

    def reply_file(self, request: Request) -> Path:
        return self.folder / f"{digest(_content(request), request.sample)[:HASH_LENGTH]}.reply.json"

    def posted(self, stage: str) -> Iterator[tuple[Request, Path]]:
        """Each readable request of one pass that is in the folder, and the file for its reply."""
        for path in sorted(self.folder.glob("*.request.json")):
            try:
                content = parse_json(read_text(path), str(path))
            except InputError:
                continue
            match content:
                case {"model": str(model), "system": str(system), "user": str(user)}:
                    if content.get("pass") == stage:
                        name = path.name.removesuffix(".request.json")
                        reply_file = path.with_name(f"{name}.reply.json")
                        yield Request(stage, model, system, user), reply_file

    def _post(self, path: Path, content: object) -> None:
        try:
            self.folder.mkdir(parents=True, exist_ok=True)
            if not path.exists():
                write_atomically(path, json.dumps(content, indent=2, ensure_ascii=False) + "\n")
        except OSError as error:
            raise InputError(f"{self.folder}: cannot write there: {error.strerror}") from None


def _content(request: Request) -> dict[str, object]:
    """All that names a request's files. With more in it, no stored reply would be found."""
    return {
        "pass": request.stage,
        "model": request.model,
        "system": request.system,
        "user": request.user,
        "schema": dict(request.schema or FREE_TEXT),
        **request.sampling,
    }


def reply_in(path: Path) -> str:
    """The text of a reply file. It is empty if nobody has written it, or has only begun to."""
    text = read_text(path) if path.exists() else ""
    return text if text.strip() else ""


def _unwrap(text: str, path: Path) -> str:
    match parse_json(text, str(path)):
        case {"answer": str(answer)}:
            return answer
    raise InputError(f'{path}: the reply must be a JSON object with a string "answer"')
