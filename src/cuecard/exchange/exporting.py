"""What an export holds, and its JSON Lines form."""

import json
import os
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

from cuecard.errors import ConflictError
from cuecard.exchange.found import Fields
from cuecard.exchange.jsonfiles import first_objects
from cuecard.exchange.stores import Stores
from cuecard.roles.mirror import is_mirrored
from cuecard.schema.cards import Card, project_shelf
from cuecard.schema.exchange import Exported, ExportedProject, ExportedProjects, ExportedRun
from cuecard.schema.roles import Role

# Some readers of lines take these for line ends.
_ESCAPES = {code: f"\\u{code:04x}" for code in (0x85, 0x2028, 0x2029)}


@dataclass(frozen=True)
class Selection:
    """One project; or with `everything` all of them, the user's cards and the roles."""

    stores: Stores
    project: str
    everything: bool
    give_way: Callable[[], None]

    def roles(self) -> list[Role]:
        kept_here: Fields = {"folder": None, "problems": []}
        roles = self.stores.roles.list() if self.everything else []
        return [role.model_copy(update=kept_here) for role in roles if role.persona]

    def cards(self) -> Iterator[tuple[Card, list[Card]]]:
        """Each with its earlier revisions."""
        cards = self.stores.cards
        for shelf in sorted(cards.shelves()) if self.everything else [project_shelf(self.project)]:
            for card in cards.each(shelf):
                self.give_way()
                history = cards.history(card.id) if card.revision > 1 else []
                if is_mirrored(card):
                    # Under its own id it would be retired wherever its file is missing.
                    card = card.model_copy(update={"id": card.id.replace("file-", "-", 1)})
                yield card, history

    def records(self, totals: Exported) -> Iterator[Fields]:
        """All but the cards. An import needs the projects and the roles before those."""
        stores = self.stores
        projects = [project for project in self._projects() if self._holds_something(project)]
        if set(projects) - {self.project}:
            listed = ExportedProjects(projects=[self._described(project) for project in projects])
            yield {"record": "projects"} | listed.model_dump(mode="json")
        for role in self.roles():
            totals.roles += 1
            yield {"record": "role"} | role.model_dump(mode="json", exclude={"folder", "problems"})
            for work in reversed(stores.consolidations.of(role.id)):
                yield {"record": "consolidation"} | work.model_dump(mode="json")
        for project in projects:
            for run in reversed(stores.runs.newest(project)):
                self.give_way()
                totals.runs += 1
                whole = ExportedRun(**dict(run), checkpoints=stores.runs.checkpoints(run.id))
                yield {"record": "run"} | whole.model_dump(mode="json", exclude={"session"})

    def _projects(self) -> list[str]:
        return self.stores.projects.ids() if self.everything else [self.project]

    def _holds_something(self, project: str) -> bool:
        cards = self.stores.cards.count([project_shelf(project)], status=None)
        return bool(cards or self.stores.runs.newest(project, 1))

    def _described(self, project: str) -> ExportedProject:
        known = self.stores.projects.describe(project)
        here = project == self.project
        return ExportedProject(
            id=project, name=known.name, origin=known.origin, places=known.places, here=here
        )


def write_lines(selection: Selection, path: Path, totals: Exported) -> None:
    """Written aside and then renamed, so that a failure leaves the last export whole."""
    if path.is_dir():
        raise ConflictError(f"{path} is a folder. Name a file, or add --format markdown.")
    if path.exists() and not (path.is_file() and (not path.stat().st_size or first_objects(path))):
        raise ConflictError(f"{path} is not an earlier export, so it stays. Name another file.")
    path.parent.mkdir(parents=True, exist_ok=True)
    aside = path.with_name(f".{path.name}.{os.urandom(4).hex()}.tmp")
    try:
        with open(aside, "xb", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
            file.writelines(map(line, selection.records(totals)))
            for card, history in selection.cards():
                totals.exported += 1
                file.write(line(card.model_dump(mode="json") | revisions_field(history)))
            file.flush()
            os.fsync(file.fileno())
        aside.replace(path)
    finally:
        aside.unlink(missing_ok=True)


def revisions_field(history: list[Card]) -> Fields:
    whole = [old.model_dump(mode="json", exclude_defaults=True) for old in history]
    return {
        "revisions": [
            fields | {"origin": old.origin} for fields, old in zip(whole, history, strict=True)
        ]
    }


def line(fields: Fields) -> bytes:
    text = json.dumps(fields, ensure_ascii=False)
    return (text if text.isascii() else text.translate(_ESCAPES)).encode() + b"\n"
