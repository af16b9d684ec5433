"""Reactions that arrived in the background. Each is delivered once, if its text still stands."""

from dataclasses import dataclass
from functools import partial

from cuecard.context.blocks import Block, Gathering, Item
from cuecard.context.cues import Cue
from cuecard.context.text import one_line, quote_line
from cuecard.reactions.background import Background
from cuecard.reactions.changes import is_current, paths_written_by
from cuecard.reactions.history import History, Open
from cuecard.reactions.panel import objections
from cuecard.schema.reactions import Reaction, Trigger

_WHAT: dict[Trigger, str] = {
    "copy": "the user-facing text that you changed",
    "docs": "the documentation that you changed",
    "errors": "the error messages that you added",
    "commit": "your commit message",
    "pr": "your pull request's description",
}
_AT_ONCE = 3


@dataclass(frozen=True)
class Arrived:
    history: History
    background: Background

    def __call__(self, gathering: Gathering) -> Block | None:
        cue, settings = gathering.cue, gathering.settings.reactions
        if not cue.context or not gathering.policy.records:
            return None
        session, agent = cue.context.session, cue.context.agent
        items: list[Item] = []
        for waiting in self.history.open_in(session):
            # The main agent inherits what came too late for its subagents.
            if not waiting.is_ready or agent not in ("", waiting.agent):
                continue
            if len(items) == _AT_ONCE or self._may_be_changing(waiting.subject.path, cue):
                continue
            if is_current(waiting.subject):
                done = partial(
                    self.history.deliver, waiting.id, gathering.settings.activity.days > 0
                )
                items.append(Item(_forms(waiting), on_delivered=done))
            else:
                self.history.end(waiting.id, "dropped")
        if not agent and self.history.dues(session).cap:
            said = partial(self.history.cap_was_said, session)
            line = f"{cap_line(settings.cap)} The `ask` tool still works."
            items.insert(0, Item([line], on_delivered=said))
        return (
            Block("", items, left_out="({count} more will follow.)", kept=True) if items else None
        )

    def _may_be_changing(self, path: str, cue: Cue) -> bool:
        if self.background.has_unread(path):
            return True
        tool = cue.event.tool if cue.event and cue.event.moment == "before_tool" else None
        return tool is not None and path in paths_written_by(tool, cue.workspace.cwd)


def cap_line(cap: int) -> str:
    return f"Cuecard: this session has reached its cap of {cap} automatic audience reactions."


def _forms(waiting: Open) -> list[str]:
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
    return ["\n".join([head, *place, *_voices(reaction)]), "\n".join(short)]


def _voices(reaction: Reaction) -> list[str]:
    lead = [reader for reader in reaction.readers if reader.leaning == reaction.leaning][:1]
    others = [r for r in objections(reaction.readers) if all(r.reason != x.reason for x in lead)]
    lines = []
    for reader in lead + others or reaction.readers[:1]:
        on = f', on "{one_line(reader.quote, 80)}"' if reader.quote else ""
        lines.append(quote_line(f"{reader.name}{on}: {reader.reason}", 400))
    return lines
