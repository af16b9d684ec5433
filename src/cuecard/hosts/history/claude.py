"""Claude Code's transcripts: one file for a session, and one for each of its subagents."""

import re
from collections.abc import Collection, Iterator
from dataclasses import replace
from pathlib import Path

from cuecard.hosts import claude
from cuecard.hosts.fields import Fields, absolute
from cuecard.hosts.history.records import (
    ACTS,
    Format,
    Position,
    Transcript,
    first_row,
    json_lines,
    past,
    start_time,
    time_of,
)
from cuecard.schema.events import Event

_UUID = re.compile(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}")
# The host's own notes, which it files as messages from the user. No hook sees them.
_NOTES = ("<command-name>", "<local-command-", "<bash-", "[Request interrupted")
_RAN = ("Exit code ", "Command timed out")


def _describe(path: Path, _folders: Collection[str]) -> Transcript | None:
    first = first_row(json_lines(path, Position()), lambda r: r.path("cwd") and "message" in r)
    if first is None:
        return None
    agent = first.id("agentId") if first.flag("isSidechain") else ""
    # A fork begins with its parent's records, so only the file's name tells its own id.
    is_named = _UUID.fullmatch(path.stem) and not agent
    session = path.stem if is_named else first.id("sessionId") or path.stem
    return Transcript("claude", path, session, first.path("cwd"), start_time(path, first), agent)


class _Reader:
    def __init__(self, transcript: Transcript) -> None:
        self._transcript = transcript
        self._cwd = transcript.cwd
        self._at = transcript.started
        self._calls: dict[str, tuple[Fields, str]] = {}
        """The calls that await their result, each with the folder in which it began."""

    def __call__(self, record: Fields) -> Iterator[Event]:
        agent, cwd = self._transcript.agent, record.text("cwd")
        if record.flag("isSidechain"):
            agent = agent or record.id("agentId") or "sidechain"
        elif record.text("type") == "progress":
            # Some versions repeat each message of a subagent in its parent's file.
            data = record.child("data")
            record, agent = data.child("message"), data.id("agentId") or "sidechain"
        if (kind := record.text("type")) not in ("assistant", "user", "attachment"):
            return
        if cwd != self._cwd:
            self._cwd = absolute(cwd) or self._cwd
        self._at = time_of(record) or self._at
        message = record.child("message")
        match kind:
            case "assistant" if message.text("model") != "<synthetic>":
                yield from self._assistant(record, message, agent)
            case "user":
                blocks = [b for b in message.children("content") if b.text("type") == "tool_result"]
                for block in blocks:
                    yield from self._result(record, block, agent)
                if not blocks:
                    yield from self._prompt(record, message.blocks("content"), agent)
            case "attachment" if record.child("attachment").text("type") == "queued_command":
                queued = record.child("attachment")
                if queued.text("commandMode") in ("", "prompt"):
                    yield from self._prompt(queued, queued.blocks("prompt"), agent)

    def _prompt(self, record: Fields, text: str, agent: str) -> Iterator[Event]:
        if record.flag("isMeta", "isCompactSummary") or text.startswith(_NOTES):
            return
        if text.startswith("<command-message>"):
            text = f"{_tagged(text, 'command-name')} {_tagged(text, 'command-args')}".strip()
        event = self._event("UserPromptSubmit", agent, prompt=text)
        if event and record.child("origin").text("kind") not in ("", "human"):
            event = replace(event, from_user=False)
        yield from past(event, self._at, record.id("uuid"), self._at.isoformat())

    def _assistant(self, record: Fields, message: Fields, agent: str) -> Iterator[Event]:
        for block in message.children("content"):
            if block.text("type") == "tool_use" and claude.KINDS.get(block.text("name")) in ACTS:
                self._calls[block.id("id")] = (block, self._cwd)
        if text := message.blocks("content").strip():
            event = self._event("Stop", agent, last_assistant_message=text)
            yield from past(event, self._at, record.id("uuid"))

    def _result(self, record: Fields, block: Fields, agent: str) -> Iterator[Event]:
        if (waiting := self._calls.pop(block.id("tool_use_id"), None)) is None:
            return
        (call, cwd), text = waiting, block.blocks("content")
        has_failed = block.flag("is_error")
        # Any other error means that the call was refused, and never ran.
        if has_failed and not text.startswith(_RAN):
            return
        event = self._event(
            "PostToolUseFailure" if has_failed else "PostToolUse",
            agent,
            cwd=cwd,
            tool_name=call.text("name"),
            tool_input=call.child("input").raw,
            tool_use_id=call.id("id"),
            tool_response=record.child("toolUseResult").raw or text,
            error=text,
            is_interrupt=has_failed and "[Request interrupted" in text[:100],
        )
        yield from past(event, self._at, call.id("id"), self._at.isoformat())

    def _event(self, name: str, agent: str, **payload: object) -> Event | None:
        common = {"session_id": self._transcript.session, "cwd": self._cwd, "agent_id": agent}
        return claude.parse(Fields(common | payload), name)


def _tagged(text: str, tag: str) -> str:
    return text.partition(f"<{tag}>")[2].partition(f"</{tag}>")[0]


FORMAT = Format(
    patterns=("projects/*/*.jsonl", "projects/*/*/subagents/**/agent-*.jsonl"),
    describe=_describe,
    reader=_Reader,
    resume=("claude", "--resume"),
)
