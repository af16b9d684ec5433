"""Noticing's part in a hook: the user's words and markers, and edits to instruction files."""

import os
from collections.abc import Sequence
from pathlib import Path

from cuecard.context.ledger import Entry
from cuecard.context.text import quote_line
from cuecard.core import Capability, Core, HookCall
from cuecard.edge.markers import CARD_ACTIONS, find_markers
from cuecard.errors import CuecardError
from cuecard.hosts.slash_commands import typed_command
from cuecard.noticing import notes
from cuecard.noticing.announcements import Announcements
from cuecard.noticing.conflicts import contradicted
from cuecard.noticing.lines import replaceable, saved_line
from cuecard.noticing.prompts import corrections, remembered, statements
from cuecard.noticing.reminders import added_rules, reminder
from cuecard.noticing.settling import Settling
from cuecard.noticing.turns import Turn, Turns
from cuecard.schema.cards import USER_SHELF, Card, project_shelf
from cuecard.schema.events import Event, Reply

_MOST_LISTED = 3


def while_paused(event: Event) -> Reply:
    """Tell the user that a note or a marker did nothing. Anything else gets no reply."""
    if event.moment != "prompt" or not event.from_user:
        return Reply()
    is_note = remembered(event.prompt) is not None or typed_command(event.prompt)[0] == "remember"
    if not (is_note or find_markers(event.prompt, CARD_ACTIONS)):
        return Reply()
    return Reply(notice="Cuecard is paused here, so nothing was saved. `cuecard resume` ends that.")


class NoticingCapability(Capability):
    def __init__(self, core: Core) -> None:
        self._core = core
        self.turns = Turns()
        self.announcements = Announcements(core.activity)

    def observe(self, hook: HookCall) -> Reply | None:
        event = hook.event
        reply = Reply()
        if event.moment in ("stop", "session_end") and not event.agent:
            self.turns.end(event.session)
        elif event.moment == "prompt" and event.from_user:
            reply = self._on_prompt(hook)
        elif hook.settings.capture.enabled:
            reply = self._on_edit(hook)
        lines = [] if event.agent else self.announcements.take_lines(event.session)
        return Reply(reply.context, "\n".join(filter(None, [*lines, reply.notice])))

    def announce(
        self, session: str, project: str, card: Card, against: Sequence[Card] = ()
    ) -> None:
        """Show the user a card at the session's next hook, and let a marker settle it."""
        turn = self.turns.of(session)
        if turn and turn.distilled is not None:
            # They are all shown together at the end.
            turn.distilled.append(card.id)
            return
        self.announcements.add(session, [card], replaces=replaceable(card, against))
        if self._core.settings.get(project).capture.notices:
            old = self._core.cards.get(card.supersedes) if card.supersedes else None
            self.announcements.queue_line(session, saved_line(card, against, old))

    def forget_cards(self, ids: set[str]) -> None:
        self.announcements.forget_lines()

    def _on_prompt(self, hook: HookCall) -> Reply:
        event = hook.event
        command, words = typed_command(event.typed)
        turn = Turn(event.session, hook.workspace.project, event.typed, command)
        self.turns.begin(turn)
        if command == "remember":
            turn.was_reminded = True
            # What the user pasted after the command is part of the note.
            note = typed_command(event.prompt)[1] or words
            return self._remember(hook, turn, note) if note else Reply()
        if markers := find_markers(event.typed, CARD_ACTIONS):
            return self._settle(hook, markers)
        if find_markers(event.prompt, CARD_ACTIONS):
            return Reply(
                notice="Cuecard ignored a marker in what looks like pasted or generated text."
                " If it was yours, send it alone."
            )
        if command or not hook.settings.capture.enabled:
            return Reply()
        if remembered(event.typed) is None:
            return self._notice_rules(hook, turn)
        # What the user pasted after `remember:` is part of the note.
        return self._remember(hook, turn, remembered(event.prompt) or remembered(event.typed) or "")

    def _settle(self, hook: HookCall, markers: list[tuple[str, str]]) -> Reply:
        settling = Settling(
            self._core.cards, self.announcements, hook.event.session, _shelves(hook)
        )
        outcomes = [each for marker in markers for each in settling.carry_out(*marker)]
        told = " ".join(outcome.told for outcome in outcomes)
        listed = " ".join(f"{outcome.told} {outcome.text}".strip() for outcome in outcomes)
        return Reply(
            context=f"Cuecard: the user's marker is dealt with, and needs no tool call. {told}",
            notice=f"Cuecard: {listed if len(outcomes) <= _MOST_LISTED else told}",
        )

    def _remember(self, hook: HookCall, turn: Turn, text: str) -> Reply:
        try:
            card = notes.remember(self._core.cards, text, turn.project)
        except CuecardError as error:
            refusal = f"Cuecard: the note was not saved. {error}"
            return Reply(context=refusal, notice=refusal)
        # The model has just read it in the prompt.
        seen = Entry(card.id, str(card.revision), "remembered")
        self._core.engine.ledger.add(hook.context, [seen], briefed=False)
        against = contradicted(self._core, _shelves(hook), card.summary, but=card.id)
        turn.cards.append(card.id)
        turn.note = text
        self.announce(turn.session, turn.project, card, against)
        saved = (
            f"Cuecard: the user's note is saved as [{card.id}]. Do not save it again, unless it"
            " concerns a command or a kind of edit: then call `learn` with their sentence as said,"
            " and on_command or on_edit."
        )
        return Reply(context="\n".join([saved, *_conflict_lines(against)]))

    def _notice_rules(self, hook: HookCall, turn: Turn) -> Reply:
        core, found = self._core, statements(turn.typed)
        if not found:
            return Reply()
        turn.was_reminded = True
        against = contradicted(core, _shelves(hook), *(each.text for each in found[:_MOST_LISTED]))
        for rule in corrections(turn.typed):
            if card := notes.draft(core.cards, rule, turn.project, hook.settings.capture):
                turn.cards.append(card.id)
                own = contradicted(core, _shelves(hook), rule) if against else []
                self.announce(turn.session, turn.project, card, own)
        kind = "request" if any(each.asks_to_save for each in found) else "rule"
        text = reminder(core.engine.ledger, hook, kind)
        return Reply(context="\n".join([text, *_conflict_lines(against)]) if text else "")

    def _on_edit(self, hook: HookCall) -> Reply:
        if not (written := added_rules(self._core.engine.additions, hook)):
            return Reply()
        if turn := self.turns.of(hook.event.session):
            for path, lines in written.items():
                if Path(path).is_relative_to(hook.workspace.root):
                    name = Path(os.path.relpath(path, hook.workspace.root)).as_posix()
                    turn.written[name] = f"{turn.written.get(name, '')}\n{lines}"
        return Reply(context=reminder(self._core.engine.ledger, hook, "edit"))


def _shelves(hook: HookCall) -> tuple[str, ...]:
    return project_shelf(hook.workspace.project), USER_SHELF


def _conflict_lines(against: Sequence[Card]) -> list[str]:
    return [
        f"Cuecard: that seems to contradict [{rule.id}]. If the user has changed their mind, give"
        f" `learn` that id as supersedes.\n{quote_line(rule.summary, 200)}"
        for rule in against
    ]
