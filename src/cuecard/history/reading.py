"""Reads what is new in one session: its subagents in their place, and no copy from a parent."""

import logging
import os
from collections import deque
from collections.abc import Callable, Iterator

from cuecard.activity.typed import with_typed
from cuecard.errors import InvalidError
from cuecard.files import FileStamp, is_inside
from cuecard.history.digest import Bookmark, Digest, News
from cuecard.history.finding import PastSession, shown, unreadable
from cuecard.history.pauses import Span
from cuecard.history.turns import OpenTurn
from cuecard.hosts.history import FORMATS
from cuecard.hosts.history.records import ACTS, Position, Transcript
from cuecard.schema.events import Event
from cuecard.schema.exchange import Remark
from cuecard.schema.projects import Workspace

log = logging.getLogger(__name__)

_FAULTS_OF_A_FILE = 3


class SessionReading:
    """Yields a session's new tool events, and meanwhile fills `news` and `skipped`."""

    def __init__(
        self,
        digest: Digest,
        session: PastSession,
        workspace: Workspace,
        *,
        pauses: list[Span],
        is_paused: Callable[[str], bool],
        advance: Callable[[int], None],
    ) -> None:
        """`is_paused` judges a folder. `advance` hears of each record's size, and may raise."""
        self.news = News()
        self.skipped: list[Remark] = []
        self._digest = digest
        self._session = session
        self._pauses = pauses
        self._is_paused = is_paused
        self._advance = advance
        self._root = _as_spelt(workspace, session.first.cwd)
        self._turn: OpenTurn | None = None

    def events(self) -> Iterator[Event]:
        for event in self._in_order():
            key = int(event.key[:15], 16)
            first_seen_in = self._digest.first_seen_in(key) if event.moment != "stop" else None
            is_left_out = first_seen_in not in (None, event.session) or self._was_paused(event)
            if event.moment == "prompt":
                self._begin_turn(event, is_left_out)
            if is_left_out:
                continue
            if self._turn:
                self._turn.add(event, self._root)
            if event.moment != "stop" and not first_seen_in and key not in self.news.keys:
                self.news.keys.add(key)
                if event.tool and event.tool.kind in ACTS:
                    yield event
        self._end_turn()

    def _begin_turn(self, event: Event, is_left_out: bool) -> None:
        if _begins_turn(event) and event.at:
            self._end_turn()
            if not is_left_out:
                self._turn = OpenTurn(event.key, event.at, event.prompt, event.typed)

    def _end_turn(self) -> None:
        if self._turn:
            self.news.turns.append(self._turn.closed())
        self._turn = None

    def _was_paused(self, event: Event) -> bool:
        at = event.at.timestamp() if event.at else 0
        return any(began <= at < ended for began, ended in self._pauses) or (
            not is_inside(event.cwd, self._root) and self._is_paused(event.cwd)
        )

    def _in_order(self) -> Iterator[Event]:
        """Yield the main agent's events, and all of each subagent's at the time when it began."""
        files = self._session.files
        subagents = deque(
            (file, stamp)
            for file, stamp in files
            if file.agent and not self._digest.bookmark(file.path).is_current(stamp)
        )
        for file, stamp in files:
            for event in () if file.agent else self._events_of(file, stamp):
                while subagents and event.at and subagents[0][0].started < event.at:
                    yield from self._events_of(*subagents.popleft())
                yield event
        for file, stamp in subagents:
            yield from self._events_of(file, stamp)

    def _events_of(self, file: Transcript, stamp: FileStamp) -> Iterator[Event]:
        """Yield a file's events from the start of the last turn that was read, which may go on."""
        try:
            bookmark = self._digest.bookmark(file.path)
            if not _still_holds(file, bookmark):
                bookmark = Bookmark()
            position, first_key = bookmark.position, bookmark.first_key
            for start, event in self._records(file, position):
                if _begins_turn(event):
                    position, first_key = start, event.key
                yield event
        except (OSError, InvalidError) as error:
            self.skipped.append(unreadable(file.path, error))
        else:
            self.news.bookmarks[file.path] = Bookmark(
                stamp.size, stamp.modified_ns, position, first_key
            )

    def _records(self, file: Transcript, start: Position) -> Iterator[tuple[Position, Event]]:
        format = FORMATS[file.host]
        read, offset, faults = format.reader(file), 0, 0
        for position, fields, fault in format.rows(file.path, start):
            self._advance(position.offset - offset)
            offset, events = position.offset, []
            try:
                events = [with_typed(event) for event in read(fields)]
            except Exception as error:
                # The error's own text could quote the record, so only its kind is logged.
                log.error("A %s record raised %s", file.host, type(error).__name__)
                fault = "The record has an unknown shape."
            faults += bool(fault)
            if fault and faults <= _FAULTS_OF_A_FILE:
                self.skipped.append(
                    Remark(where=f"{shown(file.path)}:{position.line}", reason=fault)
                )
            yield from ((position, event) for event in events)
        if (more := faults - _FAULTS_OF_A_FILE) > 0:
            self.skipped.append(Remark(where=shown(file.path), reason=f"{more} more broken lines."))


def _begins_turn(event: Event) -> bool:
    return event.moment == "prompt" and event.from_user and not event.agent


def _still_holds(file: Transcript, bookmark: Bookmark) -> bool:
    """Return True if the bookmarked turn is still at its place in the file."""
    if not bookmark.position.offset:
        return True
    format = FORMATS[file.host]
    row = next(format.rows(file.path, bookmark.position), None)
    events = format.reader(file)(row.fields) if row else ()
    return any(event.key == bookmark.first_key for event in events)


def _as_spelt(workspace: Workspace, cwd: str) -> str:
    """Return the workspace's root as the transcript spells it, which may be through a link."""
    root = os.path.normpath(os.path.join(cwd, os.path.relpath(workspace.root, workspace.cwd)))
    return root if os.path.realpath(root) == workspace.root else workspace.root
