"""Noticing's part in a hook: the user's own words."""

from cuecard.context.ledger import Entry
from cuecard.context.text import one_line
from cuecard.core import Capability, Core, HookCall
from cuecard.errors import CuecardError
from cuecard.noticing import notes
from cuecard.noticing.prompts import corrections, remembered
from cuecard.schema.events import Reply


class NoticingCapability(Capability):
    def __init__(self, core: Core) -> None:
        self._core = core

    def observe(self, hook: HookCall) -> Reply | None:
        event, settings = hook.event, hook.settings.capture
        if not (settings.enabled and event.moment == "prompt" and event.from_user) or event.agent:
            return None
        if (text := remembered(event.typed)) is not None:
            return self._remember(hook, text)
        notice = self._correct(hook)
        return Reply(notice=notice) if notice and settings.notices else None

    def _remember(self, hook: HookCall, text: str) -> Reply:
        try:
            card = notes.remember(self._core.cards, text, hook.workspace.project)
        except CuecardError as error:
            refusal = f"Cuecard: the note was not saved. {error}"
            return Reply(context=refusal, notice=refusal)
        # The model has just read it in the prompt.
        seen = Entry(card.id, str(card.revision), "remembered")
        self._core.engine.ledger.add(hook.context, [seen], briefed=False)
        notice = f"Cuecard saved [{card.id}]: {one_line(card.summary, 80)}"
        return Reply(
            context=f"Cuecard: the user's note is saved as [{card.id}]. Do not save it again.",
            notice=notice if hook.settings.capture.notices else "",
        )

    def _correct(self, hook: HookCall) -> str:
        project, settings = hook.workspace.project, hook.settings.capture
        rules = corrections(hook.event.typed)
        made = [
            card
            for rule in rules
            if (card := notes.draft(self._core.cards, rule, project, settings))
        ]
        if not made:
            return ""
        return f"Cuecard drafted a rule from your prompt [{made[0].id}]; `cuecard review` keeps it."
