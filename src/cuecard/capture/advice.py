"""What capture tells an agent at a command: the fix for its error, or a stop before it fails."""

from cuecard.capture import fixes
from cuecard.capture.choosing import Choosing, item_of
from cuecard.capture.evidence import Evidence
from cuecard.capture.forms import form_of, launcher_of
from cuecard.capture.steps import Step
from cuecard.cards.identity import fingerprint
from cuecard.context.sections import Block, SectionInput
from cuecard.context.text import one_line
from cuecard.core import Core
from cuecard.masking import mask_eagerly
from cuecard.schema.events import Judgement
from cuecard.shell.actions import script_of
from cuecard.shell.commands import displays_only

_MOST_ACTIONS = 12
_STOPPED = "Cuecard: this call was stopped once. To run it anyway, repeat it."


class Advice:
    def __init__(self, core: Core, evidence: Evidence) -> None:
        self._core = core
        self._evidence = evidence

    def at_error(self, inputs: SectionInput) -> Block | None:
        """Give the best supported way past the error, once in a turn."""
        cue, place = inputs.cue, inputs.cue.workspace.where_run
        if cue.kind != "error" or not inputs.settings.capture.enabled:
            return None
        judged = cue.event.tool.judgement if cue.event and cue.event.tool else None
        # A line further down is a summary or a log, and its fix would not mend this failure.
        step = Step(cue.command, place.cwd, judged or Judgement("failed", cue.output))
        actions = step.script.actions[:_MOST_ACTIONS]
        card = Choosing(self._core.cards, place).best(step.error, actions) if step.error else None
        # The matcher delivers a fix that the user has accepted, like any other card.
        if card is None or (fix := fixes.fix_of(card)).accepted:
            return None
        if not step.refused_word if fix.is_quoting else displays_only(cue.command):
            return None
        given = [entry for key, entry in inputs.seen.items() if key.startswith(card.id)]
        if cue.context and any(entry.turn >= cue.context.turn for entry in given):
            return None
        launchers = {launcher_of(each, actions, place.root) for each in actions}
        if fix.is_another_launch and fix.works_as in launchers:
            return None
        why = f"matches the error: {one_line(''.join(card.on_error[:1]), 120)}"
        return Block("", [item_of(card, f"{card.summary} {fixes.how_often(fix)}", "error", why)])

    def stop(self, inputs: SectionInput) -> Block | None:
        """Stop a form of command that failed alike in its last sessions, if a way is known."""
        cue, place = inputs.cue, inputs.cue.workspace.where_run
        settings = inputs.settings.capture
        if not (settings.enabled and settings.stops) or inputs.chosen:
            return None
        actions = script_of(cue.command, place.cwd).actions[:_MOST_ACTIONS]
        for at, action in enumerate(actions):
            form = mask_eagerly(form_of(action, actions, place.root))
            runs = self._evidence.failing_alike(place.project, form, self._core.clock())
            if not runs or any(run.session == cue.session for run in runs):
                continue
            card = Choosing(self._core.cards, place).best(runs[0].error, [action])
            key = f"{card.id}:stop:{fingerprint(form)}" if card else ""
            if card is None or (cue.context and key in self._core.engine.ledger.seen(cue.context)):
                continue
            fix = fixes.fix_of(card)
            # An earlier part of the call may already do what mends the error.
            if fix.setup and at:
                continue
            text = (
                f"`{fix.worked}` works here. `{form}` failed in its last {len(runs)} sessions."
                f" {fixes.how_often(fix)}"
            )
            why = "the same form of command failed in its last sessions"
            return Block("", [item_of(card, text, "stop", why, key)], closing=_STOPPED)
        return None
