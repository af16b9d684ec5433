"""The totals that show whether capture earns its tokens."""

from typing import Literal

from cuecard.schema.capture import CaptureStats
from cuecard.storage.database import Database

Count = Literal[
    "fixes_learned",
    "errors_seen_again",
    "fixes_delivered",
    "fixes_used",
    "fixes_worked",
    "tokens",
    "guards_fired",
    "calls_stopped",
    "failures_saved",
]


class Counts:
    def __init__(self, activity: Database) -> None:
        self._activity = activity

    def add(self, project: str, name: Count, amount: int = 1) -> None:
        self._activity.execute(
            "INSERT INTO capture_counts VALUES (?1, ?2, ?3)"
            " ON CONFLICT (project, name) DO UPDATE SET total = total + ?3",
            (project, name, amount),
        )

    def totals(self, project: str | None) -> CaptureStats:
        rows = self._activity.rows(
            "SELECT name, sum(total) FROM capture_counts WHERE ?1 IS NULL OR project = ?1"
            " GROUP BY name",
            (project,),
        )
        return CaptureStats.model_validate({row[0]: row[1] for row in rows})

    def forget(self, project: str) -> None:
        self._activity.execute("DELETE FROM capture_counts WHERE project = ?", (project,))
