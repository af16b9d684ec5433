"""The hosts, and the translation between their hook formats and our events."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Protocol

from cuecard.errors import NotFoundError
from cuecard.hosts import claude, codex, copilot, cursor, gemini, opencode
from cuecard.hosts.callers import agent_shell, mcp_call_identity, real_caller
from cuecard.hosts.fields import Fields
from cuecard.hosts.tools import SERVER
from cuecard.schema.events import Event, Moment, Reply

__all__ = ["HOSTS", "SERVER", "Host", "agent_shell", "find", "mcp_call_identity", "parse", "render"]


class HookFormat(Protocol):
    """What the module of a host with hooks provides."""

    @property
    def EVENTS(self) -> Mapping[str, Moment]:
        """The events that `init` subscribes to, by the host's name for them."""

    def parse(self, payload: Fields, name: str) -> Event | None: ...

    def render(self, event: Event, reply: Reply) -> Mapping[str, Any]:
        """`reply` holds only what this event can carry."""


@dataclass(frozen=True, slots=True)
class Host:
    name: str
    title: str
    programs: tuple[str, ...] = ()
    """Executables whose presence shows that the host is installed."""
    hooks: HookFormat | None = None


HOSTS: dict[str, Host] = {
    host.name: host
    for host in (
        Host("claude", "Claude Code", ("claude",), claude),
        Host("codex", "Codex", ("codex",), codex),
        Host("gemini", "Gemini CLI", ("gemini",), gemini),
        Host("cursor", "Cursor", ("cursor", "cursor-agent"), cursor),
        Host("copilot", "Copilot CLI", ("copilot",), copilot),
        Host("opencode", "OpenCode", ("opencode",), opencode),
        Host("claude-desktop", "Claude Desktop"),
        Host("chatgpt", "ChatGPT"),
        Host("generic", "Any MCP client"),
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
    """Return None for events we do not act on. `markers` names variables that the hook saw set."""
    fields = Fields(payload)
    hooks = HOSTS[real_caller(find(host).name, fields, markers)].hooks
    event = hooks.parse(fields, fields.text("hook_event_name") or event_name) if hooks else None
    return event if event and event.session and event.cwd else None


def render(event: Event, reply: Reply) -> str:
    """Exactly what the hook prints: nothing, or one object that is valid for the caller."""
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
    return json.dumps(output, ensure_ascii=False) if output else ""
