"""A model on a loopback port that speaks the OpenAI and Anthropic APIs and records its calls."""

import json
import re
import select
import socket
import threading
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

ROLES = ("Shopper", "Clerk", "Auditor", "Tourist", "Courier")


@dataclass
class Call:
    path: str
    headers: dict
    body: dict
    connection: socket.socket

    @property
    def is_abandoned(self):
        """True once the client has closed its end."""
        return bool(select.select([self.connection], [], [], 0)[0])

    @property
    def text(self):
        return "\n".join(
            [self.body.get("system", ""), *(m["content"] for m in self.body["messages"])]
        )

    @property
    def is_pool(self):
        return '{"personas"' in self.text

    @property
    def is_typical(self):
        return "You are a typical reader" in self.text

    def fenced(self, name):
        return [found[1] for found in re.findall(rf"<({name}-\w+)>\n(.*?)\n</\1>", self.text, re.S)]


@dataclass
class Status:
    """A reply that is not a completion."""

    code: int
    message: str = ""
    headers: dict = field(default_factory=dict)


@dataclass
class Raw:
    """A reply with exactly this status and body."""

    code: int
    body: dict


def usual(call):
    """The typical reader is pleased, the personas object, and the shorter version wins."""
    if call.is_pool:
        evidence = call.fenced("evidence")
        labels = [text.split("\n")[0].removeprefix("Label: ") for text in evidence]
        # Like a real model, it repeats what it was shown.
        about = " ".join(text.split("\n")[1] for text in evidence)
        personas = [{"name": r, "description": f"{r}. {about}", "sources": labels} for r in ROLES]
        return {"personas": personas}
    if first := call.fenced("first"):
        choice = "first" if len(first[0]) < len(call.fenced("second")[0]) else "second"
        return {"quote": first[0][:10], "reason": "It is shorter.", "choice": choice}
    quote = call.fenced("text")[0][:20]
    if call.is_typical:
        return {"quote": quote, "reason": "Plain enough for me.", "leaning": "positive"}
    return {"quote": quote, "reason": "It names no next step.", "leaning": "negative"}


class Endpoint(ThreadingHTTPServer):
    """Set `reply` to a function from a `Call` to JSON, text or a `Status`."""

    request_queue_size = 128

    def __init__(self, port=0):
        super().__init__(("127.0.0.1", port), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.calls = []
        self.reply = usual
        self.released = threading.Event()
        """For replies to wait on. It is set when the endpoint closes."""

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.released.set()
        self.shutdown()
        self.server_close()

    def handle_error(self, *_):
        """A client that gave up is expected."""

    def hold(self, when=lambda call: True):
        """Keep these calls waiting until `released` is set."""
        self.reply = lambda call: (when(call) and self.released.wait(60), usual(call))[1]

    @property
    def pools(self):
        return [call for call in self.calls if call.is_pool]

    @property
    def artifacts(self):
        """One for each reaction."""
        return [call.fenced("text")[0] for call in self.calls if call.is_typical]

    @property
    def sent(self):
        return "\n".join(call.text for call in self.calls)


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        headers = {name.lower(): text for name, text in self.headers.items()}
        call = Call(self.path, headers, body, self.connection)
        self.server.calls.append(call)
        reply = self.server.reply(call)
        if isinstance(reply, Raw):
            return self._send(reply.code, reply.body)
        if isinstance(reply, Status):
            return self._send(reply.code, {"error": {"message": reply.message}}, reply.headers)
        text = reply if isinstance(reply, str | None) else json.dumps(reply)
        if self.path.endswith("/messages"):
            usage = {"input_tokens": 100, "output_tokens": 10}
            return self._send(200, {"content": [{"type": "text", "text": text}], "usage": usage})
        usage = {"prompt_tokens": 100, "completion_tokens": 10}
        return self._send(200, {"choices": [{"message": {"content": text}}], "usage": usage})

    def _send(self, code, body, headers=()):
        data = json.dumps(body).encode()
        self.send_response(code)
        for name, value in {"Content-Length": len(data), **dict(headers)}.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(data)

    def log_message(self, *_):
        pass
