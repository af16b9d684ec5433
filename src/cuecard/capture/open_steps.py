"""Keeps the commands since a failure that is not mended yet, so that a restart loses nothing."""

from dataclasses import astuple, dataclass
from datetime import datetime, timedelta

from cuecard.capture.episodes import MAX_STEPS, Episodes
from cuecard.capture.evidence import Occasion
from cuecard.capture.steps import Step
from cuecard.masking import EXCERPT_CHARS, excerpt, mask_eagerly
from cuecard.schema.events import Judgement
from cuecard.storage.database import Database

KEPT = timedelta(days=1)
_OF = "root = ? AND session = ? AND agent = ?"


@dataclass(frozen=True, slots=True)
class Agent:
    """One agent of a session, at work in one checkout."""

    root: str
    session: str
    agent: str


class OpenSteps:
    def __init__(self, activity: Database) -> None:
        self._activity = activity

    def add(self, who: Agent, step: Step, on: Occasion) -> None:
        # A command that is too long to keep may have done anything, so it counts as an edit.
        is_long = len(step.command) > EXCERPT_CHARS
        command, judged = "" if is_long else mask_eagerly(step.command), step.judged
        errors = excerpt(judged.error), excerpt(judged.other_errors)
        row = (on.project, *astuple(who), on.at.timestamp(), command, step.cwd, judged.outcome)
        sql = "INSERT INTO open_steps VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)"
        self._activity.execute(sql, (*row, *errors, is_long))

    def note_edit(self, root: str) -> None:
        sql = "UPDATE open_steps SET edited_after = 1 WHERE root = ? AND NOT edited_after"
        self._activity.execute(sql, (root,))

    def clear(self, who: Agent) -> None:
        self._activity.execute(f"DELETE FROM open_steps WHERE {_OF}", astuple(who))

    def restore(self, who: Agent) -> Episodes:
        """Return the agent's open failures, as an earlier manager left them."""
        episodes = Episodes(who.root)
        rows = self._activity.rows(
            "SELECT at, command, cwd, outcome, error, other_errors, edited_after FROM open_steps"
            f" WHERE {_OF} ORDER BY rowid DESC LIMIT {MAX_STEPS}",
            astuple(who),
        )
        for at, command, cwd, outcome, error, others, edited_after in reversed(rows):
            episodes.run(Step(command, cwd, Judgement(outcome, error, others, others)), at)
            if edited_after:
                episodes.edit([])
        return episodes

    def expire(self, now: datetime) -> None:
        self._activity.execute("DELETE FROM open_steps WHERE at < ?", ((now - KEPT).timestamp(),))

    def forget(self, project: str) -> None:
        self._activity.execute("DELETE FROM open_steps WHERE project = ?", (project,))
