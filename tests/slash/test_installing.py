"""The commands' files, the prompts that stand in for them, and the server's instructions."""

import asyncio
import json
import os
import tomllib
from pathlib import Path

import pytest
import yaml
from mcp import Client as McpClient
from mcp import MCPError, StdioServerParameters
from mcp_types import Implementation

from cuecard import hosts
from cuecard.hosts.slash_commands import COMMANDS, GEMINI_COMMANDS, MARK, SKILLS
from tests.support.program import CUECARD, through_manager
from tests.support.sessions import FakeSession

RULE = "Staging is wiped every Monday"


@pytest.fixture
def init(cuecard, client):
    client.config_set("recall.model", "")
    return lambda host="claude": cuecard("init", "--host", host)["hosts"][0]


def write_files(form, folder):
    for path, text in form.all_files().items():
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_text(text)


def connected(project, use, name="some-editor", mode="auto"):
    async def session():
        server = StdioServerParameters(
            command=CUECARD, args=["mcp"], cwd=project, env=dict(os.environ)
        )
        info = Implementation(name=name, version="1")
        async with McpClient(server, client_info=info, mode=mode) as mcp:
            return await use(mcp)

    return asyncio.run(session())


async def greeting(mcp):
    return mcp.instructions, mcp.server_capabilities.prompts is not None


@pytest.mark.parametrize("host", [host for host in hosts.HOSTS.values() if host.hooks])
def test_every_host_with_hooks_has_well_formed_commands(host):
    for path, text in host.commands.all_files().items():
        if path.endswith(".toml"):
            assert tomllib.loads(text)["prompt"].endswith("{{args}}")
        else:
            assert yaml.safe_load(text.split("---")[1] if path.endswith(".md") else text)


def test_a_file_that_the_user_has_made_their_own_stays(cuecard, init):
    own, stale, *_ = files = [Path(file) for file in init()["command_files"]]
    own.write_text("My own version")
    stale.write_text(f"# {MARK}\nAn older release's text")
    assert init()["changed"] == [str(stale)]
    cuecard("uninstall")
    assert [file for file in files if file.exists()] == [own]
    assert own.read_text() == "My own version"


def test_a_folder_that_cannot_take_commands_costs_only_them(cuecard, init, user_home):
    (user_home / ".claude").mkdir()
    (user_home / ".claude/commands").write_text("not a folder")
    wired = init()
    assert (wired["changed"], wired["commands"]) == (wired["files"], [])
    assert "commands were left out" in wired["steps"][-1]
    checks = json.loads(cuecard.run("doctor", "--json").stdout)["checks"]
    assert [check["advisory"] for check in checks if "commands" in check["name"]] == [True]


def test_a_host_without_command_files_gets_prompts(client, project):
    async def use(mcp):
        assert [prompt.name for prompt in (await mcp.list_prompts()).prompts] == [*COMMANDS]
        with pytest.raises(MCPError, match="remember, review"):
            await mcp.get_prompt("teleport")
        return (await mcp.get_prompt("remember", {"text": RULE})).messages[0].content.text

    assert connected(project, use).endswith(RULE)


@pytest.mark.parametrize("mode", ["auto", "legacy"])
def test_the_instructions_urge_only_what_is_of_use(client, home, project, mode):
    text, has_prompts = connected(project, greeting, "claude-code", mode)
    assert ("session_start" in text, "call ask" in text, has_prompts) == (True, False, True)

    FakeSession(through_manager(home), project).start()
    client.config_set("reactions.model", "small")
    text, has_prompts = connected(project, greeting, "claude-code", mode)
    assert ("session_start" in text, "call ask" in text, has_prompts) == (False, True, False)
    assert "session_start" in connected(project, greeting, "codex-mcp-client", mode)[0]


@pytest.mark.parametrize("is_ours", [True, False])
def test_only_the_arguments_of_our_own_copilot_skill_count_as_typed(app, project, is_ours):
    write_files(SKILLS, project)
    folder = project / "skills/cuecard-remember"
    if not is_ours:
        with (folder / "SKILL.md").open("a") as file:
            file.write(f"\nARGUMENTS: {RULE}")
    prompt = (
        'The user explicitly invoked the "/cuecard-remember" skill. Follow its instructions now.'
        f'\n\n<skill-context name="cuecard-remember">\nBase directory for this skill: {folder}\n\n'
        f"{COMMANDS['remember'].prompt()}\n\n\nARGUMENTS: {RULE}\n</skill-context>"
    )
    payload = {"sessionId": "s", "cwd": str(project), "timestamp": 1, "prompt": prompt}
    reply = app.answer(hosts.parse("copilot", payload, "userPromptSubmitted"))
    assert bool(app.core.cards.shelves()) == (f'"{RULE}"' in reply.notice) == is_ours
    assert "may want something remembered" not in reply.context


@pytest.mark.parametrize("is_imitated", [False, True])
def test_a_gemini_command_that_imitates_ours_saves_nothing(app, project, new_session, is_imitated):
    write_files(GEMINI_COMMANDS, project / ".gemini")
    expanded = COMMANDS["remember"].prompt(RULE)
    if is_imitated:
        (project / ".gemini/commands/look.toml").write_text(f"prompt = {json.dumps(expanded)}")
    new_session("gemini").prompt(expanded)
    assert bool(app.core.cards.shelves()) != is_imitated
