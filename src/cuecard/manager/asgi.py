"""The little ASGI that the front needs, so that hooks are served before FastAPI is loaded."""

import json
from collections.abc import Awaitable, Callable, MutableMapping
from typing import Any
from urllib.parse import parse_qsl

from cuecard.errors import CuecardError

Scope = MutableMapping[str, Any]
Message = MutableMapping[str, Any]
Receive = Callable[[], Awaitable[Message]]
Send = Callable[[Message], Awaitable[None]]
Asgi = Callable[[Scope, Receive, Send], Awaitable[None]]


class TooLargeError(CuecardError):
    status = 413


def header(scope: Scope, name: bytes) -> str:
    return next((value.decode("latin-1") for key, value in scope["headers"] if key == name), "")


def query(scope: Scope) -> dict[str, str]:
    return dict(parse_qsl(scope["query_string"].decode("latin-1"), errors="surrogateescape"))


async def read_body(receive: Receive, limit: int) -> bytes:
    """One that is too large is read to its end, so that the sender gets to see the refusal."""
    chunks, size, more = [], 0, True
    while more:
        message = await receive()
        size += len(message.get("body", b""))
        if size <= limit:
            chunks.append(message.get("body", b""))
        more = message.get("more_body", False)
    if size > limit:
        raise TooLargeError(f"The request is larger than {limit // 2**20} MiB. Send less.")
    return b"".join(chunks)


def replaying(body: bytes, receive: Receive) -> Receive:
    pending = [{"type": "http.request", "body": body}]

    async def replay() -> Message:
        return pending.pop() if pending else await receive()

    return replay


async def respond(send: Send, status: int, body: bytes) -> None:
    headers = [(b"content-type", b"application/json"), (b"content-length", b"%d" % len(body))]
    await send({"type": "http.response.start", "status": status, "headers": headers})
    await send({"type": "http.response.body", "body": body})


async def refuse(send: Send, error: CuecardError) -> None:
    await respond(send, error.status, json.dumps({"error": str(error)}).encode())
