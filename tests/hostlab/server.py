"""Serves a script over HTTP, as a model API would."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


def serve(script):
    """Serve `script` on a free loopback port and return the base URL."""
    server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    server.script = script
    threading.Thread(target=server.serve_forever, daemon=True).start()
    return f"http://127.0.0.1:{server.server_port}"


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        raw = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        answer = self.server.script.answer(self.path.partition("?")[0], json.loads(raw or b"{}"))
        if answer is None:
            self.send_error(404)
        elif isinstance(answer, list):
            self._send("text/event-stream", "".join(map(_frame, answer)))
        else:
            self._send("application/json", json.dumps(answer))

    def do_GET(self):
        self.send_error(404)

    def log_message(self, format, *args):
        pass

    def _send(self, content_type, text):
        payload = text.encode()
        self.send_response(200)
        self.send_header("Content-Type", content_type)
        self.send_header("Content-Length", str(len(payload)))
        self.end_headers()
        self.wfile.write(payload)


def _frame(event):
    name = f"event: {event['type']}\n" if "type" in event else ""
    return f"{name}data: {json.dumps(event)}\n\n"
