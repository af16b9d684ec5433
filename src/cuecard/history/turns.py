"""Boils a session's events down to a masked, bounded digest of each turn."""

from collections import deque
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import PurePath

from cuecard.files import is_inside
from cuecard.masking import excerpt, without_private
from cuecard.noticing.prompts import remembered, statements
from cuecard.schema.events import Event

REQUEST_CHARS = 2000
ANSWER_CHARS = 2000
MOST_FILES = 50
_PATH_CHARS = 300
# A last message as short as "Done." needs the ones before it.
_TELLING_ANSWER_CHARS = 400
_LAST_MESSAGES = 5


@dataclass(frozen=True, slots=True)
class Turn:
    key: str
    at: datetime
    request: str
    answer: str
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
    messages: deque[str] = field(default_factory=lambda: deque(maxlen=_LAST_MESSAGES))
    files: dict[str, None] = field(default_factory=dict)

    def add(self, event: Event, root: str) -> None:
        if event.moment == "stop" and not event.agent and event.answer not in self.messages:
            self.messages.append(event.answer)
        elif event.tool and event.tool.kind == "edit" and event.tool.outcome == "passed":
            for path in event.tool.paths[: MOST_FILES - len(self.files)]:
                self.files[project_path(path, root)] = None

    def closed(self) -> Turn:
        answer = ""
        for message in reversed(self.messages):
            room = ANSWER_CHARS - len(answer) - 1
            if len(answer) < _TELLING_ANSWER_CHARS:
                answer = f"{excerpt(message, room)}\n{answer}".strip()
        files = [excerpt(path, _PATH_CHARS) for path in self.files]
        request = excerpt(self.request, REQUEST_CHARS)
        return Turn(self.key, self.at, request, answer, files, _stated_in(self.typed))


def _stated_in(typed: str) -> dict[str, bool]:
    typed = without_private(typed)
    if note := remembered(typed):
        return {excerpt(note): True}
    return {excerpt(each.rule or each.text): bool(each.rule) for each in statements(typed)}


def project_path(path: str, root: str) -> str:
    """Return a path as the digest keeps it: from the project's top if it lies inside."""
    pure = PurePath(path)
    return (pure.relative_to(root) if is_inside(path, root) else pure).as_posix()
