"""Sends one HTTP request. Importing `http.client` would take longer than a whole hook."""

import _socket

from .endpoint import Endpoint


def request(
    endpoint: Endpoint,
    method: str,
    path: str,
    body: bytes = b"",
    headers: dict[str, str] | None = None,
    timeout: float | None = None,
) -> tuple[int, bytes]:
    """Send a request, and return status and body. Raises OSError unless all of it arrives."""
    fields = {"Host": f"{endpoint.host}:{endpoint.port}", "Content-Type": "application/json"}
    fields |= {"Content-Length": str(len(body)), **(headers or {})}
    if endpoint.token:
        fields["Authorization"] = f"Bearer {endpoint.token}"
    # HTTP/1.0 means no chunks, and a connection that closes at the end of the reply.
    lines = [f"{method} {endpoint.prefix}{path} HTTP/1.0", *map(": ".join, fields.items()), "", ""]
    connection = _socket.socket(_socket.AF_UNIX if endpoint.socket else _socket.AF_INET)
    try:
        connection.settimeout(timeout)
        connection.connect(endpoint.socket or (endpoint.host.encode(), endpoint.port))
        connection.sendall("\r\n".join(lines).encode() + body)
        return _read_reply(connection)
    finally:
        connection.close()


def encode(text: str) -> str:
    """Percent-encode a value for a query."""
    data = text.encode("utf-8", "surrogateescape")
    return "".join(chr(b) if b < 128 and chr(b).isalnum() else f"%{b:02X}" for b in data)


def _read_reply(connection: _socket.socket) -> tuple[int, bytes]:
    reply = b""
    while b"\r\n\r\n" not in reply:
        reply += _more(connection)
    head, _, body = reply.partition(b"\r\n\r\n")
    status, length = head[9:12], head.lower().partition(b"\r\ncontent-length:")[2].split()[:1]
    if not status.isdigit():
        raise ConnectionResetError("the reply is not HTTP")
    while length and len(body) < int(length[0]):
        body += _more(connection)
    while not length and (chunk := connection.recv(65536)):
        body += chunk
    return int(status), body


def _more(connection: _socket.socket) -> bytes:
    if chunk := connection.recv(65536):
        return chunk
    raise ConnectionResetError("the manager closed the connection")
