import os

import pytest

from tests.hostlab import run_host, shell


@pytest.mark.real_host
def test_a_scripted_command_runs_without_our_network_or_environment(tmp_path, monkeypatch):
    monkeypatch.setenv("DEVELOPER_SECRET", "leaked")
    project = tmp_path / "work"
    project.mkdir()

    session = run_host(
        "claude",
        project=project,
        home=tmp_path / "host-home",
        prompt="Look around",
        steps=[shell("echo secret=${DEVELOPER_SECRET:-none}; readlink /proc/self/ns/net")],
        final_text="All seen",
    )

    before, after = session.main
    assert "Look around" in before.text
    assert "secret=none" in after.text
    assert "net:[" in after.text
    assert os.readlink("/proc/self/ns/net") not in after.text
    assert "All seen" in session.stdout
