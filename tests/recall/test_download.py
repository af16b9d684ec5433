"""The model's download, from a hub and through a proxy that the test runs."""

import hashlib
import os
import socket
import socketserver
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler

import pytest

from cuecard.edge.home import Home
from cuecard.recall.model_files import find_model


class SocksHub(BaseHTTPRequestHandler):
    """A SOCKS5 proxy that is itself the hub at the far end."""

    def handle(self):
        self.rfile.read(self.rfile.read(2)[1])
        self.wfile.write(b"\x05\x00")
        self.rfile.read(4 + 4)
        self.server.ports.add(int.from_bytes(self.rfile.read(2)))
        self.wfile.write(b"\x05\x00\x00\x01" + bytes(6))
        super().handle()

    def do_HEAD(self):
        self.send_response(200)
        self.send_header("Content-Length", str(len(self.path)))
        self.send_header("ETag", hashlib.sha1(self.path.encode()).hexdigest())
        self.send_header("X-Repo-Commit", "a" * 40)
        self.end_headers()

    def do_GET(self):
        self.do_HEAD()
        self.wfile.write(self.path.encode())

    def log_message(self, *_):
        pass


@pytest.fixture
def unserved_port():
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        yield deaf.getsockname()[1]


def download(folder, hub_port, **proxies):
    code = (
        "from cuecard.edge.home import Home; from cuecard.recall.model_files import download_model;"
        f"download_model(Home({str(folder)!r}), 'some/model', False)"
    )
    env = {name: value for name, value in os.environ.items() if "proxy" not in name.lower()}
    env |= {"HF_ENDPOINT": f"http://127.0.0.1:{hub_port}", "HF_HOME": str(folder), **proxies}
    return subprocess.run([sys.executable, "-c", code], env=env, capture_output=True, text=True)


@pytest.mark.parametrize(
    ("variable", "scheme"), [("ALL_PROXY", "socks5"), ("http_proxy", "socks5h")]
)
def test_the_model_comes_through_a_socks_proxy(tmp_path, unserved_port, variable, scheme):
    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), SocksHub) as proxy:
        proxy.ports = set()
        threading.Thread(target=proxy.serve_forever, args=[0.01], daemon=True).start()
        url = f"{scheme}://127.0.0.1:{proxy.server_address[1]}"
        done = download(tmp_path, unserved_port, **{variable: url})
        proxy.shutdown()

    assert done.returncode == 0, done.stderr
    assert proxy.ports == {unserved_port}
    assert find_model(Home(str(tmp_path)), "some/model").weights.read_text().endswith(".onnx")


def test_a_proxy_that_is_down_is_named(tmp_path, unserved_port):
    done = download(tmp_path, unserved_port, ALL_PROXY=f"socks5://127.0.0.1:{unserved_port}")
    assert "refused" in done.stderr.splitlines()[-1]
    assert "when the proxy works" in done.stderr.splitlines()[-1]
