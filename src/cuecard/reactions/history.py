"""Stores past reactions and their cost, those that wait for a session, and each session's cap."""

import hashlib
import json
import sqlite3
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime

from pydantic import Field

from cuecard.activity.blanking import IsPurged, blank_column
from cuecard.clock import Clock, from_epoch
from cuecard.schema.base import Record
from cuecard.schema.reactions import PastReaction, Reaction, Spending, Status, Trigger
from cuecard.storage.database import IN_LIST, Database

_KEPT_PER_PROJECT = 1000


class Subject(Record):
    """The text that a trigger's reaction is about, in a form that shows whether it changed."""

    trigger: Trigger
    place: str = ""
    """The file, from the project's root. Empty for a commit or a pull request."""
    path: str = ""
    stamp: str = ""
    """The file's state when its text was last known to be there."""
    pieces: list[str] = Field(default_factory=list)
    """The digests of the pieces that were asked about."""


def digest(text: str) -> str:
    """Return a hash of the text that ignores how it is wrapped."""
    return hashlib.sha256(" ".join(text.split()).encode("utf-8", "replace")).hexdigest()[:20]


@dataclass(frozen=True, slots=True)
class Undelivered:
    """A trigger's reaction that has not reached its session yet."""

    id: int
    agent: str
    subject: Subject
    is_ready: bool
    reaction: Reaction | None
    """None even when ready if there is no model, so that `ask` is only suggested."""


@dataclass(frozen=True, slots=True)
class PendingNotices:
    """What a session has yet to be told, once."""

    cap: bool = False
    failure: str = ""


