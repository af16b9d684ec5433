"""Turns what hooks saw into reactions, on a thread of its own."""

import logging
import threading
import time
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial

from cuecard.pace import Pace
from cuecard.reactions.changes import Written, change_in, is_ignored, pieces_now
from cuecard.reactions.files import stamp_of
from cuecard.reactions.messages import messages_in
from cuecard.reactions.pieces import triggers_for
from cuecard.reactions.subjects import Subject, digest
from cuecard.reactions.triggered import Source, Triggered
from cuecard.schema.events import ToolCall
from cuecard.schema.reactions import ReactionSettings

log = logging.getLogger(__name__)

_CLOSE_WAIT_S = 3


@dataclass(slots=True)
class _Settling:
    """Text that is asked about once it has been left alone for a moment."""

    source: Source
    subject: Subject
    due: float = 0
    pieces: dict[str, str] = field(default_factory=dict)
    """By digest."""


class Background:
    def __init__(self, triggered: Triggered, pace: Pace) -> None:
        self._triggered = triggered
        self._pace = pace
        self._wake = threading.Condition()
        self._inbox: deque[tuple[str, Callable[[], object]]] = deque()
        """Each job with the file that it concerns. A job stays here until it is done."""
        self._settling: dict[tuple[str, str, str], _Settling] = {}
        self._thread: threading.Thread | None = None
        self._askers: list[threading.Thread] = []
        self._closed = False

    def file_written(self, source: Source, settings: ReactionSettings, file: Written) -> None:
        self._submit(file.path, partial(self._read_file, source, settings, file))

    def tool_seen(self, source: Source, settings: ReactionSettings, tool: ToolCall) -> None:
        self._submit("", partial(self._read_messages, source, settings, tool))

    def session_started(self, source: Source) -> None:
        self._submit("", partial(self._beside, partial(self._triggered.warm, source.workspace)))

    def has_unread(self, path: str) -> bool:
        with self._wake:
            return bool(path) and any(path == waiting for waiting, _ in self._inbox)

    def is_busy(self) -> bool:
        with self._wake:
            return bool(self._inbox or self._settling) or any(t.is_alive() for t in self._askers)

    def close(self) -> None:
        with self._wake:
            self._closed = True
            self._wake.notify()
        for thread in [self._thread, *self._askers] if self._thread else []:
            thread.join(_CLOSE_WAIT_S)

    def _submit(self, path: str, job: Callable[[], object]) -> None:
        with self._wake:
            self._inbox.append((path, job))
            if self._thread is None:
                self._thread = threading.Thread(target=self._run, name="reactions", daemon=True)
                self._thread.start()
            self._wake.notify()

    def _run(self) -> None:
        while job := self._next():
            self._pace.give_way()
            _logged(job)
            with self._wake:
                self._inbox.popleft()

    def _next(self) -> Callable[[], object] | None:
        with self._wake:
            while not self._inbox and not self._closed:
                key = min(self._settling, key=lambda key: self._settling[key].due, default=None)
                wait = self._settling[key].due - time.monotonic() if key else None
                if key and wait is not None and wait <= 0:
                    self._inbox.append(("", partial(self._ask, self._settling.pop(key))))
                else:
                    self._wake.wait(wait)
            return None if self._closed else self._inbox[0][1]

    def _read_file(self, source: Source, settings: ReactionSettings, file: Written) -> None:
        taken: set[str] = set()
        # An error message in a component is asked about as an error, and not as copy too.
        for trigger in sorted(triggers_for(file.place, settings.triggers), reverse=True):
            change = change_in(file, trigger, source.workspace)
            subject = Subject(trigger=trigger, place=file.place, path=file.path, stamp=file.stamp)
            self._triggered.drop_outdated(source, subject, change.keeps)
            key = (source.session, trigger, file.path)
            earlier = self._settling.pop(key, None)
            pieces = {
                k: p for k, p in (earlier.pieces if earlier else {}).items() if change.keeps(k)
            }
            pieces |= {digest(piece): piece for piece in change.added if piece not in taken}
            taken |= set(change.added)
            pieces = {k: pieces[k] for k in change.after if k in pieces} | pieces
            if pieces and (earlier or not is_ignored(file, source.workspace)):
                self._settling[key] = _Settling(source, subject, _due(settings), pieces)

    def _read_messages(self, source: Source, settings: ReactionSettings, tool: ToolCall) -> None:
        for message in messages_in(tool, source.workspace):
            if message.trigger not in settings.triggers or not message.text:
                continue
            subject, mark = Subject(trigger=message.trigger), digest(message.text)
            key = (source.session, message.trigger, mark)
            if tool.outcome == "failed":
                self._settling.pop(key, None)
                continue
            if message.replaces:
                self._triggered.drop_outdated(source, subject, mark.__eq__)
                for other in [k for k in self._settling if k[:2] == key[:2] and k != key]:
                    del self._settling[other]
            waiting = _Settling(source, subject, _due(settings), {mark: message.text})
            self._settling.setdefault(key, waiting)

    def _ask(self, settled: _Settling) -> None:
        subject, pieces = settled.subject, settled.pieces
        if subject.path and (stamp := stamp_of(subject.path)) != subject.stamp:
            pieces = {key: pieces[key] for key in pieces_now(subject) if key in pieces}
            subject.stamp = stamp
        if pieces and (job := self._triggered.admit(settled.source, subject, pieces)):
            self._beside(job)

    def _beside(self, job: Callable[[], object]) -> None:
        thread = threading.Thread(target=_logged, args=(job,), daemon=True)
        with self._wake:
            thread.start()
            self._askers = [thread, *(other for other in self._askers if other.is_alive())]


def _due(settings: ReactionSettings) -> float:
    """A suggestion costs nothing and is made once a file, so it need not wait."""
    return time.monotonic() + (settings.settle_seconds if settings.has_model else 0)


def _logged(job: Callable[[], object]) -> None:
    try:
        job()
    except Exception:
        log.exception("A background reaction failed")
