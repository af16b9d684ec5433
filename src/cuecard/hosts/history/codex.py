"""Codex's transcripts. Newer ones list finished items; older ones only what the model exchanged."""

import json
import re
import shlex
from collections.abc import Collection, Iterator
from dataclasses import replace
from pathlib import Path
from urllib.parse import unquote, urlsplit

from cuecard.hosts import codex
from cuecard.hosts.fields import Fields, absolute
from cuecard.hosts.history.records import (
    Format,
    Position,
    Transcript,
    first_row,
    json_lines,
    past,
    start_time,
    time_of,
)
from cuecard.hosts.parsing import exited
from cuecard.schema.events import Event

_SHELL_TOOLS = ("shell", "shell_command", "exec_command", "container.exec")
_RUNS_SCRIPT = re.compile(r"-l?c|-Command|/c")
_EXIT_CODE = re.compile(r"^(?:Exit code:|Process exited with code) (-?\d{1,9})$", re.MULTILINE)
_STILL_RUNNING = re.compile(r"^Process running with session ID (\d{1,9})$", re.MULTILINE)
_DRIVE = re.compile(r"^/(?=[A-Za-z]:)")


def _describe(path: Path, _folders: Collection[str]) -> Transcript | None:
    first = first_row(json_lines(path, Position()), lambda r: r.text("type") == "session_meta")
    meta = first.child("payload") if first else Fields(None)
    if not (meta.id("id") and meta.path("cwd")):
        return None
    spawn = meta.child("source").child("subagent").child("thread_spawn")
    parent = meta.id("parent_thread_id") or spawn.id("parent_thread_id")
    # Reviewers and other helpers of the host's own are subagents that may name no parent.
    is_subagent = parent or "subagent" in meta.child("source")
    return Transcript(
        "codex",
        path,
        (meta.id("session_id") or parent or meta.id("id")) if is_subagent else meta.id("id"),
        meta.path("cwd"),
        start_time(path, meta),
        agent=meta.id("id") if is_subagent else "",
        origin=meta.child("git").text("repository_url"),
        lineage=meta.id("forked_from_id", "id"),
    )


