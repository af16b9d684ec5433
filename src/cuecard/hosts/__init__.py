"""The table of hosts, and the translation between their hook formats and our events."""

import json
import os
import sys
from collections.abc import Mapping
from typing import Any

from cuecard.errors import NotFoundError
from cuecard.hosts import claude, codex, copilot, cursor, gemini, mcp_only, opencode
from cuecard.hosts.commands import SERVER
from cuecard.hosts.fields import Fields
from cuecard.hosts.host import Host
from cuecard.schema.events import Event, Reply

__all__ = [
    "HOSTS",
    "SERVER",
    "Host",
    "agent_shell",
    "find",
    "mcp_call_identity",
    "of_mcp_client",
    "parse",
    "render",
]

HOSTS: dict[str, Host] = {
    host.name: host
    for host in (
        claude.HOST,
        codex.HOST,
        gemini.HOST,
        cursor.HOST,
        copilot.HOST,
        opencode.HOST,
        mcp_only.CLAUDE_DESKTOP,
        mcp_only.CHATGPT,
        mcp_only.GENERIC,
    )
}


def find(name: str) -> Host:
    if name not in HOSTS:
        raise NotFoundError(f"There is no host {name[:40]!r}. Use one of: {', '.join(HOSTS)}.")
    return HOSTS[name]


def parse(
    host: str,
    payload: Mapping[str, Any],
    event_name: str = "",
    markers: frozenset[str] = frozenset(),
) -> Event | None:
    """Return the event in a hook's payload, or None for one that we do not act on.

    `markers` names the variables that the hook saw set.
    """
    fields = Fields(payload)
    hooks = HOSTS[_real_caller(find(host).name, fields, markers)].hooks
    event = hooks.parse(fields, fields.text("hook_event_name") or event_name) if hooks else None
    return event if event and event.session and event.cwd else None


def render(event: Event, reply: Reply) -> str:
    """Return what the hook prints: nothing, or one object that is valid for the caller."""
    hooks = HOSTS[event.host].hooks
    # Output at the end of a turn forces another model call in one host and is an error in another.
    if hooks is None or event.moment in ("stop", "session_end"):
        return ""
    context = reply.context if event.carries_context else ""
    if reply.denial and event.can_deny:
        carried = Reply(notice=reply.notice, denial=f"{reply.denial}\n\n{context}".strip())
    else:
        carried = Reply(context=context, notice=reply.notice)
    output = hooks.render(event, carried)
    # PowerShell decodes and encodes a program's output again, in the console's code page.
    return json.dumps(output, ensure_ascii=sys.platform == "win32") if output else ""


def agent_shell(environ: Mapping[str, str]) -> tuple[str, str] | None:
    """Return the host and session (perhaps empty) whose agent runs this command. Best effort."""
    shells = [(host.name, host.shell) for host in HOSTS.values() if host.shell]
    for name, shell in sorted(shells, key=lambda named: named[1].rank):
        if any(environ.get(sign) for sign in shell.signs):
            return name, Fields(environ).id(*shell.session)
    return None


def mcp_call_identity(meta: Mapping[str, Any]) -> tuple[str, str]:
    """Return the session and call id in the `_meta` of a `tools/call`; either may be empty."""
    fields = Fields(meta)
    session = fields.id("sessionId") or fields.child("x-codex-turn-metadata").id("session_id")
    return session, fields.id("claudecode/toolUseId", "callId")


def of_mcp_client(client: str) -> str:
    """Return the host that gives an MCP server this name for itself, or ""."""
    named = (host for host in HOSTS.values() if host.mcp_client)
    return next((host.name for host in named if host.mcp_client in client.lower()), "")


def _real_caller(named: str, payload: Fields, markers: frozenset[str]) -> str:
    """Return the host that sent the payload, which may not be the one that the hook names.

    Other hosts run Claude Code's hooks too, from its settings or from a plugin.
    A marker alone proves nothing: Claude Code inherits it when started from that host's shell.
    """
    if named != "claude":
        return named
    if "cursor_version" in payload or "conversation_id" in payload:
        return "cursor"
    if "timestamp" in payload:
        if "COPILOT_CLI" in markers or "stop_reason" in payload or "transcript_path" not in payload:
            return "copilot"
        if "GEMINI_SESSION_ID" in markers:
            return "gemini"
    transcript = os.path.basename(payload.text("transcript_path"))
    counts_turns = "turn_id" in payload and "prompt_id" not in payload
    return "codex" if counts_turns or transcript.startswith("rollout-") else named
