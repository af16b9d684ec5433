"""Boils a session's events down to a masked, bounded digest of each turn."""

from collections import deque
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import PurePath

from cuecard.files import is_inside
from cuecard.hosts.slash_commands import typed_command
from cuecard.masking import excerpt, without_private
from cuecard.noticing.prompts import remembered, statements
from cuecard.schema.events import Event

REQUEST_CHARS = 2000
ANSWER_CHARS = 2000
NOTES_CHARS = 3000
_NOTE_CHARS = 600
MOST_FILES = 50
_PATH_CHARS = 300
# A last message as short as "Done." needs the ones before it.
_TELLING_ANSWER_CHARS = 400
_MOST_MESSAGES = 200


@dataclass(frozen=True, slots=True)
class Turn:
    key: str
    at: datetime
    request: str
    answer: str
    notes: str
    """What the agent said on its way to the answer, which is where it names a cause."""
    files: list[str]
    statements: dict[str, bool]
    """The user's sentences that sound like a lasting rule, and whether each can stand alone."""


@dataclass(slots=True)
class OpenTurn:
    """A turn that is still being read. Its text is not masked yet."""

    key: str
    at: datetime
    request: str
    typed: str
    messages: deque[str] = field(default_factory=lambda: deque(maxlen=_MOST_MESSAGES))
    files: dict[str, None] = field(default_factory=dict)

    def add(self, event: Event, root: str) -> None:
        if event.moment == "stop" and not event.agent and event.answer not in self.messages:
            self.messages.append(event.answer)
        elif event.tool and event.tool.kind == "edit" and event.tool.outcome == "passed":
            for path in event.tool.paths[: MOST_FILES - len(self.files)]:
                self.files[project_path(path, root)] = None

    def closed(self) -> Turn:
        answer, earlier = "", list(self.messages)
        while earlier and len(answer) < _TELLING_ANSWER_CHARS:
            room = ANSWER_CHARS - len(answer) - 1
            answer = f"{excerpt(earlier.pop(), room)}\n{answer}".strip()
        files = [excerpt(path, _PATH_CHARS) for path in self.files]
        request = excerpt(self.request, REQUEST_CHARS)
        stated = _stated_in(self.typed)
        return Turn(self.key, self.at, request, answer, _notes(earlier), files, stated)


def _notes(messages: list[str]) -> str:
    """Return the start of the longest messages, in order. Short ones only announce a step."""
    kept, room = {}, NOTES_CHARS
    for place, message in sorted(enumerate(messages), key=lambda each: -len(each[1])):
        if min(len(message), _NOTE_CHARS) < room:
            kept[place] = excerpt(message, _NOTE_CHARS)
            room -= len(kept[place]) + 1
    return "\n".join(kept[place] for place in sorted(kept))[:NOTES_CHARS]


def _stated_in(typed: str) -> dict[str, bool]:
    typed = without_private(typed)
    command, words = typed_command(typed)
    if command:
        return {excerpt(words): True} if command == "remember" and words else {}
    if note := remembered(typed):
        return {excerpt(note): True}
    return {excerpt(each.rule or each.text): bool(each.rule) for each in statements(typed)}


def project_path(path: str, root: str) -> str:
    """Return a path as the digest keeps it: from the project's top if it lies inside."""
    pure = PurePath(path)
    return (pure.relative_to(root) if is_inside(path, root) else pure).as_posix()
