import json
import os
import pty
import signal
import subprocess
import sys
from contextlib import suppress

import pytest

from cuecard.edge import lifecycle
from tests.support.program import CUECARD
from tests.support.waiting import eventually

MANY = [{"summary": f"Fact number {number}"} for number in range(6000)]


def test_init_mentions_a_source_and_import_and_export_work_from_the_shell(cuecard, client, write):
    write("shop/AGENTS.md", "- Totals use Decimal\n")
    cuecard("config", "set", "recall.model", "")
    assert "cuecard import" in cuecard.run("init", "--host", "codex", "--yes").stdout
    assert cuecard("list")["total"] == 0
    piped = cuecard("import", "-", input='{"summary": "Piped"}\nbroken\n')
    assert (piped["imported"], set(piped["skipped"][0])) == (1, {"where", "reason"})
    printed = cuecard.run("import", "AGENTS.md").stdout
    assert printed.startswith("Imported 1 card (instructions).\nEach comes as a reminder")
    assert cuecard("export", "../out.jsonl")["exported"] == 2
    assert client.import_from("../out.jsonl").merged == 2


@pytest.mark.skipif(sys.platform == "win32", reason="needs a pseudo-terminal and SIGKILL")
def test_a_rerun_completes_an_import_that_was_killed_and_shows_progress(
    client, project, home, write
):
    def total():
        return client.list(limit=1).total

    command = [CUECARD, "import", write("many.jsonl", MANY), "--json"]
    assert total() == 0
    with subprocess.Popen(command, cwd=project, stderr=subprocess.PIPE, text=True) as first:
        eventually(total)
        os.kill(lifecycle.running(home).pid, signal.SIGKILL)
        assert "Run it again" in first.stderr.read()
    kept = total()
    assert 0 < kept < len(MANY)

    screen, terminal = pty.openpty()
    options = {"stdout": subprocess.PIPE, "env": os.environ | {"TERM": "xterm"}}
    with subprocess.Popen(command, cwd=project, stderr=terminal, **options) as second:
        os.close(terminal)
        shown = b""
        with suppress(OSError), open(screen, "rb", buffering=0) as output:
            while chunk := output.read(4096):
                shown += chunk
        report = json.loads(second.stdout.read())
    assert (report["imported"], report["merged"], total()) == (len(MANY) - kept, kept, len(MANY))
    assert b"Read " in shown
