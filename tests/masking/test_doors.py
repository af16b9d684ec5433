"""Secrets sent through each door reach no byte of the home, and ordinary text comes back whole."""

import json
import re
import subprocess
from pathlib import Path
from urllib.parse import quote

import pytest

from cuecard.edge import lifecycle, wire
from tests.masking.samples import ORDINARY, secrets
from tests.support.program import through_manager
from tests.support.sessions import FakeSession
from tests.support.transcripts import PastSession

# A short or wordy secret could stand in the home's files by chance, or in another sample.
SAMPLES = [(text, secret) for text, secret in secrets(17) if len(secret) >= 10]
TOKEN = "ghp" + "_x7Kq9ZpL2mVw8RtY4bNc6HdJ3fGs5AeU1oIk"
WITNESS = "walrus"


class Doors:
    """Sends a text in through each of the doors of a real manager."""

    def __init__(self, client, home, project, user_home):
        self._client, self._home, self._project, self._user_home = client, home, project, user_home
        client.config_set("recall.model", "")
        client.config_set("briefing.github", False)

    def prompts(self, text):
        session = self.session()
        session.prompt(text)
        session.write("notes.txt", text)
        session.stop(text)

    def remembering(self, text):
        self.session("codex").prompt(f"remember: {text}")

    def commands(self, text):
        session = self.session("gemini")
        session.shell(text, "Error: access denied", 1)
        session.shell("make", f"Error: cannot log in with {text}", 2)
        session.shell("make RETRY=1")

    def cards(self, text):
        card = self._client.learn(text, detail=text)
        self._client.edit(card.id, summary=f"Changed. {text}")
        self._client.recall(text)

    def mcp(self, text):
        for name, arguments in {
            "learn": {"summary": text, "detail": text},
            "session_start": {"query": text},
            "run_start": {"task": "Deploy", "objective": text},
            "checkpoint": {"message": text, "next": text},
            "run": {"action": "finish"},
        }.items():
            call = {"name": name, "arguments": arguments}
            body = json.dumps({"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": call})
            path, accept = f"/mcp?cwd={quote(str(self._project))}", {"Accept": "application/json"}
            _, reply = wire.request(
                lifecycle.ensure(self._home), "POST", path, body.encode(), accept
            )
            assert not json.loads(reply)["result"].get("isError"), reply

    def roles(self, text):
        role = f"role{len(self._client.roles().roles)}"
        self._client.role_add(role, text)
        fields = {"title": "Access", "focus": "Logging in", "keywords": ["login"]}
        self._client.knowledge_add(role, "memory", **fields, content=text)
        self._client.deliver(role, text)

    def imports(self, text):
        file = self._project / "cards.jsonl"
        file.write_text(json.dumps({"summary": text, "detail": text}))
        self._client.import_from(file)

    def history(self, text):
        session = PastSession(self._user_home, self._project).prompt(text)
        session.say(text).shell("make", f"Error: {text}", 2).shell("make RETRY=1")
        session.say(f"{text}\n{'It is done. ' * 40}")

    def finish(self):
        self._client.history_scan()
        self._client.backup()

    def session(self, host="claude"):
        return FakeSession(through_manager(self._home), self._project, host)


@pytest.fixture
def doors(client, home, project, user_home):
    return Doors(client, home, project, user_home)


def bytes_of(home):
    """Return all that the home holds, in lower case like the index."""
    files = [
        path for path in Path(home.root).rglob("*") if path.is_file() and not path.is_symlink()
    ]
    return b"".join(file.read_bytes() for file in files).lower()


@pytest.mark.parametrize(
    "door",
    ["prompts", "remembering", "commands", "cards", "mcp", "roles", "imports", "history"],
)
def test_no_secret_reaches_the_home(doors, home, door):
    for text, _ in SAMPLES:
        getattr(doors, door)(f"{WITNESS}\n{text}")
    doors.finish()

    stored = bytes_of(home)
    assert WITNESS.encode() in stored
    assert [text for text, secret in SAMPLES if secret.lower().encode() in stored] == []


def test_an_id_and_a_branch_are_masked(doors, client, home, project):
    subprocess.run(["git", "switch", "-qc", f"fix/{TOKEN}"], cwd=project, check=True)
    (project / "cards.jsonl").write_text(json.dumps({"id": TOKEN, "summary": WITNESS}))

    assert client.import_from(project / "cards.jsonl").imported == 1
    session = doors.session()
    assert "fix/[masked]" in session.start()
    doors.prompts("Deploy it")
    client.run_start("Deploy")

    assert TOKEN[4:].lower().encode() not in bytes_of(home)


@pytest.mark.parametrize(
    "door", ["prompts", "remembering", "commands", "cards", "mcp", "imports", "history"]
)
def test_the_users_own_secrets_reach_no_file(doors, client, home, door):
    client.config_set("privacy.patterns", r"client-\d+")

    getattr(doors, door)(f"{WITNESS} <private>the merger\nwith Narwhal</private> for client-7741")
    doors.finish()

    stored = bytes_of(home)
    assert WITNESS.encode() in stored
    assert not re.search(b"narwhal|merger|client-7741", stored)


@pytest.mark.parametrize("door", ["remembering", "cards", "mcp", "imports"])
def test_ordinary_text_comes_back_whole(doors, client, door):
    for text in ORDINARY:
        getattr(doors, door)(text)

    cards = client.list(status="all", limit=1000).cards
    stored = {card.summary.removeprefix("Changed. ") for card in cards}
    assert [text for text in ORDINARY if text not in stored] == []
