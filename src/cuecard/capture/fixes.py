"""Fixes as cards: which ones an error has, how well each is supported, and what a use changes."""

import os
import re
from collections.abc import Sequence
from functools import lru_cache

from cuecard.capture.changes import compare
from cuecard.capture.evidence import Occasion
from cuecard.capture.lessons import Lesson, marks_of
from cuecard.capture.steps import Step, has_word
from cuecard.cards.error_patterns import ErrorPattern, Output
from cuecard.cards.identity import new_id
from cuecard.cards.selections import fixes_of
from cuecard.cards.store import CardStore
from cuecard.schema.cards import Card
from cuecard.schema.events import Judgement
from cuecard.schema.fixes import Fix, Followed, Use, UseResult
from cuecard.shell.actions import Action, script_of
from cuecard.shell.jobs import job_of
from cuecard.shell.signatures import signature

_FAILURES_TO_RETIRE = 2
_MOST_USES = 30
_MOST_DRAFTS_OF_AN_ERROR = 3
# An error of this many words is still the same one when a single name in it differs.
_LONG_ERROR_WORDS = 12
_ARGUMENT_MARKS = ("option ", "without -", "on ")
_EXAMPLE = ("failed", "worked", "setup", "added", "fails_as", "works_as")


def fix_of(card: Card) -> Fix:
    assert card.fix
    return card.fix


def support(card: Card) -> tuple[bool, bool, int, float]:
    """Return a key by which the best supported fix is the greatest."""
    fix = fix_of(card)
    is_in_place = fix.state in ("new", "proven")
    return is_in_place, fix.accepted, fix.balance, last_worked(card)


def last_worked(card: Card) -> float:
    times = (use.at for use in fix_of(card).uses if use.result == "worked")
    return max(times, default=card.created_at).timestamp()


def for_error(fixes: Sequence[Card], errors: str) -> list[Card]:
    """Return the fixes for any of these lines, of any status, best supported first."""
    output = Output(errors)
    found = [card for card in fixes if any(_is_in(text, card, output) for text in card.on_error)]
    return sorted(found, key=support, reverse=True)


def suits(card: Card, actions: Sequence[Action]) -> bool:
    """Return False if the fix only changes the arguments of another kind of job than these."""
    fix = fix_of(card)
    if not (actions and fix.way and all(mark.startswith(_ARGUMENT_MARKS) for mark in fix.way)):
        return True
    ours, theirs = (
        {job_of(action.command).purpose or action.command.program for action in each}
        for each in (script_of(fix.failed, os.sep).actions, actions)
    )
    return not ours.isdisjoint(theirs)


def way_of(card: Card) -> set[str]:
    """Return what counts as following the fix. For one from before `Fix.way`, work it out."""
    fix = fix_of(card)
    if fix.way:
        return set(fix.way)
    failed, worked = (script_of(text, os.sep).actions for text in (fix.failed, fix.worked))
    if not (failed and worked):
        return {fix.worked}
    step = Step(fix.failed, os.sep, Judgement("failed", "".join(card.on_error[:1])))
    change = compare(failed[-1], worked[-1], step)
    return marks_of(worked[:-1], [(worked[-1], change)]) or {fix.worked}


def add(cards: CardStore, lesson: Lesson, on: Occasion, earlier: Sequence[Occasion]) -> Card:
    """Store a new fix, which has worked on these occasions."""
    uses = [_use(each, "worked", lesson) for each in (*earlier, on)]
    uses.sort(key=lambda use: use.at)
    fix = _counted(lesson.fix.model_copy(update={"times_worked": len(earlier)}), uses)
    card = Card(
        id=new_id(),
        summary=lesson.summary,
        type="workaround",
        status=_status(fix, "draft"),
        project=on.project,
        origin="capture",
        source=on.host,
        on_error=[lesson.error],
        fix=fix,
        created_at=uses[0].at,
        updated_at=cards.clock(),
    )
    with cards.database.write():
        rivals = for_error(fixes_of(cards, on.project), lesson.error)
        drafts = [rival for rival in rivals if rival.status == "draft"]
        for crowded_out in drafts[_MOST_DRAFTS_OF_AN_ERROR - 1 :]:
            cards.purge(crowded_out.id)
        return cards.put(card)


def note_use(
    cards: CardStore,
    card_id: str,
    on: Occasion,
    result: UseResult,
    *,
    delivered: bool = False,
    saved: int = 0,
    lesson: Lesson | None = None,
) -> tuple[Card, Use | None] | None:
    """Note what a session did with a fix. Return the card, and what was known of that session."""
    with cards.database.write(flush=False):
        card = cards.get(card_id)
        if card is None or card.fix is None or card.status not in ("draft", "active"):
            return None
        before = next((use for use in card.fix.uses if use.session == on.session), None)
        use = _use(on, result, lesson).model_copy(update={"delivered": delivered, "saved": saved})
        if before:
            says_less = result == "unused" or (result == "unclear" and before.result != "unused")
            kept = before if says_less else use
            # Only a delivery that came before the use can have been followed.
            is_given = before.delivered or (delivered and kept.result == "unused")
            use = kept.model_copy(update={"delivered": is_given, "saved": max(saved, before.saved)})
        uses = sorted([*(u for u in card.fix.uses if u is not before), use], key=lambda u: u.at)
        gained = (use.result == "worked") - bool(before and before.result == "worked")
        worked = max(card.fix.times_worked + gained, 0)
        fix = _counted(card.fix.model_copy(update={"times_worked": worked}), uses)
        if lesson and _is_a_better_example(lesson.fix, fix):
            shown = fix.model_copy(update={name: getattr(lesson.fix, name) for name in _EXAMPLE})
            return _store(cards, card, shown, lesson.summary), before
        return _store(cards, card, fix), before


