"""What the user has said about a project's audiences."""

import json
from collections.abc import Sequence

from cuecard.masking import mask, mask_all
from cuecard.schema.reactions import Audience, Persona, Trigger
from cuecard.storage.database import Database

USERS, CONTRIBUTORS = "users", "contributors"
BUILT_IN = {
    USERS: "The people who use this project",
    CONTRIBUTORS: "The developers who review this project's changes and read its history",
}
_OF = "WHERE project = ? AND audience = ?"


def audience_for(trigger: Trigger) -> str:
    return CONTRIBUTORS if trigger in ("commit", "pr") else USERS


def normalise_name(name: str) -> str:
    return " ".join(mask(name).split()).casefold() or USERS


class AudienceStore:
    def __init__(self, store: Database) -> None:
        self._store = store

    def get(self, project: str, name: str) -> Audience:
        """Return the audience. For a name that is not stored, the name is the description."""
        key = (project, normalise_name(name))
        row = self._store.row("SELECT * FROM audiences WHERE project = ? AND name = ?", key)
        rows = self._store.rows(f"SELECT body FROM audience_personas {_OF} ORDER BY position", key)
        return Audience(
            name=key[1],
            description=row["description"] if row else BUILT_IN.get(key[1], mask(name)),
            files=json.loads(row["files"]) if row else [],
            personas=[Persona.model_validate_json(body) for (body,) in rows],
            edited=bool(rows),
        )

    def names(self, project: str) -> list[str]:
        sql = "SELECT name FROM audiences WHERE project = ? ORDER BY name"
        return [name for (name,) in self._store.rows(sql, (project,))]

    def cards(self, project: str, name: str) -> dict[str, list[str]]:
        """Return the cards that each of the user's personas may repeat, by its description."""
        rows = self._store.rows(f"SELECT body, cards FROM audience_personas {_OF}", (project, name))
        return {json.loads(body)["description"]: json.loads(cards) for body, cards in rows}

    def put(self, project: str, audience: Audience) -> None:
        row = (project, audience.name, mask(audience.description), json.dumps(audience.files))
        self._store.execute("INSERT OR REPLACE INTO audiences VALUES (?, ?, ?, ?)", row)

    def put_personas(
        self, project: str, name: str, personas: Sequence[tuple[Persona, list[str]]]
    ) -> None:
        """Replace the audience's personas. Each comes with the cards whose purge removes it."""
        rows = [
            (project, name, n, json.dumps(cards), json.dumps(mask_all(persona.model_dump())))
            for n, (persona, cards) in enumerate(personas)
        ]
        with self._store.write() as connection:
            connection.execute(f"DELETE FROM audience_personas {_OF}", (project, name))
            connection.executemany("INSERT INTO audience_personas VALUES (?, ?, ?, ?, ?)", rows)

    def remove(self, project: str, name: str) -> None:
        with self._store.write():
            self.put_personas(project, name, [])
            sql = "DELETE FROM audiences WHERE project = ? AND name = ?"
            self._store.execute(sql, (project, name))

    def move(self, source: str, target: str) -> None:
        """Move a project's audiences to another, except those that the target has already."""
        for name in set(self.names(source)) - set(self.names(target)):
            for table, column in (("audiences", "name"), ("audience_personas", "audience")):
                sql = f"UPDATE {table} SET project = ? WHERE project = ? AND {column} = ?"
                self._store.execute(sql, (target, source, name))
