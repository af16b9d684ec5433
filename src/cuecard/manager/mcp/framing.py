"""Turns a message as stdio carries it into the HTTP requests that the SDK expects."""

import asyncio
import json
from typing import Any

from mcp.shared import inbound
from mcp_types import PROTOCOL_VERSION_META_KEY

from cuecard.manager.asgi import Asgi, Message, Receive, Scope, Send, query, replaying, respond


def with_routing_headers(scope: Scope, message: object) -> Scope:
    """Return a relay's request with the headers that must repeat parts of its message."""
    match message:
        case {"method": str(method), "params": {"_meta": dict(meta)} as params} if (
            PROTOCOL_VERSION_META_KEY in meta and "client" in query(scope)
        ):
            values = {
                inbound.MCP_PROTOCOL_VERSION_HEADER: meta[PROTOCOL_VERSION_META_KEY],
                inbound.MCP_METHOD_HEADER: method,
                inbound.MCP_NAME_HEADER: params.get(inbound.NAME_BEARING_METHODS.get(method)),
            }
            headers = [
                (name.encode(), inbound.encode_header_value(value).encode())
                for name, value in values.items()
                if isinstance(value, str)
            ]
            return {**scope, "headers": [*scope["headers"], *headers]}
    return scope


async def answer_batch(
    door: Asgi, messages: list[Any], scope: Scope, receive: Receive, send: Send
) -> None:
    """Pass each message of a batch through `door`, and send their replies as one list."""

    async def reply_to(message: object) -> bytes:
        chunks = []

        async def collect(sent: Message) -> None:
            chunks.append(sent.get("body", b""))

        # Batches do not nest. The SDK refuses null as it does any other invalid message.
        body = json.dumps(None if isinstance(message, list) else message).encode()
        await door(dict(scope), replaying(body, receive), collect)
        return b"".join(chunks)

    replies = list(filter(None, await asyncio.gather(*map(reply_to, messages))))
    await respond(send, 200 if replies else 202, b"[%b]" % b",".join(replies) if replies else b"")
