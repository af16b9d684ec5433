"""The MCP relay: passes JSON-RPC lines between stdio and the manager. It understands no tools."""

import _thread
import os
import sys
import time

from . import wire
from .home import Home
from .lifecycle import NoManagerError, ensure
from .relay_options import USAGE, relay_options

_HEADERS = {"Accept": "application/json, text/event-stream"}
_CALL_TIMEOUT_S = 180
_INTERNAL_ERROR = -32603


class Relay:
    def __init__(self, home: Home, folder: str, compat: list[str]) -> None:
        self._home = home
        self._path = f"/mcp?cwd={wire.encode(folder)}&compat={','.join(compat)}"
        # Tells this client's request ids from another's, when it cancels one.
        self._path += f"&client={os.getpid()}"
        self._had_home = False
        self._output = _thread.allocate_lock()
        self._in_flight: set[object] = set()

    def run(self) -> None:
        for line in sys.stdin.buffer:
            if line.strip():
                call = object()
                self._in_flight.add(call)
                _thread.start_new_thread(self._pass_on, (line, call))
        while self._in_flight:
            time.sleep(0.002)

    def _pass_on(self, line: bytes, call: object) -> None:
        try:
            if reply := self._exchange(line):
                with self._output:
                    sys.stdout.buffer.write(reply.replace(b"\n", b" ") + b"\n")
                    sys.stdout.buffer.flush()
        except OSError:  # The host has gone.
            os._exit(0)
        finally:
            self._in_flight.discard(call)

    def _exchange(self, line: bytes) -> bytes:
        try:
            try:
                status, reply = self._post(line)
            except (ConnectionError, FileNotFoundError):  # It ended between the probe and the call.
                status, reply = self._post(line)
        except NoManagerError as error:
            return _failure(line, b"", str(error))
        except OSError:
            return _failure(line, b"", "Cuecard's manager did not answer. Try the call again.")
        return reply if status < 300 else _failure(line, reply, f"HTTP status {status}")

    def _post(self, line: bytes) -> tuple[int, bytes]:
        if self._had_home and not os.path.isdir(self._home.root):
            raise NoManagerError("Cuecard's data was deleted. Restart this session to begin anew.")
        endpoint = ensure(self._home)
        self._had_home = os.path.isdir(self._home.root)
        return wire.request(endpoint, "POST", self._path, line, _HEADERS, _CALL_TIMEOUT_S)


def main(root: str | None, arguments: list[str]) -> None:
    options = relay_options(arguments)
    if options is None:
        print(USAGE, file=sys.stderr)
        sys.exit(2)
    # A host with no folder open leaves its placeholder as it is, or makes it empty.
    named = os.path.expanduser(dict(options).get("--project", ""))
    folder = os.path.abspath(named) if os.path.isdir(named) else os.getcwd()
    Relay(Home(root), folder, [value for name, value in options if name == "--compat"]).run()


def _failure(line: bytes, reply: bytes, message: str) -> bytes:
    """Return a JSON-RPC error for each request's id, without which the host waits for ever."""
    import json

    def parsed(data: bytes) -> object:
        try:
            return json.loads(data)
        except (ValueError, RecursionError):
            return None

    sent, refusal = parsed(line), parsed(reply)
    error = refusal.get("error") if isinstance(refusal, dict) else None
    if not isinstance(error, dict):
        error = {"code": _INTERNAL_ERROR, "message": error or message}
    batch = sent if isinstance(sent, list) else []
    errors = [
        {
            "jsonrpc": "2.0",
            "id": request["id"] if isinstance(request, dict) else None,
            "error": error,
        }
        for request in batch or [sent]
        if not isinstance(request, dict) or ("id" in request and "method" in request)
    ]
    return json.dumps(errors if batch else errors[0]).encode() if errors else b""
