"""Watches hooks for text that people will read, and delivers the reactions when they arrive."""

import threading
from functools import partial
from typing import NamedTuple

from cachetools import LRUCache

from cuecard.context.cues import Cue
from cuecard.context.sections import Block, Item, SectionInput
from cuecard.context.text import one_line, quote_line
from cuecard.core import HookCall
from cuecard.reactions.background import Background, Source
from cuecard.reactions.changes import (
    is_current,
    may_hold_message,
    paths_written_by,
    place_of,
    text_of,
    written,
)
from cuecard.reactions.history import History, Undelivered
from cuecard.reactions.panel import objections
from cuecard.reactions.pieces import triggers_for
from cuecard.schema.events import Reply, ToolCall
from cuecard.schema.reactions import Reaction, Trigger

_FILES_PER_CALL = 20
_SNAPSHOTS = 40

_WHAT: dict[Trigger, str] = {
    "copy": "the user-facing text that you changed",
    "docs": "the documentation that you changed",
    "errors": "the error messages that you added",
    "commit": "your commit message",
    "pr": "your pull request's description",
}
_AT_ONCE = 3


class _Snapshot(NamedTuple):
    text: str | None
    is_fresh: bool
    """True if it was taken just before a tool call, and not after an earlier one."""


class Triggers:
    """Notes what tool calls wrote, and delivers the reactions later, so that no hook waits."""

    def __init__(self, background: Background, history: History) -> None:
        self._background = background
        self._history = history
        self._lock = threading.Lock()
        self._snapshots: LRUCache[tuple[str, str], _Snapshot] = LRUCache(_SNAPSHOTS)
        """Files as they were before a tool call, which a host that overwrites one omits."""
        self._cap_shown: set[str] = set()
        """The sessions whose user has been told of the cap, and whose agent has not."""

    def observe(self, hook: HookCall) -> Reply | None:
        """Hand the hook's text to the background, and return any notice for the user."""
        event, settings = hook.event, hook.settings.reactions
        source = Source(hook.workspace, event.session, hook.context.agent)
        if event.moment == "session_start" and settings.has_model and settings.cap:
            self._background.session_started(source)
        if event.tool:
            if may_hold_message(event.tool):
                self._background.tool_seen(source, settings, event.tool)
            self._watch_files(hook, source, event.tool)
        return self._notice(hook) if event.carries_context and not source.agent else None

    def _watch_files(self, hook: HookCall, source: Source, tool: ToolCall) -> None:
        settings = hook.settings.reactions
        for path in paths_written_by(tool, hook.workspace.cwd)[:_FILES_PER_CALL]:
            place = place_of(path, hook.workspace)
            if not place or not triggers_for(place, settings.triggers):
                continue
            key = (source.session, path)
            if hook.event.moment == "before_tool":
                self._remember(key, _Snapshot(text_of(path), is_fresh=True))
            elif tool.outcome != "failed":
                edits = tuple(edit for edit in tool.edits if edit.path == path)
                with self._lock:
                    last = self._snapshots.get(key)
                # Where no hook comes before a tool, the last write is the best that is known.
                helps = last and (last.is_fresh or not any(edit.old for edit in edits))
                file = written(path, place, edits, last.text if last and helps else None)
                self._remember(key, _Snapshot(file.after, is_fresh=False))
                self._background.file_written(source, settings, file)

    def _remember(self, key: tuple[str, str], snapshot: _Snapshot) -> None:
        with self._lock:
            self._snapshots[key] = snapshot

    def _notice(self, hook: HookCall) -> Reply | None:
        """Return a notice of the cap or of a failure. `section` tells the agent of the cap."""
        pending = self._history.pending_notices(hook.event.session)
        lines = []
        if pending.cap:
            self._cap_shown.add(hook.event.session)
            lines.append(_cap_line(hook.settings.reactions.cap))
        if pending.failure:
            self._history.mark_failure_told(hook.event.session)
            lines.append(f"Cuecard got no audience reaction. {pending.failure}")
        return Reply(notice=" ".join(lines)) if lines else None

    def section(self, inputs: SectionInput) -> Block | None:
        """Return the reactions that have arrived. Each is delivered once, if its text stands."""
        cue, settings = inputs.cue, inputs.settings.reactions
        if not cue.context or not inputs.policy.records:
            return None
        session, agent = cue.context.session, cue.context.agent
        items: list[Item] = []
        for waiting in self._history.undelivered(session):
            # The main agent inherits what came too late for its subagents.
            if not waiting.is_ready or agent not in ("", waiting.agent):
                continue
            if len(items) == _AT_ONCE or self._may_be_changing(waiting.subject.path, cue):
                continue
            if is_current(waiting.subject):
                done = partial(self._history.deliver, waiting.id, inputs.settings.activity.days > 0)
                items.append(Item(_long_and_short(waiting), on_delivered=done))
            else:
                self._history.end(waiting.id, "dropped")
        # The cap may be reached after `observe` has run. Then both are told at the next hook.
        if not agent and session in self._cap_shown:
            said = partial(self._mark_cap_told, session)
            line = f"{_cap_line(settings.cap)} The `ask` tool still works."
            items.insert(0, Item([line], on_delivered=said))
        return (
            Block("", items, left_out="({count} more will follow.)", kept=True) if items else None
        )

    def _mark_cap_told(self, session: str) -> None:
        self._history.mark_cap_told(session)
        self._cap_shown.discard(session)

    def _may_be_changing(self, path: str, cue: Cue) -> bool:
        if self._background.has_unread(path):
            return True
        tool = cue.event.tool if cue.event and cue.event.moment == "before_tool" else None
        return tool is not None and path in paths_written_by(tool, cue.workspace.cwd)


def _cap_line(cap: int) -> str:
    return f"Cuecard: this session has reached its cap of {cap} automatic audience reactions."


def _long_and_short(waiting: Undelivered) -> list[str]:
    subject, reaction = waiting.subject, waiting.reaction
    what = _WHAT[subject.trigger]
    place = [quote_line(f"File: {subject.place}", 160)] if subject.place else []
    if reaction is None:
        head = f"Cuecard: people will read {what}. Consider passing it to the `ask` tool."
        return ["\n".join([head, *place])]
    head = (
        f"Cuecard: a simulated audience read {what}. Leaning: {reaction.leaning}"
        f" ({reaction.dissent} of {len(reaction.readers)} readers lean otherwise)."
        " It is advice: act on it only if you agree."
    )
    short = [head, *place, quote_line(reaction.why, 240)]
    return ["\n".join([head, *place, *_reader_lines(reaction)]), "\n".join(short)]


def _reader_lines(reaction: Reaction) -> list[str]:
    lead = [reader for reader in reaction.readers if reader.leaning == reaction.leaning][:1]
    others = [r for r in objections(reaction.readers) if all(r.reason != x.reason for x in lead)]
    lines = []
    for reader in lead + others or reaction.readers[:1]:
        on = f', on "{one_line(reader.quote, 80)}"' if reader.quote else ""
        lines.append(quote_line(f"{reader.name}{on}: {reader.reason}", 400))
    return lines
