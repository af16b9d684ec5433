"""A fix as a card: its wording, and its life from draft to active or retired."""

import os
from collections.abc import Sequence

from cuecard.capture.changes import words_of
from cuecard.capture.episodes import Lesson
from cuecard.capture.jobs import job_of
from cuecard.cards.identity import new_id
from cuecard.cards.store import CardStore
from cuecard.masking import excerpt, mask
from cuecard.schema.cards import Card, project_shelf
from cuecard.schema.fixes import Fix
from cuecard.shell.actions import Action, script_of

FAILURES_TO_RETIRE = 2
_RIVALS = 2


def record(cards: CardStore, lesson: Lesson, project: str, host: str) -> Card | None:
    """The new draft; None if this fix is known, whether it is in use or was retired."""
    now = cards.clock()
    fix = lesson.fix.model_copy(
        update={"evidence": f"Failed, then passed, in one {host} session on {now:%Y-%m-%d}."}
    )
    with cards.database.write():
        rivals = cards.with_fix_for(project_shelf(project), mask(fix.signature))
        if any(rival.fix and _remedy(rival.fix) == _remedy(fix) for rival in rivals):
            return None
        for crowded_out in [rival for rival in rivals if rival.status == "draft"][_RIVALS - 1 :]:
            cards.purge(crowded_out.id)
        draft = Card(
            id=new_id(),
            summary=_summary(lesson),
            type="workaround",
            status="draft",
            project=project,
            origin="capture",
            source=host,
            on_error=[excerpt(lesson.error)],
            fix=fix,
            created_at=now,
            updated_at=now,
        )
        return cards.put(draft)


def was_used(fix: Fix, done: Sequence[Action]) -> bool:
    """Whether the commands since the error include the fix. The last is the job itself."""
    ran = [_gist(action) for action in done]
    setup = [_gist(action) for text in fix.setup for action in script_of(text, os.sep).actions]
    if not all(any(wanted <= gist for gist in ran) for wanted in setup):
        return False
    if fix.setup or fix.added:
        return {_portable(word) for word in fix.added} <= set().union(*map(_words, done))
    # Only the folder changed, or a variable was dropped.
    job = done[-1]
    return any(
        _words(action) == _words(job)
        and (action.folder == os.sep or action.folder.endswith(os.path.basename(job.folder)))
        for action in script_of(fix.worked, os.sep).actions
    )


def judge(cards: CardStore, card_id: str, *, worked: bool) -> Card | None:
    """Note the result of a use. Returns the card if that changed its status."""
    with cards.database.write():
        card = cards.get(card_id)
        if card is None or card.fix is None or card.status not in ("draft", "active"):
            return None
        failures = 0 if worked else card.fix.failures_in_a_row + 1
        counts = {"times_worked": card.fix.times_worked + worked, "failures_in_a_row": failures}
        fix = card.fix.model_copy(update=counts)
        if failures >= FAILURES_TO_RETIRE:
            return cards.revise(card_id, {"fix": fix, "status": "retired"})
        if worked and card.status == "draft" and not fix.held_because:
            return cards.revise(card_id, {"fix": fix, "status": "active"})
        cards.note(card_id, fix=fix)
        return None


def _summary(lesson: Lesson) -> str:
    """Only the agent's own commands and our words: output may be hostile, so none is quoted."""
    fix = lesson.fix
    start = f"When `{fix.failed}` failed with {lesson.cause},"
    if not fix.setup:
        return f"{start} `{fix.worked}` passed."
    setup = " and ".join(f"`{text}`" for text in fix.setup)
    return f"{start} {f'`{lesson.passed}`' if lesson.is_changed else 'it'} passed after {setup}."


def _remedy(fix: Fix) -> set[str]:
    setup = (action for text in fix.setup for action in script_of(mask(text), os.sep).actions)
    return {_portable(mask(word)) for word in fix.added}.union(*map(_gist, setup))


def _gist(action: Action) -> set[str]:
    """The same for `pip install -q x` and `python -m pip install x`."""
    job = job_of(action.command)
    task = "install" if job.purpose == "install" else job.task
    words = (word for word in job.arguments if word in words_of(action))
    return {job.tool, task, *map(_portable, (*words, *action.command.env))}


def _words(action: Action) -> set[str]:
    exported = action.command.words[1:] if action.command.program == "export" else ()
    return {_portable(word) for word in (*words_of(action), *exported)}


def _portable(word: str) -> str:
    """Another worktree has other absolute paths."""
    name, equals, value = mask(word).rpartition("=")
    return name + equals + (os.path.basename(value) if value.startswith("/") else value)
