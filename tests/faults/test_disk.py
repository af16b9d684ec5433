"""A home on a small file system of its own, in a mount namespace."""

import json
import os
import subprocess
import sys

import pytest

NAMESPACE = ["unshare", "--user", "--map-root-user", "--mount"]
SCENARIO = """
import contextlib, json, os, subprocess, sys
from cuecard import Client, CuecardError
from tests.support.program import through_stub
from tests.support.sessions import FakeSession

disk, project = sys.argv[1:]
subprocess.run(["mount", "-t", "tmpfs", "-o", "size=8m", "tmpfs", disk], check=True)
client = Client(project, home=f"{disk}/home")
errors = {}

def attempt(name):
    FakeSession(through_stub(client.home), project).prompt("Fix the failing test")
    try:
        client.learn(name, detail="word " * 10_000)
    except CuecardError as error:
        errors[name] = str(error)

try:
    client.learn("first")
    with contextlib.suppress(OSError), open(f"{disk}/filler", "wb", buffering=0) as filler:
        while filler.write(bytes(4096)):
            pass
    attempt("full")
    client.manager_stop()
    attempt("full at start")
    os.remove(f"{disk}/filler")
    client.manager_stop()
    subprocess.run(["mount", "-o", "remount,ro", disk], check=True)
    attempt("read-only")
    subprocess.run(["mount", "-o", "remount,rw", disk], check=True)
    attempt("second")
    cards = sorted(card.summary for card in client.list().cards)
    print(json.dumps([errors, cards, client.diagnose().checks[0].ok]))
finally:
    client.manager_stop()
"""


def test_a_full_or_read_only_disk_gives_a_clear_error_and_loses_nothing(tmp_path, project, request):
    if subprocess.run([*NAMESPACE, "true"], capture_output=True).returncode:
        (pytest.fail if os.environ.get("REQUIRE_REAL_PARTS") else pytest.skip)("No mount namespace")
    (tmp_path / "disk").mkdir()
    command = [*NAMESPACE, sys.executable, "-c", SCENARIO, tmp_path / "disk", project]
    done = subprocess.run(command, cwd=request.config.rootpath, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    errors, cards, store_is_whole = json.loads(done.stdout)
    assert "disk is full" in errors["full"]
    assert "space" in errors["full at start"]
    assert "Read-only file system" in errors["read-only"]
    assert (cards, store_is_whole) == (["first", "second"], True)
