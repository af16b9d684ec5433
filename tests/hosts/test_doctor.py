"""`doctor` calls a hook working only on evidence from the real host."""

import json
import os
import time

import pytest


def changed_later(path):
    os.utime(path, (time.time() + 2,) * 2)


def test_codex_trust_is_stale_once_a_hook_has_changed(workplace):
    workplace.cuecard("init", "--host", "codex")
    workplace.run("codex")
    path = workplace.user / ".codex" / "hooks.json"
    changed_later(path)
    checks = workplace.doctor()
    assert (checks["codex: trusted"], checks["codex: has fired"]) == (True, False)

    settings = json.loads(path.read_text())
    settings["hooks"]["SessionStart"][0]["hooks"][0]["timeout"] += 1
    path.write_text(json.dumps(settings))
    changed_later(path)
    assert not workplace.doctor()["codex: trusted"]


@pytest.mark.parametrize("host", ["opencode", "opencode2"])
def test_a_plugin_counts_as_running_only_once_the_host_has_run_it(workplace, host):
    workplace.cuecard("init", "--host", "opencode")
    assert not workplace.doctor()["opencode: hook runs"]
    workplace.run(host)
    assert workplace.doctor()["opencode: hook runs"]