class History:
    def __init__(self, activity: Database, clock: Clock) -> None:
        self._activity = activity
        self._clock = clock

    def add(
        self, project: str, session: str | None, status: Status, excerpt: str, versus: str = ""
    ) -> int:
        sql = (
            "INSERT INTO reactions (at, project, session, status, excerpt, versus)"
            " VALUES (?, ?, ?, ?, ?, ?)"
        )
        with self._activity.write() as connection:
            row = (self._clock().timestamp(), project, session, status, excerpt, versus)
            return connection.execute(sql, row).lastrowid or 0

    def set_subject(self, number: int, agent: str, subject: Subject, digest: str) -> None:
        self._activity.execute(
            "UPDATE reactions SET agent = ?, trigger = ?, place = ?, subject = ?, digest = ?"
            " WHERE id = ?",
            (agent, subject.trigger, subject.place, subject.model_dump_json(), digest, number),
        )

    def answer(self, number: int, reaction: Reaction, cards: Sequence[str]) -> None:
        self._activity.execute(
            "UPDATE reactions SET body = ?, cards = ?,"
            " status = CASE status WHEN 'asking' THEN 'waiting' ELSE status END WHERE id = ?",
            (reaction.model_dump_json(), json.dumps(list(cards)), number),
        )

    def end(self, number: int, status: Status, error: str = "") -> None:
        sql = "UPDATE reactions SET status = ?, error = ? WHERE id = ?"
        self._activity.execute(sql, (status, error, number))

    def deliver(self, number: int, keep_text: bool) -> None:
        sql = (
            "UPDATE reactions SET status = 'delivered', body = CASE WHEN ? THEN body ELSE '' END"
            " WHERE id = ?"
        )
        self._activity.execute(sql, (keep_text, number))

    def was_asked(self, project: str, session: str, digest: str) -> bool:
        """Return True if this session asked about the text. Failed and dropped ones don't count."""
        sql = (
            "SELECT 1 FROM reactions WHERE project = ? AND digest = ? AND session = ?"
            " AND status != 'failed' AND NOT (status = 'dropped' AND body != '')"
        )
        return self._activity.value(sql, (project, digest, session)) is not None

    def earlier_answer(self, project: str, digest: str) -> tuple[Reaction, list[str]] | None:
        """Return an earlier reaction to the same text, and the cards that it may repeat."""
        sql = "SELECT body, cards FROM reactions WHERE project = ? AND digest = ? AND body != ''"
        row = self._activity.row(sql, (project, digest))
        return (Reaction.model_validate_json(row[0]), json.loads(row[1])) if row else None

    def undelivered(self, session: str) -> list[Undelivered]:
        sql = "SELECT * FROM reactions WHERE session = ? AND status IN ('asking', 'waiting')"
        return [
            Undelivered(
                row["id"],
                row["agent"],
                Subject.model_validate_json(row["subject"]),
                row["status"] == "waiting",
                _reaction(row),
            )
            for row in self._activity.rows(f"{sql} ORDER BY id", (session,))
        ]

    def recent(self, project: str, limit: int, offset: int) -> list[PastReaction]:
        sql = "SELECT * FROM reactions WHERE project = ? ORDER BY id DESC LIMIT ? OFFSET ?"
        return [_past(row) for row in self._activity.rows(sql, (project, limit, offset))]

    def take_from_cap(self, session: str, cap: int) -> bool:
        """Count one reaction against the session's cap. Return False if the cap is reached.

        The first refusal makes a notice about the cap pending.
        """
        with self._activity.write() as connection:
            connection.execute(
                "INSERT OR IGNORE INTO reaction_allowances (session)"
                " SELECT id FROM sessions WHERE id = ?",
                (session,),
            )
            sql = "UPDATE reaction_allowances SET used = used + 1 WHERE session = ? AND used < ?"
            if connection.execute(sql, (session, cap)).rowcount:
                return True
            sql = "UPDATE reaction_allowances SET cap_note = 'due' WHERE session = ?"
            connection.execute(f"{sql} AND cap_note = ''", (session,))
            return False

    def note_failure(self, session: str, error: str) -> None:
        self._activity.execute(
            "UPDATE reaction_allowances SET failure_note = 'due', failure = ?"
            " WHERE session = ? AND failure_note = ''",
            (error, session),
        )

    def pending_notices(self, session: str) -> PendingNotices:
        row = self._activity.row("SELECT * FROM reaction_allowances WHERE session = ?", (session,))
        if row is None:
            return PendingNotices()
        failure = row["failure"] if row["failure_note"] == "due" else ""
        return PendingNotices(row["cap_note"] == "due", failure)

    def mark_cap_told(self, session: str) -> None:
        sql = "UPDATE reaction_allowances SET cap_note = 'said' WHERE session = ?"
        self._activity.execute(sql, (session,))

    def mark_failure_told(self, session: str) -> None:
        sql = "UPDATE reaction_allowances SET failure_note = 'said' WHERE session = ?"
        self._activity.execute(sql, (session,))

    def record_tokens(self, project: str, input_tokens: int, output_tokens: int) -> None:
        self._activity.execute(
            "INSERT INTO reaction_spending VALUES (?, 1, ?, ?) ON CONFLICT (project) DO UPDATE SET"
            " calls = calls + 1, input_tokens = input_tokens + excluded.input_tokens,"
            " output_tokens = output_tokens + excluded.output_tokens",
            (project, input_tokens, output_tokens),
        )

    def spending(self, project: str) -> Spending:
        row = self._activity.row(
            "SELECT calls, input_tokens, output_tokens, input_tokens + output_tokens AS tokens"
            " FROM reaction_spending WHERE project = ?",
            (project,),
        )
        return Spending(**dict(row)) if row else Spending()

    def fail_unfinished(self) -> None:
        """Mark as failed the reactions that an earlier manager was still waiting for."""
        if self._activity.value("SELECT 1 FROM reactions WHERE status = 'asking'"):
            self._activity.execute(
                "UPDATE reactions SET status = 'failed', error = 'The manager stopped meanwhile.'"
                " WHERE status = 'asking'"
            )

    def projects(self) -> list[str]:
        return [row[0] for row in self._activity.rows("SELECT DISTINCT project FROM reactions")]

    def expire(self, project: str, before: datetime) -> None:
        self._activity.execute(
            "DELETE FROM reactions WHERE project = :project AND (at < :before OR id NOT IN"
            " (SELECT id FROM reactions WHERE project = :project ORDER BY id DESC LIMIT :kept))",
            {"project": project, "before": before.timestamp(), "kept": _KEPT_PER_PROJECT},
        )

    def forget_text(self, is_purged: IsPurged) -> None:
        for column in ("excerpt", "versus"):
            blank_column(self._activity, "reactions", column, is_purged)

    def forget_cards(self, ids: Iterable[str]) -> None:
        """Delete the pools and reactions that were built on these cards, and may repeat them."""
        for table in ("pools", "reactions"):
            self._activity.execute(
                f"DELETE FROM {table} WHERE EXISTS (SELECT 1 FROM json_each(cards)"
                f" WHERE value {IN_LIST})",
                (json.dumps(list(ids)),),
            )

    def forget_project(self, project: str) -> None:
        for table in ("pools", "reactions", "reaction_spending"):
            self._activity.execute(f"DELETE FROM {table} WHERE project = ?", (project,))


def _reaction(row: sqlite3.Row) -> Reaction | None:
    return Reaction.model_validate_json(row["body"]) if row["body"] else None


def _past(row: sqlite3.Row) -> PastReaction:
    trigger: Trigger | None = row["trigger"]
    names = ("id", "session", "place", "excerpt", "versus", "status", "error")
    fields = {name: row[name] for name in names}
    return PastReaction(
        at=from_epoch(row["at"]), trigger=trigger, reaction=_reaction(row), **fields
    )