def without_history(cards: CardStore, project: str) -> list[Card]:
    """Take history's evidence from each fix. Return those that have no other."""
    unsupported = []
    with cards.database.write():
        for card in fixes_of(cards, project):
            fix = fix_of(card)
            uses = [use for use in fix.uses if not use.from_history]
            worked = sum(use.result == "worked" for use in uses)
            if len(uses) == len(fix.uses) or card.status == "retired":
                continue
            if worked or fix.accepted:
                fix = fix.model_copy(update={"times_worked": max(worked - 1, 0)})
                _store(cards, card, _counted(fix, uses))
            else:
                unsupported.append(card)
    return unsupported


def followed(stored: Sequence[Card]) -> list[Followed]:
    """Return the fixes that agents used after they were given them, the most useful first."""
    found = []
    for card in stored:
        given = [use for use in fix_of(card).uses if use.delivered]
        if used := [use for use in given if use.result != "unused"]:
            found.append(
                Followed(
                    id=card.id,
                    summary=card.summary,
                    delivered=len(given),
                    followed=len(used),
                    worked=sum(use.result == "worked" for use in used),
                    failures_saved=sum(use.saved for use in used),
                )
            )
    return sorted(found, key=lambda each: (each.failures_saved, each.worked), reverse=True)


def how_often(fix: Fix) -> str:
    count, failures = fix.sessions_worked, fix.sessions_failed
    worked = "Worked in 1 session" if count == 1 else f"Worked in {count} sessions"
    return f"{worked}, failed in {failures}." if failures else f"{worked}."


def _use(on: Occasion, result: UseResult, lesson: Lesson | None) -> Use:
    return Use(
        session=on.session,
        at=on.at,
        result=result,
        from_history=on.from_history,
        launcher=lesson.fix.works_as if lesson else "",
    )


def _is_a_better_example(new: Fix, fix: Fix) -> bool:
    """Return True for the same way, as more sessions have launched it than the card shows."""
    if fix.accepted or new.way != fix.way or new.held_because != fix.held_because:
        return False
    launchers = [use.launcher for use in fix.uses if use.result == "worked"]
    return launchers.count(new.works_as) > launchers.count(fix.works_as)


def _counted(fix: Fix, uses: list[Use]) -> Fix:
    """Return the fix with these uses, and with the figures that follow from them."""
    failures = 0
    for use in uses:
        failures = {"worked": 0, "failed": failures + 1}.get(use.result, failures)
    # A failure stays on record however many sessions have passed the fix by since.
    failures = (
        failures
        if any(use.result in ("worked", "failed") for use in uses)
        else fix.failures_in_a_row
    )
    fix = fix.model_copy(update={"uses": uses[-_MOST_USES:], "failures_in_a_row": failures})
    return fix.model_copy(update={"evidence": how_often(fix)})


def _status(fix: Fix, status: str) -> str:
    if fix.failures_in_a_row >= max(
        _FAILURES_TO_RETIRE, 0 if fix.accepted else fix.sessions_worked
    ):
        return "retired"
    if fix.accepted:
        return status
    return "active" if fix.state == "proven" else "draft"


def _store(cards: CardStore, card: Card, fix: Fix, summary: str = "") -> Card:
    status = _status(fix, card.status)
    if status == card.status and not summary:
        return cards.note(card.id, fix=fix)
    changes = {"fix": fix, "status": status, "summary": summary or card.summary}
    revised = {"revision": card.revision + 1, "updated_at": cards.clock()}
    return cards.put(card.model_copy(update=changes | revised))


def _is_in(example: str, card: Card, output: Output) -> bool:
    pattern = _pattern(example)
    if not all(name in output.text for name in _shared_names(example, *fix_of(card).setup)):
        return False
    if pattern.words <= output.words and pattern.matches(output):
        return True
    words = signature(example).split()
    if len(words) < _LONG_ERROR_WORDS or len(pattern.words - output.words) > 3:
        return False
    for line in output.text.splitlines():
        other = signature(line).split()
        names = [ours for ours, theirs in zip(words, other, strict=False) if ours != theirs]
        if len(other) == len(words) and len(names) == 1:
            return names[0] not in fix_of(card).worked.lower()
    return False


@lru_cache(maxsize=512)
def _shared_names(error: str, *setup: str) -> list[str]:
    """Return the files and branches that the error names and the fix handles.

    A signature leaves them out, but for others the fix is no use.
    """
    names = {os.path.basename(word.strip("'\"")) for step in setup for word in step.split()[1:]}
    named = (name for name in names if re.search(r"[a-z]", name) and has_word(error, name))
    return [name.lower() for name in named if not has_word(signature(error), name.lower())]


@lru_cache(maxsize=512)
def _pattern(example: str) -> ErrorPattern:
    return ErrorPattern.of(example, exact=True)
