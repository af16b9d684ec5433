"""Gemini CLI's transcripts: JSON Lines that repeat a message as it grows, or one JSON document."""

import hashlib
import os
from collections.abc import Collection, Iterator
from dataclasses import replace
from pathlib import Path

from cuecard.errors import InvalidError
from cuecard.hosts import gemini
from cuecard.hosts.fields import Fields, absolute
from cuecard.hosts.gemini_prompts import is_expansion
from cuecard.hosts.history.records import (
    LONGEST_RECORD,
    Format,
    Position,
    Row,
    Transcript,
    first_row,
    json_lines,
    parsed,
    past,
    start_time,
    time_of,
)
from cuecard.hosts.settings.jsontext import read_json
from cuecard.schema.events import Event
from cuecard.textfile import read_text


def _rows(path: Path, start: Position) -> Iterator[Row]:
    if path.suffix == ".jsonl":
        yield from json_lines(path, start)
    elif path.stat().st_size > LONGEST_RECORD:
        raise InvalidError("It is one JSON document, and too long to read.")
    else:
        # The host rewrites such a file whole, so no place in it can be kept.
        yield parsed(path.read_bytes(), Position())


def _describe(path: Path, folders: Collection[str]) -> Transcript | None:
    first = first_row(_rows(path, Position()), lambda record: record.id("sessionId"))
    if first is None:
        return None
    is_nested = path.parent.name != "chats"
    cwd = _project_folder(path.parents[2 if is_nested else 1], first.text("projectHash"), folders)
    if not cwd:
        return None
    own = first.id("sessionId")
    agent = own if is_nested or first.text("kind") == "subagent" else ""
    session = path.parent.name if is_nested else own
    return Transcript("gemini", path, session, cwd, start_time(path, first, "startTime"), agent)


def _project_folder(store: Path, digest: str, folders: Collection[str]) -> str:
    """Return the project's folder. Older versions kept only its hash, so known ones are tried."""
    if (marker := store / ".project_root").is_file():
        return absolute(read_text(marker).strip())
    listed = Fields(read_json(store.parents[1] / "projects.json", "projects")).raw
    hashed = {hashlib.sha256(os.fsencode(f)).hexdigest(): f for f in (*folders, *listed)}
    return hashed.get(digest, "")


class _Reader:
    def __init__(self, transcript: Transcript) -> None:
        self._transcript = transcript
        self._at = transcript.started

    def __call__(self, record: Fields) -> Iterator[Event]:
        listed = record.children("messages") or record.child("$set").children("messages")
        for message in listed or [record]:
            self._at = time_of(message) or self._at
            identity = (message.id("id"), message.text("timestamp"))
            if message.text("type") == "user":
                yield from past(self._prompt(message), self._at, *identity)
            elif message.text("type") == "gemini":
                spoken = [part for part in message.children("content") if not part.flag("thought")]
                text = message.text("content") or "".join(part.text("text") for part in spoken)
                if text.strip():
                    yield from past(self._event("AfterAgent", prompt_response=text), self._at)
                for call in message.children("toolCalls"):
                    yield from past(self._finished(call), self._at, call.id("id"), *identity)

    def _prompt(self, message: Fields) -> Event | None:
        # Where the two differ, `content` has commands and attached files expanded.
        text = (message.blocks("displayContent") or message.blocks("content")).strip()
        if not text or text.startswith("<session_context>"):
            return None
        event = self._event("BeforeAgent", prompt=text)
        settings = [folder for folder in self._transcript.path.parents if folder.name == ".gemini"]
        if event and is_expansion(text, settings[:1]):
            return replace(event, is_template=True)
        return event

    def _finished(self, call: Fields) -> Event | None:
        if call.text("status") != "success":
            return None
        results = [part.child("functionResponse") for part in call.children("result")]
        output = "\n".join(result.child("response").text("output") for result in results)
        arguments = call.child("args")
        return self._event(
            "AfterTool",
            tool_name=call.text("name"),
            tool_input=arguments.raw,
            tool_use_id=call.id("id"),
            tool_response={
                "llmContent": output.replace("\nError: (none)\nExit Code: ", "\nExit Code: "),
                "returnDisplay": call.text("resultDisplay"),
            },
        )

    def _event(self, name: str, **payload: object) -> Event | None:
        source = self._transcript
        common = {"session_id": source.session, "cwd": source.cwd, "agent_id": source.agent}
        return gemini.parse(Fields(common | payload), name)


FORMAT = Format(
    patterns=("tmp/*/chats/*.json", "tmp/*/chats/*.jsonl", "tmp/*/chats/*/*.jsonl"),
    describe=_describe,
    reader=_Reader,
    resume=("gemini", "--resume"),
    rows=_rows,
)
