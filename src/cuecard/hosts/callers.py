"""Which host, and which of its sessions, is behind a hook, an MCP call or a shell command."""

import os
from collections.abc import Mapping
from typing import Any

from cuecard.hosts.fields import Fields

# Host, the variables that it sets for its shell tool, and those that hold the session.
_SHELLS = (
    ("codex", ("CODEX_THREAD_ID", "CODEX_SANDBOX"), ("CODEX_SESSION_ID", "CODEX_THREAD_ID")),
    ("gemini", ("GEMINI_CLI",), ("GEMINI_SESSION_ID",)),
    ("copilot", ("COPILOT_CLI", "COPILOT_AGENT_SESSION_ID"), ("COPILOT_AGENT_SESSION_ID",)),
    ("opencode", ("OPENCODE",), ()),
    ("cursor", ("CURSOR_AGENT",), ()),
    ("claude", ("CLAUDECODE",), ("CLAUDE_CODE_SESSION_ID",)),
)


def real_caller(named: str, payload: Fields, markers: frozenset[str]) -> str:
    """Other hosts run Claude Code's hooks too, from its settings or from a plugin.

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


def mcp_call_identity(meta: Mapping[str, Any]) -> tuple[str, str]:
    """The session and the hook's call id in the `_meta` of a `tools/call`; either may be empty."""
    fields = Fields(meta)
    session = fields.id("sessionId") or fields.child("x-codex-turn-metadata").id("session_id")
    return session, fields.id("claudecode/toolUseId", "callId")


def agent_shell(environ: Mapping[str, str]) -> tuple[str, str] | None:
    """The host and session (perhaps empty) whose agent runs this command. Best effort."""
    for host, signs, sessions in _SHELLS:
        if any(environ.get(name) for name in signs):
            return host, Fields(environ).id(*sessions)
    return None
