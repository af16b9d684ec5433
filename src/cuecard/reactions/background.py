"""Turns the text that hooks saw into reactions, on threads of its own."""

import logging
import threading
import time
from collections import deque
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import partial

from cuecard.core import Core
from cuecard.masking import excerpt
from cuecard.pace import Pace
from cuecard.reactions.audiences import audience_for
from cuecard.reactions.changes import (
    Written,
    change_in,
    is_ignored,
    messages_in,
    pieces_now,
    stamp_of,
)
from cuecard.reactions.gateway import Gateway
from cuecard.reactions.history import History, Subject, digest
from cuecard.reactions.models import ModelError
from cuecard.reactions.pieces import triggers_for
from cuecard.reactions.service import Reactions
from cuecard.runs.lifecycle import Runs
from cuecard.schema.events import ToolCall
from cuecard.schema.projects import Workspace
from cuecard.schema.reactions import Ask, ReactionSettings, Trigger

log = logging.getLogger(__name__)

_LONGEST_ARTIFACT = 4000
_PURPOSES: dict[Trigger, str] = {
    "copy": "Text in a user interface, which should be clear at a glance.",
    "docs": "Part of the documentation, which should be easy to follow.",
    "errors": "Error messages, which should say what went wrong and what to do next.",
    "commit": "A commit message, which should say what changed and why.",
    "pr": "A pull request's description, which should make the change easy to review.",
}

log = logging.getLogger(__name__)

_CLOSE_WAIT_S = 3


@dataclass(frozen=True, slots=True)
class Source:
    """The agent that wrote a text."""

    workspace: Workspace
    session: str
    agent: str = ""


@dataclass(frozen=True)
class TriggerRules:
    """Applies the rules for triggers: once for each text, within the cap, while it is current."""

    core: Core
    reactions: Reactions
    gateway: Gateway
    history: History
    runs: Runs

    def admit(
        self, source: Source, subject: Subject, pieces: Mapping[str, str]
    ) -> Callable[[], None] | None:
        """Count the text against the cap. Return the call that asks the model, if one is needed."""
        project, history = source.workspace.project, self.history
        settings = self.core.settings.get(project)
        paused = self.core.settings.is_paused(project)
        if paused or subject.trigger not in settings.reactions.triggers:
            return None
        has_model = settings.reactions.has_model
        text, subject.pieces = _artifact(pieces)
        mark = digest(text if has_model else f"suggest {subject.trigger} {subject.place}")
        with self.core.activity.write():
            if history.was_asked(project, source.session, mark):
                return None
            if not history.take_from_cap(source.session, settings.reactions.cap):
                return None
            known = history.earlier_answer(project, mark)
            kept = excerpt(text) if settings.activity.days else ""
            number = history.add(
                project, source.session, "asking" if has_model else "waiting", kept
            )
            # A suggestion is about the file, whatever becomes of this text.
            about = subject if has_model else Subject(trigger=subject.trigger, place=subject.place)
            history.set_subject(number, source.agent, about, mark)
            if known:
                history.answer(number, *known)
        if known or not has_model:
            return None
        goal = self._goal(source, subject.trigger)
        request = Ask(artifact=text, audience=audience_for(subject.trigger), goal=goal)
        return partial(self._ask, source, number, request)

    def drop_outdated(self, source: Source, at: Subject, keeps: Callable[[str], bool]) -> None:
        """Drop the undelivered reactions at this place that have a piece that `keeps` rejects."""
        for waiting in self.history.undelivered(source.session):
            subject = waiting.subject
            same_place = (subject.trigger, subject.path) == (at.trigger, at.path)
            if same_place and not all(map(keeps, subject.pieces)):
                self.history.end(waiting.id, "dropped")

    def prepare_pools(self, workspace: Workspace) -> None:
        """Build the pools that the project's triggers will need, before the first one fires."""
        reactions, project = self.reactions, workspace.project
        triggers = self.core.settings.get(project).reactions.triggers
        try:
            for name in dict.fromkeys(map(audience_for, triggers)):
                with self.gateway.while_open():
                    audience = reactions.describe_audience(project, name)
                reactions.choose_personas(self.gateway.client_for(project), workspace, audience)
        except ModelError as error:
            log.warning("The pool was not warmed: %s", error)

    def _ask(self, source: Source, number: int, request: Ask) -> None:
        try:
            reaction, cards = self.reactions.get_reaction(source.workspace, request, triggered=True)
        except Exception as error:
            expected = isinstance(error, ModelError)
            log.warning("A reaction failed: %s", error, exc_info=not expected)
            cause = str(error) if expected else "This is a bug; see manager.log."
            self.history.end(number, "failed", cause)
            if not self.gateway.stopping.is_set():
                self.history.note_failure(source.session, cause)
        else:
            self.reactions.save_answer(number, reaction, cards)

    def _goal(self, source: Source, trigger: Trigger) -> str:
        parts = [_PURPOSES[trigger]]
        if run := self.runs.current(source.workspace, source.session):
            parts.append(f"The task: {excerpt(f'{run.task}. {run.objective}', 170)}")
        trail = self.core.trails.get(source.session, source.workspace.project)
        if trail and (prompt := trail.last_prompt or trail.goal):
            parts.append(f"The writer was told: {excerpt(prompt, 200)}")
        return " ".join(parts)


def _artifact(pieces: Mapping[str, str]) -> tuple[str, list[str]]:
    """Return as many pieces as fit in one text, and their digests."""
    text = ""
    digests: list[str] = []
    for key, piece in pieces.items():
        if digests and len(text) + len(piece) > _LONGEST_ARTIFACT:
            break
        text += f"{piece}\n\n"
        digests.append(key)
    return excerpt(text, _LONGEST_ARTIFACT), digests


