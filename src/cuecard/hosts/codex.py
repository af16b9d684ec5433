"""Codex: Claude Code's format, with patches for edits and the exit code kept elsewhere."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from cuecard.edge.home import Home
from cuecard.hosts import claude, instruction_files, logs
from cuecard.hosts.commands import (
    Choices,
    server_command,
)
from cuecard.hosts.fields import Fields
from cuecard.hosts.host import Folder, HookFormat, Host, Place, Shell, Trust
from cuecard.hosts.parsing import common_call, common_event, exited, finished, keyed
from cuecard.hosts.settings.targets import (
    HookEntries,
    Target,
)
from cuecard.hosts.settings.userfile import UserFile
from cuecard.hosts.slash_commands import CODEX_SKILLS
from cuecard.schema.events import Event, Moment, ToolCall, ToolKind, Traits

EVENTS: Mapping[str, Moment] = {
    name: moment for name, moment in claude.EVENTS.items() if name != "PostToolUseFailure"
}
_KINDS: Mapping[str, ToolKind] = {
    "Bash": "shell",
    "apply_patch": "edit",
    "view_image": "read",
    "spawn_agent": "subagent",
    "collaborationspawn_agent": "subagent",
}
_TRAITS = Traits(subagents_inherit=True, loaded_files=instruction_files.of_codex)
# The line that we want holds the command's whole output, so the first read may start inside it.
_TAIL_BYTES = (64 * 1024, 4 * 1024 * 1024)
_FIRST_LINE_BYTES = 1024 * 1024


def parse(payload: Fields, name: str) -> Event | None:
    if name not in EVENTS:
        return None
    event = common_event("codex", name, EVENTS[name], payload, _TRAITS)
    call = common_call(event, payload, _KINDS)
    if call and event.moment == "after_tool":
        call = _finished(call, payload)
    elif event.source == "fork":
        event = replace(event, parent=_forked_from(payload.path("transcript_path")))
    return keyed(replace(event, tool=call))


def _finished(call: ToolCall, payload: Fields) -> ToolCall:
    output = payload.text("tool_response") or payload.child("tool_response").blocks("content")
    if call.kind != "shell":
        # Any other tool that fails has no event at all.
        return finished(call, output, "passed")
    return exited(call, output, _exit_code(payload.path("transcript_path"), call.id))


def _exit_code(transcript: str, call_id: str) -> int | None:
    if not transcript or not call_id:
        return None
    wanted = call_id.encode()
    for size in _TAIL_BYTES:
        tail = logs.tail(transcript, size)
        for line in reversed(tail.split(b"\n")):
            if wanted in line and (item := _completed_item(line)).id("id") == call_id:
                return item.number("exit_code")
        if len(tail) < size:
            break
    return None


def _completed_item(line: bytes) -> Fields:
    entry = logs.entry(line).child("payload")
    return entry.child("item") if entry.text("type") == "item_completed" else Fields(None)


def _forked_from(transcript: str) -> str:
    first_line = logs.head(transcript, _FIRST_LINE_BYTES).partition(b"\n")[0]
    return logs.entry(first_line).child("payload").id("forked_from_id")


def _settings(place: Place, home: Home, choices: Choices) -> list[Target]:
    # Every command loads this row, and the TOML libraries are slow to import.
    from cuecard.hosts.settings.codex_files import CodexConfig, CodexHooks

    folder = HOST.settings_folder(place)
    hooks = HookEntries(claude.hook_groups(EVENTS, HOST.hook_command(place, home)))
    return [
        CodexHooks(folder / "hooks.json", [hooks], HOST.user_folder(place) / "config.toml"),
        CodexConfig(folder / "config.toml", server_command(home), choices),
    ]


def _trust(place: Place, project: Path) -> Trust:
    from cuecard.hosts.settings import codex_files, tomltext

    config = UserFile(HOST.user_folder(place) / "config.toml")
    if tomltext.read(config.path, config.text, ("features",)).get("hooks") is False:
        return Trust(blocked=f"{config.path} turns the hooks feature off. Remove that.")
    records = list(codex_files.trust_records(HOST.settings_folder(place) / "hooks.json", config))
    if count := sum(not trusted for trusted, _ in records):
        return Trust(
            blocked=f"Codex skips {count} untrusted hooks. Start `codex` and trust them (/hooks)."
        )
    level = tomltext.read(config.path, config.text, ("projects", str(project))).get("trust_level")
    changed = sum(trusted != present for trusted, present in records)
    stale = (
        f"{changed} hooks have changed since they were trusted, so Codex skips them."
        " Start `codex` and trust them again (/hooks)."
    )
    return Trust(
        folder_trusted=level == "trusted" or not place.project, stale=stale if changed else ""
    )


HOST = Host(
    name="codex",
    title="Codex",
    # On Windows it runs hooks in the session's shell, which is PowerShell or cmd.
    hooks=HookFormat(EVENTS, parse, claude.render, windows_shell=lambda _: "cmd"),
    shell=Shell(
        signs=("CODEX_THREAD_ID", "CODEX_SANDBOX"), session=("CODEX_SESSION_ID", "CODEX_THREAD_ID")
    ),
    steps=(
        "Start `codex` and trust the new hooks on its review screen (/hooks). "
        "Until then it skips them without a message.",
    ),
    project_steps=("The project itself must be trusted too.",),
    programs=("codex",),
    folder=Folder(".codex", variable="CODEX_HOME"),
    project_folder=".codex",
    settings=_settings,
    commands=CODEX_SKILLS,
    mcp_client="codex",
    trust=_trust,
)
