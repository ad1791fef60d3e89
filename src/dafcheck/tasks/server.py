"""The scorer over HTTP, so that all ranks of a trainer share one pool and one cache.

The server keeps nothing about a client. Whatever it cannot finish, the client sends again.
"""

import asyncio
import hmac
import ipaddress
import json
import socket
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from http import HTTPStatus
from importlib.resources import files
from typing import Any

import uvicorn
from pydantic import BaseModel, StrictBool
from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response
from starlette.routing import Route

from dafcheck.errors import Fault, InputError
from dafcheck.tasks.records import validated
from dafcheck.tasks.rewards import TOKEN_VARIABLE
from dafcheck.tasks.submissions import ScoreQueue, Submission, checked_factor, policy_named
from dafcheck.tasks.verdict import Score
from dafcheck.toolchain.installation import versions

MOST_ANSWERS = 4096
MOST_BYTES = 32 << 20
"""Both are for one request. A usual answer and its row take 5 kB."""
MOST_BYTES_HELD = 512 << 20
"""Of all requests that are under way."""
MOST_CONNECTIONS = 4096
UPLOAD_SECONDS = 60
DISCARD_SECONDS, DISCARD_PAUSE = 5, 0.2
"""How long the body of a refused request is read: in all, and after its last piece."""


class _Answer(BaseModel):
    row: dict[str, Any]
    answer: str | list[str]


class _Batch(BaseModel, extra="forbid"):
    answers: list[object]
    allow: str = "hints"
    cache: StrictBool = True
    resource_factor: object = None


class Service:
    """The routes. Its counts change only on the event loop's thread, so they need no lock."""

    def __init__(
        self, queue: Callable[[bool], ScoreQueue], capacity: int, token: str | None
    ) -> None:
        """`queue` is told whether the request allows the cache. It may connect to a cluster."""
        self._queue, self._capacity, self._token = queue, capacity, token
        self._waiting = self._scored = self._bytes_held = 0
        self.app = Starlette(
            routes=[
                Route("/score", self._score, methods=["POST"]),
                Route("/health", self._health),
                Route("/rewards.py", _client_file),
            ],
            exception_handlers={HTTPException: _refusal},
        )

    async def _health(self, _request: Request) -> Response:
        try:
            workers = (await run_in_threadpool(self._queue, True)).runner.size
        except Fault as fault:
            raise HTTPException(HTTPStatus.SERVICE_UNAVAILABLE, str(fault)) from None
        load = {"waiting": self._waiting, "capacity": self._capacity, "scored": self._scored}
        return _json({"status": "ok", "workers": workers, **load, "versions": versions()})

    async def _score(self, request: Request) -> Response:
        self._check_token(request)
        self._check_room()
        body = bytearray()
        try:
            await self._receive(request, body)
            scores = await self._score_all(*await run_in_threadpool(_read_batch, body))
        except InputError as error:
            raise HTTPException(HTTPStatus.BAD_REQUEST, str(error)) from None
        except Fault as fault:
            raise HTTPException(HTTPStatus.SERVICE_UNAVAILABLE, str(fault)) from None
        except asyncio.CancelledError:
            return _json({"error": "the server is stopping"}, HTTPStatus.SERVICE_UNAVAILABLE)
        finally:
            self._bytes_held -= len(body)
        return _json({"results": list(map(_result, scores)), "versions": versions()})

    def _check_token(self, request: Request) -> None:
        given = request.headers.get("authorization", "").encode("latin-1")
        if self._token and not hmac.compare_digest(given, f"Bearer {self._token}".encode()):
            message = f"the token is missing or wrong; set {TOKEN_VARIABLE} as on the server"
            raise HTTPException(HTTPStatus.UNAUTHORIZED, message, {"WWW-Authenticate": "Bearer"})

    def _check_room(self) -> None:
        """Any batch is let in while there is room at all, or small ones would starve a large."""
        if self._waiting >= self._capacity or self._bytes_held > MOST_BYTES_HELD:
            message = f"the queue is full, with {self._waiting:,} answers; send this again"
            raise HTTPException(HTTPStatus.TOO_MANY_REQUESTS, message, {"Retry-After": "1"})

    async def _receive(self, request: Request, body: bytearray) -> None:
        _check_size(int(request.headers.get("content-length", 0)), MOST_BYTES, "bytes")
        try:
            async with asyncio.timeout(UPLOAD_SECONDS):
                async for chunk in request.stream():
                    body += chunk
                    self._bytes_held += len(chunk)
                    _check_size(len(body), MOST_BYTES, "bytes")
                    if self._bytes_held > MOST_BYTES_HELD:
                        self._check_room()
        except (TimeoutError, ClientDisconnect):
            message = f"the request did not arrive whole in {UPLOAD_SECONDS} seconds"
            raise HTTPException(HTTPStatus.REQUEST_TIMEOUT, message) from None
        request.state.received = True

    async def _score_all(self, submissions: list[Submission], cache: bool) -> list[Score]:
        def start() -> list[Future[Score]]:
            return self._queue(cache).start_all(submissions)

        self._check_room()
        self._waiting += len(submissions)
        unfinished, scores = len(submissions), []
        try:
            for started in await run_in_threadpool(start):
                scores.append(await asyncio.wrap_future(started))
                unfinished -= 1
                self._waiting -= 1
                self._scored += 1
        finally:
            self._waiting -= unfinished
        return scores


