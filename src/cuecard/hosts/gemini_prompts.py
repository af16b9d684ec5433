"""Finds out what a Gemini CLI user typed. Its hooks get commands expanded, and hooks' text too."""

import contextlib
import json
import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from cuecard.edge.envelopes import unwrapped
from cuecard.hosts import logs, templates
from cuecard.hosts.fields import Fields
from cuecard.hosts.slash_commands import COMMANDS, GEMINI_COMMANDS
from cuecard.schema.events import Event

_LOG_BYTES = 1 << 20
_LOG_ENTRY = re.compile(r'\{\s*"sessionId"')
_INJECTION = re.compile(r"[!@]\{(?:[^{}]|\{(?:[^{}]|\{[^{}]*\})*\})*\}")
_ARGUMENTS = "{{args}}"


def with_author(event: Event, transcript: str) -> Event:
    """Return a prompt's event with what is known of who wrote it.

    The terminal interface logs each line as typed. A headless run keeps no log, so its prompt is
    compared with the commands' templates.
    """
    folders = Path(transcript).parents
    is_own = event.session.encode() in logs.head(transcript, 1024) and len(folders) > 3
    own, latest = _last_typed(folders[1] / "logs.json", event.session) if is_own else ("", "")
    message = unwrapped(event.prompt)
    # After /clear, the log may go on under the earlier session's id.
    if _words(message) in [_words(line) for line in (own, latest) if line]:
        return event
    if own.startswith("/") and own not in ("/quit", "/exit"):
        return replace(event, prompt=own)
    settings = [Path(event.cwd, ".gemini"), *([folders[3]] if is_own else [])]
    fitting = {each for each in _templates(settings) if _expands_to(each, event.prompt)}
    if typed := _our_command(message, fitting):
        return replace(event, prompt=typed, may_continue=is_own)
    return replace(event, is_template=bool(fitting), may_continue=is_own)


def is_expansion(prompt: str, settings: list[Path]) -> bool:
    """Return True if the prompt is the template of a command in one of these settings folders."""
    return any(_expands_to(template, prompt) for template in _templates(settings))


def _our_command(message: str, templates: set[str]) -> str:
    """Return the line that was typed, if ours is the only template that could give the message."""
    for command in COMMANDS.values():
        if templates == {command.prompt(_ARGUMENTS)} and message.startswith(command.prompt()):
            typed = GEMINI_COMMANDS.typed.format(name=command.name)
            return f"{typed} {message.removeprefix(command.prompt()).strip()}".strip()
    return ""


def _words(text: str) -> list[str]:
    """Return the words, except for attached files, whose names the host rewrites."""
    return [word for word in text.split() if "@" not in word]


def _last_typed(log: Path, session: str) -> tuple[str, str]:
    """Return the last line typed in this session, and the last one in any."""
    text = logs.tail(str(log), _LOG_BYTES).decode(errors="replace")
    latest = ""
    for start in reversed(list(_LOG_ENTRY.finditer(text))):
        with contextlib.suppress(ValueError, RecursionError):
            entry = Fields(json.JSONDecoder().raw_decode(text, start.start())[0])
            latest = latest or entry.text("message")
            if entry.text("sessionId") == session:
                return entry.text("message"), latest
    return "", latest


def _templates(settings: list[Path]) -> Iterator[str]:
    import tomllib  # Every command loads the hosts' rows, and few need this.

    files = (
        file
        for folder in settings
        for commands in (folder / "commands", *folder.glob("extensions/*/commands"))
        for file in commands.rglob("*.toml")
    )
    for text in templates.texts(files):
        with contextlib.suppress(ValueError, RecursionError):
            yield Fields(tomllib.loads(text)).text("prompt")


def _expands_to(template: str, prompt: str) -> bool:
    # What it injects is not the user's either, so a template of nothing else may be any prompt.
    parts = _INJECTION.sub(_ARGUMENTS, template).split(_ARGUMENTS)
    only_injects = bool(_INJECTION.search(template)) and not "".join(parts).strip()
    return only_injects or templates.expands_to(parts, prompt)
