"""The run and checkpoint tables. Every write is masked here."""

from collections.abc import Iterable, Sequence
from typing import Any

from cuecard.masking import mask_all
from cuecard.schema.runs import Checkpoint, Run
from cuecard.storage.database import Database

FORGET_PROJECT = "DELETE FROM runs WHERE project = ?"


class RunStore:
    def __init__(self, database: Database) -> None:
        self.database = database

    def get(self, run_id: str) -> Run | None:
        return next(iter(self._select("id = ?", (run_id,))), None)

    def pinned_to(self, session: str) -> list[Run]:
        """Return the session's open runs, at most one for each project."""
        return self._select("session = ? AND +status = 'open'", (session,))

    def shared_with(self, session: str, project: str) -> list[Run]:
        """Return the open runs that the session has passed to a fork."""
        runs = self._select(
            "project = ? AND status = 'open' AND instr(body, ?)", (project, session)
        )
        return [run for run in runs if session in run.forked_from]

    def open_in(self, project: str) -> list[Run]:
        return self._select("project = ? AND status = 'open' ORDER BY updated_at DESC", (project,))

    def newest(self, project: str, limit: int = -1, offset: int = 0) -> list[Run]:
        order = "ORDER BY status != 'open', updated_at DESC LIMIT ? OFFSET ?"
        return self._select(f"project = ? {order}", (project, limit, offset))

    def checkpoints(self, run_id: str) -> list[Checkpoint]:
        sql = "SELECT body FROM checkpoints WHERE run = ? ORDER BY rowid"
        return [Checkpoint.model_validate_json(r[0]) for r in self.database.rows(sql, (run_id,))]

    def phases(self, run_id: str) -> set[str]:
        """Return the phases in which the run has checkpoints."""
        sql = "SELECT DISTINCT json_extract(body, '$.phase') FROM checkpoints WHERE run = ?"
        return {row[0] for row in self.database.rows(sql, (run_id,))}

    def put(self, run: Run, new_checkpoints: Iterable[Checkpoint] = ()) -> Run:
        texts = mask_all(run.model_dump(include={"task", "objective", "progress", "last"}))
        run = Run.model_validate(dict(run) | texts)
        masked = [Checkpoint.model_validate(mask_all(c.model_dump())) for c in new_checkpoints]
        with self.database.write() as connection:
            connection.execute(
                "INSERT INTO runs VALUES (?1, ?2, ?3, ?4, ?5, ?6) ON CONFLICT (id) DO UPDATE"
                " SET project = ?2, status = ?3, session = ?4, updated_at = ?5, body = ?6",
                (
                    *(run.id, run.project, run.status, run.session),
                    *(run.updated_at.timestamp(), run.model_dump_json()),
                ),
            )
            rows = [(run.id, checkpoint.model_dump_json()) for checkpoint in masked]
            connection.executemany("INSERT INTO checkpoints VALUES (?, ?)", rows)
        return run

    def remove(self, run_id: str) -> None:
        self.database.execute("DELETE FROM runs WHERE id = ?", (run_id,))

    def forget_project(self, project: str) -> None:
        self.database.execute(FORGET_PROJECT, (project,))

    def _select(self, condition: str, parameters: Sequence[Any]) -> list[Run]:
        rows = self.database.rows(f"SELECT body FROM runs WHERE {condition}", parameters)
        return [Run.model_validate_json(row[0]) for row in rows]
