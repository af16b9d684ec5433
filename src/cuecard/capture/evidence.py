"""Each project's record of how its jobs were run and how they ended, by session."""

import math
from collections.abc import Iterable
from dataclasses import astuple, dataclass
from datetime import datetime, timedelta

from cuecard.clock import from_epoch
from cuecard.schema.fixes import JobRun
from cuecard.shell.signatures import signature
from cuecard.storage.database import Database

_MOST_SESSIONS = 100
_SESSIONS_TO_FAIL = 3
# A stopped form is not run, so no pass can clear it. Its evidence has to age instead.
_RECENT = timedelta(days=30)
_MOST_RUNS = 3000
_MOST_SIGHTINGS = 1000
_TABLES = ("job_runs", "sightings", "counted_sessions")


@dataclass(frozen=True, slots=True)
class Occasion:
    """The session in which something happened, and when."""

    project: str
    session: str
    host: str
    at: datetime
    from_history: bool = False


@dataclass(frozen=True, slots=True)
class Run:
    form: str
    command: str
    launcher: str
    purpose: str
    passed: bool
    error: str = ""


@dataclass(frozen=True, slots=True)
class Tally:
    """In how many sessions a command or a launcher passed."""

    purpose: str
    launcher: str
    command: str
    sessions: int


class Evidence:
    def __init__(self, activity: Database) -> None:
        self._activity = activity

    def add_runs(self, runs: Iterable[Run], on: Occasion) -> None:
        when = on.session, on.at.timestamp(), on.from_history
        rows = [(on.project, *when, *astuple(run)) for run in runs]
        if not rows:
            return
        with self._activity.write() as connection:
            connection.executemany(
                "INSERT INTO job_runs VALUES (?1, ?5, ?2, ?6, ?7, ?8, ?3, ?9, NOT ?9, ?10, ?4)"
                " ON CONFLICT (project, form, session, command) DO UPDATE SET at = max(at, ?3),"
                " passes = passes + ?9, failures = failures + (NOT ?9),"
                " error = CASE WHEN ?9 THEN error ELSE ?10 END",
                rows,
            )

    def of_form(self, project: str, form: str, limit: int) -> list[JobRun]:
        """Return how the form ended in its latest sessions, newest first."""
        return self._latest("form", project, form, limit)

    def of_launcher(self, project: str, launcher: str, limit: int) -> list[JobRun]:
        """Return the same for all forms with this launcher, whatever their options."""
        return self._latest("launcher", project, launcher, limit)

    def failing_alike(self, project: str, form: str, now: datetime) -> list[JobRun]:
        """Return the form's last sessions if it met one error in them all, and never passed."""
        runs = self.of_form(project, form, _SESSIONS_TO_FAIL)
        if len(runs) < _SESSIONS_TO_FAIL or runs[0].at < now - _RECENT:
            return []
        errors = {"" if run.passes else signature(run.error) for run in runs}
        return runs if len(errors) == 1 and "" not in errors else []

    def failing_forms(self, project: str, now: datetime) -> list[str]:
        """Return the forms that are failing alike, the most often run first."""
        rows = self._activity.rows(
            "SELECT form FROM job_runs JOIN (SELECT form, max(at * (passes > 0)) AS passed_at"
            " FROM job_runs WHERE project = ?1 GROUP BY form) USING (form)"
            " WHERE project = ?1 AND error != '' AND at > max(passed_at, ?2)"
            " GROUP BY form HAVING count(DISTINCT session) >= ?3 ORDER BY count(*) DESC LIMIT 8",
            (project, (now - _RECENT).timestamp(), _SESSIONS_TO_FAIL),
        )
        return [row[0] for row in rows if self.failing_alike(project, row[0], now)]

    def passing(self, project: str, sessions: int) -> list[Tally]:
        """Return the tests, linters and builds that passed, in most sessions first.

        Each launcher has a tally without a command, for all its commands together.
        """
        passed = "FROM job_runs WHERE project = ?1 AND passes AND purpose != '' AND at > ?2"
        rows = self._activity.rows(
            f"SELECT purpose, launcher, '', count(DISTINCT session) {passed} GROUP BY launcher"
            f" UNION ALL SELECT purpose, launcher, command, count(DISTINCT session) {passed}"
            " AND command != '' GROUP BY command ORDER BY 4 DESC, 2, 3",
            (project, self.horizon(project)),
        )
        return [Tally(*row) for row in rows if row[3] >= sessions]

    def sight(self, way: str, on: Occasion) -> list[Occasion]:
        """Note that a way worked, and return the other sessions in which it has."""
        self._activity.execute(
            "INSERT OR IGNORE INTO sightings VALUES (?, ?, ?, ?, ?)",
            (on.project, way, on.session, on.at.timestamp(), on.from_history),
        )
        rows = self._activity.rows(
            "SELECT session, at, from_history FROM sightings"
            " WHERE project = ? AND way = ? AND session != ? ORDER BY at DESC LIMIT 10",
            (on.project, way, on.session),
        )
        return [Occasion(on.project, row[0], "", from_epoch(row[1]), bool(row[2])) for row in rows]

    def note_hooks(self, on: Occasion) -> None:
        """Note that hooks count this session from now on."""
        self._activity.execute(
            "INSERT INTO counted_sessions VALUES (?1, ?2, NULL, ?3) ON CONFLICT (project, session)"
            " DO UPDATE SET hooked_at = coalesce(hooked_at, ?3)",
            (on.project, on.session, on.at.timestamp()),
        )

    def take_history(self, project: str, session: str, until: datetime) -> tuple[float, float]:
        """Return between which times the session is still uncounted, and count it to `until`."""
        row = self._activity.row(
            "SELECT read_until, hooked_at FROM counted_sessions WHERE project = ? AND session = ?",
            (project, session),
        )
        self._activity.execute(
            "INSERT INTO counted_sessions VALUES (?1, ?2, ?3, NULL) ON CONFLICT (project, session)"
            " DO UPDATE SET read_until = max(coalesce(read_until, 0), ?3)",
            (project, session, until.timestamp()),
        )
        after, before = row or (None, None)
        return after or -math.inf, before or math.inf

    def projects(self) -> list[str]:
        return [
            row[0] for row in self._activity.rows("SELECT DISTINCT project FROM counted_sessions")
        ]

    def horizon(self, project: str, sessions: int = _MOST_SESSIONS) -> float:
        """Return when that many latest sessions began. A project that rests loses nothing."""
        sql = (
            "SELECT max(at) FROM job_runs WHERE project = ?"
            " GROUP BY session ORDER BY 1 DESC LIMIT 1 OFFSET ?"
        )
        return float(self._activity.value(sql, (project, sessions)) or 0)

    def expire(self, project: str, now: datetime) -> None:
        """Delete what is beyond the bounds, and the errors that are too old to stop a call."""
        horizon = self.horizon(project)
        for table, most in (("job_runs", _MOST_RUNS), ("sightings", _MOST_SIGHTINGS)):
            self._activity.execute(
                f"DELETE FROM {table} WHERE project = ?1 AND at <= max(?2, coalesce((SELECT at"
                f" FROM {table} WHERE project = ?1 ORDER BY at DESC LIMIT 1 OFFSET ?3), 0))",
                (project, horizon, most),
            )
        self._activity.execute(
            "UPDATE job_runs SET error = '' WHERE project = ? AND error != '' AND at < ?",
            (project, (now - _RECENT).timestamp()),
        )

    def forget_history(self, project: str) -> None:
        for table in ("job_runs", "sightings"):
            sql = f"DELETE FROM {table} WHERE project = ? AND from_history"
            self._activity.execute(sql, (project,))
        sql = "UPDATE counted_sessions SET read_until = NULL WHERE project = ?"
        self._activity.execute(sql, (project,))

    def forget(self, project: str) -> None:
        for table in _TABLES:
            self._activity.execute(f"DELETE FROM {table} WHERE project = ?", (project,))

    def move(self, source: str, target: str) -> None:
        for table in _TABLES:
            sql = f"UPDATE OR IGNORE {table} SET project = ? WHERE project = ?"
            self._activity.execute(sql, (target, source))
        self.forget(source)

    def _latest(self, column: str, project: str, value: str, limit: int) -> list[JobRun]:
        rows = self._activity.rows(
            "SELECT session, max(at), sum(passes), sum(failures), error FROM job_runs"
            f" WHERE project = ? AND {column} = ? GROUP BY session ORDER BY 2 DESC LIMIT ?",
            (project, value, limit),
        )
        return [
            JobRun(
                form=value,
                session=session,
                at=from_epoch(at),
                passes=passes,
                failures=failures,
                error=error,
            )
            for session, at, passes, failures, error in rows
        ]
