"""Writes an export, as one JSON Lines file or as a folder with one Markdown file a card."""

import json
import os
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from cuecard.cards.authoring import is_unshared
from cuecard.cards.store import CardStore, validated
from cuecard.errors import ConflictError, InvalidError
from cuecard.exchange import cardfile, parsing
from cuecard.exchange.fields import normalise_fields
from cuecard.exchange.hand_edits import HandEdits
from cuecard.exchange.reading import Fields, Skip, SourceReading, walk
from cuecard.exchange.source_items import digests_of
from cuecard.files import write_atomically
from cuecard.projects.identity import Projects
from cuecard.roles.consolidation import ConsolidationStore
from cuecard.roles.folder import is_mirrored
from cuecard.roles.registry import Roles
from cuecard.runs.store import RunStore
from cuecard.schema.cards import USER_SHELF, Card, project_shelf
from cuecard.schema.exchange import Exported, ExportedProject, ExportedProjects, ExportedRun, Remark
from cuecard.schema.roles import Role
from cuecard.textfile import decode_part

# Some readers of lines take these for line ends.
_ESCAPES = {code: f"\\u{code:04x}" for code in (0x85, 0x2028, 0x2029)}

_NEWER = "It has a change that is not in the store, so it stays. Import the folder first."
_PERSONA = "It differs from the persona here, so it stays. Take it with `role edit`, or delete it."


@dataclass(frozen=True)
class Selection:
    """What to export: one project, or with `everything` all projects, user cards and roles."""

    card_store: CardStore
    run_store: RunStore
    role_store: Roles
    consolidations: ConsolidationStore
    projects: Projects
    project: str
    root: str
    everything: bool
    give_way: Callable[[], None]

    @property
    def hand_edits(self) -> HandEdits:
        return HandEdits(self.card_store, self.root)

    def roles(self) -> list[Role]:
        machine_specific: Fields = {"folder": None, "problems": []}
        roles = self.role_store.list() if self.everything else []
        return [role.model_copy(update=machine_specific) for role in roles if role.persona]

    def cards(self) -> Iterator[tuple[Card, list[Card]]]:
        """Yield each card with its earlier revisions."""
        cards = self.card_store
        for shelf in sorted(cards.shelves()) if self.everything else [project_shelf(self.project)]:
            for card in cards.each(shelf):
                self.give_way()
                history = cards.history(card.id) if card.revision > 1 else []
                if is_mirrored(card):
                    # Under its own id it would be retired wherever its file is missing.
                    card = card.model_copy(update={"id": card.id.replace("file-", "-", 1)})
                yield card, history

    def records(self, totals: Exported) -> Iterator[Fields]:
        """Yield the projects, roles, consolidations and runs. An import needs these first."""
        projects = [project for project in self._projects() if self._holds_something(project)]
        if set(projects) - {self.project}:
            listed = ExportedProjects(projects=[self._described(project) for project in projects])
            yield {"record": "projects"} | listed.model_dump(mode="json")
        for role in self.roles():
            totals.roles += 1
            yield {"record": "role"} | role.model_dump(mode="json", exclude={"folder", "problems"})
            for work in reversed(self.consolidations.of(role.id)):
                yield {"record": "consolidation"} | work.model_dump(mode="json")
        for project in projects:
            for run in reversed(self.run_store.newest(project)):
                self.give_way()
                totals.runs += 1
                whole = ExportedRun(**dict(run), checkpoints=self.run_store.checkpoints(run.id))
                yield {"record": "run"} | whole.model_dump(mode="json", exclude={"session"})

    def _projects(self) -> list[str]:
        return self.projects.ids() if self.everything else [self.project]

    def _holds_something(self, project: str) -> bool:
        cards = self.card_store.count([project_shelf(project)], status=None)
        return bool(cards or self.run_store.newest(project, 1))

    def _described(self, project: str) -> ExportedProject:
        known = self.projects.describe(project)
        here = project == self.project
        return ExportedProject(
            id=project, name=known.name, origin=known.origin, places=known.places, here=here
        )


def write_lines(selection: Selection, path: Path, totals: Exported) -> None:
    """Write a JSON Lines export. A failure leaves the previous export whole."""
    if path.is_dir():
        raise ConflictError(f"{path} is a folder. Name a file, or add --format markdown.")
    if path.exists() and not path.is_file():
        raise ConflictError(f"{path} is not an earlier export, so it stays. Name another file.")
    if path.exists():
        records = list(selection.records(totals.model_copy()))
        try:
            place = selection.hand_edits.first_in_lines(path, records)
        except InvalidError:
            place = path.name
        if place:
            raise ConflictError(
                f"{path} is not an earlier export, or was edited since, so it stays ({place})."
                " Import it first, or name another file."
            )
    path.parent.mkdir(parents=True, exist_ok=True)
    write_atomically(path, _lines(selection, totals))
    selection.hand_edits.record_written(path)


def _lines(selection: Selection, totals: Exported) -> Iterator[bytes]:
    yield from map(_json_line, selection.records(totals))
    for card, history in selection.cards():
        totals.exported += 1
        yield _json_line(card.model_dump(mode="json") | _revisions_field(history))


def _revisions_field(history: list[Card]) -> Fields:
    whole = [old.model_dump(mode="json", exclude_defaults=True) for old in history]
    return {
        "revisions": [
            fields | {"origin": old.origin} for fields, old in zip(whole, history, strict=True)
        ]
    }


def _json_line(fields: Fields) -> bytes:
    text = json.dumps(fields, ensure_ascii=False)
    return (text if text.isascii() else text.translate(_ESCAPES)).encode() + b"\n"