class _Reader:
    """A call that is recorded in both ways yields two events with one key, the fuller one first."""

    def __init__(self, transcript: Transcript) -> None:
        self._transcript = transcript
        self._cwd = transcript.cwd
        self._at = transcript.started
        self._calls: dict[str, Fields] = {}
        self._running: dict[int, tuple[Fields, str]] = {}
        """The commands that outlasted their call, with their output so far, by process."""

    def __call__(self, record: Fields) -> Iterator[Event]:
        payload = record.child("payload")
        self._at = time_of(record) or self._at
        match record.text("type"), payload.text("type"):
            case "turn_context", _:
                self._cwd = payload.path("cwd") or self._cwd
            case "event_msg", "item_completed":
                yield from self._item(payload.child("item"))
            case "event_msg", "user_message":
                yield from self._prompt(payload.text("message"), self._transcript.lineage)
            case "event_msg", "agent_message":
                yield from self._answer(payload.text("message"))
            case "response_item", "function_call" | "custom_tool_call":
                self._calls[payload.id("call_id")] = payload
            case "response_item", "function_call_output" | "custom_tool_call_output":
                if call := self._calls.pop(payload.id("call_id"), None):
                    yield from self._output(call, payload.blocks("output"))

    def _item(self, item: Fields) -> Iterator[Event]:
        match item.text("type"):
            case "UserMessage":
                yield from self._prompt(item.blocks("content"), item.id("id"))
            case "AgentMessage":
                yield from self._answer(item.blocks("content"))
            case "CommandExecution" if item.text("status") != "declined":
                output, code = item.text("aggregated_output"), item.number("exit_code")
                yield from self._shell(item.id("id"), item, output, code)
            case "FileChange" if item.text("status") == "completed":
                yield from self._patch(item.id("id"), _as_patch(item.child("changes")))

    def _output(self, call: Fields, text: str) -> Iterator[Event]:
        name, arguments = call.text("name"), _object(call.text("arguments"))
        output, code, process = _unwrapped(text)
        if name == "write_stdin":
            if not (began := self._running.pop(arguments.number("session_id") or 0, None)):
                return
            call, output = began[0], began[1] + output
            name, arguments = call.text("name"), _object(call.text("arguments"))
        if name == "apply_patch" and (code == 0 or output.startswith("Success")):
            yield from self._patch(
                call.id("call_id"), call.text("input") or arguments.text("input")
            )
        elif name in _SHELL_TOOLS and process:
            self._running[process] = (call, output)
        elif name in _SHELL_TOOLS and code is not None:
            yield from self._shell(call.id("call_id"), arguments, output, code)

    def _prompt(self, text: str, identity: str) -> Iterator[Event]:
        yield from past(self._event("UserPromptSubmit", prompt=text), self._at, identity)

    def _answer(self, text: str) -> Iterator[Event]:
        if text.strip():
            yield from past(self._event("Stop", last_assistant_message=text), self._at)

    def _shell(self, id: str, run: Fields, output: str, code: int | None) -> Iterator[Event]:
        folder = run.text("cwd", "workdir")
        if folder.startswith("file://"):
            folder = _DRIVE.sub("", unquote(urlsplit(folder).path))
        event = self._event(
            "PostToolUse",
            cwd=absolute(folder, self._cwd) or self._cwd,
            tool_name="Bash",
            tool_input={"command": run.text("cmd", "command") or _script(run.items("command"))},
            tool_use_id=id,
        )
        if event and event.tool:
            yield from past(replace(event, tool=exited(event.tool, output, code)), self._at, id)

    def _patch(self, id: str, patch: str) -> Iterator[Event]:
        call = {"tool_name": "apply_patch", "tool_input": {"command": patch}, "tool_use_id": id}
        yield from past(self._event("PostToolUse", **call), self._at, id)

    def _event(self, name: str, **payload: object) -> Event | None:
        session, agent = self._transcript.session, self._transcript.agent
        common = {"session_id": session, "cwd": self._cwd, "agent_id": agent}
        return codex.parse(Fields(common | payload), name)


def _script(words: list[object]) -> str:
    """Return the command in the words that a process was started with, without its shell."""
    texts = [word for word in words if isinstance(word, str)]
    is_script = len(texts) > 2 and _RUNS_SCRIPT.fullmatch(texts[-2])
    return texts[-1] if is_script and "sh" in texts[0] else shlex.join(texts)


def _unwrapped(text: str) -> tuple[str, int | None, int]:
    """Return a result's own output, its exit code, and its process if that is still running."""
    if "metadata" in (result := _object(text)):
        return result.text("output"), result.child("metadata").number("exit_code"), 0
    header, found, output = text.partition("\nOutput:\n")
    code, process = _EXIT_CODE.search(header), _STILL_RUNNING.search(header)
    output = output if found else text
    return output, int(code[1]) if code else None, int(process[1]) if process else 0


def _as_patch(changes: Fields) -> str:
    """Return an item's changes as the patch that a hook would have seen."""
    lines = []
    for path in changes.raw:
        change = changes.child(path)
        kind = {"add": "Add", "delete": "Delete"}.get(change.text("type"), "Update")
        lines += [f"*** {kind} File: {path}", *change.text("unified_diff").splitlines()]
        if kind == "Add":
            lines += [f"+{line}" for line in change.text("content").splitlines()]
        if moved := change.text("move_path"):
            lines.append(f"*** Move to: {moved}")
    return "\n".join(["*** Begin Patch", *lines, "*** End Patch"])


def _object(text: str) -> Fields:
    try:
        return Fields(json.loads(text))
    except (ValueError, RecursionError):
        return Fields(None)


FORMAT = Format(
    patterns=("sessions/**/rollout-*.jsonl", "archived_sessions/**/rollout-*.jsonl"),
    describe=_describe,
    reader=_Reader,
    resume=("codex", "resume"),
)
