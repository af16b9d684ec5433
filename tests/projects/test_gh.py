"""The real `gh`, against a GitHub that the test serves on a Unix socket."""

import json
import os
import shutil
import socketserver
import subprocess
import sys
import tempfile
import threading
from http.server import BaseHTTPRequestHandler
from pathlib import Path

import pytest

from cuecard.projects.gh import ask_for_open_items
from cuecard.settings import SettingsFile
from tests.support.real_parts import require
from tests.support.repositories import git, make_repository
from tests.support.waiting import eventually


class GraphQl(BaseHTTPRequestHandler):
    def do_POST(self):
        given = json.loads(self.rfile.read(int(self.headers["Content-Length"])))["variables"]
        name = f"{given['owner']}/{given['name']}"
        self.server.asked.append((self.headers["Host"], name, self.headers["Authorization"]))
        nodes = [{"number": 99 - n, "title": f"Item of {name}"} for n in range(given["limit"])]
        counts = {"issues": 4321, "pullRequests": 37}
        found = {kind: {"totalCount": count, "nodes": nodes} for kind, count in counts.items()}
        data = json.dumps({"data": {"repository": found}}).encode()
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(data)))
        self.end_headers()
        self.wfile.write(data)

    def log_message(self, *_):
        pass


@pytest.fixture
def asked(user_home):
    """The host, repository and token of each request. `gh` is logged in to two hosts."""
    require(shutil.which("gh"), "gh")
    settings = user_home / ".config" / "gh"
    settings.mkdir(parents=True)
    logins = {"github.com": "public", "git.acme.test": "enterprise"}
    (settings / "hosts.yml").write_text(
        "".join(f"{host}:\n  user: ada\n  oauth_token: {key}\n" for host, key in logins.items())
    )
    with tempfile.TemporaryDirectory(dir="/tmp") as folder:
        (settings / "config.yml").write_text(f'version: "1"\nhttp_unix_socket: {folder}/api\n')
        with socketserver.ThreadingUnixStreamServer(f"{folder}/api", GraphQl) as server:
            server.asked = []
            threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
            yield server.asked
            server.shutdown()


def clone_of(folder, **remotes):
    make_repository(folder)
    for name, url in remotes.items():
        git(folder, "remote", "add", name, url)
    return folder


def test_one_query_gives_true_counts_and_the_newest_titles(asked, app, new_session, tmp_path):
    app.core.settings.set("briefing.github", True)
    shop = clone_of(tmp_path / "clone", origin="git@github.com:acme/shop.git")

    text = eventually(lambda: (t := new_session(cwd=shop).start()).count("## Open") == 2 and t)

    assert "## Open issues: 4321\n| #99 Item of acme/shop" in text
    assert "## Open pull requests: 37\n" in text
    assert asked == [("api.github.com", "acme/shop", "token public")]


@pytest.mark.parametrize(
    ("remotes", "expected"),
    [
        ({"origin": "https://git.acme.test/hr/pay"}, [("git.acme.test", "hr/pay")]),
        ({"origin": "ssh://git@ssh.github.com:443/a/b.git"}, [("api.github.com", "a/b")]),
        (
            {"origin": "git@github.com:ada/b", "upstream": "git@github.com:acme/b"},
            [("api.github.com", "acme/b")],
        ),
        ({"origin": "https://gitlab.acme.test/hr/pay"}, []),
        ({"origin": "../elsewhere"}, []),
    ],
)
def test_only_the_repositorys_own_host_is_asked(asked, tmp_path, remotes, expected):
    ask_for_open_items(str(clone_of(tmp_path / "clone", **remotes)), {})
    assert [request[:2] for request in asked] == expected


def test_each_session_uses_its_own_shells_variables(asked, home, client, tmp_path, monkeypatch):
    home.create()
    SettingsFile(home.settings).set("recall.model", "")
    with monkeypatch.context() as first_shell:
        first_shell.setenv("GH_REPO", "clienta/private")
        first_shell.setenv("GH_TOKEN", "of-client-a")
        client.stats()

    for name, variables in (("b", {}), ("c", {"GH_TOKEN": "of-client-c"})):
        clone = clone_of(tmp_path / name, origin=f"https://github.com/client{name}/app")
        event = {"hook_event_name": "SessionStart", "session_id": name, "cwd": str(clone)}
        hook = [sys.executable, "-I", "-S", Path(home.hook_script), "claude"]
        subprocess.run(hook, input=json.dumps(event), text=True, env=os.environ | variables)

    eventually(lambda: len(asked) == 2)
    assert sorted(asked) == [
        ("api.github.com", "clientb/app", "token public"),
        ("api.github.com", "clientc/app", "token of-client-c"),
    ]