def write_folder(selection: Selection, folder: Path, totals: Exported) -> None:
    """Write a Markdown export. A file is rewritten only if its card has changed."""
    if folder.exists() and not folder.is_dir():
        raise ConflictError(f"{folder} is a file, but Markdown needs a folder. Name another.")
    folder.mkdir(0o700 if selection.everything else 0o777, parents=True, exist_ok=True)
    local = folder / cardfile.LOCAL_FOLDER
    if selection.everything:
        _write_records(selection, folder, totals)
    private = 0
    for card, history in selection.cards():
        if not selection.everything and _is_private(card, history):
            private += 1
            _remove_if_once_shared(selection, folder, card, history)
            continue
        totals.exported += 1
        file = folder / _subfolder(card, selection.project) / cardfile.file_name(card.id)
        if problem := _write_card(selection, file, card):
            totals.notes.append(Remark(where=file.name, reason=problem))
        if selection.everything:
            _write_local(local / f"{file.stem}.json", card, history)
        # A card that has changed its scope must not stay behind under the old one.
        for former in {folder / file.name, folder / "user" / file.name} - {file}:
            _remove_unedited(selection, former)
    cards = selection.card_store
    if not selection.everything:
        for card in cards.each(USER_SHELF):
            _remove_if_once_shared(selection, folder, card, cards.history(card.id))
    _remove_purged(cards, folder)
    if private:
        reason = f"Personal and unaccepted cards are left out: {private:,}. --all has them."
        totals.notes.append(Remark(where=folder.name, reason=reason))


def _write_records(selection: Selection, folder: Path, totals: Exported) -> None:
    """Write the personas, and the records that no card's file holds."""
    local = folder / cardfile.LOCAL_FOLDER
    records, ignored = local / cardfile.RECORDS_FILE, local / ".gitignore"
    lines = ignored.read_bytes().splitlines() if ignored.is_file() else []
    if b"*" not in lines:
        _write_if_changed(ignored, b"\n".join([*lines, b"*", b""]))
    exported = _exported_personas(records)
    for role in selection.roles():
        file = folder / "roles" / role.id / cardfile.PERSONA_FILE
        written = decode_part(file.read_bytes()).strip() if file.is_file() else ""
        if written in ("", role.persona.strip(), exported.get(role.id)):
            _write_if_changed(file, f"{role.persona}\n".encode())
        else:
            totals.notes.append(Remark(where=f"roles/{role.id}/{file.name}", reason=_PERSONA))
    _write_if_changed(records, b"".join(map(_json_line, selection.records(totals))))


def _exported_personas(file: Path) -> dict[str, str]:
    lines = parsing.json_lines(SourceReading(file, ""), file) if file.is_file() else ()
    records = [line[1] for line in lines if not isinstance(line, Skip)]
    return {str(r.get("id")): str(r["persona"]).strip() for r in records if "persona" in r}


def _is_private(card: Card, history: list[Card]) -> bool:
    """Return True for a personal card, or one that was never accepted, even if now retired."""
    statuses = {version.status for version in (*history, card)}
    return is_unshared(card) or ("draft" in statuses and "active" not in statuses)


def _remove_if_once_shared(
    selection: Selection, folder: Path, card: Card, history: list[Card]
) -> None:
    """Remove a card's file if the card was once shared. Otherwise the file is a teammate's."""
    if any(old.project == selection.project and not is_unshared(old) for old in history):
        _remove_unedited(selection, folder / cardfile.file_name(card.id))


def _subfolder(card: Card, project: str) -> str:
    if card.scope == "role":
        return f"roles/{card.role}"
    if card.scope == "user":
        return "user"
    return "" if card.project == project else f"projects/{card.project}"


def _write_card(selection: Selection, file: Path, card: Card) -> str:
    """Write a card's file if it is out of date. Return why it must stay as it is, or "".

    A difference in origin or revision alone is no change, because teammates differ in those.
    """
    earlier = ""
    if file.is_file():
        try:
            fields = cardfile.parse(earlier := parsing.read_page(file))
            on_disk = validated(normalise_fields(fields, None)[0])
            if digests_of(on_disk) == digests_of(card):
                return ""
            if on_disk.id != card.id or not selection.hand_edits.is_in_store(file, fields):
                return _NEWER
        except InvalidError as error:
            return f"It stays as it is. {error}"
    with_project = card.scope == "project" and card.project != selection.project
    text = cardfile.render(card, with_project=with_project, earlier=earlier)
    _write_if_changed(file, text.encode())
    return ""


def _write_local(file: Path, card: Card, history: list[Card]) -> None:
    local = card.model_dump(mode="json", include=cardfile.local_fields(card), exclude_defaults=True)
    if local or history:
        _write_if_changed(file, _json_line(local | _revisions_field(history)))


def _remove_purged(cards: CardStore, folder: Path) -> None:
    names = {cardfile.file_name(card_id) for card_id in cards.purged_ids()}
    for file in walk(folder, lambda path: os.path.basename(path) in names) if names else ():
        if b"\nrevision: " in file.read_bytes():
            file.unlink()
        (folder / cardfile.LOCAL_FOLDER / f"{file.stem}.json").unlink(missing_ok=True)


def _remove_unedited(selection: Selection, file: Path) -> None:
    """Remove a file, but only if it is as an export wrote it."""
    if file.is_file():
        with suppress(InvalidError):
            if selection.hand_edits.is_in_store(file, cardfile.parse(parsing.read_page(file))):
                file.unlink()


def _write_if_changed(file: Path, data: bytes) -> None:
    """Write a file unless it has this content. A link in a cloned folder is not followed."""
    if file.is_file() and file.read_bytes() == data:
        return
    file.parent.mkdir(parents=True, exist_ok=True)
    write_atomically(file, data, None, follow_link=False, flush=False)
