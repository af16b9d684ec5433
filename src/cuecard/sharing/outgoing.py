"""Writes the cards that were changed on this machine to a shared folder.

A change that came from a file or from team sync is not written again. Its author commits it, and
a second copy here would stand in the way of the pull or the merge that brings it.
"""

import os
from collections.abc import Callable, Iterable
from dataclasses import replace

from cuecard.cards.authoring import is_unshared
from cuecard.cards.store import CardStore
from cuecard.exchange.cardfile import file_name
from cuecard.files import write_atomically
from cuecard.schema.cards import Card
from cuecard.sharing import cardtext
from cuecard.sharing.cardtext import blob_of, digest
from cuecard.sharing.folder import Folder
from cuecard.sharing.listing import stamp_of
from cuecard.sharing.state import SeenFile, SharedCard, ShelfState
from cuecard.textfile import decode


def may_be_shared(card: Card | None, shelf: str) -> bool:
    return card is not None and card.shelf == shelf and not is_unshared(card)


def note_changes(folder: Folder, received: Callable[[Iterable[str]], dict[str, int]]) -> None:
    """Mark as due each card that has changed here since the last look.

    `received` gives the revisions that came from team sync.
    """
    cards, state = folder.cards, folder.state
    until = cards.last_change
    if until == state.scanned:
        return
    changed = cards.active_changes_after(state.scanned, state.shelf)
    known, from_team = state.cards(changed), received(changed)
    changed |= cards.get_many(card_id for card_id in known if changed[card_id] is None)
    noted = []
    for card_id, card in changed.items():
        last, file = known.get(card_id, SharedCard(card_id)), folder.file_of(card_id)
        if not (card and may_be_shared(card, state.shelf)):
            noted += [replace(last, is_due=True)] if last.digest else []
        elif from_team.get(card_id) == card.revision and not last.is_due:
            noted.append(replace(last, digest=digest(card), made_here=False))
        elif last.digest != digest(card) or (file and file.is_note and card.speaks_for_user):
            noted.append(replace(last, is_due=True))
    with cards.database.write(flush=False):
        state.save_cards(noted)
        state.mark_scanned(until)


def make_due(state: ShelfState, cards: Iterable[Card]) -> None:
    state.save_cards([replace(state.card(card.id), is_due=True) for card in cards])


def write_due(folder: Folder) -> None:
    """Write each card that is due. One whose file must not be touched yet stays due."""
    due = folder.state.due()
    for seen in folder.files.values():
        if seen.draft and not _is_in_review(folder, seen):
            due.setdefault(seen.card, folder.state.card(seen.card))
    for card_id, last in due.items():
        folder.give_way()
        card, file = folder.cards.get(card_id), folder.file_of(card_id)
        is_needed = card and (file or not cardtext.only_repeats_its_page(card))
        if card and is_needed and may_be_shared(card, folder.shelf):
            _write(folder, card, file, last)
        elif not file or file.absence or _remove(folder, file):
            folder.state.save_cards([replace(last, digest="", is_due=False)])


def _write(folder: Folder, card: Card, file: SeenFile | None, last: SharedCard) -> None:
    is_there = file is not None and not file.absence
    if not is_there and card.status != "active":
        return  # If its file is on another branch, it is retired there.
    file = file or SeenFile(_free_name(folder, card), card=card.id, given_id=card.id, is_note=True)
    path = folder.path_of(file.name)
    earlier = path.read_bytes() if is_there and path.is_file() else b""
    is_as_read = blob_of(earlier) == file.blob if is_there else not os.path.lexists(path)
    if file.problem or not is_as_read or _is_in_review(folder, file):
        return
    is_note = bool(file.is_note) and not card.is_rule
    made_here = bool(last.made_here) or last.digest != digest(card)
    text = cardtext.sides_of(decode(earlier, file.name))[0]
    is_same = is_there and not file.draft and (file.digest, file.is_note) == (digest(card), is_note)
    if is_same and is_note and card.said:
        is_same = (
            cardtext.parse(text, file.name, card.shelf, card.created_at).card.said == card.said
        )
    if not is_same:
        data = cardtext.render(card, file.given_id, is_note=is_note, earlier=text).encode()
        path.parent.mkdir(parents=True, exist_ok=True)
        if os.path.realpath(path.parent) != str(path.parent):
            raise PermissionError(0, "a link leads out of the shared folder", str(path))
        write_atomically(path, data, None, follow_link=False, flush=False)
        written = (stamp_of(path.stat()), blob_of(data), card.id, file.given_id, digest(card))
        file = SeenFile(file.name, *written, is_note)
        folder.counts["written"] += 1
        made_here = True
    with folder.cards.database.write(flush=False):
        folder.remember(file)
        folder.state.save_cards([SharedCard(card.id, file.digest, file.blob, made_here)])


def _free_name(folder: Folder, card: Card) -> str:
    name = file_name(card.id)
    holder = folder.files.get(name)
    return file_name(f"{card.id}-2") if holder and holder.card else name


def _remove(folder: Folder, file: SeenFile) -> bool:
    """Remove the file of a card that was purged or made private, unless it has unread changes."""
    path = folder.path_of(file.name)
    if file.problem or not path.is_file() or blob_of(path.read_bytes()) != file.blob:
        return False
    path.unlink()
    # It stays known, so that the card is not taken for a new one if git brings the file back.
    folder.remember(replace(file, stamp="", absence="deleted"))
    return True


def _is_in_review(folder: Folder, file: SeenFile) -> bool:
    draft = folder.cards.get(file.draft) if file.draft else None
    return draft is not None and draft.status == "draft"


def has_news(cards: CardStore, state: ShelfState) -> bool:
    """Return True if a change since the last look may concern the shelf. If none does, move on."""
    until = cards.last_change
    if until == state.scanned:
        return False
    changed = cards.active_changes_after(state.scanned, state.shelf)
    if any(changed.values()) or state.cards(changed) or state.has_conflicts():
        return True
    state.mark_scanned(until)
    return False
