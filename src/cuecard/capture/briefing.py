"""The briefing's lines on commands: those that work here, and those that are known to fail."""

import base64
import hashlib
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import islice

from cuecard.capture import fixes
from cuecard.capture.choosing import Choosing, item_of
from cuecard.capture.evidence import Evidence, Tally
from cuecard.capture.risks import risk_of
from cuecard.context.sections import Block, Item, SectionInput
from cuecard.core import Core
from cuecard.purging import purge_cards
from cuecard.schema.cards import Card
from cuecard.schema.fixes import Fix
from cuecard.schema.projects import Workspace
from cuecard.shell.commands import read
from cuecard.shell.jobs import job_of

_SESSIONS_TO_LIST = 3
_MOST_WARNINGS = 3
_MOST_FAILING = 2
_BRIEF_CHARS = 70
_SESSIONS_FOR_A_USE = 25
"""For how many sessions a fix stays in the briefing, for each in which it worked."""


class Briefing:
    def __init__(self, core: Core, evidence: Evidence) -> None:
        self._core = core
        self._cards = core.cards
        self._evidence = evidence

    def __call__(self, inputs: SectionInput) -> Block | None:
        if not (inputs.settings.capture.enabled and inputs.settings.briefing.commands):
            return None
        items = inputs.unseen(self.items(inputs.cue.workspace, stores=inputs.policy.records))
        return Block("Commands here", items) if items else None

    def items(self, place: Workspace, *, stores: bool) -> list[Item]:
        """Return the lines. With `stores`, the card of commands is saved if it has changed."""
        choosing = Choosing(self._cards, place)
        warned = list(islice(self._recurring(choosing, place.project), _MOST_WARNINGS))
        items = [
            item_of(
                card,
                self._warning(fixes.fix_of(card), place.project),
                "briefing",
                "its error is likely to come again",
                f"warning:{card.id}",
            )
            for card in warned
        ]
        summary = self._commands(place, choosing, [fixes.fix_of(c).fails_as for c in warned])
        if card := self._commands_card(place.project, summary, stores=stores):
            items.insert(0, item_of(card, summary, "briefing", "they passed in several sessions"))
        return items

    def _recurring(self, choosing: Choosing, project: str) -> Iterator[Card]:
        """Yield the fixes whose error is likely to come: one for each error and each way."""
        ways, launchers = [], set()
        likely = (card for card in choosing.stored if self._is_likely(card, project))
        for card in choosing.allowed(sorted(likely, key=fixes.support, reverse=True)):
            fix, way = fixes.fix_of(card), fixes.way_of(card)
            is_said = way in ways or (fix.is_another_launch and fix.works_as in launchers)
            if not is_said and choosing.best("\n".join(card.on_error)) in (card, None):
                ways.append(way)
                launchers.add(fix.works_as if fix.is_another_launch else "")
                yield card

    def _is_likely(self, card: Card, project: str) -> bool:
        """Return True for a recent fix that worked again, or that launches a check another way."""
        fix = fixes.fix_of(card)
        if not (fix.times_worked or (fix.is_another_launch and _is_a_check(fix.works_as))):
            return False
        since = self._evidence.horizon(project, _SESSIONS_FOR_A_USE * fix.sessions_worked)
        return fixes.last_worked(card) > since

    def _warning(self, fix: Fix, project: str) -> str:
        failed = fix.fails_as or fix.failed
        count = f"({fix.sessions_worked} session{'s' * bool(fix.times_worked)})"
        if fix.is_quoting:
            return f"Quote patterns, as in `{fix.worked}` {count}"
        if fix.setup and fix.works_as == fix.fails_as:
            return f"`{' && '.join(fix.setup)}` mends `{failed}` {count}"
        if not fix.is_another_launch:
            return f"`{fix.worked}` passed where `{fix.failed}` failed {count}"
        # The example shows how targets are named, but its `cd` starts from where that agent was.
        is_example = len(fix.worked) <= _BRIEF_CHARS and fix.worked.startswith(fix.works_as)
        worked = fix.worked if is_example else fix.works_as
        runs = self._evidence.of_launcher(project, failed, 2)
        if runs and not any(run.passes for run in runs):
            return f"`{worked}` works, `{failed}` fails {count}"
        return f"`{worked}` passed where `{failed}` failed {count}"

    def erase_commands(self, project: str) -> None:
        """Erase the card of commands. The next briefing writes it from the evidence left."""
        card = self._cards.get(self._commands_id(project))
        if card and card.status == "active" and card.has_unaccepted_fix:
            purge_cards(self._core, [card])
            # Without this, the card would count as one that the user never wants again.
            self._cards.put(card.model_copy(update={"summary": "Commands", "status": "archived"}))

    def _commands_id(self, project: str) -> str:
        digest = hashlib.sha256(f"{self._cards.store_id} {project}".encode()).digest()
        return base64.b32encode(digest).decode().lower()[:12]

    def _commands_card(self, project: str, summary: str, *, stores: bool) -> Card | None:
        """Bring the project's one card of commands up to date, unless the user took it over."""
        card_id = self._commands_id(project)
        card = self._cards.get(card_id)
        if card and (card.status not in ("active", "archived") or not card.has_unaccepted_fix):
            return None
        if not summary or (card is None and self._cards.purged_among([card_id])):
            return None
        if card and card.summary == summary:
            return card
        now = self._core.clock()
        fresh = Card(
            id=card_id,
            summary=summary,
            type="pattern",
            project=project,
            origin="capture",
            fix=Fix(failed="", signature="", worked=""),
            revision=card.revision + 1 if card else 1,
            created_at=card.created_at if card else now,
            updated_at=now,
        )
        if stores:
            self._cards.database.write_or_defer(partial(self._cards.put, fresh), key=card_id)
        return fresh

    def _commands(self, place: Workspace, choosing: Choosing, warned: Sequence[str]) -> str:
        project, now = place.project, self._core.clock()
        failing = self._evidence.failing_forms(project, now)
        tallies = self._evidence.passing(project, _SESSIONS_TO_LIST)
        best: dict[tuple[str, bool], str] = {}
        for tally in (tally for tally in tallies if not tally.command):
            # A project has a linter and a checker of types, and an agent needs both.
            kind = tally.purpose, "type" in tally.launcher or "tsc" in tally.launcher
            command = _usual_command(tally, tallies)
            text = command or tally.launcher
            if kind in best or tally.launcher in failing or choosing.prohibitions.against(text):
                continue
            if not risk_of(text, "", place.root, place.root):
                best[kind] = f"`{command}`" if command else f"`{text}` (with targets)"
        works = ", ".join(best[kind] for kind in sorted(best, reverse=True))
        unwarned = [f for f in failing if not any(map(f.startswith, filter(None, warned)))]
        fails = ", ".join(f"`{form}`" for form in unwarned[:_MOST_FAILING])
        parts = (works and f"These work: {works}.", fails and f"These keep failing: {fails}.")
        return " ".join(filter(None, parts))


def _is_a_check(launcher: str) -> bool:
    return any(job_of(command).is_check for command in read(launcher))


def _usual_command(launcher: Tally, tallies: Sequence[Tally]) -> str:
    """Return the whole command that a launcher was mostly run as, or "" if its targets vary."""
    whole = (t for t in tallies if t.command and t.launcher == launcher.launcher)
    return next((t.command for t in whole if 2 * t.sessions >= launcher.sessions), "")
