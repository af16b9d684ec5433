"""The records of consolidation work. They hold ids, and no card's text."""

from cuecard.schema.knowledge import Consolidation
from cuecard.storage.database import Database


class ConsolidationStore:
    """The records of consolidation work. They hold ids, and no card's text."""

    def __init__(self, store: Database) -> None:
        self._store = store

    def get(self, work_id: str) -> Consolidation | None:
        return next(iter(self._select("id = ?", work_id)), None)

    def of(self, role: str) -> list[Consolidation]:
        """Return the role's consolidations, newest first."""
        return self._select("role = ?", role)

    def requested(self, role: str) -> list[Consolidation]:
        return self._select("role = ? AND status = 'requested'", role)

    def put(self, work: Consolidation) -> Consolidation:
        self._store.execute(
            "INSERT OR REPLACE INTO consolidations VALUES (?, ?, ?, ?, ?)",
            (
                work.id,
                work.role,
                work.status,
                work.requested_at.timestamp(),
                work.model_dump_json(),
            ),
        )
        return work

    def forget_role(self, role: str) -> None:
        self._store.execute("DELETE FROM consolidations WHERE role = ?", (role,))

    def _select(self, condition: str, value: str) -> list[Consolidation]:
        order = "requested_at DESC, rowid DESC"
        sql = f"SELECT body FROM consolidations WHERE {condition} ORDER BY {order}"
        return [Consolidation.model_validate_json(r[0]) for r in self._store.rows(sql, (value,))]
