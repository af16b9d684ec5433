"""What every host's row has to hold. A new host is checked by being in the table."""

import pytest

from cuecard import hosts
from cuecard.edge import hook

WITH_HOOKS = [host for host in hosts.HOSTS.values() if host.hooks]
each_host = pytest.mark.parametrize("host", WITH_HOOKS, ids=lambda host: host.name)


@each_host
def test_an_agents_shell_is_told_from_the_users(host):
    assert host.shell
    assert host.shell.signs
    for sign in host.shell.signs:
        assert hosts.agent_shell({sign: "1"})[0] == host.name


@each_host
def test_each_scope_has_files_of_its_own(host, home, tmp_path):
    user, project = tmp_path / "user", tmp_path / "project"
    for scope, root in ((None, user), (project, project)):
        place = host.place(scope, {"HOME": str(user)})
        paths = [target.path for target in host.targets(place, home)]
        assert paths
        assert all(path.is_relative_to(root) for path in paths)
        assert host.settings_folder(place) != root


@each_host
def test_the_stub_gives_starts_and_prompts_their_longer_deadlines(host):
    def names(moment):
        return {name for name, meaning in host.hooks.events.items() if meaning == moment}

    assert names("prompt") <= set(hook.PROMPT_EVENTS)
    # A compaction also counts as a start, but its reply carries no briefing.
    assert names("session_start") & set(hook.START_EVENTS)


@pytest.mark.parametrize(
    ("environ", "expected"),
    [
        ({"CLAUDECODE": "1", "CODEX_THREAD_ID": "t"}, ("codex", "t")),
        ({"CLAUDECODE": "1", "CURSOR_AGENT": "1"}, ("cursor", "")),
        ({"CURSOR_AGENT": "1", "COPILOT_AGENT_SESSION_ID": "s"}, ("copilot", "s")),
    ],
)
def test_rank_decides_between_the_signs_of_two_hosts(environ, expected):
    assert hosts.agent_shell(environ) == expected
