"""The Markdown form of an export: one file a card, rewritten only when the card has changed."""

import os
from pathlib import Path

from cuecard.cards.privacy import is_unshared
from cuecard.cards.store import CardStore, validated
from cuecard.errors import ConflictError, InvalidError
from cuecard.exchange import cardfile, frontmatter
from cuecard.exchange.exporting import Selection, line, revisions_field
from cuecard.exchange.fields import tidy
from cuecard.exchange.files import walk
from cuecard.exchange.identity import substance
from cuecard.schema.cards import USER_SHELF, Card
from cuecard.schema.exchange import Exported, Remark

_NEWER = "It has a change that is not in the store, so it stays. Import the folder first."


def write_folder(selection: Selection, folder: Path, totals: Exported) -> None:
    if folder.exists() and not folder.is_dir():
        raise ConflictError(f"{folder} is a file, but Markdown needs a folder. Name another.")
    folder.mkdir(0o700 if selection.everything else 0o777, parents=True, exist_ok=True)
    local = folder / cardfile.LOCAL_FOLDER
    if selection.everything:
        _write(local / ".gitignore", b"*\n")
        _write(local / cardfile.RECORDS_FILE, b"".join(map(line, selection.records(totals))))
    for role in selection.roles():
        _write(folder / "roles" / role.id / cardfile.PERSONA_FILE, f"{role.persona}\n".encode())
    private = 0
    for card, history in selection.cards():
        if not selection.everything and _stays_here(card, history):
            private += 1
            _withdraw(folder, card, history, selection.project)
            continue
        totals.exported += 1
        file = folder / _subfolder(card, selection.project) / cardfile.file_name(card.id)
        if problem := _write_card(file, card, history, selection.project):
            totals.notes.append(Remark(where=file.name, reason=problem))
        if selection.everything:
            _write_local(local / f"{file.stem}.json", card, history)
        # A card that has changed its scope must not stay behind under the old one.
        for former in {folder / file.name, folder / "user" / file.name} - {file}:
            _remove(former)
    cards = selection.stores.cards
    if not selection.everything:
        for card in cards.each(USER_SHELF):
            _withdraw(folder, card, cards.history(card.id), selection.project)
    _remove_purged(cards, folder)
    if private:
        reason = f"Personal and unaccepted cards are left out: {private:,}. --all has them."
        totals.notes.append(Remark(where=folder.name, reason=reason))


def _stays_here(card: Card, history: list[Card]) -> bool:
    """A draft that was turned down is retired without ever having been accepted."""
    statuses = {version.status for version in (*history, card)}
    return is_unshared(card) or ("draft" in statuses and "active" not in statuses)


def _withdraw(folder: Path, card: Card, history: list[Card], project: str) -> None:
    """Removes the file of a card that was shared. Any other is a teammate's, awaiting review."""
    if any(old.project == project and not is_unshared(old) for old in history):
        _remove(folder / cardfile.file_name(card.id))


def _subfolder(card: Card, project: str) -> str:
    if card.scope == "role":
        return f"roles/{card.role}"
    if card.scope == "user":
        return "user"
    return "" if card.project == project else f"projects/{card.project}"


def _write_card(file: Path, card: Card, history: list[Card], project: str) -> str:
    """Returns why it was not written. Teammates differ in a card's origin and revision only."""
    if file.is_file():
        try:
            fields, _ = tidy(cardfile.parse(frontmatter.text_of(file)), None)
            there = validated(fields)
        except InvalidError as error:
            return f"It stays as it is. {error}"
        if substance(there) == substance(card):
            return ""
        is_ours = any(substance(there) == substance(old) for old in history)
        if not is_ours and there.updated_at >= card.updated_at:
            return _NEWER
    with_project = card.scope == "project" and card.project != project
    _write(file, cardfile.render(card, with_project=with_project).encode())
    return ""


def _write_local(file: Path, card: Card, history: list[Card]) -> None:
    local = card.model_dump(mode="json", include=cardfile.local_fields(card), exclude_defaults=True)
    if local or history:
        _write(file, line(local | revisions_field(history)))


def _remove_purged(cards: CardStore, folder: Path) -> None:
    names = {cardfile.file_name(row[0]) for row in cards.database.rows("SELECT id FROM purges")}
    for file in walk(folder, lambda path: os.path.basename(path) in names) if names else ():
        _remove(file)
        (folder / cardfile.LOCAL_FOLDER / f"{file.stem}.json").unlink(missing_ok=True)


def _remove(file: Path) -> None:
    """Only a file that an export wrote."""
    if file.is_file() and b"\nrevision: " in file.read_bytes():
        file.unlink()


def _write(file: Path, data: bytes) -> None:
    """Renaming also keeps a link in a cloned folder from leading the write elsewhere."""
    if file.is_file() and file.read_bytes() == data:
        return
    file.parent.mkdir(parents=True, exist_ok=True)
    aside = file.with_name(f".{os.urandom(6).hex()}.tmp")
    try:
        aside.write_bytes(data)
        aside.replace(file)
    finally:
        aside.unlink(missing_ok=True)
