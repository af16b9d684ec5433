"""What each agent context has been given already, and what it is still owed."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import timedelta

from cuecard.clock import Clock
from cuecard.schema.activity import AgentContext, Choice
from cuecard.schema.events import Event
from cuecard.storage.database import Database

BRIEFING_KEY = "cuecard:briefing"
# For hosts that compact without a word: by then the text has probably left the history.
_AGES_OUT_AFTER = timedelta(hours=2)
_AGES_OUT_AFTER_TURNS = 100
_OF = "session = ? AND agent = ?"


@dataclass(frozen=True, slots=True)
class Entry:
    key: str
    """A card's id, or a name with a colon in it for any other text."""
    revision: str
    reason: str
    turn: int = 0


class Ledger:
    def __init__(self, activity: Database, clock: Clock) -> None:
        self._activity = activity
        self._clock = clock

    def enter(self, event: Event, agent: str) -> AgentContext:
        """Follow a context through starts, compactions and turns."""
        who = (event.session, agent)
        row = self._activity.row(f"SELECT turn, host_turn, owed FROM contexts WHERE {_OF}", who)
        turn, host_turn, owed = before = tuple(row) if row else (0, "", "")
        if not row and agent:
            owed = "subagent"
            if event.traits.subagents_inherit:
                self._inherit(event.session, *who)
        elif not row and event.parent and (parent := self.context(event.parent)):
            turn, owed = parent.turn, parent.owed
            self._inherit(event.parent, *who)
        if event.moment == "session_start":
            if event.source != "resume":
                self._forget(*who)
            if event.source != "resume" or not owed:
                owed = "subagent" if agent else event.source
        elif (event.turn != host_turn) if event.turn else event.moment == "prompt":
            turn, host_turn = turn + 1, event.turn
            if not event.traits.signals_compaction and self._age_out(*who, turn):
                owed = owed or "compact"
        if not row or (turn, host_turn, owed) != before:
            sql = "INSERT OR REPLACE INTO contexts VALUES (?, ?, ?, ?, ?)"
            self._activity.execute(sql, (*who, turn, host_turn, owed))
        return AgentContext(event.session, agent, turn, owed)

    def context(self, session: str, agent: str = "") -> AgentContext | None:
        row = self._activity.row(f"SELECT turn, owed FROM contexts WHERE {_OF}", (session, agent))
        return AgentContext(session, agent, *row) if row else None

    def seen(self, context: AgentContext) -> dict[str, Entry]:
        sql = f"SELECT key, revision, reason, turn FROM ledger WHERE {_OF}"
        return {row[0]: Entry(*row) for row in self._activity.rows(sql, _who(context))}

    def add(self, context: AgentContext, entries: Iterable[Entry], *, briefed: bool) -> None:
        """Record entries as given. A repeat keeps its first reason, and so its place in the cap."""
        now, who = self._clock().timestamp(), _who(context)
        entries = [*entries, Entry(BRIEFING_KEY, "", "briefing")] if briefed else list(entries)
        with self._activity.write() as connection:
            connection.executemany(
                "INSERT INTO ledger VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7) ON CONFLICT"
                " (session, agent, key) DO UPDATE SET revision = ?4, turn = ?6, at = ?7",
                [(*who, e.key, e.revision, e.reason, context.turn, now) for e in entries],
            )
            if briefed:
                connection.execute(f"UPDATE contexts SET owed = '' WHERE {_OF}", who)

    def remove(self, session: str, key: str) -> None:
        """Make something eligible again in every context of a session."""
        self._activity.execute("DELETE FROM ledger WHERE session = ? AND key = ?", (session, key))

    def waiting(self, context: AgentContext) -> list[Choice]:
        """Return the cards that an earlier event could not carry."""
        rows = self._activity.rows(f"SELECT body FROM waiting WHERE {_OF}", _who(context))
        return [Choice.model_validate_json(row[0]) for row in rows]

    def set_waiting(self, context: AgentContext, choices: Iterable[Choice]) -> None:
        who = _who(context)
        with self._activity.write() as connection:
            connection.execute(f"DELETE FROM waiting WHERE {_OF}", who)
            rows = [(*who, choice.id, choice.model_dump_json()) for choice in choices]
            connection.executemany("INSERT OR REPLACE INTO waiting VALUES (?, ?, ?, ?)", rows)

    def _forget(self, session: str, agent: str) -> None:
        self._activity.execute(f"DELETE FROM ledger WHERE {_OF}", (session, agent))

    def _inherit(self, parent: str, session: str, agent: str) -> None:
        """Copy what a session's main agent was given. A subagent counts its turns afresh."""
        self._activity.execute(
            "INSERT OR IGNORE INTO ledger"
            " SELECT ?2, ?3, key, revision, reason, turn * (?3 = ''), at"
            " FROM ledger WHERE session = ?1 AND agent = ''",
            (parent, session, agent),
        )

    def _age_out(self, session: str, agent: str, turn: int) -> bool:
        """Delete old entries, and return True if the briefing was among them."""
        old = f"FROM ledger WHERE {_OF} AND (at < ? OR turn < ?)"
        cutoff = (self._clock() - _AGES_OUT_AFTER).timestamp()
        parameters = (session, agent, cutoff, turn - _AGES_OUT_AFTER_TURNS)
        keys = [row[0] for row in self._activity.rows(f"SELECT key {old}", parameters)]
        if keys:
            self._activity.execute(f"DELETE {old}", parameters)
        return BRIEFING_KEY in keys


def _who(context: AgentContext) -> tuple[str, str]:
    return context.session, context.agent