def _check_size(size: int, most: int, unit: str) -> None:
    if size > most:
        message = f"a request may have {most:,} {unit}, and this has {size:,}; split it"
        raise HTTPException(HTTPStatus.REQUEST_ENTITY_TOO_LARGE, message)


def _read_batch(body: bytearray) -> tuple[list[Submission], bool]:
    """The submissions, and whether they may use the cache."""
    try:
        record = json.loads(body)
    except (ValueError, RecursionError) as error:
        raise InputError(f"the request is not JSON: {error}") from None
    if not isinstance(record, dict):
        raise InputError('the request must be an object: {"answers": [{"row", "answer"}]}')
    batch = validated(_Batch, record, "the request")
    _check_size(len(batch.answers), MOST_ANSWERS, "answers")
    allow, factor = policy_named(batch.allow), checked_factor(batch.resource_factor)
    submissions = []
    for position, entry in enumerate(batch.answers):
        answer = validated(_Answer, entry, f"answers[{position}]")
        try:
            submissions.append(Submission.of(answer.row, answer.answer, allow, factor))
        except InputError as error:
            raise InputError(f"answers[{position}]: {error}") from None
    return submissions, batch.cache


def _result(score: Score) -> dict[str, object]:
    return {name: getattr(score, name) for name in ("passed", "outcome", "reason", "reward")}


async def _client_file(_request: Request) -> Response:
    source = files(__package__).joinpath("rewards.py").read_bytes()
    return Response(source, media_type="text/x-python")


async def _refusal(request: Request, error: Exception) -> Response:
    """The rest of the body is read first, or its sender would see a broken pipe and not this."""
    assert isinstance(error, HTTPException)
    if not hasattr(request.state, "received"):
        with suppress(TimeoutError):
            async with asyncio.timeout(DISCARD_SECONDS):
                while (await asyncio.wait_for(request.receive(), DISCARD_PAUSE)).get("more_body"):
                    pass
    response = _json({"error": error.detail}, error.status_code)
    response.headers.update(error.headers or {})
    return response


def _json(value: object, status: int = HTTPStatus.OK) -> Response:
    """In ASCII, since a reason may quote half of a surrogate pair."""
    return Response(json.dumps(value) + "\n", status, media_type="application/json")


def listen(host: str, port: int, token: str | None) -> socket.socket:
    """A listening socket. Only a loopback address may do without a token."""
    try:
        address = ipaddress.ip_address("127.0.0.1" if host == "localhost" else host)
    except ValueError:
        raise InputError(f"--host must be an IP address of this machine, not {host!r}") from None
    if not address.is_loopback and not token:
        advice = f"set {TOKEN_VARIABLE} to a secret, here and for each client"
        raise InputError(f"other machines could reach {host}, so it needs a token: {advice}")
    family = socket.AF_INET6 if address.version == 6 else socket.AF_INET
    try:
        listener = socket.create_server((str(address), port), family=family)
    except OSError as error:
        raise Fault(f"cannot listen on {host}, port {port}: {error.strerror}") from None
    # Otherwise the body of a reply can wait 40 ms for its header to be acknowledged.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def url_of(listener: socket.socket) -> str:
    host, port, *_ = listener.getsockname()
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"


def http_server(service: Service) -> uvicorn.Server:
    """When told to stop, it gives requests a second. Their clients then send them again."""
    config = uvicorn.Config(
        service.app,
        log_config=None,
        access_log=False,
        lifespan="off",
        ws="none",
        limit_concurrency=MOST_CONNECTIONS,
        timeout_graceful_shutdown=1,
    )
    return uvicorn.Server(config)
