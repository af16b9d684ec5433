"""Reads requests and sends replies over plain ASGI, so that hooks need not wait for FastAPI."""

import json
from collections.abc import Awaitable, Callable, MutableMapping
from typing import Any
from urllib.parse import parse_qsl

from cuecard.errors import CuecardError, InvalidError

Scope = MutableMapping[str, Any]
Message = MutableMapping[str, Any]
Receive = Callable[[], Awaitable[Message]]
Send = Callable[[Message], Awaitable[None]]
Asgi = Callable[[Scope, Receive, Send], Awaitable[None]]

MAX_DEPTH = 100
MAX_REQUEST_BYTES = 4 * 1024 * 1024


class TooLargeError(CuecardError):
    status = 413


def header(scope: Scope, name: bytes) -> str:
    return next((value.decode("latin-1") for key, value in scope["headers"] if key == name), "")


def take_body_as_json(scope: Scope) -> None:
    """Have the body read as JSON, whatever the client says or if it says nothing."""
    others = [pair for pair in scope["headers"] if pair[0] != b"content-type"]
    scope["headers"] = [*others, (b"content-type", b"application/json")]


def query(scope: Scope) -> dict[str, str]:
    return dict(parse_qsl(scope["query_string"].decode("latin-1"), errors="surrogateescape"))


async def read_body(receive: Receive, limit: int) -> bytes:
    """Return the body. One too large is read to its end, so that the sender sees the refusal."""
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


def parse_json(body: bytes) -> Any:
    """Return the value, or None if it is not JSON. Tool output may hold invalid UTF-8."""
    try:
        value = json.loads(body.decode("utf-8-sig", "replace"))
    except ValueError:
        return None
    except RecursionError:
        raise _too_deep() from None
    level = [value]
    for _ in range(MAX_DEPTH + 1):
        nested = [node for node in level if isinstance(node, dict | list)]
        if not nested:
            return value
        level = [child for n in nested for child in (n.values() if isinstance(n, dict) else n)]
    raise _too_deep()


def may_be_too_deep(body: bytes) -> bool:
    return body.count(b"[") + body.count(b"{") > MAX_DEPTH


def _too_deep() -> InvalidError:
    return InvalidError(f"The JSON is nested more than {MAX_DEPTH} levels deep. Flatten it.")
