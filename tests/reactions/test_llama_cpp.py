"""Opt-in: set LLAMA_SERVER to llama.cpp's `llama-server` and LLAMA_MODEL to a chat model's GGUF.

A tiny model will do. This proves the wiring, and says nothing about a reaction's worth.
"""

import os
import socket
import subprocess
from contextlib import suppress

import httpx2
import pytest

from cuecard.reactions import api as reactions
from tests.support.waiting import eventually

SERVER, MODEL = os.environ.get("LLAMA_SERVER"), os.environ.get("LLAMA_MODEL")
TEXT = "Your card was declined. Try another card, or ask your bank."

pytestmark = pytest.mark.skipif(not (SERVER and MODEL), reason="Set LLAMA_SERVER and LLAMA_MODEL.")


@pytest.fixture
def llama():
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    url = f"http://127.0.0.1:{port}"
    command = [SERVER, "-m", MODEL, "--host", "127.0.0.1", "--port", str(port), "--no-webui"]
    command += ["-t", "1", "-np", "6", "-c", "12288", "--cache-ram", "0", "--seed", "1"]

    def is_ready():
        assert server.poll() is None
        with suppress(httpx2.HTTPError):
            return httpx2.get(f"{url}/health", trust_env=False).is_success

    with subprocess.Popen(command, env=os.environ | {"OMP_NUM_THREADS": "1"}) as server:
        try:
            eventually(is_ready, timeout=120)
            yield url
        finally:
            server.kill()


@pytest.mark.timeout(900)
def test_a_real_server_builds_a_pool_and_reacts(app, user, project, llama, ask):
    (project / "README.md").write_text("A till for small bakeries.")
    for name, value in {"base_url": llama, "model": "local", "deadline_seconds": 300}.items():
        app.core.settings.set(f"reactions.{name}", value)
    cold, warm = ask(TEXT), ask(TEXT)
    print(cold.model_dump_json(indent=1))
    assert (cold.warm, warm.warm) == (False, True)
    for reaction in (cold, warm):
        assert reaction.leaning in ("positive", "mixed", "negative")
        assert not any("general readers" in note for note in reaction.notes)
        assert all(reader.reason and reader.quote in TEXT for reader in reaction.readers)
    spent = reactions.spending(app.call(user))
    assert (spent.calls, spent.tokens) == (13, cold.tokens + warm.tokens)