@dataclass(slots=True)
class _PendingText:
    """Text that is asked about once it has been left alone for a moment."""

    source: Source
    subject: Subject
    due: float = 0
    pieces: dict[str, str] = field(default_factory=dict)
    """Each piece by its digest."""


class Background:
    """Reads what tool calls wrote, waits until the text settles, and then asks about it."""

    def __init__(self, rules: TriggerRules, pace: Pace) -> None:
        self._rules = rules
        self._pace = pace
        self._wake = threading.Condition()
        self._jobs: deque[tuple[str, Callable[[], object]]] = deque()
        """Each job with the file that it concerns. A job stays here until it is done."""
        self._pending: dict[tuple[str, str, str], _PendingText] = {}
        self._thread: threading.Thread | None = None
        self._askers: list[threading.Thread] = []
        self._closed = False

    def file_written(self, source: Source, settings: ReactionSettings, file: Written) -> None:
        self._submit(file.path, partial(self._read_file, source, settings, file))

    def tool_seen(self, source: Source, settings: ReactionSettings, tool: ToolCall) -> None:
        self._submit("", partial(self._read_messages, source, settings, tool))

    def session_started(self, source: Source) -> None:
        self._submit(
            "", partial(self._start_asking, partial(self._rules.prepare_pools, source.workspace))
        )

    def has_unread(self, path: str) -> bool:
        with self._wake:
            return bool(path) and any(path == waiting for waiting, _ in self._jobs)

    def is_busy(self) -> bool:
        with self._wake:
            return bool(self._jobs or self._pending) or any(t.is_alive() for t in self._askers)

    def close(self) -> None:
        with self._wake:
            self._closed = True
            self._wake.notify()
        for thread in [self._thread, *self._askers] if self._thread else []:
            thread.join(_CLOSE_WAIT_S)

    def _submit(self, path: str, job: Callable[[], object]) -> None:
        with self._wake:
            self._jobs.append((path, job))
            if self._thread is None:
                self._thread = threading.Thread(target=self._run, name="reactions", daemon=True)
                self._thread.start()
            self._wake.notify()

    def _run(self) -> None:
        while job := self._next():
            self._pace.give_way()
            _logged(job)
            with self._wake:
                self._jobs.popleft()

    def _next(self) -> Callable[[], object] | None:
        with self._wake:
            while not self._jobs and not self._closed:
                key = min(self._pending, key=lambda key: self._pending[key].due, default=None)
                wait = self._pending[key].due - time.monotonic() if key else None
                if key and wait is not None and wait <= 0:
                    self._jobs.append(("", partial(self._ask, self._pending.pop(key))))
                else:
                    self._wake.wait(wait)
            return None if self._closed else self._jobs[0][1]

    def _read_file(self, source: Source, settings: ReactionSettings, file: Written) -> None:
        taken: set[str] = set()
        # An error message in a component is asked about as an error, and not as copy too.
        for trigger in sorted(triggers_for(file.place, settings.triggers), reverse=True):
            change = change_in(file, trigger, source.workspace)
            subject = Subject(trigger=trigger, place=file.place, path=file.path, stamp=file.stamp)
            self._rules.drop_outdated(source, subject, change.keeps)
            key = (source.session, trigger, file.path)
            earlier = self._pending.pop(key, None)
            pieces = {
                k: p for k, p in (earlier.pieces if earlier else {}).items() if change.keeps(k)
            }
            pieces |= {digest(piece): piece for piece in change.added if piece not in taken}
            taken |= set(change.added)
            pieces = {k: pieces[k] for k in change.after if k in pieces} | pieces
            if pieces and (earlier or not is_ignored(file, source.workspace)):
                self._pending[key] = _PendingText(source, subject, _due(settings), pieces)

    def _read_messages(self, source: Source, settings: ReactionSettings, tool: ToolCall) -> None:
        for message in messages_in(tool, source.workspace):
            if message.trigger not in settings.triggers or not message.text:
                continue
            subject, mark = Subject(trigger=message.trigger), digest(message.text)
            key = (source.session, message.trigger, mark)
            if tool.outcome == "failed":
                self._pending.pop(key, None)
                continue
            if message.replaces:
                self._rules.drop_outdated(source, subject, mark.__eq__)
                for other in [k for k in self._pending if k[:2] == key[:2] and k != key]:
                    del self._pending[other]
            waiting = _PendingText(source, subject, _due(settings), {mark: message.text})
            self._pending.setdefault(key, waiting)

    def _ask(self, settled: _PendingText) -> None:
        subject, pieces = settled.subject, settled.pieces
        if subject.path and (stamp := stamp_of(subject.path)) != subject.stamp:
            pieces = {key: pieces[key] for key in pieces_now(subject) if key in pieces}
            subject.stamp = stamp
        if pieces and (job := self._rules.admit(settled.source, subject, pieces)):
            self._start_asking(job)

    def _start_asking(self, job: Callable[[], object]) -> None:
        thread = threading.Thread(target=_logged, args=(job,), name="reaction", daemon=True)
        with self._wake:
            thread.start()
            self._askers = [thread, *(other for other in self._askers if other.is_alive())]


def _due(settings: ReactionSettings) -> float:
    """Return when to ask. Without a model that is now: a suggestion is free, and once a file."""
    return time.monotonic() + (settings.settle_seconds if settings.has_model else 0)


def _logged(job: Callable[[], object]) -> None:
    try:
        job()
    except Exception:
        log.exception("A background reaction failed")
